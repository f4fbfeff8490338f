"""Requests to Adyen, with the acquirer's certificates, one deadline, and no retries.

Adyen's library writes the requests for modifications and disputes, and sends them through here. Its
own transport opens a connection for each request, follows redirects with the API key, cannot tell a
request that never left from one that got no answer, and quotes whole replies in its errors. It has
nothing for cloud devices.
"""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from decimal import Decimal
from typing import Any

import urllib3
from Adyen import AdyenClient
from Adyen.services.checkout.modifications_api import ModificationsApi
from Adyen.services.disputes.disputes_api import DisputesApi
from urllib3.exceptions import ConnectTimeoutError, HTTPError

from acquirers.connectors.adyen.account import Account, Service
from acquirers.connectors.replies import read_whole
from acquirers.connectors.tls import pool_for
from acquirers.protocol import NotSent, TryLater, Unknown, plain
from core.db.sql import release_connection

Document = dict[str, Any]

USER_AGENT = "Till"
# Adyen checks the key, its roles and its rate before it looks at the request.
TURNED_AWAY = (401, 403, 429)
DUPLICATE_IN_PROGRESS = "704"


class Failure(Exception):
    """A request did not succeed. The message never quotes Adyen's reply."""

    answer: NotSent | Unknown
    """What this proves about the request."""


class Unreachable(Failure):
    """No byte of the request left."""

    answer = NotSent("unreachable")

    def __str__(self) -> str:
        return "Adyen cannot be reached."


class NoAnswer(Failure):
    answer = Unknown("no_answer")

    def __str__(self) -> str:
        return "Adyen did not answer."


class ErrorReply(Failure):
    def __init__(self, reply: urllib3.BaseHTTPResponse) -> None:
        self.status, self.code = reply.status, plain(parse(reply.data).get("errorCode"))
        super().__init__(f"Adyen answered with HTTP {self.status} ({self.code or 'no code'}).")
        reason = f"http_{self.status}"
        self.answer = NotSent(reason) if self.status in TURNED_AWAY else Unknown(reason)
        self.is_refusal = (
            self.status in (400, 422)
            and self.code not in (None, DUPLICATE_IN_PROGRESS)
            and reply.headers.get("Transient-Error") != "true"
        )
        """Adyen has read the request, and will never act on it."""


class Client:
    """All of its requests share the one deadline. Each raises Failure."""

    def __init__(self, account: Account, *, deadline: timedelta) -> None:
        self.account = account
        self._ends_at = time.monotonic() + deadline.total_seconds()

    def leaving_time(self) -> "Client":
        """A client for a request that may hang, and must leave half the time to the next one."""
        return Client(self.account, deadline=timedelta(seconds=self._seconds_left / 2))

    @property
    def modifications(self) -> Any:
        return self._from_library(ModificationsApi, Service.CHECKOUT)

    @property
    def disputes(self) -> Any:
        return self._from_library(DisputesApi, Service.DISPUTES)

    def devices(self, path: str, message: Document | None = None) -> Document:
        """Post a Terminal API message to the cloud device API or, without one, read from it."""
        root = f"{self.account.url_of(Service.DEVICE)}/merchants/{self.account.merchant_account}"
        return parse(self.exchange("POST" if message else "GET", f"{root}/{path}", message).data)

    def exchange(
        self, method: str, url: str, body: Document | None, headers: dict[str, str] | None = None
    ) -> urllib3.BaseHTTPResponse:
        if (seconds := self._seconds_left) <= 0:
            raise Unreachable
        acquirer = self.account.acquirer
        headers = {"User-Agent": USER_AGENT, **(headers or {}), "X-API-Key": acquirer.secret}
        try:
            reply = pool_for(acquirer.tls_context()).request(
                method,
                url,
                # JSON's writer has no decimals. A reader's amount has at most 11 digits, and a
                # float of up to 15 is written with exactly the digits that it was made from.
                body=json.dumps(body, default=float) if body else None,
                headers=headers | {"Content-Type": "application/json"},
                timeout=urllib3.Timeout(total=seconds),
                redirect=False,
                preload_content=False,
            )
            reply = read_whole(reply)
        except ConnectTimeoutError:  # Refused and unresolvable are kinds of this one.
            raise Unreachable from None
        except HTTPError:
            raise NoAnswer from None
        if not 200 <= reply.status < 300:
            raise ErrorReply(reply)
        return reply

    @property
    def _seconds_left(self) -> float:
        return self._ends_at - time.monotonic()

    def _from_library(self, api_class: Any, service: Service) -> Any:
        library = AdyenClient(xapikey=self.account.acquirer.secret)
        library.http_client, library.http_init = _Transport(self, service), True
        api = api_class(client=library)
        # The library rewrites "-live" wherever it stands in a URL, so it is given only the path.
        api.baseUrl = ""
        return api


@contextmanager
def asking(account: Account, *, deadline: timedelta) -> Iterator[Client]:
    """For whatever is not a money call. Forbids a transaction, and turns failures into TryLater."""
    release_connection()
    try:
        yield Client(account, deadline=deadline)
    except Failure as failure:
        raise TryLater(str(failure)) from None


def parse(body: bytes) -> Document:
    """Empty unless it is a JSON object. Adyen acknowledges some requests with `ok`, or nothing."""
    try:
        document = json.loads(body, parse_float=Decimal)
    except (ValueError, ArithmeticError, RecursionError):
        return {}
    return document if isinstance(document, dict) else {}


def member(document: object, *path: str) -> Any:
    """The value at that path of nested objects, or None."""
    for name in path:
        document = document.get(name) if isinstance(document, dict) else None
    return document


class _Transport:
    """What Adyen's library expects of its HTTP client."""

    user_agent = USER_AGENT

    def __init__(self, client: Client, service: Service) -> None:
        self.client, self.root = client, client.account.url_of(service)

    def request(self, method: str, path: str, **options: Any) -> tuple[str, None, int, Document]:
        reply = self.client.exchange(method, self.root + path, options["json"], options["headers"])
        return json.dumps(parse(reply.data), default=str), None, reply.status, {}
