"""The HTTP connector. docs/reference/http-acquirer.md describes its wire format."""

import ssl
from datetime import timedelta
from functools import lru_cache
from typing import Any

import urllib3
from django.core.exceptions import ValidationError
from urllib3.exceptions import ConnectTimeoutError, HTTPError

from acquirers import declines
from acquirers.connectors.replies import read_whole
from acquirers.connectors.tls import pool_for
from acquirers.models import Acquirer
from acquirers.protocol import (
    CHIP_DATA,
    NEVER_SEEN,
    WORD,
    Answer,
    Approved,
    Call,
    CallType,
    Card,
    Connector,
    Declined,
    NotSent,
    Unknown,
    plain,
)

FIELDS = (
    *("key", "payment_id", "merchant_id", "terminal_id", "currency", "amount", "tip", "token"),
    *("allow_partial", "entry_mode", "chip_data", "is_offline", "hold_ref", "hold_key"),
)
# How a server may answer a request that the protocol leaves optional.
NOT_OFFERED = (400, 403, 404, 405, 410, 501)


@lru_cache(maxsize=64)
def _pool(url: str, context: ssl.SSLContext) -> tuple[urllib3.HTTPConnectionPool, str]:
    """The connections to that host, and the URL's path."""
    prefix = (urllib3.util.parse_url(url).path or "").rstrip("/")
    return pool_for(context).connection_from_url(url), prefix


def http_request(
    acquirer: Acquirer,
    method: str,
    path: str,
    *,
    headers: dict[str, str] | None = None,
    preload_content: bool = True,
    **kw: Any,
) -> urllib3.BaseHTTPResponse:
    """A caller that reads the content by itself must set its own limit."""
    headers = {**(headers or {}), "Authorization": f"Bearer {acquirer.secret}"}
    pool, prefix = _pool(acquirer.url, acquirer.tls_context())
    reply = pool.request(method, f"{prefix}/{path}", headers=headers, preload_content=False, **kw)
    return read_whole(reply) if preload_content else reply


class HttpConnector(Connector):
    def __init__(self, acquirer: Acquirer) -> None:
        super().__init__(acquirer)
        if not (acquirer.url and acquirer.secret):
            raise ValidationError("The http connector needs a URL and a secret.")

    def send(self, call: Call, *, deadline: timedelta) -> Answer:
        try:
            response = http_request(
                self.acquirer,
                "POST",
                CallType.INQUIRE if call.is_inquiry else call.type,
                json={name: getattr(call, name) for name in FIELDS} | {"at": call.at.isoformat()},
                timeout=urllib3.Timeout(total=deadline.total_seconds()),
            )
            return _read(call, response.status, response.json())
        except ConnectTimeoutError:  # Refused and unresolvable are kinds of this one.
            return NotSent("unreachable")
        except HTTPError:
            return Unknown("no_answer")
        except ValueError:
            return Unknown("unreadable_answer")

    def find_fault(self, *, deadline: timedelta) -> str | None:
        timeout = urllib3.Timeout(total=deadline.total_seconds())
        try:
            status = http_request(self.acquirer, "GET", "echo", timeout=timeout).status
        except HTTPError as error:
            return f"It cannot be reached: {error}"
        return None if status == 200 else f"It answered the echo with HTTP {status}."


def _read(call: Call, status: int, document: Any) -> Answer:
    match status, document:
        case _, {"result": "not_processed"}:
            return NotSent("refused")
        case 200, {"key": call.key, "result": "approved"}:
            return _approved(document)
        case 200, {"key": call.key, "code": "already_captured"} if call.type == CallType.CAPTURE:
            # Only Till captures this hold, so the bank is describing an earlier send of ours.
            return _approved(document)
        case 200, {"key": call.key, "code": "hold_released"} if call.type == CallType.CANCEL:
            return Approved(provider_ref=call.hold_ref or call.key, amount=0)
        case 200, {"key": call.key, "result": "declined"}:
            raw_code = plain(document.get("code")) or "none"
            code = raw_code if raw_code in declines.ADVICE else declines.GENERIC
            return Declined(code=code, raw_code=raw_code, card=_card(document))
        case 200, {"key": call.key, "result": "never_seen"}:
            return NEVER_SEEN
    return Unknown("unreadable_answer")


def _approved(document: dict[str, Any]) -> Answer:
    # The reference goes back to the bank as it came, whatever its digits.
    reference, amount = plain(document.get("reference"), WORD), document.get("amount")
    if reference is None or type(amount) is not int:
        return Unknown("unreadable_answer")
    return Approved(
        provider_ref=reference,
        amount=amount,
        approval_code=plain(document.get("approval_code")),
        retrieval_reference=plain(document.get("retrieval_reference")),
        card=_card(document),
    )


def _card(document: dict[str, Any]) -> Card:
    return Card(
        brand=plain(document.get("brand")),
        last4=plain(document.get("last4"), "[0-9]{4}"),
        chip_data=plain(document.get("chip_data"), CHIP_DATA),
    )
