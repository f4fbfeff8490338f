"""How an entry on a statement is known again, and stored."""

import re

from core.api.problems import to_json
from core.encryption import digest
from core.files.storage import fetched
from funding.models import BankEntry, StatementAccount, StatementFile
from funding.models.bank import account_digest
from funding.statements import formats
from funding.statements.formats.records import StatedEntry, Statement
from pci.card_numbers import without_card_numbers


def has_reference(booking: StatedEntry) -> bool:
    return not re.fullmatch("0*|NONREF|NOTPROVIDED", booking.bank_reference.upper())


def likeness(account: StatementAccount, booking: StatedEntry) -> str:
    """How an entry is known again: by its date, its amount and the bank's reference or, with none,
    its text. Lookalikes are separate entries that share this."""
    mark = booking.bank_reference if has_reference(booking) else ["".join(booking.text.split())]
    return to_json([account.pk, str(booking.booked_on), booking.currency, booking.amount, mark])


def identity(likeness: str, number: int) -> str:
    """Lookalikes are numbered from 1."""
    return digest(f"{likeness} {number}")


def row(
    booking: StatedEntry,
    identity: str,
    account: StatementAccount,
    file: StatementFile,
    page_closing: int | None,
) -> BankEntry:
    return BankEntry(
        account=account,
        file=file,
        identity=identity,
        page_closing=page_closing,
        booked_on=booking.booked_on,
        currency=booking.currency,
        amount=booking.amount,
        bank_reference=without_card_numbers(booking.bank_reference),
        text=without_card_numbers(booking.text),
    )


def read_again(file: StatementFile, account: StatementAccount) -> list[Statement]:
    """A kept file's statements of this account."""
    with fetched(file.path) as copy:
        found = formats.read(copy).statements
    its = (account.digest, account.currency)
    return [each for each in found if (account_digest(each.account), each.currency) == its]
