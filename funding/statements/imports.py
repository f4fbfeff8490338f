"""Takes a bank statement in. An entry that any earlier statement has shown is not taken again.

`statements` reads the file, which is then kept as it came. One transaction does the rest for each
account: `pages` keeps the balances, `duplicates` stores the new entries, `spans` checks the entries
against the balances, and `balance_exceptions` and `replaced_days` tell a person what is wrong.
Afterwards, reconciliation matches the entries with what Till expects.
"""

from collections import defaultdict
from datetime import datetime
from typing import IO

from django.db import transaction

from core.dates import YEARS
from core.db.locks import Lock
from core.files.storage import sha256, store_once
from core.money import Money
from core.refusals import Refusal
from funding.deposits import deposit_items
from funding.models import BankEntry, StatementAccount, StatementFile
from funding.models.bank import account_digest
from funding.reconciliation import matching
from funding.statements import balance_exceptions, duplicates, formats, pages, replaced_days, spans
from funding.statements.formats.records import Statement
from pci.card_numbers import without_card_numbers

ByAccount = dict[StatementAccount, list[Statement]]


def preview(reading: formats.ParsedFile) -> str:
    summary = reading.summary()
    totals = (
        f"{each['entries']} entries, with {Money(each['credit'], each['currency'])} in and "
        f"{Money(each['debit'], each['currency'])} out."
        for each in summary["totals"]
    )
    verdict = (reading.faults or reading.missed_balances)[:5] or ["It agrees with its own totals."]
    return " ".join([f"A {reading.format} statement:", *totals, *verdict])


def import_statement(name: str, file: IO[bytes], *, despite_faults: bool, now: datetime) -> str:
    """Opens transactions. Says what it did, or raises Refusal with the cause."""
    reading = formats.read(file)
    by_account, unknown = _by_account(reading)
    if not by_account:
        raise Refusal(f"Add this under Statement accounts first: {', '.join(unknown[:5])}.")
    kept = _keep(name, file, reading, now)
    if reading.faults and not despite_faults:
        raise Refusal(f"Nothing was posted. {' '.join(reading.faults[:5])}")

    with transaction.atomic(durable=True):
        Lock.FUNDING.take()
        replaced_days.record(kept, reading.statements)
        new = []
        for account, own in by_account.items():
            if not all(_is_left_out(each) for each in own):
                new += _take_in(account, kept, own, now)
    deposit_items.gather(now=now)
    for account, own in by_account.items():
        if any(each.is_live for each in own):
            matching.reconcile(account, now=now)
    return _outcome(reading, new, by_account, unknown)


def _by_account(reading: formats.ParsedFile) -> tuple[ByAccount, list[str]]:
    """The statements of each account that Till knows, and the names of the other accounts."""
    known = {(each.digest, each.currency): each for each in StatementAccount.objects.all()}
    by_account, unknown = defaultdict(list), set()
    for each in reading.statements:
        if account := known.get((account_digest(each.account), each.currency)):
            by_account[account].append(each)
        else:
            unknown.add(f"{each.account!a:.50} in {each.currency}")
    return by_account, sorted(unknown)


def _is_left_out(statement: Statement) -> bool:
    """A test or interim group is. A deletion adds no entries either, but it replaces its day."""
    return not (statement.is_live or statement.replaces_day)


def _keep(name: str, file: IO[bytes], reading: formats.ParsedFile, now: datetime) -> StatementFile:
    path = f"bank.statements/{sha256(file)}"
    details = {
        "name": without_card_numbers(name)[:255],
        "sha256": store_once(path, file),
        "format": reading.format,
        "faults": "\n".join(reading.faults),
        "received_at": now,
    }
    return StatementFile.objects.get_or_create(path=path, defaults=details)[0]


def _take_in(
    account: StatementAccount, file: StatementFile, own: list[Statement], now: datetime
) -> list[BankEntry]:
    """Requires funding's lock. For a file's statements of one account. Gives the new entries."""
    live = [each for each in own if each.is_live]
    pages.keep(account, file, live)
    for statement in live:
        _extend_coverage(account, statement)
    new = duplicates.store_entries(account, file, live)
    new += duplicates.store_from_joined_pages(account, live)
    walked = spans.walk(account)
    if proven := duplicates.store_proven(account, walked):
        new += proven
        walked = spans.walk(account)
    balance_exceptions.update(account, walked, now=now)
    replaced_days.raise_removed(account, file, own, new, now=now)
    return new


def _extend_coverage(account: StatementAccount, statement: Statement) -> None:
    account.refresh_from_db()
    known = (account.covered_from, account.covered_through, statement.through)
    days = [*filter(None, known), *(entry.booked_on for entry in statement.entries)]
    # With no earlier balance to date it by, a bank may write a placeholder such as 0001-01-01.
    if days and statement.since and statement.since.year in YEARS:
        days.append(min(statement.since, *days))
    account.covered_from, account.covered_through = min(days, default=None), max(days, default=None)
    account.save(update_fields=["covered_from", "covered_through"])


def _outcome(
    reading: formats.ParsedFile, new: list[BankEntry], by_account: ByAccount, unknown: list[str]
) -> str:
    matched = BankEntry.objects.filter(pk__any=[each.id for each in new]).exclude(matched_by=None)
    said = f"{len(new)} new entries, of which {matched.count()} matched."
    if replaced := {day for own in by_account.values() for day in replaced_days.days_of(own)}:
        said += f" Corrected or deleted: {', '.join(map(str, sorted(replaced)[:5]))}."
    left_out = list(unknown)
    if any(_is_left_out(each) for each in reading.statements):
        left_out.append("a test or interim group")
    if left_out:
        said += f" Left out: {', '.join(left_out[:5])}."
    return said
