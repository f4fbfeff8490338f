"""The Settlement details report, which lists one batch: what Adyen paid out, and for what."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import IO

import urllib3
from django.conf import settings
from urllib3.exceptions import HTTPError, LocationParseError

from acquirers.capabilities.payouts import Movement, Payout
from acquirers.connectors.adyen.account import Account, Service
from acquirers.connectors.adyen.client import USER_AGENT
from acquirers.connectors.adyen.report_rows import ACCOUNT, NEEDED, PAYOUT, Row, column
from acquirers.connectors.tls import pool_for
from acquirers.protocol import TryLater
from core.db.sql import release_connection
from core.files.tables import UnreadableFile, read_bank_table
from core.money import Money

SECONDS_OF_SILENCE = 60
# Of one gap in the batches' numbers. The rest are named as these come.
MOST_MISSING = 31


class AdyenReports:
    def __init__(self, account: Account) -> None:
        self.account = account

    def download(self, location: str, into: IO[bytes]) -> None:
        acquirer = self.account.acquirer
        # A webhook's signature does not cover the address, and the key must go to nobody else.
        if not self._is_adyens(location):
            raise TryLater(f"The report is not under {self.account.url_of(Service.REPORTS)}.")
        release_connection()
        key = acquirer.report_secret or acquirer.secret
        try:
            with pool_for(acquirer.tls_context()).request(
                "GET",
                location,
                headers={"User-Agent": USER_AGENT, "X-API-Key": key},
                timeout=SECONDS_OF_SILENCE,
                redirect=False,
                preload_content=False,
            ) as reply:
                if reply.status != 200:
                    raise TryLater(
                        f"Adyen answered the report's download with HTTP {reply.status}. The "
                        "report secret must be the API key of a report user."
                    )
                while block := reply.read(2**16):
                    into.write(block)
                    if into.tell() > settings.MAX_FILE_BYTES:
                        raise TryLater(
                            f"A report may have at most {settings.MAX_FILE_BYTES} bytes."
                        )
        except HTTPError:
            raise TryLater("The report's download did not finish.") from None

    def read(self, file: IO[bytes]) -> Iterator[tuple[int, Payout | Movement]]:
        batch, line = _Batch(self.account.merchant_account), 0
        try:
            for line, cells in read_bank_table(file, [column(title) for title in NEEDED]):
                if movement := batch.add(line, Row(cells)):
                    yield line, movement
            yield batch.payout_line or line, batch.payout()
        except ValueError as error:
            raise UnreadableFile(f"Line {line or 1}: {error}.") from None

    def missing_among(self, payout_ids: set[str]) -> list[str]:
        """An account's batches are numbered in a row."""
        prefix = f"{self.account.merchant_account}-"
        names = (each.removeprefix(prefix) for each in payout_ids)
        numbers = sorted(int(each) for each in names if each.isdecimal())
        gaps = (range(early + 1, late)[-MOST_MISSING:] for early, late in pairwise(numbers))
        return [f"{prefix}{number}" for gap in gaps for number in gap]

    def _is_adyens(self, location: str) -> bool:
        root = urllib3.util.parse_url(self.account.url_of(Service.REPORTS))
        try:
            return urllib3.util.parse_url(location).url.startswith(f"{root.url}/")
        except LocationParseError:
            return False


@dataclass
class _Batch:
    """Adds up a report as it is read. Each method raises ValueError, with the cause."""

    merchant_account: str
    number: int | None = None
    currency: str | None = None
    rows: int = 0
    balance: int = 0
    latest: datetime | None = None
    paid_out: int = 0
    paid_at: datetime | None = None
    payout_line: int | None = None
    bank_reference: str | None = None

    def add(self, line: int, row: Row) -> Movement | None:
        self._check_belongs(row)
        self.rows += 1
        net, created_at = row.net, row.created_at
        self.balance += net
        self.latest = max(self.latest or created_at, created_at)
        if row.type != PAYOUT:
            return row.movement(name=f"batch-{self.number}-row-{self.rows}")
        self.paid_out -= net
        self.paid_at, self.payout_line = created_at, line
        self.bank_reference = row.bank_reference or self.bank_reference
        return None

    def payout(self) -> Payout:
        """With nothing to pay, Adyen carries the balance to the next batch, and pays out zero."""
        if not (self.currency and self.latest):
            raise ValueError("the report has no row with a net amount")
        if self.balance:
            side = "credits exceed its debits" if self.balance > 0 else "debits exceed its credits"
            raise ValueError(
                f"the batch does not balance, so a row is missing or changed. Its net {side} by "
                f"{Money(abs(self.balance), self.currency)}"
            )
        created_at = self.paid_at or self.latest
        return Payout(
            id=f"{self.merchant_account}-{self.number}",
            currency=self.currency,
            amount=self.paid_out,
            created_at=created_at,
            paid_on=created_at.date(),
            bank_reference=self.bank_reference,
        )

    def _check_belongs(self, row: Row) -> None:
        if row[ACCOUNT].lower() != self.merchant_account.lower():
            raise row.fault(ACCOUNT, f"{self.merchant_account}, which is this acquirer's")
        number, currency = row.batch, row.currency
        if self.number not in (None, number):
            raise ValueError(f"batch {number} follows batch {self.number}. Use one file for each")
        if currency and self.currency not in (None, currency):
            raise ValueError(f"the batch is in both {self.currency} and {currency}")
        self.number, self.currency = number, currency or self.currency
