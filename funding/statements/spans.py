"""Between two of the bank's balances, the entries that Till has stored must make up the difference.

A span is the stretch between two such balances, and is usually one day. Say that 3 June closed on
5000 and 4 June on 3980. If Till has only an entry of -950 for 4 June, that span's shortfall is
3980 - 5000 + 950 = -70.

An entry may be dated before the page that shows it, and then it is unknown which of the balances in
between include it. If the page of 5 June shows an entry of -70 that is dated 4 June, then 4 and 5
June are one span.

Balances are held as sets, since a day's pages do not always show which of them is the last. This
module only reads.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from itertools import accumulate, pairwise
from typing import NamedTuple, Self

from django.db.models import Count, Sum

from funding.models import StatementAccount, StatementPage
from funding.statements.pages import Pages, first_cut_off, possible_ends, possible_starts


@dataclass(frozen=True)
class _Entries:
    """The sum of the stored entries that have one page and one date."""

    booked_on: date
    shown_on: date | None
    """The day on which their page closed, if it has balances."""
    amount: int
    count: int

    @property
    def counts_from(self) -> date:
        return self.shown_on or self.booked_on


class Break(NamedTuple):
    """A day with a page that joins neither the day before nor the pages that do."""

    before: Pages
    pages: Pages
    last: StatementPage
    stray: StatementPage
    """The first of `pages` that does not follow on from `last`."""


@dataclass(frozen=True, kw_only=True)
class Span:
    days: list[Pages]
    """For each of its days, the pages that close on it."""
    before: Pages
    """The pages on which the previous span ended. The account's first span has none."""
    shortfalls: set[int]
    """The bank's difference less the entries: several, if it is unclear which page is the last."""
    own_shortfalls: set[int]
    """The same, but counted from where its own first page opens."""
    stored: list[_Entries]

    @property
    def adds_up(self) -> bool:
        return 0 in self.shortfalls

    @property
    def entry_count(self) -> int:
        return sum(each.count for each in self.stored)

    def gaps(self) -> list[Break]:
        """The breaks at which a statement is missing."""
        return [each for each in self._breaks() if not self._is_bridged(each)]

    def joined_part(self) -> Self | None:
        """For a span that does not add up: the part that no missing page can excuse.

        That is all of it, if its pages join. If the only break is at its start, it is the span
        counted from its own opening balance, provided that this does not add up either.
        """
        if not any(self._breaks()):
            return self
        alone = replace(self, before=[], shortfalls=self.own_shortfalls)
        return None if alone.adds_up or any(alone._breaks()) else alone

    def _breaks(self) -> Iterator[Break]:
        """Each day's pages should open where the day before closed, and join each other."""
        for before, pages in pairwise([self.before, *self.days]):
            ends = possible_ends(before) if before else {pages[0].opening}
            starts = ends & {each.opening for each in pages}
            if stray := first_cut_off(pages, starts):
                yield Break(before, pages, last=pages[0] if starts else before[-1], stray=stray)

    def _is_bridged(self, found: Break) -> bool:
        """Entries from another statement, such as a longer one or one with no balances, make up
        the difference. That takes an earlier balance to count from."""
        if not found.before:
            return False
        if self.adds_up:
            return True
        since, until = found.before[0].closed_on, found.pages[0].closed_on
        moved = sum(each.amount for each in self.stored if since < each.booked_on <= until)
        return any(each.closing - moved in possible_ends(found.before) for each in found.pages)


def walk(account: StatementAccount) -> list[Span]:
    """The account's spans, oldest first. Each starts from the bank's balance and not from Till's
    sum, so one shortfall does not spoil those after it."""
    pages = list(account.pages.order_by("closed_on", "pk"))
    walked: list[Span] = []
    carried = set[int]()
    for days, stored in _split(pages, _stored(account, pages)):
        moved, ends = sum(each.amount for each in stored), possible_ends(days[-1])
        own_starts = _first_balances(days, stored)
        before, starts = (walked[-1].days[-1], carried) if walked else ([], own_starts)
        span = Span(
            days=days,
            before=before,
            shortfalls={end - start - moved for end in ends for start in starts},
            own_shortfalls={end - start - moved for end in ends for start in own_starts},
            stored=stored,
        )
        walked.append(span)
        # Where the entries lead to some of the possible ends, the others are ruled out.
        carried = {end for end in ends if end - moved in starts} if span.adds_up else ends
    return walked


def _split(
    pages: Pages, stored: Iterable[_Entries]
) -> Iterator[tuple[list[Pages], list[_Entries]]]:
    """Each span's days and entries. A span ends on a day unless a later page shows an entry that
    is dated on or before it."""
    by_day = defaultdict[date, Pages](list)
    for page in pages:
        by_day[page.closed_on].append(page)
    # Latest first, so that the next to count is popped off the end.
    ahead = sorted(stored, key=lambda each: each.counts_from, reverse=True)
    # earliest[n] is the earliest date in ahead[:n].
    earliest = list(accumulate((each.booked_on for each in ahead), min, initial=date.max))
    days, passed = list[Pages](), list[_Entries]()
    for day, own in by_day.items():
        days.append(own)
        while ahead and ahead[-1].counts_from <= day:
            passed.append(ahead.pop())
        if earliest[len(ahead)] > day:
            yield days, passed
            days, passed = [], []


def _first_balances(days: list[Pages], stored: list[_Entries]) -> set[int]:
    """What the account may have held before any stored entry. A longer statement may reach back
    further than the first day's, and entries with no page may be older than either."""
    pages = [page for own in days for page in own]
    longer = {each.opening for each in pages} - {each.closing for each in pages}
    pageless = Counter[date]()
    for each in stored:
        if not each.shown_on:
            pageless[each.booked_on] += each.amount
    older = list(accumulate((pageless[day] for day in sorted(pageless)), initial=0))
    return {opening - each for opening in possible_starts(days[0]) | longer for each in older}


def _stored(account: StatementAccount, pages: Pages) -> Iterator[_Entries]:
    """An entry knows its page only by its file and its closing balance. If several pages fit, it
    belongs to the first that closed on or after its date, or failing that to the last."""
    closed = defaultdict[tuple[str, int | None], list[date]](list)
    for page in pages:
        closed[page.file_id, page.closing].append(page.closed_on)
    ends = {(page.closed_on, page.closing) for page in pages}
    groups = account.bankentry_set.values_list("file", "page_closing", "booked_on")
    for file_id, closing, booked_on, amount, count in groups.annotate(Sum("amount"), Count("pk")):
        days = closed[file_id, closing]
        if not days and (booked_on, closing) in ends:  # Its page is kept under an earlier file.
            days = [booked_on]
        shown_on = min((day for day in days if day >= booked_on), default=max(days, default=None))
        yield _Entries(booked_on, shown_on, amount, count)
