"""Stores, their registers, and a bank whose results a script writes."""

from contextlib import contextmanager
from datetime import timedelta
from unittest.mock import patch
from uuid import uuid4

from django.test import Client
from django.utils import timezone

from acquirers.models import Acquirer
from merchants.keys import issue_key
from merchants.models import User
from sandbox.demo import seed
from settlement import claiming, planning, sending, transports
from settlement.models import Channel, Line
from tests.support import results
from worklist.exceptions import Decision


class Clock:
    def __init__(self, now):
        self.now = now

    def advance(self, **duration):
        self.now += timedelta(**duration)

    @contextmanager
    def running(self):
        with patch.object(timezone, "now", lambda: self.now):
            yield self


class Register:
    currency = "USD"

    def __init__(self, key):
        self.key, self.requests, self.cards = key, [], {}

    @classmethod
    def of_new_store(cls, name, funding="platform", *, acquirer="harbor", currency="USD"):
        store = seed.Store(f"old_{name}", name, currency, seed.PACIFIC, funding, acquirer)
        merchant = seed.seed_store(store, 0)
        register = cls(issue_key(merchant))
        register.store, register.currency = merchant, currency
        return register

    def post(self, path, status, **body):
        body.setdefault("idempotency_key", str(uuid4()))
        headers = {"Authorization": f"Bearer {self.key}", "Host": "127.0.0.1"}
        reply = Client().post(path, body, "application/json", headers=headers)
        assert reply.status_code == status, reply.text
        asked = {"key": self.key, "path": path, "body": body}
        self.requests.append(asked | {"status": status, "answer": reply.text})
        return reply.json()

    def hold(self, token="tok_visa", status=201, **body):
        card = f"{token}__{uuid4().hex[:8]}" if token.startswith("tok_") else token
        order = {"amount": 1000, "currency": self.currency, "payment_method": card}
        hold = self.post("/v1/holds", status, **order | body)
        self.cards[hold["payment_id"]] = card
        return hold

    def act(self, hold, verb, status=200, **body):
        self.post(f"/v1/holds/{hold['hold_id']}/{verb}", status, **body)
        return hold["payment_id"]

    def sell(self, token="tok_visa", **body):
        return self.act(self.hold(token), "capture", **body)

    def refund(self, payment_id, status=201):
        return self.post(f"/v1/payments/{payment_id}/refunds", status, amount=300).get("refund_id")


def by_staff():
    return Decision(by="staff", reason="The bank said so.", now=timezone.now())


def two_people():
    return User.objects.get(username="clerk"), User.objects.get(username="staff")


def make_parts(clock):
    clock.advance(days=1)
    planning.plan(now=clock.now)
    while claiming.claim_next_part(now=clock.now):
        pass


def send_parts(clock):
    """The bank's own results are thrown away, so that `result_for` can speak for it."""
    make_parts(clock)
    while sending.send_next_part(now=clock.now):
        pass
    with transports.connect(Channel.of(Acquirer.objects.get(pk="harbor"))) as bank:
        for name in bank.waiting_results():
            bank.forget_result(name)


def result_for(part, answers=None):
    """Every line is posted in full, unless `answers` has an amount or "rejected" for it, or
    another id under which the bank posts it."""
    rows = []
    for line in part.lines.order_by("pk"):
        match (answers or {}).get(line.source_id, line.amount):
            case int(amount):
                rows.append((line.kind, line.source_id, "accepted", amount))
            case "rejected":
                rows.append((line.kind, line.source_id, "rejected", line.amount))
            case their_id:
                rows.append((line.kind, their_id, "accepted", line.amount))
    return results.result(part.id, *rows)


def settle(clock, answers=None):
    send_parts(clock)
    filed = Line.objects.filter(status=Line.Status.FILED, part__batch__acquirer="harbor")
    for part in {line.part for line in filed}:
        results.bring(result_for(part, answers))


def part_of(source_id):
    return Line.objects.get(source_id=source_id).part
