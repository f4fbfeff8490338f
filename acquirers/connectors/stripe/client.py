"""Stripe's SDK, with the acquirer's certificates, a deadline, and no retries or telemetry."""

import logging
import re
import ssl
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Any

import stripe
import urllib3
from urllib3.exceptions import ConnectTimeoutError, HTTPError

from acquirers.connectors.replies import read_whole
from acquirers.connectors.tls import pool_for
from acquirers.models import Acquirer
from acquirers.protocol import TryLater
from core.db.sql import release_connection

PAGE = 100  # The most that Stripe lists at once.
LISTING_DEADLINE = timedelta(hours=1)  # For all the pages of one listing.
# Stripe answers with these before it does anything.
TURNED_AWAY = (stripe.AuthenticationError, stripe.PermissionError, stripe.RateLimitError)

stripe.enable_telemetry = False
# Below this level it logs Stripe's replies, which may quote the key or a client secret.
logging.getLogger("stripe").setLevel(logging.WARNING)


class NoAnswer(stripe.StripeError):
    pass


class Unreachable(NoAnswer):
    """No byte of this request left."""


def client_for(acquirer: Acquirer, *, deadline: timedelta) -> stripe.StripeClient:
    """All of its requests share the one deadline."""
    url = acquirer.url.rstrip("/")
    return stripe.StripeClient(
        acquirer.secret,
        base_addresses={"api": url, "files": url} if url else None,
        max_network_retries=0,
        http_client=_Wire(acquirer.tls_context(), deadline),
    )


@contextmanager
def asking(
    acquirer: Acquirer, *, deadline: timedelta = timedelta(minutes=1)
) -> Iterator[stripe.V1Services]:
    """For whatever is not a money call. Forbids a transaction, and turns errors into TryLater."""
    release_connection()
    try:
        yield client_for(acquirer, deadline=deadline).v1
    except stripe.StripeError as error:
        raise TryLater(describe(error)) from None


def moment(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def reason_for(refusal: stripe.InvalidRequestError) -> str:
    """Stripe's own words, less any key, for a person who has to put the request right."""
    words = re.sub(r"\b[sr]k_[\w*]+", "the key", refusal.user_message or "no reason")
    return f"Stripe says: {words:.300}"


def describe(error: stripe.StripeError) -> str:
    """Without Stripe's own message, which may quote the key."""
    if not error.http_status:
        return "Stripe cannot be reached."
    return f"Stripe answered with HTTP {error.http_status} ({error.code or 'no code'!s:.64})."


class _Wire(stripe.HTTPClient):
    name = "urllib3"

    def __init__(self, context: ssl.SSLContext, deadline: timedelta) -> None:
        super().__init__()
        self.pool, self.ends_at = pool_for(context), time.monotonic() + deadline.total_seconds()

    def request(
        self, method: str, url: str, headers: Any, post_data: Any = None, **_: Any
    ) -> tuple[str, int, Mapping[str, str]]:
        if (left := self.ends_at - time.monotonic()) <= 0:
            raise Unreachable("The deadline has passed.")
        try:
            reply = self.pool.request(
                method,
                url,
                headers=headers,
                body=post_data,
                timeout=urllib3.Timeout(total=left),
                preload_content=False,
            )
            reply = read_whole(reply)
        except ConnectTimeoutError:  # Refused and unresolvable are kinds of this one.
            raise Unreachable("No connection.") from None
        except HTTPError:
            raise NoAnswer("No answer.") from None
        return reply.data.decode(errors="replace"), reply.status, reply.headers
