"""NACHA: one batch of CCD credits out; returns and notifications of change in."""

import re
from collections.abc import Sequence
from datetime import UTC
from string import ascii_uppercase, digits
from typing import IO

from core.files.tables import MOST_LINES, UnreadableFile
from funding.models import Deposit, Payout, PayoutBank, PayoutFile
from funding.payouts.bank_details import fitted
from funding.payouts.formats.status_reports import StatusReport

EXTENSION = "ach"
MAX_AMOUNT = 10**10 - 1
RECORD_LENGTH, RECORDS_PER_BLOCK = 94, 10
CREDITS_ONLY, TO_CHECKING, TO_SAVINGS = "220", "22", "32"
RETURNS_OF_CREDITS = ("21", "31")
# The receiving bank says that it was paid twice, so the first payment stands.
DUPLICATE_ENTRY = "R24"


def reference(bank: PayoutBank, deposit: Deposit, serial: int) -> str:
    return f"{bank.bank_code[:8]}{serial % 10**7:07}"


def write(file: PayoutFile, payouts: Sequence[Payout], into: IO[bytes]) -> None:
    bank, made = file.bank, file.created_at.astimezone(UTC)
    origin, company = bank.bank_code[:8], bank.company_id
    entry_hash = sum(int(payout.account.bank_code[:8]) for payout in payouts) % 10**10
    sums = f"{entry_hash:010}{0:012}{file.total:012}"
    blocks = -(-(len(payouts) + 4) // RECORDS_PER_BLOCK)
    records = [
        f"101 {bank.bank_code}{company}{made:%y%m%d%H%M}{(ascii_uppercase + digits)[file.number]}"
        f"094101{'':23}{_name(bank.holder, 23)}",
        f"5{CREDITS_ONLY}{_name(bank.holder, 16)}{'':20}{company}CCD{'CARD SALES':10}{'':6}"
        f"{file.effective_date:%y%m%d}{'':3}1{origin}{1:07}",
        *map(_entry, sorted(payouts, key=lambda payout: payout.reference)),
        f"8{CREDITS_ONLY}{len(payouts):06}{sums}{company}{'':25}{origin}{1:07}",
        f"9{1:06}{blocks:06}{len(payouts):08}{sums}",
    ]
    records += ["9" * RECORD_LENGTH] * (blocks * RECORDS_PER_BLOCK - len(records))
    into.write("".join(f"{record:{RECORD_LENGTH}}\n" for record in records).encode("ascii"))


def _entry(payout: Payout) -> str:
    account = payout.account
    return (
        f"6{TO_SAVINGS if account.is_savings else TO_CHECKING}{account.bank_code}"
        f"{account.number:17}{payout.deposit.amount:010}{payout.deposit_id[-15:]}"
        f"{_name(account.holder, 22)}  0{payout.reference}"
    )


def _name(name: str, width: int) -> str:
    return fitted(name, width).upper().ljust(width)


def read(content: bytes) -> list[StatusReport]:
    """Some banks leave out the line ends, or the file's own header and control."""
    text = content.decode("utf-8-sig", errors="replace")
    reports, entries, batches = [], list[str](), 0
    records = (found[0] for found in re.finditer(rf"[^\r\n]{{1,{RECORD_LENGTH}}}", text))
    for number, record in enumerate(records, start=1):
        if number > MOST_LINES:
            raise UnreadableFile(f"A file may have at most {MOST_LINES:,} records.")
        try:
            match record[0]:
                case "6":
                    entries.append(record)
                case "7" if record[1:3] in ("98", "99"):
                    reports.append(_status_report(entries[-1], record))
                case "8":
                    if int(record[20:32]) + int(record[32:44]) != sum(map(_amount, entries)):
                        raise UnreadableFile(
                            f"Record {number}: the batch disagrees with its total."
                        )
                    entries, batches = [], batches + 1
                case other if other not in "1579" and record.strip("\x1a \t"):
                    raise ValueError
        except (ValueError, IndexError):
            raise UnreadableFile(f"Record {number} is not a NACHA record.") from None
    if entries or not (batches or re.search(r"(?m)^9[0-8]", text)):
        raise UnreadableFile("It ends before its batch control record.")
    return reports


def _amount(entry: str) -> int:
    if not re.fullmatch("[0-9]{10}", text := entry[29:39]):
        raise ValueError
    return int(text)


def _status_report(entry: str, addenda: str) -> StatusReport:
    code, trace = addenda[3:6], addenda[6:21]
    if not re.fullmatch("[A-Z][0-9]{17}", code + trace):
        raise ValueError
    is_return = (
        addenda[1:3] == "99" and entry[1:3] in RETURNS_OF_CREDITS and code != DUPLICATE_ENTRY
    )
    return StatusReport(code=code, reference=trace, amount=_amount(entry), returns_money=is_return)
