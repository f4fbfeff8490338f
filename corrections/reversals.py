"""The decisions that can be reversed. Each is undone by the app in which it was made."""

from core.money import Money
from core.refusals import Refusal
from corrections import manual_journals
from corrections.models import Correction
from funding.models import BankEntry, Deposit
from funding.queries import is_confirmed_by_hand
from funding.services import undo_confirmation, undo_match
from ledger.kinds import JournalKind
from ledger.reversals import standing
from payments.models import Payment, Refund
from settlement.models import Adjustment, StrayLine
from settlement.queries import is_a_persons_decision
from settlement.services import undo_resolution
from worklist.exceptions import Decision
from worklist.kinds import ExceptionKind
from worklist.models import WorkException

Subject = WorkException | Deposit | BankEntry | Correction


def is_reversible(subject: Subject) -> bool:
    """Whether to offer it. Proposing it has the last word."""
    match subject:
        case WorkException():
            done = Correction.objects.filter(exception=subject, state=Correction.State.APPROVED)
            return is_a_persons_decision(subject) and not done.exists()
        case Deposit():
            return is_confirmed_by_hand(subject)
        case BankEntry():
            return subject.matched_by is not None
        case Correction():
            return standing(subject.id, JournalKind.MANUAL).exists()


def draft(subject: Subject) -> Correction:
    """Raises Refusal."""
    if not is_reversible(subject):
        raise Refusal("No decision stands here, so there is none to reverse.")
    correction = Correction(kind=Correction.Kind.REVERSAL)
    match subject:
        case WorkException():
            correction.exception, correction.payment = subject, _payment_of(subject)
            correction.merchant_id = (correction.payment or subject).merchant_id
            what = f'what {subject.resolved_by} decided ("{subject.resolution}") about this'
            correction.summary = f"Reverse {what}: {subject.detail}"
        case Deposit():
            correction.deposit, correction.merchant = subject, subject.merchant
            received = Money(subject.amount_received or 0, subject.currency)
            correction.summary = (
                f"Reverse the confirmation that {subject.acquirer} paid {received} for the deposit "
                f"of {subject.funding_date}."
            )
        case BankEntry():
            correction.bank_entry = subject
            correction.summary = (
                f"Reverse the match, by {subject.matched_by}, of "
                f"{Money(subject.amount, subject.currency)} on {subject.booked_on} at "
                f"{subject.account}."
            )
        case Correction():
            correction.manual_journal = subject
            correction.merchant, correction.payment = subject.merchant, subject.payment
            correction.summary = f"Reverse this manual journal: {subject.summary}"
    return correction


def carry_out(correction: Correction, decision: Decision) -> None:
    """Requires a transaction. Raises Refusal if the decision no longer stands."""
    cause_id, now = correction.id, decision.now
    if correction.exception:
        undo_resolution(correction.exception, decision, cause_id=cause_id)
    elif correction.deposit_id:
        undo_confirmation(correction.deposit_id, cause_id=cause_id, now=now)
    elif correction.bank_entry_id:
        undo_match(correction.bank_entry_id, cause_id=cause_id, now=now)
    else:
        assert correction.manual_journal
        manual_journals.take_back(correction.manual_journal, decision, cause_id=cause_id)


def _payment_of(exception: WorkException) -> Payment | None:
    source_id = exception.subject_id
    if exception.kind == ExceptionKind.EXTRA_THEIRS:
        stray = StrayLine.raised_as(exception)
        source_id = stray.matched_line.source_id if stray.matched_line else ""
    for model in (Refund, Adjustment):
        if found := model.objects.filter(pk=source_id).first():
            return found.payment
    return Payment.objects.filter(pk=source_id).first()
