"""All that a bank has answered about one sale or refund, played through in the bank's own order.

Results can arrive in any order, so the postings that stand are worked out anew from all of them:

- A posting stands beside those before it, since the bank may really have posted twice.
- A rejection takes back one posting that stands from an earlier result: the oldest of the amount
  that it names or, if there is none, the oldest of all. With no amount, it names the line's amount.
- A posting of another amount, in a later result of the same file, is a correction and replaces the
  earlier one. It is no correction if the two add up to the line's amount: it is then the rest.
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


class LineAnswer(NamedTuple):
    """One row of one of the bank's results."""

    result: ResultFile
    posted: int | None
    """None for a rejection."""
    stray: StrayLine | None = None
    """Its record as a stray, if it is one that has not been matched to a line."""
    rejected: int | None = None
    """The amount that a rejection names, if it is known. Otherwise it is taken for the line's."""


class Row(NamedTuple):
    """An `Answer` whose result has yet to be loaded."""

    result_id: str
    posted: int | None
    stray: StrayLine | None = None
    rejected: int | None = None


@dataclass(frozen=True)
class History:
    answers: list[LineAnswer]
    held: list[int]
    """The amounts of those postings that our own lines hold."""
    line: Line | None
    """Ours, if it is known. Its amount tells a posting of the rest from a correction."""

    @classmethod
    def load(
        cls,
        result: ResultFile,
        kind: str,
        ids: list[str],
        lines: QuerySet[Line],
        line: Line | None,
    ) -> Self:
        """What the bank has said under these ids, in all the results for the same file as this
        one or, if the bank takes no files, in all its reports. A sale or refund that was sent again
        has a history in each of its files. `lines` are ours under these ids, live or retired."""
        strays = list(StrayLine.objects.filter(kind=kind, their_id__in=ids).order_by("position"))
        rows = [
            *_taken_rows(strays, lines, ids),
            *(
                Row(each.result_id, each.amount_posted, each, each.amount_rejected)
                for each in strays
                if not each.matched_line_id
            ),
        ]
        peers = ResultFile.objects.filter(acquirer=result.acquirer_id, part=result.part_id)
        results = peers.in_bulk([row.result_id for row in rows])
        held = lines.filter(amount_posted__isnull=False).values_list("result_id", "amount_posted")
        return cls(
            answers=[
                LineAnswer(results[row.result_id], row.posted, row.stray, row.rejected)
                for row in rows
                if row.result_id in results
            ],
            held=[posted for result_id, posted in held if posted and result_id in results],
            line=line,
        )

    def has_answer_after(self, result: ResultFile) -> bool:
        order = _order([result, *(each.result for each in self.answers)])
        return any(order[each.result] > order[result] for each in self.answers)

    def would_still_hold(self, further: list[LineAnswer]) -> bool:
        """Whether a posting of the amount that our line holds would stand with these answers too.
        That is true of a line which holds none."""
        standing, _ = self._play([*self.answers, *further])
        return set(self.held) <= {each.posted for each in standing}

    def would_stand(self, further: list[LineAnswer]) -> bool:
        """Whether any posting among these answers would stand."""
        standing, _ = self._play([*self.answers, *further])
        return any(each in standing for each in further)

    def would_reject_held_posting(self, rejections: list[LineAnswer]) -> bool:
        """Whether these take back a posting of the amount that our line holds. That is also true
        if no posting of that amount would stand at all."""
        before, after = (
            sum(each.posted in self.held for each in self._play(answers)[0])
            for answers in (self.answers, [*self.answers, *rejections])
        )
        return after < before or not after

    def standing_strays(self, *, exact_amount: bool = False) -> list[StrayLine]:
        """One stray for each posting that stands besides the one that our line holds.

        If results arrive out of order, our line may have given up a posting that proves to stand,
        while the rejection falls on a stray. That stray is then given in the posting's place, so
        that the count is right. With `exact_amount`, it is given only if it has that amount.
        """
        return self._sort_out(exact_amount)[0]

    def given_up(self) -> list[LineAnswer]:
        """The postings that stand, but that no line holds and no stray of their amount shows."""
        return self._sort_out(exact_amount=True)[1]

    def _sort_out(self, exact_amount: bool) -> tuple[list[StrayLine], list[LineAnswer]]:
        standing, rejected = self._play(self.answers)
        for amount in self.held:
            if alike := [each for each in standing if each.posted == amount]:
                # The line's own is, if possible, one that is not a stray.
                standing.remove(min(alike, key=lambda each: each.stray is not None))
        strays, unshown = [each.stray for each in standing if each.stray], []
        spare = [each.stray for each in reversed(rejected) if each.stray]
        for given_up in (each for each in standing if not each.stray):
            same = [each for each in spare if each.amount_posted == given_up.posted]
            if stand_ins := same or ([] if exact_amount else spare):
                strays.append(stand_ins[0])
                spare.remove(stand_ins[0])
            else:
                unshown.append(given_up)
        return strays, unshown

    def _play(self, answers: list[LineAnswer]) -> tuple[list[LineAnswer], list[LineAnswer]]:
        """Gives the postings that stand, and those that were rejected."""
        order = _order(each.result for each in answers)
        standing: list[LineAnswer] = []
        rejected: list[LineAnswer] = []
        # A result's rows may be in any order, and its rejections speak of earlier results.
        for answer in sorted(answers, key=lambda each: (order[each.result], bool(each.posted))):
            if answer.posted:
                for earlier in self._corrected_by(answer, standing):
                    standing.remove(earlier)
                standing.append(answer)
            elif standing:
                named = answer.rejected or (self.line and self.line.amount)
                rejected.append(
                    next((each for each in standing if each.posted == named), standing[0])
                )
                standing.remove(rejected[-1])
        return standing, rejected

    def _corrected_by(self, answer: LineAnswer, standing: list[LineAnswer]) -> Iterable[LineAnswer]:
        """The postings that this one replaces. It replaces only the first from each earlier
        result, so if a result has posted a line twice, the second posting still stands."""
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


