"""Stores each of a statement's entries once, and tells a second entry from a second sight of one.

Lookalikes are separate entries that look the same (`entries.likeness`), such as two debits of 9.50
for "Wages" on one day. Statements may overlap, so an entry that looks like a stored one is normally
passed over. It counts as a new entry, and gets the next number in its identity, in three cases:

1. Both are in one file. `store_entries` numbers them as it reads.
2. They have no bank reference, and are on pages of one day that join, and so cannot overlap.
   `store_entries` skips the numbers that those pages have used. If the page that joins them comes
   last, `store_from_joined_pages` reads their files again.
3. The balances prove it: a span's pages join, each adds up, and the span falls short by just what
   was passed over. `store_proven` finds these, even across days or with one bank reference.

Each function requires funding's lock, and each `store_` function gives the new entries. `own` is a
file's live statements of the account.
"""

from collections import Counter
from collections.abc import Iterator
from datetime import date
from itertools import count
from typing import NamedTuple

from django.db.models import Q

from funding.models import BankEntry, StatementAccount, StatementFile
from funding.statements import entries, pages, spans
from funding.statements.formats.records import Statement


class _Lookalike(NamedTuple):
    likeness: str
    entry: BankEntry
    """It has no identity yet."""


class _RereadPage(NamedTuple):
    passed_over: list[_Lookalike]
    """What it shows, but was not stored from it."""
    adds_up: bool


def store_entries(
    account: StatementAccount, file: StatementFile, own: list[Statement]
) -> list[BankEntry]:
    elsewhere, seen = set[str](), Counter[str]()
    for day, balances in pages.balances_by_day(own).items():
        elsewhere.update(_on_other_pages(account, day, set(balances)))
    new = [entry for each in own for entry in _new_entries(each, account, file, seen, elsewhere)]
    return BankEntry.objects.bulk_create(new, batch_size=1000)


def _on_other_pages(
    account: StatementAccount, day: date, balances: set[pages.Balances]
) -> list[str]:
    """The identities of the entries on that day's pages before and after these."""
    before, after = pages.around(account, day, balances)
    # Stored format 1 kept no pages, so there only the one just before is known.
    openings = {opening for opening, _ in balances} - {closing for _, closing in balances}
    is_on_them = Q(file__pages=None, page_closing__in=openings)
    for page in before + after:
        is_on_them |= Q(file=page.file_id, page_closing=page.closing)
    stored = account.bankentry_set.filter(is_on_them, booked_on=day)
    return list(stored.values_list("identity", flat=True))


def _new_entries(
    statement: Statement,
    account: StatementAccount,
    file: StatementFile,
    seen: Counter[str],
    on_other_pages: set[str],
) -> Iterator[BankEntry]:
    """Numbers the statement's entries, and gives those that are not stored yet. `seen` has the
    last number that the file has used for each likeness, and is kept up to date."""
    shown = {}
    _, closing = statement.balances or (None, None)
    for booking in statement.entries:
        likeness = entries.likeness(account, booking)
        seen[likeness] += 1
        identity = entries.identity(likeness, seen[likeness])
        while not entries.has_reference(booking) and identity in on_other_pages:
            seen[likeness] += 1
            identity = entries.identity(likeness, seen[likeness])
        shown[identity] = entries.row(booking, identity, account, file, closing)
    earlier = BankEntry.objects.filter(account=account, identity__any=list(shown))
    imported = set(earlier.values_list("identity", flat=True))
    return (entry for identity, entry in shown.items() if identity not in imported)


def store_from_joined_pages(account: StatementAccount, own: list[Statement]) -> list[BankEntry]:
    """These pages may be the link between two that came earlier. Until now, a lookalike on one
    of those passed for the entry on the other."""
    files = set[StatementFile]()
    for day, balances in pages.balances_by_day(own).items():
        before, after = pages.around(account, day, set(balances))
        if before and after:
            files.update(page.file for page in before + after)
    new = []
    for file in sorted(files, key=lambda each: each.id):
        live = [each for each in entries.read_again(file, account) if each.is_live]
        new += store_entries(account, file, live)
    return new


def store_proven(account: StatementAccount, walked: list[spans.Span]) -> list[BankEntry]:
    new = []
    for span in walked:
        if not span.adds_up and (joined := span.joined_part()):
            for likeness, entry in _proven(account, joined):
                entry.identity = _unused_identity(account, likeness)
                new += BankEntry.objects.bulk_create([entry])
    return new


def _unused_identity(account: StatementAccount, likeness: str) -> str:
    identities = (entries.identity(likeness, number) for number in count(1))
    return next(e for e in identities if not account.bankentry_set.filter(identity=e).exists())


def _proven(account: StatementAccount, span: spans.Span) -> list[_Lookalike]:
    """The entries that were passed over, and that come to exactly the span's shortfall.

    They are those of all its pages together, or else those of just one page. Nothing is proven if
    the shortfall is uncertain, if a page misses its own balances, or if several pages would fit.
    """
    if len(span.shortfalls) > 1:
        return []
    [shortfall] = span.shortfalls
    suspects = [[page for day in span.days for page in day]]
    # If the day before seemed to end elsewhere, only this span has shown that it is short.
    if len(pages.possible_ends(span.before)) > 1:
        suspects.append(span.before)
    for group in suspects:
        reread = list(_reread(account, group))
        if not all(page.adds_up for page in reread):
            return []
        together = [lookalike for page in reread for lookalike in page.passed_over]
        if _total(together) == shortfall:
            return together
        fitting = [page.passed_over for page in reread if _total(page.passed_over) == shortfall]
        if fitting:
            return fitting[0] if len(fitting) == 1 else []
    return []


def _total(lookalikes: list[_Lookalike]) -> int:
    return sum(each.entry.amount for each in lookalikes)


def _reread(account: StatementAccount, suspects: pages.Pages) -> Iterator[_RereadPage]:
    """Reads these pages' files again, and ticks off each entry that was stored from them."""
    for file in {page.file for page in suspects}:
        wanted = {(e.closed_on, e.opening, e.closing) for e in suspects if e.file_id == file.id}
        stored = Counter(map(_key, account.bankentry_set.filter(file=file)))
        for statement in entries.read_again(file, account):
            if not (statement.is_live and statement.balances):
                continue
            opening, closing = statement.balances
            passed_over = []
            for booking in statement.entries:
                entry = entries.row(booking, "", account, file, closing)
                stored[_key(entry)] -= 1
                if stored[_key(entry)] < 0:
                    passed_over.append(_Lookalike(entries.likeness(account, booking), entry))
            if (statement.through, opening, closing) in wanted:
                yield _RereadPage(passed_over, adds_up=statement.shortfall == 0)


def _key(entry: BankEntry) -> tuple[object, ...]:
    return entry.page_closing, entry.booked_on, entry.amount, entry.bank_reference, entry.text
