"""What Till asks of a way to exchange files with a bank."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, Any, Protocol

from django.conf import settings

from pci.card_numbers import masked
from worklist.kinds import ExceptionKind

TIMEOUT_SECONDS = 60  # Between bytes, not in all: a large file may take minutes.
OTHER_WAY = "It was begun over another transport. Ask the bank whether it arrived."
NAMED_REFUSALS = (ExceptionKind.OUT_OF_BALANCE, ExceptionKind.COUNT_MISMATCH)


class TransportError(OSError):
    """It did not work, or we cannot tell. Worth another try, as is any other OSError."""


class Vanished(Exception):
    """An upload is gone from the bank's server. The bank may have collected it."""


class Stop(Exception):
    """No machine may try this file again."""

    def __init__(self, kind: ExceptionKind, detail: str) -> None:
        self.kind, self.detail = kind, detail


@dataclass(frozen=True, kw_only=True)
class Receipt:
    """The bank has a file of this id. It vouches for the file's hash, or else for its totals."""

    reference: str
    sha256: str | None
    totals: list[int] | None


class Transport(Protocol):
    def stage(self, file_id: str, file: IO[bytes], begin: Callable[[str], None]) -> None:
        """Make the file ready for delivery, under a name that `begin` is told before the first
        byte goes. May raise Vanished."""

    def unstage(self, name: str | None) -> None:
        """Take back an unfinished upload. Raises Vanished unless the bank cannot have taken it."""

    def deliver(self, staged_as: str, name: str, file: IO[bytes]) -> None:
        """However often this is called with one `staged_as`, the bank acts on it at most once."""

    def receipt(self, file_id: str) -> Receipt | None: ...

    def received_files(self) -> set[str]:
        """The ids of the files that have reached the bank. It is empty if the bank does not say."""

    def waiting_results(self) -> list[str]: ...

    def download_result(self, name: str, into: IO[bytes]) -> None: ...

    def forget_result(self, name: str) -> None:
        """Tell the bank that we have stored it."""


def parse_receipt(content: bytes) -> Receipt:
    try:
        return read_receipt(json.loads(content))
    except (ValueError, RecursionError):
        raise TransportError("The receipt cannot be read.") from None


def read_receipt(document: Any) -> Receipt:
    match document:
        case {"refused": cause, "detail": detail}:
            kind = cause if cause in NAMED_REFUSALS else ExceptionKind.FILE_REFUSED
            raise Stop(kind, masked(f"The bank refused it: {detail!a:.500}"))
        case {"receipt": str(reference), "sha256": str(sha256)} if reference.isprintable():
            return Receipt(reference=reference, sha256=sha256, totals=None)
        case {"receipt": str(reference), "totals": [*totals]} if reference.isprintable():
            return Receipt(reference=reference, sha256=None, totals=list(totals))
    raise TransportError("The receipt cannot be read.")


def copy_result(source: Any, into: IO[bytes]) -> None:
    while block := source.read(2**15):
        into.write(block)
        if into.tell() > settings.MAX_FILE_BYTES:
            raise TransportError(f"A result may have at most {settings.MAX_FILE_BYTES} bytes.")
