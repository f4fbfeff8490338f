"""A record, outside the database, of the decisions that a restore must not undo.

Each is a row, and a file that is stored as soon as the row has committed. A file with no row is
therefore a decision that the database has forgotten.
"""

import json
from collections.abc import Iterator
from enum import StrEnum, auto
from io import BytesIO
from typing import Any, cast

from django.core.files.storage import default_storage
from django.db import transaction

from core.files.storage import fetched, listing, store_once
from core.models import Restriction

RESTRICTIONS, PULSE = "witness/restrictions", "witness/pulse"


class Kind(StrEnum):
    KEY_REVOKED = auto()
    TERMINAL_REVOKED = auto()
    ROLE_LIMITED = auto()
    """To the `role` among its facts, or to none."""
    USER_DEACTIVATED = auto()
    STAFF_RIGHTS_LIMITED = auto()
    """To those among its facts."""
    STORE_SUSPENDED = auto()
    FEE_PLAN_ADDED = auto()
    """It must be there before the gap's sales are rebuilt, since it prices them."""
    ACCOUNT_PAUSED = auto()
    ACCOUNT_REPLACED = auto()
    PAYOUT_BANK_CHANGED = auto()


def note(kind: Kind, subject_id: object, *, is_lifted: bool = False, **facts: Any) -> None:
    """Requires the transaction that makes the change. The change stands even if the file cannot
    be stored, and `store_waiting` then tries again."""
    Restriction.objects.create(
        kind=kind, subject_id=str(subject_id), is_lifted=is_lifted, facts=facts
    )
    transaction.on_commit(store_waiting, robust=True)


def store_waiting() -> None:
    for each in Restriction.objects.filter(is_stored=False).order_by("pk"):
        fields = {
            name: getattr(each, name) for name in ("kind", "subject_id", "is_lifted", "facts")
        }
        store_once(
            f"{RESTRICTIONS}/{each.id}", BytesIO(json.dumps(fields, sort_keys=True).encode())
        )
        Restriction.objects.filter(pk=each.pk).update(is_stored=True)


def forgotten() -> Iterator[Restriction]:
    """Oldest first. They are not saved."""
    ids = {name for name in listing(RESTRICTIONS)[1] if not name.startswith(".")}
    ids -= set(Restriction.objects.filter(pk__any=ids).values_list("pk", flat=True))
    for each in sorted(ids):
        with fetched(f"{RESTRICTIONS}/{each}") as content:
            yield Restriction(id=each, is_stored=True, **json.load(content))


def last_pulse() -> int:
    try:
        with default_storage.open(PULSE) as stored:
            text = stored.read()
    except FileNotFoundError:
        return 0
    return int(text) if text.isdigit() else 0  # A power cut may have left it empty.


def store_pulse(number: int) -> None:
    """Once the database has committed that number. It is the only file that Till replaces."""
    cast(Any, default_storage).replace(PULSE, b"%d" % number)
