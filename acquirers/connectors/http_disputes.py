"""Disputes over Till's own HTTP protocol, for an acquirer whose connector brings no desk."""

import re
from base64 import b64encode
from datetime import datetime
from typing import Any
from urllib.parse import quote

from acquirers.capabilities.disputes import AnswerRefused, Notice, NoticeKind, NoticeStatus
from acquirers.connectors.http import http_request
from acquirers.models import Acquirer
from acquirers.protocol import WORD
from core.dates import YEARS
from core.db.sql import release_connection
from core.money import MAX_AMOUNT, currency_choices
from pci.card_numbers import holds_card_number

TIMEOUT_SECONDS = 60
# By HTTP status. The same answer would get the same status again.
REFUSALS = {
    **dict.fromkeys((400, 422), "The bank does not say what is wrong with it."),
    413: "It is too large.",
    415: "The bank does not take that type of file.",
}


class HttpDesk:
    """Forbids a transaction. Any error it raises, but AnswerRefused, is worth another try."""

    def __init__(self, acquirer: Acquirer) -> None:
        self.acquirer = acquirer

    def waiting_notices(self) -> dict[str, Notice | None]:
        """By the name under which to forget each. One that cannot be read is None."""
        return {name: _read(each) for name, each in self._ask("GET", "notices")["notices"].items()}

    def all_notices(self, *, since: datetime) -> dict[str, Notice | None]:
        """With those that Till has collected since then, if the acquirer still has them."""
        listed = self._ask("GET", "notices", fields={"collected_since": since.isoformat()})
        return {name: _read(each) for name, each in listed["notices"].items()}

    def forget_notice(self, name: str) -> None:
        self._ask("DELETE", f"notices/{quote(name, safe='')}")

    def answer(self, case: str, *, accepts: bool, text: str, files: dict[str, bytes]) -> None:
        """It is safe to repeat."""
        encoded = {name: b64encode(content).decode() for name, content in files.items()}
        self._ask("PUT", f"cases/{case}", json={"accepts": accepts, "text": text, "files": encoded})

    def _ask(self, method: str, path: str, **options: Any) -> Any:
        release_connection()
        response = http_request(self.acquirer, method, path, timeout=TIMEOUT_SECONDS, **options)
        if method == "PUT" and response.status in REFUSALS:
            raise AnswerRefused(REFUSALS[response.status])
        if response.status != 200:
            raise OSError(f"The bank answered {method} with HTTP {response.status}.")
        return response.json()


def _read(document: Any) -> Notice | None:
    try:
        fields = {name: document[name] for name in Notice.__dataclass_fields__}
        fields |= {"kind": NoticeKind(fields["kind"]), "status": NoticeStatus(fields["status"])}
        notice = Notice(**fields | {"respond_by": datetime.fromisoformat(fields["respond_by"])})
        words = (notice.case, notice.payment_id, notice.reason_code)
        is_sound = (
            all(re.fullmatch(WORD, word) for word in words)
            and notice.currency in dict(currency_choices())
            and not holds_card_number(notice.reason_code)
            and (type(notice.amount), type(notice.sequence)) == (int, int)
            and 0 < notice.amount <= MAX_AMOUNT
            and 0 < notice.sequence < 2**31
            and notice.status != NoticeStatus.UNDER_REVIEW
            and notice.respond_by
            and notice.respond_by.tzinfo
            and notice.respond_by.year in YEARS
        )
    except (KeyError, TypeError, ValueError):
        return None
    return notice if is_sound else None
