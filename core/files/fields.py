"""Reads the named fields of a bank's record. Each function raises ValueError with the cause."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime

from core.dates import YEARS
from pci.card_numbers import without_card_numbers


def moment_in(fields: Mapping[str, str], name: str) -> datetime:
    with suppress(ValueError):
        moment = datetime.fromisoformat(fields.get(name, "").upper())
        if moment.tzinfo and moment.year in YEARS:
            return moment.astimezone(UTC)
    raise fault_in(fields, name, "a time with its zone, such as 2026-06-02T22:00:00Z")


def fault_in(fields: Mapping[str, str], name: str, wanted: str) -> ValueError:
    value = without_card_numbers(fields.get(name, "")[:200])[:40]
    return ValueError(f"{name} is {repr(value) if value else 'empty'}, but must be {wanted}")
