"""What happens to a dispute: the bank's notices, the store's answer, and a missed deadline.

Each change only sets the state. The books are then brought into line with it, so an arbitration
that overturns an outcome needs no rule of its own. Each function opens a transaction.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import IO, TypeAlias

from acquirers.capabilities.disputes import Appeal, Notice, NoticeStatus
from core.api import problems
from core.files.storage import sha256, store_once
from core.money import Money
from disputes import desks, journals
from disputes.documents import dispute_document
from disputes.models import Attachment, Dispute
from disputes.review import double_credits
from merchants.business_days import business_date
from payments.models import Payment
from payments.services import Caller, LockedPayment, payment_locked, store_transaction
from webhooks.models import EventType
from webhooks.outbox import EventDraft, event_row

State: TypeAlias = Dispute.State
Answer: TypeAlias = Dispute.Answer
EVENTS = {
    State.OPEN: EventType.DISPUTE_OPENED,
    State.UNDER_REVIEW: EventType.DISPUTE_ANSWERED,
    State.WON: EventType.DISPUTE_WON,
    State.LOST: EventType.DISPUTE_LOST,
    State.CLOSED: EventType.DISPUTE_CLOSED,
}
ASSUMED_TIME_TO_RESPOND = timedelta(days=7)


def take_notice(notice: Notice, payment: Payment, *, now: datetime) -> bool:
    """One that comes twice, or after a later one, changes nothing. Says whether it was taken."""
    caller = Caller(merchant=payment.merchant, name=payment.acquirer_id)
    with store_transaction(payment.merchant_id), payment_locked(payment.id, caller, now) as locked:
        dispute = payment.disputes.filter(case=notice.case).first() or Dispute(
            merchant=payment.merchant,
            payment=payment,
            acquirer_id=payment.acquirer_id,
            case=notice.case,
            currency=payment.currency,
            amount=0,
            created_at=now,
        )
        if notice.sequence <= dispute.notice_sequence:
            return False
        before = _what_the_store_sees(dispute)
        respond_by = notice.respond_by or _deadline_without_notice(dispute, notice, now)
        is_new_appeal = isinstance(notice, Appeal) and respond_by != dispute.respond_by
        may_answer_anew = dispute.answer == Answer.MISSED or is_new_appeal
        has_more_time = may_answer_anew and respond_by > now
        is_new_round = (dispute.kind, dispute.bank_status) != (
            notice.kind,
            State.OPEN,
        ) or has_more_time
        dispute.bank_status = notice.status
        dispute.notice_sequence, dispute.kind = notice.sequence, notice.kind
        _take_amount(dispute, notice, locked.payment)
        if notice.respond_by or respond_by != dispute.respond_by:
            dispute.deadline_is_assumed = not notice.respond_by
        dispute.respond_by, dispute.reason_code = respond_by, notice.reason_code
        if notice.status == NoticeStatus.UNDER_REVIEW:
            # The store may have answered at the acquirer.
            if dispute.answer == Answer.MISSED:
                dispute.answer = None
            if dispute.answer != Answer.ACCEPTED:
                dispute.state = State.UNDER_REVIEW
        elif notice.status != NoticeStatus.OPEN:
            dispute.state = _ending(dispute, State(notice.status))
        elif is_new_round:
            dispute.state, dispute.answer, dispute.answer_sent_at = State.OPEN, None, None
            dispute.answer_refusal = ""
        locked.write(dispute)
        if before != _what_the_store_sees(dispute):
            record(locked, dispute)
        return True


def _what_the_store_sees(dispute: Dispute) -> tuple[object, ...]:
    deadline = (dispute.respond_by, dispute.deadline_is_assumed)
    return dispute.kind, dispute.state, dispute.as_stated, deadline


def _take_amount(dispute: Dispute, notice: Notice, sale: Payment) -> None:
    """A person's decision was about one figure of the bank's, and lapses with it."""
    if Money(notice.amount, notice.currency) != dispute.as_stated:
        dispute.amount_agreed = None
    if notice.currency == dispute.currency:
        dispute.amount, dispute.foreign_amount, dispute.foreign_currency = notice.amount, None, None
    else:
        dispute.amount = sale.amount_captured
        dispute.foreign_amount, dispute.foreign_currency = notice.amount, notice.currency


def _deadline_without_notice(dispute: Dispute, notice: Notice, now: datetime) -> datetime:
    """An acquirer does not always give a deadline, and the store needs a date to aim for."""
    begins_a_round = notice.status == NoticeStatus.OPEN and notice.kind != dispute.kind
    if dispute.respond_by is None or begins_a_round:
        return now + ASSUMED_TIME_TO_RESPOND
    return dispute.respond_by


def accept_dispute(caller: Caller, dispute_id: str, *, now: datetime) -> Dispute:
    with dispute_locked(caller, dispute_id, now) as (locked, dispute):
        if dispute.answer != Answer.ACCEPTED:
            _answer(locked, dispute, Answer.ACCEPTED, _ending(dispute, State.LOST))
        return dispute


def contest_dispute(
    caller: Caller, dispute_id: str, text: str, files: Mapping[str, IO[bytes]], *, now: datetime
) -> Dispute:
    """The same evidence sent twice counts once."""
    if files and (seen := Dispute.objects.filter(merchant=caller.merchant, pk=dispute_id).first()):
        desks.check_evidence(seen.acquirer, files)
    paths = {name: f"evidence/{caller.merchant.id}/{sha256(file)}" for name, file in files.items()}
    for name, file in files.items():
        store_once(paths[name], file)
    with dispute_locked(caller, dispute_id, now) as (locked, dispute):
        if (dispute.answer, dispute.evidence) != (Answer.CONTESTED, text):
            dispute.evidence, dispute.answer_number = text, dispute.answer_number + 1
            _answer(locked, dispute, Answer.CONTESTED, State.UNDER_REVIEW)
            owner = {
                "merchant": caller.merchant,
                "dispute": dispute,
                "answer_number": dispute.answer_number,
            }
            locked.write(
                *(Attachment(**owner, name=name, path=path) for name, path in paths.items())
            )
        return dispute


def reopen(seen: Dispute, refusal: str, *, now: datetime) -> None:
    """The acquirer would not take the store's answer, so the store must give another."""
    caller = Caller(merchant=seen.merchant, name=seen.acquirer_id)
    with dispute_locked(caller, seen.id, now) as (locked, dispute):
        if dispute.last_sequence != seen.last_sequence:
            return
        if dispute.bank_status == State.OPEN:
            dispute.state, dispute.answer, dispute.answer_refusal = State.OPEN, None, refusal
            record(locked, dispute)
        else:  # It has moved on without this answer, which must not be sent again.
            dispute.answer_sent_at, dispute.answer_refusal = now, refusal
            locked.write(dispute)


