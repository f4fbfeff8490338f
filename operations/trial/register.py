"""The trial's calls to the engine. Like a register, it repeats each under one key until it ends.

A repeat carries its call on, and `ask_acquirer` stands in for recovery, so no worker is needed.
Every method opens transactions, and raises Refusal if its call did not succeed.
"""

import json
import secrets
from collections.abc import Callable
from functools import partial

from django.utils import timezone

from acquirers.models import Reader
from core.api import problems
from core.api.inputs import Key
from core.encryption import digest
from core.refusals import Refusal
from operations.trial.console import Console
from payments.models import Payment
from payments.problems import CardDeclined
from payments.queries import find_request
from payments.services import (
    Caller,
    CheckoutOrder,
    IdempotentRequest,
    RefundOrder,
    cancel,
    capture,
    check_with_bank,
    refund,
    start_checkout,
)

NAME = "check_acquirer"
"""The sale's reference, and who made its moves."""
PATIENCE_SECONDS = 60.0


class CallDeclined(Refusal):
    """The acquirer said no, so nothing is in doubt."""


class Register:
    def __init__(self, reader: Reader, console: Console) -> None:
        self.console = console
        self.caller = Caller(
            merchant=reader.merchant, terminal_id=reader.terminal_id, name=NAME, is_register=True
        )
        self._token = secrets.token_hex()

    def find_payment(self) -> Payment | None:
        """As it is now. There is none if the engine refused the checkout outright."""
        request = find_request(self.caller.merchant.id, self._key("checkout").digest)
        return Payment.objects.filter(pk=request.payment_id).first() if request else None

    def payment(self) -> Payment:
        payment = self.find_payment()
        assert payment
        return payment

    def ring_up(self, amount: int) -> None:
        order = CheckoutOrder(
            amount=amount,
            currency=self.caller.merchant.currency,
            terminal_id=self.caller.terminal_id,
            asks_for_tip=True,
            reference=NAME,
        )
        self._call("checkout", partial(start_checkout, order=order), may_give_up=True)

    def ask_acquirer(self) -> None:
        check_with_bank(self.payment(), actor=NAME, now=timezone.now())

    def capture(self, *, total: int, tip: int) -> None:
        call = partial(capture, payment_id=self.payment().id, amount=total, tip=tip)
        self._call("capture", call, occasion=total)

    def cancel(self) -> None:
        self._call("cancel", partial(cancel, payment_id=self.payment().id))

    def refund(self) -> None:
        payment = self.payment()
        order = RefundOrder(amount=payment.amount_captured, reason="A trial sale.")
        self._call("refund", partial(refund, payment_id=payment.id, order=order))

    def last_word(self) -> str:
        """The acquirer's own code for the latest call, as an aside to a sentence."""
        payment = self.find_payment()
        attempt = payment and payment.attempts.order_by("number").last()
        return f" ({attempt.raw_code})" if attempt and attempt.raw_code else ""

    def _call(
        self,
        name: str,
        service: Callable[[IdempotentRequest], problems.Reply],
        *,
        occasion: int = 0,
        may_give_up: bool = False,
    ) -> None:
        """Only a checkout may be given up, by a cancel. Any other call must be seen through."""
        key = self._key(name, occasion)
        for _ in self.console.tries(seconds=PATIENCE_SECONDS, is_stoppable=may_give_up):
            try:
                reply = service(IdempotentRequest(caller=self.caller, key=key, now=timezone.now()))
            except problems.Problem as problem:
                reply = problem.reply()
            if reply.status < 400:
                return
            if not reply.is_worth_repeating:
                fault = json.loads(reply.body)
                if fault["code"] == CardDeclined.code:
                    code = f"{fault['decline_code']}{self.last_word()}"
                    raise CallDeclined(f"The {name} was declined: {code}.")
                raise Refusal(f"The {name} was refused. {fault['detail']}")
        raise Refusal(
            f"The {name} got no final answer in {PATIENCE_SECONDS:g} seconds{self.last_word()}."
        )

    def _key(self, name: str, occasion: int = 0) -> Key:
        return Key(digest(f"{self._token} {name} {occasion}"), NAME)
