"""Stripe's objects: how they are named, kept, expanded, listed and told of.

A member whose name begins with an underscore is the sandbox's own, and never leaves it.
"""

import hashlib
import hmac
import operator
import secrets
import time
from typing import Any

from sandbox.bank.processors import clock
from sandbox.bank.processors.account import Account
from sandbox.bank.processors.outbox import Outbox
from sandbox.bank.processors.records import Document
from sandbox.bank.stripe.wire import Refused, integer

API_VERSION = "2026-12-16.endive"
PREFIXES = {
    "balance_transaction": "txn",
    "charge": "ch",
    "dispute": "du",
    "event": "evt",
    "file": "file",
    "payment_intent": "pi",
    "payout": "po",
    "refund": "re",
    "terminal.location": "tml",
}
KINDS = {prefix: kind for kind, prefix in PREFIXES.items()}
BOUNDS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
# Stripe backs off for three days. Here, that is about two minutes.
RETRIES = (0.5, 1, 2, 4, 8, 16, 32, 64)


class SignedEvents(Outbox):
    def headers(self, body: str) -> dict[str, str]:
        """Each delivery is signed afresh, with its own time."""
        now, secret = int(time.time()), self.account.settings.webhook_secret
        signature = hmac.new(secret.encode(), f"{now}.{body}".encode(), hashlib.sha256)
        return {"Stripe-Signature": f"t={now},v1={signature.hexdigest()}"}


class Objects:
    """Each write requires a transaction on the books."""

    def __init__(self, account: Account, outbox: Outbox) -> None:
        self.records, self.outbox = account.records, outbox

    def create(self, kind: str, /, **members: Any) -> Document:
        named = {"id": new_id(PREFIXES[kind]), "object": kind, "created": clock.now()}
        return self.save(named | members)

    def save(self, document: Document, /, **changes: Any) -> Document:
        document.update(changes)
        self.records.put(document["object"], document["id"], document)
        return document

    def get(self, kind: str, name: str) -> Document:
        if document := self.records.get(kind, name):
            return document
        raise missing(kind, name)

    def find(self, kind: str, /, **members: object) -> list[Document]:
        return self.records.find(kind, **members)

    def announce(self, event_type: str, subject: Document) -> None:
        event = self.create(
            "event",
            type=event_type,
            api_version=API_VERSION,
            data={"object": self.render(subject)},
            livemode=False,
            pending_webhooks=1,
            request={"id": None, "idempotency_key": None},
        )
        self.outbox.send(event, retries=RETRIES)

    def render(self, value: Any, expand: list[list[str]] | None = None) -> Any:
        """As the API shows it. Each path of `expand` leads to an id to replace by its object."""
        if isinstance(value, list):
            return [self.render(each, expand) for each in value]
        if isinstance(value, str) and expand and (kind := KINDS.get(value.partition("_")[0])):
            value = self.get(kind, value)
        if not isinstance(value, dict):
            return value
        return {
            name: self.render(each, [path[1:] for path in expand or [] if path[:1] == [name]])
            for name, each in value.items()
            if not name.startswith("_")
        }

    def listing(self, kind: str, parameters: Document, *filters: str, path: str = "") -> Document:
        """A page of all objects of a kind. `filters` are the parameters that may narrow it."""
        wanted = {name: parameters[name] for name in filters if name in parameters}
        return page(self.find(kind, **wanted), parameters, path=path or f"{kind}s")


def page(oldest_first: list[Document], parameters: Document, *, path: str) -> Document:
    rows, created = oldest_first[::-1], parameters.get("created", {})
    if after := parameters.get("starting_after"):
        names = [each["id"] for each in rows]
        if after not in names:
            raise missing("object", after, status=400)
        rows = rows[names.index(after) + 1 :]
    for name, is_within in BOUNDS.items():
        if name in created:
            rows = [each for each in rows if is_within(each["created"], integer(created, name))]
    limit = min(max(integer(parameters, "limit", default=10), 1), 100)
    has_more = len(rows) > limit
    return {"object": "list", "url": f"/v1/{path}", "data": rows[:limit], "has_more": has_more}


def missing(kind: str, name: str, *, status: int = 404) -> Refused:
    return Refused(f"No such {kind}: '{name}'", status=status, code="resource_missing")


def new_id(prefix: str) -> str:
    return f"{prefix}_S{secrets.token_hex(11)}"
