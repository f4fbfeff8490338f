"""A BAI2 correction replaces all that the bank has said of an account's day, and a deletion takes
it back. Till never removes an entry, so a person is told of those that the bank no longer shows."""

from collections import Counter
from datetime import date, datetime

from core.money import Money
from funding.models import BankEntry, ReplacedDay, StatementAccount, StatementFile
from funding.statements import entries
from funding.statements.formats.records import Statement
from worklist.exceptions import Finding, raise_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException


def days_of(statements: list[Statement]) -> set[date]:
    return {each.through for each in statements if each.replaces_day and each.through}


def record(file: StatementFile, statements: list[Statement]) -> None:
    """Requires the transaction that imports the file."""
    rows = (ReplacedDay(file=file, day=day) for day in days_of(statements))
    ReplacedDay.objects.bulk_create(rows, batch_size=1000, ignore_conflicts=True)


def raise_removed(
    account: StatementAccount,
    file: StatementFile,
    own: list[Statement],
    new: list[BankEntry],
    *,
    now: datetime,
) -> None:
    """Requires funding's lock. For a file's statements of one account, and their new entries. The
    correction may have been imported before the day that it corrects."""
    replaced = days_of(own)
    stored = list(account.bankentry_set.filter(booked_on__in=replaced))
    findings = _set_aside_removed(account, file, own, stored)
    if added := [each for each in new if each.booked_on not in replaced]:
        days = {each.booked_on for each in added}
        for other in StatementFile.objects.filter(replaced_days__day__in=days).distinct():
            corrections = entries.read_again(other, account)
            findings += _set_aside_removed(account, other, corrections, added)
    raise_exceptions(findings, now=now)


def _set_aside_removed(
    account: StatementAccount, file: StatementFile, own: list[Statement], stored: list[BankEntry]
) -> list[Finding]:
    """Gives a finding for each stored entry that this file's days no longer show. It leaves the
    unmatched ones to staff, since Till must not match what the bank has taken back."""
    corrections = (each for each in own if each.replaces_day and each.is_live)
    lookalikes = Counter(entries.likeness(account, e) for each in corrections for e in each.entries)
    shown = {
        entries.identity(each, n + 1) for each, number in lookalikes.items() for n in range(number)
    }
    days = days_of(own)
    removed = [each for each in stored if each.booked_on in days and each.identity not in shown]
    unmatched = BankEntry.objects.filter(pk__in=[each.id for each in removed], matched_by=None)
    unmatched.update(is_left_to_staff=True)
    return [
        Finding(
            kind=ExceptionKind.STATEMENT_CORRECTED,
            severity=WorkException.Severity.HIGH,
            subject_id=file.id,
            occasion=entry.id,
            detail=(
                f"{file} corrects or deletes {entry.booked_on} at {account}, and does not show "
                f"{entry.id} of {Money(entry.amount, entry.currency)}. Unless the bank has "
                "reported that entry again since, reverse any match of it. Then close this."
            ),
        )
        for entry in removed
    ]
