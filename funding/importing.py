"""Takes a bank statement in. An entry that any earlier statement has shown is not taken again."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import IO

from django.db import transaction

from core.cards import without_card_numbers
from core.dates import YEARS
from core.encryption import digest
from core.money import Money
from core.problems import Refusal, to_json
from core.storage import sha256, store_once
from funding import gathering, reconciling, statements
from funding.models import BankEntry, StatementAccount, StatementFile
from funding.models.bank import account_digest
from funding.records import lock_funding
from funding.statements.records import Statement


def preview(reading: statements.Reading) -> str:
    summary = reading.summary()
    totals = (
        f"{each['entries']} entries, with {Money(each['credit'], each['currency'])} in and "
        f"{Money(each['debit'], each['currency'])} out."
        for each in summary["totals"]
    )
    verdict = reading.faults[:5] or ["It agrees with its own totals."]
    return " ".join([f"A {reading.format} statement:", *totals, *verdict])


def import_statement(name: str, file: IO[bytes], *, despite_faults: bool, now: datetime) -> str:
    """Opens transactions. Says what it did, or raises Refusal with the cause."""
    reading = statements.read(file)
    known = {(each.digest, each.currency): each for each in StatementAccount.objects.all()}
    owners = [
        (each, known.get((account_digest(each.account), each.currency)))
        for each in reading.statements
    ]
    strangers = sorted(
        {f"{each.account!a:.50} in {each.currency}" for each, owner in owners if not owner}
    )
    if len(strangers) and not any(owner for _, owner in owners):
        raise Refusal(f"Add this under Statement accounts first: {', '.join(strangers[:5])}.")
    kept = _keep(name, file, reading, now)
    if reading.faults and not despite_faults:
        raise Refusal(f"Nothing was posted. {' '.join(reading.faults[:5])}")

    live = [(each, owner) for each, owner in owners if owner and each.is_live]
    with transaction.atomic(durable=True):
        lock_funding()
        seen = Counter[str]()
        new = [entry for each, owner in live for entry in _new_entries(each, owner, kept, seen)]
        BankEntry.objects.bulk_create(new, batch_size=1000)
        for statement, account in live:
            _extend_coverage(account, statement)
    gathering.gather(now=now)
    for account in {owner for _, owner in live}:
        reconciling.reconcile(account, now=now)

    matched = (
        BankEntry.objects.filter(pk__any=[each.id for each in new]).exclude(matched_by=None).count()
    )
    said = f"{len(new)} new entries, of which {matched} matched."
    if left_out := strangers + ["a test, deleted or interim group"] * any(
        not each.is_live for each, _ in owners
    ):
        said += f" Left out: {', '.join(left_out[:5])}."
    return said


def _keep(name: str, file: IO[bytes], reading: statements.Reading, now: datetime) -> StatementFile:
    path = f"bank.statements/{sha256(file)}"
    details = {
        "name": without_card_numbers(name)[:255],
        "sha256": store_once(path, file),
        "format": reading.format,
        "faults": "\n".join(reading.faults),
        "received_at": now,
    }
    return StatementFile.objects.get_or_create(path=path, defaults=details)[0]


def _new_entries(
    statement: Statement, account: StatementAccount, file: StatementFile, seen: Counter[str]
) -> Iterator[BankEntry]:
    """An entry is known by the bank's reference or, with none, by its text. Twins within one file
    are numbered, so both count, and neither counts again."""
    entries, closing = {}, statement.closing
    on_earlier_pages = set[str]()
    if statement.through and statement.opening not in (None, closing):
        before = BankEntry.objects.filter(
            account=account, booked_on=statement.through, page_closing=statement.opening
        )
        on_earlier_pages = set(before.values_list("identity", flat=True))
    for booking in statement.entries:
        has_reference = not re.fullmatch("0*|NONREF|NOTPROVIDED", booking.bank_reference.upper())
        mark = booking.bank_reference if has_reference else ["".join(booking.text.split())]
        likeness = to_json(
            [account.pk, str(booking.booked_on), booking.currency, booking.amount, mark]
        )
        seen[likeness] += 1
        identity = digest(f"{likeness} {seen[likeness]}")
        # A twin on the day's next page, sent as a file of its own, opens where the last one closed.
        while not has_reference and identity in on_earlier_pages:
            seen[likeness] += 1
            identity = digest(f"{likeness} {seen[likeness]}")
        entries[identity] = BankEntry(
            account=account,
            file=file,
            identity=identity,
            page_closing=closing,
            booked_on=booking.booked_on,
            currency=booking.currency,
            amount=booking.amount,
            bank_reference=without_card_numbers(booking.bank_reference),
            text=without_card_numbers(booking.text),
        )
    earlier = BankEntry.objects.filter(account=account, identity__any=list(entries))
    imported = set(earlier.values_list("identity", flat=True))
    return (entry for identity, entry in entries.items() if identity not in imported)


def _extend_coverage(account: StatementAccount, statement: Statement) -> None:
    account.refresh_from_db()
    known = (account.covered_from, account.covered_through, statement.through)
    days = [*filter(None, known), *(entry.booked_on for entry in statement.entries)]
    # With no earlier balance to date it by, a bank may write a placeholder such as 0001-01-01.
    if days and statement.since and statement.since.year in YEARS:
        days.append(min(statement.since, *days))
    account.covered_from, account.covered_through = min(days, default=None), max(days, default=None)
    account.save(update_fields=["covered_from", "covered_through"])
