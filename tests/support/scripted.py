"""An acquirer with readers, whose every answer and event a test can choose."""

import json
from collections import deque

from django.test import Client
from django.utils import timezone

from acquirers.capabilities.events import Message, Unverified
from acquirers.models import Acquirer
from acquirers.models import Reader as Pairing
from acquirers.protocol import Approved, Card, Connector, Declined, NextAction, Pending
from inbox import backlog, handlers
from settlement.late_failures import remade_calls
from tests.support.factories import StoreFactory
from tests.support.point_of_sale import PointOfSale, ok

WAITING = Pending(next_action=NextAction.PRESENT_CARD, provider_ref="waiting")
ABORTED = Declined(code="customer_cancelled", raw_code="Aborted")
VISA = Card(brand="visa", last4="4242", fingerprint="alias", entry_mode="contactless")


def tapped(amount=475, reference="hold1", **more):
    return Approved(provider_ref=reference, amount=amount, card=VISA, **more)


class Script:
    """Unless told otherwise, its reader waits for ever, and it approves every other call."""

    acknowledgement = "[accepted]"

    def __init__(self):
        self.calls, self.answers, self.events = [], deque(), []

    def will(self, *answers):
        """An answer may be a function, which runs while the call is in flight."""
        self.answers.extend(answers)

    def answer(self, call):
        self.calls.append(call)
        if self.answers:
            answer = self.answers.popleft()
            return answer(call) if callable(answer) else answer
        if call.type == "authorize":
            return ABORTED if call.is_abort else WAITING
        return Approved(provider_ref=f"{call.type}{len(self.calls)}", amount=call.amount)

    @property
    def asked(self):
        flags = ("abort", "inquiry", "reversal")
        return [
            next((flag for flag in flags if getattr(call, f"is_{flag}")), call.type)
            for call in self.calls
        ]

    def receive(self, body, headers):
        if headers.get("Signature") != "right":
            raise Unverified("The signature is wrong.")
        document = json.loads(body)
        return [Message(id=str(document["number"]), type="news", document=document)]

    def read(self, document):
        return self.events[document["number"]]

    def tell(self, event, *, times=1):
        self.events.append(event)
        for _ in range(times):
            response = self.post({"number": len(self.events) - 1})
            assert (response.status_code, response.text) == (200, "[accepted]")

    def post(self, document, *, path="/scripted/bank/events", signature="right"):
        return Client().post(path, document, "application/json", headers={"Signature": signature})


def connector_of(script):
    class Scripted(Connector):
        events = script

        def send(self, call, *, deadline):
            return script.answer(call)

        def find_fault(self, *, deadline):
            return None

    return Scripted


class Register(PointOfSale):
    """A terminal that is paired with one of the scripted acquirer's readers."""

    def __init__(self, store=None, reader="reader1"):
        Acquirer.objects.get_or_create(id="bank", name="Bank", connector="scripted")
        super().__init__(store or StoreFactory(with_route__primary_id="bank"))
        Pairing.objects.create(
            terminal=self.terminal,
            merchant=self.store,
            acquirer_id="bank",
            reference=reader,
            paired_by="test",
            paired_at=timezone.now(),
        )

    def checkout(self, amount=475, **body):
        return self.post("/v1/checkouts", **{"amount": amount, "currency": "USD"} | body)

    def rung_up(self, *arguments, **body):
        return ok(self.checkout(*arguments, **body), 202)


def work_the_inbox(clock, **duration):
    clock.advance(**duration)
    while handlers.handle_next(now=clock.now()):
        pass
    remade_calls.book_remakes_from_rows(now=clock.now())
    backlog.report_unhandled(now=clock.now())
