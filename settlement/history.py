"""All that a bank has answered about one sale or refund, played through in the bank's own order.

A posting adds one. A rejection takes back the oldest. A posting of another amount, in a later
result of the same file, corrects those before it, unless it is just the line's rest. What is left
therefore does not depend on the order in which the results came.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple, Self

from django.db.models import Exists, OuterRef, QuerySet

from settlement.models import Line, Reopening, ResultFile, StrayLine
from worklist.kinds import ExceptionKind
from worklist.models import WorkException

NEVER_CLOSED = datetime.min.replace(tzinfo=UTC)


class Answer(NamedTuple):
    """One row of one of the bank's results."""

    result: ResultFile
    posted: int | None
    """None for a rejection."""
    stray: StrayLine | None = None
    """Set if no line has taken it."""


@dataclass(frozen=True)
class History:
    answers: list[Answer]
    held: list[Answer]
    """The posting that our line holds, if it does."""
    line: Line | None

    @classmethod
    def beside(
        cls,
        result: ResultFile,
        kind: str,
        ids: list[str],
        lines: QuerySet[Line],
        line: Line | None,
    ) -> Self:
        """What was said under these ids, in the results that speak of the same copy as this one:
        those of its file or, if the bank takes no files, all its reports."""
        strays = list(StrayLine.objects.filter(kind=kind, their_id__in=ids).order_by("position"))
        rows = _rows(strays, lines, ids)
        peers = ResultFile.objects.filter(acquirer=result.acquirer_id, part=result.part_id)
        results = peers.in_bulk([result_id for result_id, _, _ in rows])
        held = lines.filter(amount_posted__isnull=False).values_list("result_id", "amount_posted")
        return cls(
            answers=[
                Answer(results[name], posted, stray)
                for name, posted, stray in rows
                if name in results
            ],
            held=[Answer(results[name], posted) for name, posted in held if name in results],
            line=line,
        )

    def goes_beyond(self, result: ResultFile) -> bool:
        order = _order([result, *(each.result for each in self.answers)])
        return any(order[each.result] > order[result] for each in self.answers)

    def would_still_hold(self, further: list[Answer]) -> bool:
        """Whether the line's amount would stand posted with these answers too."""
        standing, _ = self._play([*self.answers, *further])
        return all(any(each.posted == held.posted for each in standing) for held in self.held)

    def standing_strays(self) -> list[StrayLine]:
        """As many as stand beyond the line's own. A rejection does not say which posting it means,
        so a stray that it took back may stand in for a posting that the line has let go."""
        standing, rejected = self._play(self.answers)
        for held in self.held:
            if alike := [each for each in standing if each.posted == held.posted]:
                standing.remove(min(alike, key=lambda each: each.stray is not None))
        candidates = [each.stray for each in (*standing, *reversed(rejected)) if each.stray]
        return candidates[: len(standing)]

    def _play(self, answers: list[Answer]) -> tuple[list[Answer], list[Answer]]:
        """Gives the postings that stand, and those that were rejected."""
        order = _order(each.result for each in answers)
        standing: list[Answer] = []
        rejected: list[Answer] = []
        # A result's rows may be in any order, and its rejections speak of earlier results.
        for answer in sorted(answers, key=lambda each: (order[each.result], bool(each.posted))):
            if answer.posted:
                for earlier in self._corrected_by(answer, standing):
                    standing.remove(earlier)
                standing.append(answer)
            elif standing:
                rejected.append(standing.pop(0))
        return standing, rejected

    def _corrected_by(self, answer: Answer, standing: list[Answer]) -> Iterable[Answer]:
        """One from each earlier result, since a row that doubles another is not its correction."""
        return {
            each.result: each
            for each in reversed(standing)
            if each.result != answer.result
            and each.result.file_id == answer.result.file_id
            and corrects(answer.posted or 0, each.posted or 0, self.line)
        }.values()


def corrects(amount: int, earlier: int, line: Line | None) -> bool:
    """A later amount replaces an earlier one, unless it is the same again or the line's rest."""
    is_the_rest = line is not None and amount == line.amount - earlier
    return amount != earlier and not is_the_rest


def _rows(
    strays: list[StrayLine], lines: QuerySet[Line], ids: list[str]
) -> list[tuple[str, int | None, StrayLine | None]]:
    """Each row once: its result's id, what it posted, and its stray if no line has taken it. A line
    names only its last answer. Its earlier ones are in its exceptions and its reopenings."""
    taken = {(each.result_id, each.position): each.amount_posted for each in strays}
    disputed = WorkException.objects.filter(
        kind__in=[ExceptionKind.REJECTED, ExceptionKind.AMOUNT_MISMATCH], subject_id__in=ids
    )
    for occasion, posted in disputed.values_list("occasion", "amount_posted"):
        result_id, position, *_ = occasion.split()
        taken.setdefault((result_id, int(position)), posted)
    unmatched = [each for each in strays if not each.matched_line_id]
    for each in unmatched:
        del taken[each.result_id, each.position]

    by_the_bank = Exists(ResultFile.objects.filter(pk=OuterRef("cause_id")))
    reopenings = Reopening.objects.filter(by_the_bank, line__in=lines, amount_posted__isnull=False)
    on_lines = Counter[tuple[str, int | None]]()
    for rows in (lines, reopenings):
        on_lines.update((str(a), b) for a, b in rows.values_list("result_id", "amount_posted"))
    # A row may show both ways, so the larger count is the true one.
    counts = on_lines | Counter((result_id, posted) for (result_id, _), posted in taken.items())
    return [
        *((result_id, posted, None) for result_id, posted in counts.elements()),
        *((each.result_id, each.amount_posted, each) for each in unmatched),
    ]


def _order(results: Iterable[ResultFile]) -> dict[ResultFile, tuple[datetime, int]]:
    """A bank's batches follow each other as they closed, and a file's results by their numbers."""
    known = sorted(set(results), key=lambda each: each.sequence or 0, reverse=True)
    closed = {each.file_id: each.closed_at or NEVER_CLOSED for each in known}
    return {each: (closed[each.file_id], each.sequence or 0) for each in known}
