"""Adds to the demo of stored format 1 whatever that demo does not store by itself.

This runs on the released code, never on today's, so its imports are that release's. No worker is
running, so the calls that it leaves unanswered stay so. It gives what a later Till must find.
"""

import json
from uuid import uuid4

import urllib3
from django.test import Client
from django.utils import timezone

from acquirers.models import Acquirer
from merchants.keys import issue_key
from payments import unknowns
from payments.models import Payment
from sandbox.demo import history, seed
from settlement import night
from tests.support import stripe

STORE, STORE_ON_ISO = "store_oakland_12", "store_berkeley_3"


class Register:
    def __init__(self, key):
        self.key = key

    def post(self, path, status, **body):

        body.setdefault("idempotency_key", str(uuid4()))
        headers = {"Authorization": f"Bearer {self.key}", "Host": "127.0.0.1"}
        reply = Client().post(path, body, "application/json", headers=headers)
        assert reply.status_code == status, reply.text
        self.last = {"path": path, "body": body, "status": status, "answer": reply.text}
        return reply.json()

    def hold(self, token="tok_visa", status=201, **body):
        card = f"{token}__{uuid4().hex[:8]}" if token.startswith("tok_") else token
        order = {"amount": 1000, "currency": "USD", "payment_method": card}
        return self.post("/v1/holds", status, **order | body)

    def act(self, hold, verb, status=200, **body):
        self.post(f"/v1/holds/{hold['hold_id']}/{verb}", status, **body)
        return hold["payment_id"]

    def refund(self, payment_id, status=201):
        self.post(f"/v1/payments/{payment_id}/refunds", status, amount=300)
        return payment_id


def get_paid_out_by_stripe():
    """Its payout is settled and expected, and no bank statement has shown it yet."""

    with stripe.running("old_stripe") as fake:
        store = seed.Store("old_stripe_1", "Davis", "USD", seed.PACIFIC, "platform", "old_stripe")
        register = Register(issue_key(seed.seed_store(store, 0)))
        sold = register.act(register.hold(fake.good_token()), "capture", tip=100)
        register.refund(sold)
        # Stripe counts whole seconds, and Till leaves alone a payout from before its first sale.
        payout = fake.pay_out(created=int(timezone.now().timestamp()) + 1)
        history._pass_the_night(timezone.now(), night.STEPS)
    assert Payment.objects.get(pk=sold).settled_at
    secrets = [stripe.SECRET, stripe.WEBHOOK_SECRET]
    return {"id": payout["id"], "amount": payout["amount"], "secrets": secrets}


def make_every_attempt(old, keys):
    """Gives each payment's name, its id, and what each of its attempts was for."""

    def set_bank(name, **health):
        urllib3.request("POST", f"{old.sandbox_url}/acquirers/{name}", json=health)

    register, made = Register(keys[STORE]["terminal_key"]), {}
    made["raised"] = register.act(register.hold(), "raise", amount=2000), "hold raise"
    made["tipped"] = register.act(register.hold(), "capture", tip=900), "hold tip capture"
    made["cancelled"] = register.act(register.hold(), "cancel"), "hold undo"
    asked = register.act(register.hold("tok_lost_capture"), "capture", 504)
    unknowns.check_with_bank(Payment.objects.get(pk=asked), actor="staff", now=timezone.now())
    made["asked about"] = asked, "hold capture inquiry"
    sold = register.act(register.hold("tok_lost_refund"), "capture")
    made["unanswered refund"] = register.refund(sold, 504), "hold capture refund"

    # Both are increments, and only the tip's may go on to a capture.
    tab, bill = register.hold(), register.hold()
    set_bank("harbor", mode="hang")
    made["unanswered raise"] = register.act(tab, "raise", 504, amount=2000), "hold raise"
    made["unanswered tip"] = register.act(bill, "capture", 504, tip=900), "hold tip"
    set_bank("harbor", mode="up")

    # This bank takes reversals, and a late authorization could overtake one.
    Acquirer.objects.filter(pk="summit").update(bars_cancelled_keys=False)
    register = Register(keys[STORE_ON_ISO]["terminal_key"])
    lost = register.hold("tok_lost_hold", 504, idempotency_key="lost")
    register.post("/v1/holds/cancel", 200, hold_key="lost")
    made["precaution"] = lost["payment_id"], "hold undo precaution"
    Acquirer.objects.filter(pk="summit").update(bars_cancelled_keys=True)
    return made


def add_to_demo(old):
    keys = json.loads((old.server.home.path / "demo.json").read_text())["merchants"]
    seed.seed_acquirers(old), seed.seed_payout_banks(old)  # The banks have new ports.
    payout, payments = get_paid_out_by_stripe(), make_every_attempt(old, keys)
    register = Register(keys[STORE]["terminal_key"])
    register.hold(reference="Open tab, für Tisch 4")
    return {"key": register.key, "open_hold": register.last, "payments": payments, "payout": payout}
