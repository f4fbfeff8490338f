"""The payout formats, by currency."""

from codecs import BOM_UTF8
from collections.abc import Sequence
from typing import IO, Protocol

from funding.models import Deposit, Payout, PayoutBank, PayoutFile
from funding.payouts.formats import nacha, sepa
from funding.payouts.formats.status_reports import StatusReport


class Format(Protocol):
    EXTENSION: str
    MAX_AMOUNT: int

    def reference(self, bank: PayoutBank, deposit: Deposit, serial: int) -> str:
        """What the bank will quote if the payout comes back."""

    def write(self, file: PayoutFile, payouts: Sequence[Payout], into: IO[bytes]) -> None: ...


FORMATS: dict[str, Format] = {"USD": nacha, "EUR": sepa}


def read_status_reports(content: bytes) -> list[StatusReport]:
    """One bank may leave both kinds of file in one folder. Raises UnreadableFile."""
    bare = content.removeprefix(BOM_UTF8).lstrip()
    return sepa.read(bare) if bare.startswith(b"<") else nacha.read(content)
