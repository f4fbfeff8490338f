"""The batch API of docs/reference/settlement-files.md, whose bank refuses a repeated file id."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any
from urllib.parse import quote

import urllib3
from urllib3.exceptions import HTTPError

from acquirers.models import Acquirer
from acquirers.services import NOT_OFFERED, http_request
from settlement.models import Channel
from settlement.transports.protocol import (
    OTHER_WAY,
    TIMEOUT_SECONDS,
    Receipt,
    Stop,
    Transport,
    TransportError,
    copy_result,
    parse_receipt,
)
from worklist.kinds import ExceptionKind

TIMEOUT = urllib3.Timeout(connect=10, read=TIMEOUT_SECONDS)


@contextmanager
def connect(channel: Channel) -> Iterator[Transport]:
    try:
        yield HttpTransport(channel.acquirer)
    except HTTPError as error:
        raise TransportError(f"The bank is unreachable ({type(error).__name__}).") from error


class HttpTransport:
    def __init__(self, acquirer: Acquirer) -> None:
        self.acquirer = acquirer

    def stage(self, file_id: str, file: IO[bytes], begin: Callable[[str], None]) -> None:
        begin(file_id)

    def unstage(self, name: str | None) -> None:
        if name and name.endswith(".tmp"):
            raise Stop(ExceptionKind.TRANSPORT_CHANGED, OTHER_WAY)

    def deliver(self, staged_as: str, name: str, file: IO[bytes]) -> None:
        if not name.startswith(staged_as):
            raise Stop(ExceptionKind.TRANSPORT_CHANGED, OTHER_WAY)
        headers = {"Content-Length": str(os.fstat(file.fileno()).st_size)}
        path = f"files/{staged_as}"
        response = self._ask("PUT", path, 201, 409, 422, body=file, headers=headers)
        if response.status == 422:
            parse_receipt(response.data)

    def receipt(self, file_id: str) -> Receipt | None:
        response = self._ask("GET", f"files/{file_id}", 200, 404)
        return parse_receipt(response.data) if response.status == 200 else None

    def received_files(self) -> set[str]:
        response = self._ask("GET", "files", 200, *NOT_OFFERED)
        try:
            return set(map(str, response.json()["files"])) if response.status == 200 else set()
        except (ValueError, LookupError, TypeError):
            raise TransportError("The bank's list of files cannot be read.") from None

    def waiting_results(self) -> list[str]:
        return [str(name) for name in self._ask("GET", "results", 200).json()["results"]]

    def download_result(self, name: str, into: IO[bytes]) -> None:
        path = f"results/{quote(name, safe='')}"
        with self._ask("GET", path, 200, preload_content=False) as response:
            copy_result(response, into)

    def forget_result(self, name: str) -> None:
        self._ask("DELETE", f"results/{quote(name, safe='')}", 204, 404)

    def _ask(self, method: str, path: str, *expected: int, **kw: Any) -> urllib3.BaseHTTPResponse:
        response = http_request(self.acquirer, method, path, timeout=TIMEOUT, **kw)
        if response.status not in expected:
            response.close()
            raise TransportError(f"The bank answered {method} with HTTP {response.status}.")
        return response
