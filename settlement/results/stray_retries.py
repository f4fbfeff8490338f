"""Tries again the lines of a report that matched none of ours when it came.

An acquirer may report a sale or a refund while Till still waits for the answer to its call. The
line is kept as a stray, and settles that sale or refund once the answer has come. A second posting
is a stray too, and settles its sale or refund if the bank rejects the first.
"""

from dataclasses import replace
from datetime import datetime

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from acquirers.models import Acquirer
from core.db.locks import Lock
from ledger.models import Account
from pci.card_numbers import masked
from settlement.adjustments import payout_rows
from settlement.formats.records import ResultLine
from settlement.late_failures import remade_rows
from settlement.models import Adjustment, Line, StrayLine
from settlement.results import matching, self_settlement
from settlement.results.matching import AWAITED, LINE_KINDS, OurLine
from settlement.revisions import pass_throughs, standing_postings
from worklist.exceptions import Decision, raise_exceptions, resolve_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException


def retry(acquirer: Acquirer, *, now: datetime) -> None:
    """Opens a transaction for each line that still waits."""
    waiting = _waiting(acquirer)
    for stray_id in list(waiting.order_by("pk").values_list("pk", flat=True)):
        with transaction.atomic(durable=True):
            Lock.ANSWERS.take(acquirer.id)
            if stray := waiting.filter(pk=stray_id).first():
                retry_one(stray, now)


def match(stray: StrayLine, line: Line, *, now: datetime) -> None:
    """The stray is the bank's answer to this line. Requires a transaction that has locked it."""
    result, posted = stray.result, stray.amount_posted
    assert posted is not None
    stray.matched_line, line.amount_posted, line.fee_posted = line, posted, stray.fee_posted
    stray.save()
    if posted == line.amount:
        matching.settle_alone(line, result, Account.ROUNDING, now=now)
    else:
        ours, answer = OurLine.of(line), ResultLine(line.kind, line.source_id, True, posted, "")
        finding = matching.disagreement(ours, answer, result, stray.position)
        # The same two lines may be matched again, after a reversal.
        earlier = WorkException.objects.filter(subject_id=line.source_id).count()
        finding = replace(finding, occasion=f"{finding.occasion} {earlier}")
        raise_exceptions(matching.dispute(result, [(ours, finding)]), now=now)


def _waiting(acquirer: Acquirer) -> QuerySet[StrayLine]:
    kept = Adjustment.standing().filter(result=OuterRef("result"), position=OuterRef("position"))
    return StrayLine.objects.select_related("result__acquirer").filter(
        ~Exists(kept),
        result__acquirer=acquirer,
        result__part=None,
        result__due_at=None,
        amount_posted__isnull=False,
        matched_line=None,
    )


def retry_one(stray: StrayLine, now: datetime) -> None:
    """Requires a transaction with the acquirer's answers locked."""
    report, decision = (
        stray.result,
        Decision.automatic(by="night", reason=payout_rows.EXPLAINED, now=now),
    )
    stated = ResultLine(stray.kind, _banks_reference(stray), True, stray.amount_posted or 0, "")
    [theirs] = remade_rows.sort_out(report, [stated])
    # A sale or refund that will have no line, or whose line is taken, is posted as an adjustment.
    if not isinstance(theirs, ResultLine) or (
        report.payout is not None and payout_rows.without_lines(report, [theirs])
    ):
        payout_rows.post_rows(report, [Adjustment.of(stray)], now=now)
    else:
        lines, _ = self_settlement.take_lines(report, [theirs], now=now)
        awaited = lines.filter(status__in=AWAITED, amount_posted=None, retired_at=None)
        if not (line := awaited.select_for_update(no_key=True).first()):
            return
        if stands := standing_postings.stands(stray, line, exact_amount=True):
            resolve_exceptions(decision, subject_id=line.source_id, kind__in=LINE_KINDS)
            match(stray, line, now=now)
            pass_throughs.follow_answers([line.source_id], decision)
        # `take_lines` may have made a part, which is closed whether or not the stray stands.
        self_settlement.close_some(report, is_whole=False, now=now)
        if not stands:
            return
    resolve_exceptions(
        decision,
        kind=ExceptionKind.EXTRA_THEIRS,
        subject_id=masked(stray.their_id),
        occasion=report.occasion(stray.position),
    )


def _banks_reference(stray: StrayLine) -> str:
    """Outside a payout, a second posting is kept under our id instead of the bank's reference."""
    if stray.result.payout is None and (
        line := standing_postings.lines_for([stray.their_id]).first()
    ):
        return line.provider_ref
    return stray.their_id
