"""A step is one commit's work on one locked payment: a call's begin, or its finish."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.conf import settings
from django.db.models import Model

from acquirers.declines import ADVICE, Advice
from acquirers.problems import AcquirerUnavailable
from acquirers.protocol import CallType, Declined
from core import tenancy
from core.api import problems
from core.api.problems import Reply, to_json
from core.db.rows import Read, persist
from core.db.sql import queue, send_batch
from merchants.fees import PLANS
from merchants.models import ApiKey, FeePlan, Merchant
from payments import events
from payments.documents import payment_document
from payments.models import Attempt, KeyedRequest, Move, Payment, PaymentState
from payments.models.attempt import SUPERSEDED
from payments.problems import CardDeclined
from payments.recovery import schedule
from webhooks.models import EventType
from webhooks.outbox import event_row
from worklist.exceptions import Finding, raise_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException

RECOVERY, WEBHOOK = "recovery", "webhook"
NOTHING_SENT = "The bank is down or busy, and this call did not reach it. Try the same key again."

LOCKED_PAYMENT = Read(Payment, "id = %s FOR NO KEY UPDATE")
ATTEMPTS = Read(Attempt, "it.payment_id = %s ORDER BY number", related=["acquirer"])


@dataclass(frozen=True, kw_only=True)
class Caller:
    """Whoever sets a call going: a register, recovery, an acquirer's webhook, or a person."""

    merchant: Merchant
    name: str
    is_register: bool = False
    """The call comes from the counter, which waits for its answer and repeats it if need be."""
    terminal_id: str | None = None
    key: ApiKey | None = None
    """With which the request came, if it came through the API."""
    is_restore: bool = False
    """It records what a bank has already done, and sends nothing."""

    @property
    def keeps_a_customer_waiting(self) -> bool:
        return self.is_register or self.name == WEBHOOK


@contextmanager
def store_transaction(merchant_id: str) -> Iterator[None]:
    """Opens the transaction in which one of this store's payments is locked and changed."""
    with tenancy.scope(merchant_id):
        # A plan that is kept from when the tables were small must still suit them later.
        queue("SET LOCAL enable_seqscan = off")
        yield


