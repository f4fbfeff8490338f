"""An acquirer's records over Till's own HTTP protocol, where its connector lists none itself."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from urllib3.exceptions import HTTPError

from acquirers.capabilities.records import CannotList, Record
from acquirers.connectors.http import NOT_OFFERED, http_request
from acquirers.models import Acquirer
from acquirers.protocol import TryLater
from acquirers.record_fields import read_record
from core.db.sql import release_connection

TIMEOUT_SECONDS = 20


class HttpRecords:
    def __init__(self, acquirer: Acquirer) -> None:
        self.acquirer = acquirer

    def since(self, start: datetime) -> Iterator[Record]:
        query, seen = {"since": start.isoformat()}, set()
        try:
            while True:
                page = self._page(query)
                yield from map(read_record, page["records"])
                if page.get("next") is None:
                    return
                if (after := str(page["next"])) in seen:
                    raise ValueError("a page leads back to an earlier one")
                seen.add(after)
                query["after"] = after
        except (AttributeError, KeyError, TypeError, ValueError) as fault:
            raise TryLater(f"Its records cannot be read: {fault}.") from None

    def _page(self, query: dict[str, str]) -> Any:
        release_connection()
        try:
            reply = http_request(
                self.acquirer, "GET", "records", fields=query, timeout=TIMEOUT_SECONDS
            )
        except HTTPError:
            raise TryLater("It cannot be reached.") from None
        if reply.status in NOT_OFFERED:
            raise CannotList
        if reply.status != 200:
            raise TryLater(f"It answered with HTTP {reply.status}.")
        return reply.json()
