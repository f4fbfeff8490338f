"""Keys are shown once and stored hashed. They are random, so a fast hash is enough."""

import secrets
from datetime import datetime

from django.db import transaction

from core import witness
from core.db.rows import Read
from core.encryption import digest
from merchants.access import emails
from merchants.models import ApiKey, Merchant, Terminal

LIVE_KEY = Read(ApiKey, "digest = %s AND revoked_at IS NULL", related=["merchant"])


def issue_key(owner: Merchant | Terminal, *, by: str | None = None) -> str:
    """Opens a transaction. `by` is the person who issues it, if it is not a script."""
    store, terminal = (owner.merchant, owner) if isinstance(owner, Terminal) else (owner, None)
    secret = f"{'tk' if terminal else 'sk'}_{secrets.token_urlsafe(32)}"
    with transaction.atomic():
        key = ApiKey.objects.create(
            merchant=store,
            terminal=terminal,
            digest=digest(secret),
            last4=secret[-4:],
            issued_by=by,
        )
        if terminal:
            Terminal.objects.filter(pk=terminal.pk).update(revoked_at=None)
        what = (
            f"a key for the terminal {terminal} at {store}"
            if terminal
            else f"an API key for {store}"
        )
        emails.tell_owners(store, f"{by or 'A script'} has issued {what}, ending {key.last4}.")
    return secret


def revoke_key(key: ApiKey, *, now: datetime) -> None:
    """Opens a transaction."""
    with transaction.atomic():
        if ApiKey.objects.filter(pk=key.pk, revoked_at=None).update(revoked_at=now):
            witness.note(witness.Kind.KEY_REVOKED, key.pk)


def find_key(secret: str) -> ApiKey | None:
    return LIVE_KEY.first(digest(secret))


def revoke_terminal(terminal: Terminal, *, now: datetime) -> None:
    """Opens a transaction. Not even the store's API key can ring up on it afterwards."""
    with transaction.atomic():
        Terminal.objects.filter(pk=terminal.pk, revoked_at=None).update(revoked_at=now)
        terminal.keys.filter(revoked_at=None).update(revoked_at=now)
        witness.note(witness.Kind.TERMINAL_REVOKED, terminal.pk)


def add_terminal(store: Merchant, name: str, *, by: str) -> str:
    """Gives its first key."""
    return issue_key(Terminal.objects.create(merchant=store, name=name), by=by)