def _taken_rows(strays: list[StrayLine], lines: QuerySet[Line], ids: list[str]) -> list[Row]:
    """The rows that one of our lines has taken, now or earlier, each once.

    No one table has them all. A matched stray or an exception names a row by its position. A line
    keeps only the result and amount of its last answer, and a reopening those of an earlier one.
    """
    by_position = {(each.result_id, each.position): each.amount_posted for each in strays}
    disputed = WorkException.objects.filter(
        kind__in=[ExceptionKind.REJECTED, ExceptionKind.AMOUNT_MISMATCH], subject_id__in=ids
    )
    for occasion, posted in disputed.values_list("occasion", "amount_posted"):
        result_id, position, *_ = occasion.split()
        by_position.setdefault((result_id, int(position)), posted)
    for each in strays:
        if not each.matched_line_id:  # It may still have an exception from a match that was undone.
            del by_position[each.result_id, each.position]
    named = Counter(Row(result_id, posted) for (result_id, _), posted in by_position.items())

    by_the_bank = Exists(ResultFile.objects.filter(pk=OuterRef("cause_id")))
    reopenings = Reopening.objects.filter(by_the_bank, line__in=lines)
    on_lines = Counter(
        Row(result_id, posted)
        for records in (lines, reopenings)
        for result_id, posted in records.values_list("result_id", "amount_posted")
        if result_id and posted
    )
    # A restored posting is now a stray, so the reopening that gave it up must not count it again.
    for each in strays:
        on_lines[Row(each.result_id, each.amount_posted)] -= each.times_restored
    # One row may be in both counts, so the larger of the two is the true one.
    return list((on_lines | named).elements())


def _order(results: Iterable[ResultFile]) -> dict[ResultFile, tuple[datetime, int]]:
    """Gives each result's sort key. A bank's batches follow each other as they closed, and a
    file's results by their numbers. A batch closed when its lowest-numbered result says it did."""
    known = sorted(set(results), key=lambda each: each.sequence or 0, reverse=True)
    closed = {each.file_id: each.closed_at or NEVER_CLOSED for each in known}
    return {each: (closed[each.file_id], each.sequence or 0) for each in known}
