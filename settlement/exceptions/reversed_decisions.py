"""Reverses the decision by which a person resolved an exception, which is then open again."""

from core.db.locks import Lock
from core.money import Money
from core.refusals import Refusal
from ledger import reversals
from ledger.kinds import JournalKind
from payments.models import Payment
from settlement.adjustments import chargebacks, payout_rows
from settlement.late_failures import payout_omissions
from settlement.models import Adjustment, Line, ResultFile, StrayLine
from settlement.results.matching import LINE_KINDS, OurLine
from settlement.revisions import reopened_lines, shortfalls, standing_postings
from worklist.exceptions import Decision, Finding, raise_anew, raise_exceptions, resolve_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException

REVERSIBLE = (
    *LINE_KINDS,
    ExceptionKind.EXTRA_THEIRS,
    ExceptionKind.PAYOUT_UNEXPLAINED,
    ExceptionKind.ADJUSTMENT_MISSING,
)
OVERTAKEN = "Something has happened to it since, so that decision no longer stands."


def is_a_persons_decision(exception: WorkException) -> bool:
    is_decided = exception.resolved_at is not None and not exception.is_resolved_by_till
    return is_decided and exception.kind in REVERSIBLE


def undo_resolution(exception: WorkException, decision: Decision, *, cause_id: str) -> None:
    """Requires a transaction. Raises Refusal."""
    if not is_a_persons_decision(exception):
        raise Refusal("No person has made a decision on this exception that can be reversed.")
    unmatched_ids = []
    if exception.kind in LINE_KINDS:
        _undo_for_line(exception, decision, cause_id)
    elif exception.kind == ExceptionKind.ADJUSTMENT_MISSING:
        _undo_waiver(exception, decision, cause_id)
    elif exception.kind == ExceptionKind.PAYOUT_UNEXPLAINED:
        unexplained = Adjustment.objects.get(pk=exception.subject_id)
        _undo_booking(unexplained, Adjustment.Status.UNMATCHED, decision, cause_id)
        payout_omissions.undo(exception, decision)
    else:
        stray = StrayLine.raised_as(exception)
        rounds = stray.result.exceptions_of_lines().filter(occasion=exception.occasion)
        if rounds.filter(kind=exception.kind, round__gt=exception.round).exists():
            raise Refusal(OVERTAKEN)
        booked = Adjustment.standing().filter(result=stray.result, position=stray.position)
        if row := booked.first():
            _undo_booking(row, Adjustment.Status.UNBOOKED, decision, cause_id)
        elif stray.matched_line_id:
            unmatched_ids = [_undo_match(stray, decision, cause_id).source_id]
    raise_anew(exception, now=decision.now)
    standing_postings.raise_closed_postings(unmatched_ids, now=decision.now)


def _undo_for_line(exception: WorkException, decision: Decision, cause_id: str) -> None:
    line = reopened_lines.lock_line(exception)
    raised = WorkException.objects.filter(subject_id=line.source_id, kind__in=LINE_KINDS)
    if raised.latest("number") != exception:
        raise Refusal(OVERTAKEN)
    if line.status == Line.Status.WRITTEN_OFF or _was_settled_by(exception, line):
        reopened_lines.reopen(line, decision, cause_id=cause_id)
    elif line.status == Line.Status.RETIRED:
        reopened_lines.revive_refund(line, decision, cause_id=cause_id, is_posted=False)
        if not reopened_lines.put_back_in_its_part(line):
            raise Refusal(OVERTAKEN)
    elif StrayLine.objects.filter(matched_line=line).exists():
        raise Refusal("It was matched by hand. Reverse that on the exception for the bank's line.")
    else:
        raise Refusal(OVERTAKEN)
    if OurLine.of(line).is_still_owed:
        standing_postings.raise_closed_postings([line.source_id], now=decision.now)


def _was_settled_by(exception: WorkException, line: Line) -> bool:
    """Rather than by a later answer of the bank's."""
    if line.status != Line.Status.SETTLED or not line.difference_to:
        return False
    result = ResultFile.objects.get(pk=line.result_id)
    return result.exceptions_of_lines().filter(pk=exception.pk).exists()


def _undo_match(stray: StrayLine, decision: Decision, cause_id: str) -> Line:
    Lock.ANSWERS.take(stray.result.part_id or stray.result.acquirer_id)
    line = Line.objects.select_for_update(no_key=True).get(pk=str(stray.matched_line_id))
    if line.result_id != stray.result_id or line.status == Line.Status.RETURNED:
        raise Refusal(OVERTAKEN)
    if line.status == Line.Status.SETTLED:
        reopened_lines.reopen(line, decision, cause_id=cause_id)
    line.amount_posted = line.fee_posted = line.result_id = stray.matched_line = None
    line.save()
    stray.save()
    shortfalls.recount([line.source_id])
    resolve_exceptions(decision, subject_id=line.source_id, kind__in=LINE_KINDS)
    finding = Finding(
        kind=ExceptionKind.MISSING_THEIRS,
        merchant_id=line.merchant_id,
        subject_id=line.source_id,
        occasion=cause_id,
        detail=f"No line of the bank's matches {Money(line.amount, line.currency)} in {line.part}.",
    )
    raise_exceptions([finding], now=decision.now)
    return line


def _undo_booking(
    row: Adjustment, status: Adjustment.Status, decision: Decision, cause_id: str
) -> None:
    Lock.ANSWERS.take(row.result.acquirer_id)
    row.refresh_from_db()
    if row.status != Adjustment.Status.BOOKED or row.explained_at:
        raise Refusal(OVERTAKEN)
    payout_rows.reverse_journals(row, cause_id=cause_id, now=decision.now)
    row.status, row.booked_to = status, None
    if payout_rows.failed_by(row):  # Only its booking had tied it to that sale or refund.
        row.payment = row.refund = None
    row.save()


def _undo_waiver(exception: WorkException, decision: Decision, cause_id: str) -> None:
    payment = Payment.objects.get(pk=exception.subject_id)
    Lock.ANSWERS.take(payment.acquirer_id)
    waivers = reversals.standing(exception.subject_id, JournalKind.ADJUSTMENT_WAIVED)
    if journal := waivers.filter(posting_key__endswith=exception.id).first():
        reversals.reverse(journal, cause_id=cause_id, now=decision.now)
    if not (payout_omissions.undo(exception, decision) or journal):
        raise Refusal(OVERTAKEN)
    chargebacks.recount_disputed(payment, is_decided_anew=True, now=decision.now)
