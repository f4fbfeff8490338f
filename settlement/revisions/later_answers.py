"""A bank may answer one line more than once. Its latest answer is the one that counts.

Each function requires a transaction, with the answers of that part or acquirer locked.
"""

from collections import defaultdict
from datetime import datetime

from django.db.models import Q, QuerySet

from payments.models import Refund
from settlement.formats.records import ResultLine
from settlement.models import Line, Reopening, ResultFile, StrayLine
from settlement.revisions import history, reopened_lines, shortfalls, standing_postings
from worklist.exceptions import Decision, Finding, raise_exceptions, resolve_exceptions
from worklist.kinds import ExceptionKind


def reopen_contradicted(
    result: ResultFile, lines: QuerySet[Line], chunk: list[ResultLine], *, now: datetime
) -> set[str]:
    """Make each line that this chunk answers anew await that answer.

    Gives the ids of those for which it is outdated, since a later result was applied first. That
    includes a line whose posting this result corrects, if a later one has overtaken the correction.
    """
    decision = Decision.automatic(by="night", reason=f"{result.name} has a later answer.", now=now)
    theirs = defaultdict[tuple[str, str], list[ResultLine]](list)
    for each in chunk:
        theirs[each.kind, each.source_id].append(each)
    answered = lines.filter(source_id__any=[each.source_id for each in chunk]).exclude(
        Q(status__in=[Line.Status.FILED, Line.Status.RETURNED]) | Q(result_id=result.id)
    )
    outdated = set()
    for line in answered.select_for_update(no_key=True, of=["self"]).order_by("pk"):
        if not (rows := theirs[line.kind, line.source_id]):
            continue
        postings = [row for row in rows if row.posted]
        rejections = [row for row in rows if not row.posted]
        rejects_held_posting = bool(
            rejections
            and line.amount_posted
            and standing_postings.rejects_held_posting(result, line, rejections)
        )
        # A result may both reject and post a line, in either order.
        answer = ((rejections if rejects_held_posting else postings) or rows)[-1]
        if _is_a_second_posting(answer, line, result):
            continue
        if _is_posted_by_another_file(line, result):
            continue
        if standing_postings.is_outdated(result, line, rows):
            outdated.add(line.source_id)
        elif answer.posted or rejects_held_posting:
            # This is asked first, since `_make_way` changes what the line holds.
            is_overtaken = postings and standing_postings.is_overtaken(result, line, rows)
            _make_way(answer, line, result, decision)
            if is_overtaken:
                outdated.add(line.source_id)
                _leave_unposted(line, result, decision)
    return outdated


def _make_way(answer: ResultLine, line: Line, result: ResultFile, decision: Decision) -> None:
    if answer.posted and not line.amount_posted:
        _take_late_posting(line, result, decision)
    elif line.status == Line.Status.SETTLED:
        reopened_lines.reopen(line, decision, cause_id=result.id, answered_by=result)
    elif line.amount_posted:
        line.amount_posted = line.fee_posted = None
        line.save()


def _leave_unposted(line: Line, result: ResultFile, decision: Decision) -> None:
    """This result has replaced the line's posting with one that no longer stands either."""
    resolve_exceptions(decision, subject_id=line.source_id, kind=ExceptionKind.AMOUNT_MISMATCH)
    finding = Finding(
        kind=ExceptionKind.MISSING_THEIRS,
        merchant_id=line.merchant_id,
        subject_id=line.source_id,
        occasion=result.id,
        detail=(
            f"{result.name} replaced what the bank had posted of this {line.kind}, and a later "
            "result has rejected or corrected that in turn."
        ),
    )
    raise_exceptions([finding], now=decision.now)
    shortfalls.recount([line.source_id])


def under_our_ids(result: ResultFile, chunk: list[ResultLine]) -> list[ResultLine]:
    """A bank may reject a line under the id of its own that a person has matched to one of ours."""
    matched = StrayLine.objects.filter(
        their_id__any=[each.source_id for each in chunk if not each.posted],
        result__acquirer=result.acquirer_id,
        result__part=result.part_id,
        matched_line__isnull=False,
    )
    if not (ours := dict(matched.values_list("their_id", "matched_line__source_id"))):
        return chunk
    return [
        each if each.posted else each._replace(source_id=ours.get(each.source_id, each.source_id))
        for each in chunk
    ]


def _is_a_second_posting(answer: ResultLine, line: Line, result: ResultFile) -> bool:
    """The bank may really have charged twice, or posted the rest apart. It corrects an amount only
    by giving another for the same id, in another result of the same file."""
    if not (answer.posted and line.amount_posted):
        return False
    matches = StrayLine.objects.filter(matched_line=line, result=line.result_id)
    return (
        not history.corrects(answer.posted, line.amount_posted, line)
        or not other_results(result).filter(pk=line.result_id).exists()
        or matches.exclude(their_id=line.source_id).exists()
    )


def _is_posted_by_another_file(line: Line, result: ResultFile) -> bool:
    """Then this result speaks of another copy, and its answer is kept as a stray."""
    if not (result.part_id and line.amount_posted):
        return False
    return not other_results(result).filter(pk=line.result_id).exists()


def other_results(result: ResultFile) -> QuerySet[ResultFile]:
    """The other results of the same file. A payout has only one."""
    same = ResultFile.objects.filter(acquirer=result.acquirer_id, file_id=result.file_id)
    return same.filter(refusal=None).exclude(pk=result.pk)


def hold_back_replacements_if_grown(source_ids: list[str], decision: Decision) -> None:
    """The bank has posted these. If a refund among them has ever settled for less than now stands,
    in any of its files, the store may have given the rest anew."""
    replaceable = Refund.objects.filter(pk__any=source_ids, replaceable_after__isnull=False)
    lines = standing_postings.lines_for(list(replaceable.values_list("pk", flat=True)))
    for line in lines.filter(retired_at=None).order_by("pk"):
        reopenings = Reopening.objects.filter(line__in=lines.filter(source_id=line.source_id))
        amounts = list(reopenings.values_list("amount_posted", flat=True))
        if line.status == Line.Status.SETTLED:
            amounts.append(line.amount_posted)
        posted = min(standing_postings.posted_in_all(line), line.amount)
        if any(each and each < posted for each in amounts):
            with reopened_lines.payment_of(line, decision) as (locked, refund):
                assert refund
                shortfalls.hold_back_replacements(locked, refund)


def _take_late_posting(line: Line, result: ResultFile, decision: Decision) -> None:
    """The bank has posted what a person had given up, or had queued to send again."""
    if line.status == Line.Status.WRITTEN_OFF:
        reopened_lines.reopen(line, decision, cause_id=result.id)
    elif line.status == Line.Status.RETIRED:
        if line.kind == Line.Kind.REFUND:
            reopened_lines.revive_refund(line, decision, cause_id=result.id, is_posted=True)
        reopened_lines.put_back_in_its_part(line)
