"""A clerk brings a result file."""

from collections import Counter
from datetime import datetime
from typing import IO

from acquirers.models import Acquirer
from core.money import Money
from core.refusals import Refusal
from settlement.models import Adjustment, Line, ResultFile
from settlement.results import chunks, intake
from settlement.revisions import copies
from worklist.kinds import ExceptionKind


def import_result(
    acquirer: Acquirer, name: str, file: IO[bytes], *, dry_run: bool, now: datetime
) -> str:
    """Opens transactions. Says what the file did, or would do. Raises Refusal with the cause."""
    if dry_run:
        result = intake.examine(acquirer, name, file, now=now)
        result = intake.find_earlier(result) or result
    else:
        result = intake.receive_result(acquirer, name, file, now=now)
    if result.refusal:
        raise Refusal(f"Nothing was posted. {result.refusal}")
    what = (
        f"{'Final' if result.is_final else 'Partial'} result {result.sequence} for {result.file_id}"
    )
    if result.payout is not None:
        what = f"Payout {result.file_id} of {Money(result.payout, str(result.currency))}"
    if result.applied_at or (dry_run and not result._state.adding):
        return f"{what} has been imported before, as {result.name}. Nothing changes."
    if dry_run:
        outcomes = chunks.rehearse(result, file, now=now)
        if result.part and result.is_final:
            awaited = result.part.lines.filter(status=Line.Status.FILED).count()
            outcomes["unanswered"] = max(0, awaited - outcomes.total() + outcomes["extra_theirs"])
        return f"{what} would give: {_listed(outcomes)}. Nothing was stored."
    chunks.apply(result, now)
    return f"{what}: {_listed(_outcomes(result))}."


def _outcomes(result: ResultFile) -> Counter[str]:
    """From the rows, since a worker may have applied some of the chunks."""
    lines = (
        copies.lines_of(result.part_id)
        if result.part_id
        else Line.objects.filter(part__batch__acquirer=result.acquirer, part__path=None)
    )
    answered = lines.filter(result_id=result.id)
    bad = answered.filter(status=Line.Status.EXCEPTION)
    extra = result.exceptions_of_lines().filter(kind=ExceptionKind.EXTRA_THEIRS)
    return Counter(
        settled=answered.filter(status=Line.Status.SETTLED).count(),
        rejected=bad.filter(amount_posted=None).count(),
        amount_mismatch=bad.exclude(amount_posted=None).count(),
        unanswered=lines.filter(result_id=None, retired_at=None).count() * result.is_final,
        extra_theirs=extra.values("occasion").distinct().count(),
        adjustments=result.adjustments.filter(status=Adjustment.Status.POSTED).count(),
        payout_unexplained=result.adjustments.filter(status=Adjustment.Status.UNMATCHED).count(),
    )


def _listed(outcomes: Counter[str]) -> str:
    return ", ".join(f"{n} {kind}" for kind, n in sorted(outcomes.items()) if n) or "no lines"
