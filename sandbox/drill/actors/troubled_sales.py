"""Plays out one troubled sale: the counter's part, the bank's, the staff's and the store's."""

import sqlite3
import time
from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from disputes import cases
from disputes.models import Dispute
from ledger.models import Account
from payments.engine.steps import Caller
from payments.models import Payment, Refund, RefundState
from sandbox.bank import second_thoughts
from sandbox.bank.clearing import SHORT_BY
from sandbox.client import Client
from sandbox.demo.seed import Store
from sandbox.drill.actors.office import Errand, Step
from sandbox.drill.actors.staff import Staff, open_exceptions
from sandbox.drill.actors.terminal import Terminal
from sandbox.drill.script.sales import Tap
from sandbox.drill.script.troubles import Trouble, TroubledSale
from settlement.exceptions import resolutions
from settlement.results.matching import LINE_KINDS
from worklist.kinds import ExceptionKind
from worklist.models import WorkException

RACE_SECONDS = 2
WARNINGS = (
    ExceptionKind.REFUND_FAILED,
    ExceptionKind.REFUND_EXCESSIVE,
    ExceptionKind.CHARGEBACK_EXCESSIVE,
)


class Aftermath:
    def __init__(
        self,
        sale: TroubledSale,
        *,
        store: Store,
        client: Client,
        counters: Executor,
        staff: Staff,
        books: sqlite3.Connection,
    ) -> None:
        self.sale, self.store, self.counters = sale, store, counters
        self.staff, self.books, self.counts = staff, books, staff.counts
        tap = Tap(
            story="sale",
            store=sale.store,
            token=sale.token,
            amount=sale.amount,
            tip=0,
            refund_percents=(),
            network_seed=sale.network_seed,
        )
        self.terminal = Terminal(client, tap, currency=store.currency, captures_on_expiry=False)
        self.terminal.till.problems = ["invalid_state", "amount_too_large"]
        self.told = self.terminal.told
        is_operators_loss = sale.operator_bears and store.funding == "platform"
        self.bearer = Account.SETTLEMENT_LOSS if is_operators_loss else Account.MERCHANT_PAYABLE

    @property
    def due_to_post(self) -> int:
        """What the customer should have paid in the end, before refunds and chargebacks."""
        if not self.told.captured or self.sale.trouble == Trouble.REJECTED_FOR_GOOD:
            return 0
        return self.told.captured - SHORT_BY * self.sale.trouble.startswith("short")

    def play(self) -> Errand:
        yield from self._at_the_counter("its sale", self.terminal.play)
        if not self.told.captured:
            return
        yield "the bank to get it", lambda: second_thoughts.postings(self.books, self.sale.token)
        match self.sale.trouble:
            case Trouble.REJECTED_LATER | Trouble.REJECTED_FOR_GOOD | Trouble.REJECTED_AT_ONCE:
                yield from self._reject()
            case Trouble.POSTED_LATE | Trouble.POSTED_DURING_WRITE_OFF:
                yield from self._post_late()
            case Trouble.SHORT_AND_REFUNDED | Trouble.SHORT_AND_MISJUDGED:
                yield from self._post_short()
            case Trouble.REFUNDED_THEN_DISPUTED | Trouble.DISPUTED_THEN_REFUNDED:
                yield from self._dispute()
        unfinished = self._refunds().exclude(state__in=[RefundState.SETTLED, RefundState.FAILED])
        yield "its refunds to settle", lambda: not unfinished.exists()
        yield "staff to read its warnings", self._close_warnings

    def warnings(self) -> QuerySet[WorkException]:
        disputes = Dispute.objects.filter(payment=self.terminal.payment_id)
        subjects = [self.terminal.payment_id]
        for records in (self._refunds(), disputes):
            subjects += records.values_list("pk", flat=True)
        return WorkException.objects.filter(kind__in=WARNINGS, subject_id__in=subjects)

    def _reject(self) -> Errand:
        if self.sale.trouble != Trouble.REJECTED_AT_ONCE:
            yield self._settlement()
        second_thoughts.answer_again(self.books, self.sale.token, accepts=False)
        self.counts["contradictions"] += 1
        if self.sale.trouble == Trouble.REJECTED_FOR_GOOD:
            yield from self._decide(lambda each: self.staff.write_off(each, self.bearer))
        else:
            yield from self._decide(
                lambda each: resolutions.send_line_again(each, self.staff.decision())
            )
            yield self._settlement()

    def _post_late(self) -> Errand:
        def write_off_what_was_seen() -> bool:
            with self.staff.in_a_race():
                self.staff.write_off(self._raised().earliest("raised_at"), self.bearer)
            return True

        if self.sale.trouble == Trouble.POSTED_LATE:
            yield from self._decide(lambda each: self.staff.write_off(each, self.bearer))
        else:
            yield "an exception for its line", self._raised().exists
        second_thoughts.answer_again(self.books, self.sale.token, accepts=True)
        self.counts["late_postings"] += 1
        if self.sale.trouble == Trouble.POSTED_DURING_WRITE_OFF:
            yield self._delay()
            yield "staff to write it off", write_off_what_was_seen
        yield self._settlement()

    def _post_short(self) -> Errand:
        def reverse() -> bool:
            self.staff.reverse(self._raised().earliest("raised_at"))
            return True

        self.counts["short_postings"] += 1
        if self.sale.trouble == Trouble.SHORT_AND_REFUNDED:
            yield from self._refund(self.told.captured)
        else:
            yield from self._decide(lambda each: self.staff.write_off(each, self.bearer))
            yield "staff to reverse the write-off", reverse
            self.counts["decisions_reversed"] += 1
        yield from self._decide(lambda each: resolutions.accept_amount(each, self.staff.decision()))
        if self.sale.trouble == Trouble.SHORT_AND_MISJUDGED:
            yield from self._refund(self.told.captured)
            if not self.told.refunded:
                yield from self._refund(self.due_to_post)

    def _dispute(self) -> Errand:
        disputes = Dispute.objects.filter(payment=self.terminal.payment_id)
        half = self.told.captured // 2
        yield self._settlement()
        if self.sale.trouble == Trouble.REFUNDED_THEN_DISPUTED:
            call = self._refund_call(half)
            yield from self._at_the_counter(
                "a try at a refund", lambda: self.terminal.till.send_and_forget(*call)
            )
        second_thoughts.charge_back(self.books, self.sale.token)
        self.counts["chargebacks"] += 1
        if self.sale.trouble == Trouble.DISPUTED_THEN_REFUNDED:
            yield self._delay()
        yield from self._refund(half)
        yield "its dispute", disputes.exists
        if self.told.refunded:
            self.counts["double_credits"] += 1
            yield "an exception for the double credit", lambda: self.warnings().exists()
        yield "the store to answer", lambda: self._answer(disputes.get())
        outcome = Dispute.State.WON if self.sale.is_contested else Dispute.State.LOST
        yield "the bank's decision", disputes.filter(bank_status=outcome).exists

    def _answer(self, dispute: Dispute) -> bool:
        caller, now = Caller(merchant=dispute.merchant, name="owner"), timezone.now()
        if self.sale.is_contested:
            cases.contest_dispute(caller, dispute.id, "The customer had the goods.", {}, now=now)
        else:
            cases.accept_dispute(caller, dispute.id, now=now)
        return True

    def _decide(self, decide: Callable[[WorkException], None]) -> Errand:
        """Wait for its line's exception, and decide it."""
        waiting = open_exceptions(*LINE_KINDS, subject_id=self.terminal.payment_id)

        def is_decided() -> bool:
            for exception in waiting.all():
                decide(exception)
            return True

        yield "an exception for its line", waiting.exists
        yield "Till to take the staff's decision", is_decided

    def _refund(self, amount: int) -> Errand:
        def refund() -> None:
            try:
                self.told.refunded += self.terminal.till.ask(*self._refund_call(amount)).get(
                    "amount", 0
                )
            except TimeoutError:
                self.told.is_unfinished = True

        yield from self._at_the_counter("an answer to its refund", refund)

    def _refund_call(self, amount: int) -> tuple[str, str, dict[str, Any]]:
        path = f"/v1/payments/{self.terminal.payment_id}/refunds"
        return f"refund {amount}", path, {"amount": amount}

    def _at_the_counter(self, what: str, work: Callable[[], object]) -> Errand:
        working = self.counters.submit(work)
        yield what, working.done
        working.result()

    def _close_warnings(self) -> bool:
        for exception in self.warnings().filter(resolved_at=None):
            resolutions.close_exception(exception, self.staff.decision())
        return True

    def _settlement(self) -> Step:
        payment = Payment.objects.filter(pk=self.terminal.payment_id, written_off_at=None)
        return "its settlement", payment.exclude(settled_at=None).exists

    def _delay(self) -> Step:
        ends_at = time.monotonic() + self.sale.delay * RACE_SECONDS
        return "a moment", lambda: time.monotonic() > ends_at

    def _raised(self) -> QuerySet[WorkException]:
        return WorkException.objects.filter(
            kind__in=LINE_KINDS, subject_id=self.terminal.payment_id
        )

    def _refunds(self) -> QuerySet[Refund]:
        return Refund.objects.filter(payment=self.terminal.payment_id)