def close_if_overdue(seen: Dispute, *, now: datetime) -> Dispute:
    with dispute_locked(Caller(merchant=seen.merchant, name="deadline"), seen.id, now) as (
        locked,
        dispute,
    ):
        if dispute.state == State.OPEN and dispute.is_overdue(now):
            dispute.answer, dispute.state = Answer.MISSED, _ending(dispute, State.LOST)
            record(locked, dispute)
        return dispute


@contextmanager
def dispute_locked(
    caller: Caller, dispute_id: str, now: datetime
) -> Iterator[tuple[LockedPayment, Dispute]]:
    """Opens a transaction. A dispute changes only under its payment's lock."""
    with store_transaction(caller.merchant.id):
        disputes = Dispute.objects.filter(pk=dispute_id)
        if not (payment_id := disputes.values_list("payment_id", flat=True).first()):
            raise problems.NotFound("There is no such dispute.")
        with payment_locked(payment_id, caller, now) as locked:
            yield locked, disputes.get()


def _answer(locked: LockedPayment, dispute: Dispute, answer: Answer, state: State) -> None:
    if dispute.state != State.OPEN or dispute.is_overdue(locked.now):
        detail = "This dispute no longer takes an answer."
        raise problems.InvalidState(detail, payment_id=dispute.payment_id)
    dispute.answer, dispute.answered_by, dispute.state = answer, locked.actor, state
    dispute.answer_refusal = ""
    record(locked, dispute)


def _ending(dispute: Dispute, outcome: State) -> State:
    """A request for information moves no money, so nobody wins or loses it."""
    return outcome if dispute.kind == Dispute.Kind.CHARGEBACK else State.CLOSED


def record(locked: LockedPayment, dispute: Dispute) -> None:
    """Posts what has changed, and tells the store."""
    dispute.last_sequence += 1
    dispute.due_at = locked.now
    locked.write(dispute)
    if dispute.kind == Dispute.Kind.CHARGEBACK and not dispute.charged_back_on:
        dispute.charged_back_on = business_date(locked.merchant, locked.now)
    journals.post_changes(locked, dispute)
    double_credits.flag(locked, dispute)
    draft = EventDraft(
        type=EVENTS[State(dispute.state)],
        merchant_id=dispute.merchant_id,
        subject_id=dispute.id,
        sequence=dispute.last_sequence,
        data=dispute_document(dispute),
    )
    locked.write(event_row(draft, now=locked.now))
