"""Keeps the balances of a statement's pages, and works out how one day's pages join.

A page is one opening and one closing balance, so a statement that is not split is one page. Pages
may come in any order and may overlap. Till orders them by their balances alone: one follows on from
another if it opens where the other closed.
"""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date

from funding.models import StatementAccount, StatementFile, StatementPage
from funding.statements.formats.records import Statement

Pages = list[StatementPage]
Balances = tuple[int, int]
"""A page's opening and closing balance."""


def keep(account: StatementAccount, file: StatementFile, statements: list[Statement]) -> None:
    """Requires funding's lock. A page that an earlier file has shown stays with that file."""
    rows = (
        StatementPage(account=account, file=file, closed_on=day, opening=opening, closing=closing)
        for day, balances in balances_by_day(statements).items()
        for opening, closing in balances
    )
    StatementPage.objects.bulk_create(rows, batch_size=1000, ignore_conflicts=True)


def balances_by_day(statements: list[Statement]) -> dict[date, list[Balances]]:
    days = defaultdict(list)
    for statement in statements:
        if statement.through and (balances := statement.balances):
            days[statement.through].append(balances)
    return days


def around(account: StatementAccount, day: date, own: set[Balances]) -> tuple[Pages, Pages]:
    """The day's other pages that lead up to these, and those that follow on from them. They cannot
    overlap these. A page that closes where it opened may be the whole day, so it is neither."""
    stored = account.pages.filter(closed_on=day)
    others = [e for e in stored if e.opening != e.closing and (e.opening, e.closing) not in own]
    openings, closings = {each for each, _ in own}, {each for _, each in own}
    first, last = openings - closings, closings - openings
    backwards = [(each.closing, each.opening, each) for each in others]
    forwards = [(each.opening, each.closing, each) for each in others]
    return _follow(backwards, first, until=last), _follow(forwards, last, until=first)


def first_cut_off(pages: Pages, balances: set[int]) -> StatementPage | None:
    """The first page that no run of these pages, forwards or backwards, joins to those balances."""
    steps = [(e.opening, e.closing, e) for e in pages] + [(e.closing, e.opening, e) for e in pages]
    joined = set(_follow(steps, balances))
    return next((each for each in pages if each not in joined), None)


def possible_starts(pages: Pages) -> set[int]:
    """Where one day's pages may begin: the openings to which no other page leads. If the pages run
    in a circle, it may be any opening."""
    openings = {each.opening for each in pages}
    first = openings - {each.closing for each in pages if each.opening != each.closing}
    return first or openings


def possible_ends(pages: Pages) -> set[int]:
    """Where one day's pages may end: the closings from which no other page moves on. If the pages
    run in a circle, it may be any closing. A page that opens and closes on the day's first balance
    may be the whole day, so that balance counts too."""
    closings = {each.closing for each in pages}
    last = closings - {each.opening for each in pages if each.opening != each.closing}
    unmoved = {each.closing for each in pages if each.opening == each.closing}
    return (last or closings) | (unmoved & possible_starts(pages))


def _follow(
    steps: Iterable[tuple[int, int, StatementPage]], starts: set[int], *, until: Iterable[int] = ()
) -> Pages:
    """The pages that are passed on the way from these balances. Each step is a page, with the
    balance at which it is entered and the one at which it is left."""
    onward = defaultdict[int, list[tuple[int, StatementPage]]](list)
    for start, end, page in steps:
        onward[start].append((end, page))
    passed, ahead = [], list(starts)
    for balance in until:
        onward.pop(balance, None)
    while ahead:
        for end, page in onward.pop(ahead.pop(), []):
            passed.append(page)
            ahead.append(end)
    return passed