class Step:
    payment: Payment

    def __init__(self, caller: Caller, now: datetime) -> None:
        self.caller = caller
        self.merchant = caller.merchant
        self.now = now
        self.request: KeyedRequest | None = None
        """The request whose answer this step may save."""
        self.attempts: list[Attempt] = []
        """The payment's, oldest first."""
        self.has_reached_commit = False
        """From then on, a database that falls silent may have kept the step's writes."""
        self._rows: dict[int, Model] = {}
        self._locking: tuple[Callable[[], list[Any]], ...] = ()
        self._queued: dict[tuple[Any, ...], Callable[[], list[Any]]] = {}
        self._fee_plans: Callable[[], list[FeePlan]] | None = None

    @classmethod
    @contextmanager
    def opened(cls, caller: Caller, now: datetime) -> Iterator["Step"]:
        """Open the transaction, and end it by writing everything that the step gathered."""
        with store_transaction(caller.merchant.id):
            with cls.within(caller, now) as step:
                yield step
            step.has_reached_commit = True

    @classmethod
    @contextmanager
    def within(cls, caller: Caller, now: datetime) -> Iterator["Step"]:
        """The same, as part of another app's transaction."""
        step = cls(caller, now)
        yield step
        if step._rows and hasattr(step, "payment"):
            step._schedule_recovery()
        persist(step._rows.values())

    def begin_to_lock(self, payment_id: str) -> None:
        """Queue the lock, so that it shares a round trip with the next read."""
        self._locking = self._locking or (LOCKED_PAYMENT(payment_id), ATTEMPTS(payment_id))

    def lock(self, payment_id: str) -> Payment:
        if not hasattr(self, "payment"):
            self.begin_to_lock(payment_id)
            locked, attempts = self._locking
            if not (found := locked()):
                raise problems.NotFound("There is no such payment.")
            [self.payment], self.attempts = found, attempts()
            self.payment.merchant = self.merchant
        return self.payment

    def queue_once(self, sql: str, *parameters: Any) -> Callable[[], list[Any]]:
        """A statement that was queued ahead of its need costs no round trip of its own."""
        if (sql, parameters) not in self._queued:
            self._queued[sql, parameters] = queue(sql, *parameters)
        return self._queued[sql, parameters]

    def begin_to_read_fee_plans(self) -> Callable[[], list[FeePlan]]:
        """Queue the read, so that a capture's finish gets them in the round trip of its lock."""
        self._fee_plans = self._fee_plans or PLANS(self.merchant.id)
        return self._fee_plans

    @property
    def fee_plans(self) -> list[FeePlan]:
        return self.begin_to_read_fee_plans()()

    def attempt(self, attempt_id: str | None) -> Attempt:
        return next(each for each in self.attempts if each.id == attempt_id)

    @property
    def hold(self) -> Attempt:
        """The latest authorization. Every other call stays with its acquirer."""
        return next(each for each in reversed(self.attempts) if each.type == CallType.AUTHORIZE)

    @property
    def unresolved(self) -> list[Attempt]:
        return [each for each in self.attempts if not each.processed_at]

    def own_unresolved(self) -> Attempt | None:
        """The attempt that an earlier try with the same key left without an answer."""
        assert self.request
        return next((each for each in self.unresolved if each.request_id == self.request.pk), None)

    def was_reversed(self, attempt: Attempt) -> bool:
        """Till took it back in order to ask again, so its bank may once have made it."""
        return any(each.undoes_id == attempt.id for each in self.attempts)

    def serve(self, attempt: Attempt) -> None:
        """Save the answer for the request that began this attempt, if the step has none of its
        own. Once a release has begun, the hold's request is never answered."""
        if not self.request and not self.payment.release_began_at:
            self.request = attempt.request

    @contextmanager
    def answering(self, request: KeyedRequest | None) -> Iterator[None]:
        """Within this block, an answer is saved for that request, or for none."""
        own, self.request = self.request, request
        try:
            yield
        finally:
            self.request = own

    def save_no_answer_unless_heard(self) -> None:
        """For a refused tip. Its 402 is saved only as a register hears it, since from then on the
        customer may pay in another way. Until then, the bill is still to be captured on expiry."""
        if not self.caller.is_register:
            self.request = None

    def require_no_change_under_way(self) -> None:
        if any(each.changes_the_hold for each in self.unresolved):
            raise self.problem(problems.RequestInProgress, "Another call on this hold is running.")

    def give_up_pending_increment(self) -> None:
        """For a cancel, or a capture within what is already held. Either is right whatever the
        issuer decides, and frees the rest of the hold, so neither waits for a lost webhook."""
        for attempt in self.attempts:
            if attempt.awaits_the_issuer:
                self.take_over(attempt)
                self.supersede(attempt)

    def supersede(self, attempt: Attempt) -> None:
        """Something else has decided the hold's fate, so this call's answer no longer matters."""
        self.overtake(attempt)
        attempt.raw_code = SUPERSEDED
        attempt.resolve(Attempt.Status.FAILED, now=self.now)

    def take_over(self, attempt: Attempt) -> None:
        """From now on, an owner whose lease has run out can no longer finish this attempt."""
        if attempt.is_running(self.now):
            raise self.problem(problems.RequestInProgress, "A call to the bank is still running.")
        self.overtake(attempt)

    def overtake(self, attempt: Attempt) -> None:
        """The same, even if that owner is still waiting for the bank."""
        attempt.lease_ends_at = None
        self.write(attempt)

    def write(self, *rows: Model) -> None:
        self._rows |= {id(row): row for row in rows}

    def flush(self) -> None:
        """Write what has been gathered so far, where PostgreSQL must see each move by itself."""
        persist(self._rows.values())
        self._rows = {id(self.payment): self.payment}  # Its recovery is still to be scheduled.
        send_batch()

    def remember_request(self) -> None:
        if self.request and not self.request.payment_id:
            self.request.payment = self.payment
            self.write(self.request)

    def move(self, transition: Callable[[], None]) -> None:
        payment, source = self.payment, self.payment.state
        transition()
        if payment.state != PaymentState.PENDING:
            payment.next_action = None
        move = Move(
            merchant_id=payment.merchant_id,
            payment=payment,
            source=source,
            target=payment.state,
            actor=self.caller.name,
            moved_at=self.now,
        )
        self.write(payment, move)

    def announce(self, event_type: EventType, **extra: Any) -> None:
        self.payment.last_sequence += 1
        draft = events.draft(event_type, self.payment, **extra)
        self.write(self.payment, event_row(draft, now=self.now))

    def raise_exception(
        self, kind: ExceptionKind, occasion: str, detail: str, *, subject_id: str | None = None
    ) -> None:
        """The exception is about the payment, unless `subject_id` names one of its refunds."""
        finding = Finding(
            kind=kind,
            merchant_id=self.merchant.id,
            subject_id=subject_id or self.payment.id,
            occasion=occasion,
            detail=detail,
            severity=WorkException.Severity.HIGH,
        )
        raise_exceptions([finding], now=self.now)

    def answer(self, status: int, document: Any = None) -> Reply:
        """Give the request its final answer: this document, or else the payment."""
        return self._saved(Reply(status, to_json(document or payment_document(self.payment))))

    def answer_with_problem(self, problem: problems.Problem) -> Reply:
        """Unlike a problem that is raised, it is saved as the final answer and undoes nothing."""
        return self._saved(problem.reply())

    def decline(self, declined: Declined, detail: str) -> Reply:
        return self.refuse(CardDeclined, detail, declined.code, ADVICE[declined.code])

    def refuse(self, kind: type[problems.Problem], detail: str, code: str, advice: Advice) -> Reply:
        members = {
            "decline_code": code,
            "retryable": advice != Advice.NEVER_RETRY,
            "advice": advice,
        }
        return self.answer_with_problem(self.problem(kind, detail, **members))

    def unavailable(self) -> Reply:
        return self.problem(AcquirerUnavailable, NOTHING_SENT).reply()

    def problem(
        self, kind: type[problems.Problem], detail: str, **members: Any
    ) -> problems.Problem:
        return kind(detail, payment_id=self.payment.id, **members)

    def _saved(self, reply: Reply) -> Reply:
        if self.request and self.request.status:  # A checkout's 202 stands, whatever follows it.
            return Reply(self.request.status, self.request.body or "")
        if self.request:
            self.request.status, self.request.body = reply.status, reply.body
            self.request.payment = getattr(self, "payment", None)
            self.write(self.request)
        return reply

    def _schedule_recovery(self) -> None:
        due = schedule.next_due(self.payment, self.attempts)
        at = due and due.at
        if at and self.caller.name == RECOVERY:  # Whatever it could not do, it must not spin on.
            at = max(at, self.now + settings.RECOVERY_DELAY)
        if at != self.payment.recover_at:
            self.payment.recover_at = at
            self.write(self.payment)
