"""Ids are a prefix and a ULID, so they say what they name and sort by time."""

from datetime import datetime
from hashlib import sha256
from typing import Any, TypeVar

from django.db import models
from ulid import ULID

_Set = TypeVar("_Set", contravariant=True)
_Get = TypeVar("_Get", covariant=True)
MARK_LENGTH, CHECK_LENGTH = 16, 4


def new_id(prefix: str) -> str:
    return f"{prefix}_{ULID()}"


def mark_of(*origin: str) -> str:
    """What takes the place of a ULID's random part, in an id that must show where it came from.
    Its last characters check the others, which tells it from a random part."""
    body = _hashed(" ".join(origin), MARK_LENGTH - CHECK_LENGTH)
    return body + _hashed(body, CHECK_LENGTH)


def is_mark(text: str) -> bool:
    body, check = text[:-CHECK_LENGTH], text[-CHECK_LENGTH:]
    return len(text) == MARK_LENGTH and check == _hashed(body, CHECK_LENGTH)


def _hashed(text: str, length: int) -> str:
    return str(ULID(sha256(text.encode()).digest()[:16]))[-length:]


def mark_in(marked_id: str) -> str:
    return marked_id[-MARK_LENGTH:]


def new_marked_id(prefix: str, mark: str) -> str:
    return new_id(prefix)[:-MARK_LENGTH] + mark


def made_at(an_id: str) -> datetime:
    return ULID.from_str(an_id.rpartition("_")[2]).datetime


def new_id_after(prefix: str, last: str | None) -> str:
    """One that sorts after `last`, even if the clock has gone back since that was made."""
    made = new_id(prefix)
    if last is None or made > last:
        return made
    # A ULID's first ten characters are its time.
    milliseconds = ULID.from_str(last.removeprefix(f"{prefix}_")[:10].ljust(26, "0")).milliseconds
    return f"{prefix}_{ULID.from_timestamp(milliseconds + 1)}"


class IdField(models.CharField[_Set, _Get]):
    """A column of ids. With a prefix, it makes them too."""

    def __init__(self, *args: Any, prefix: str = "", **kwargs: Any) -> None:
        self.prefix = prefix
        kwargs["max_length"] = 64
        if prefix:
            kwargs.update(default=self._new, editable=False)
        super().__init__(*args, **kwargs)

    def _new(self) -> str:
        return new_id(self.prefix)

    def db_type(self, connection: Any) -> str:
        # Spelled out, because Django doubles each index on a "varchar" with one for LIKE.
        return f"character varying({self.max_length})"

    def db_parameters(self, connection: Any) -> dict[str, str | None]:
        return {**super().db_parameters(connection), "collation": "C"}

    def deconstruct(self) -> Any:
        name, path, args, kwargs = super().deconstruct()
        del kwargs["max_length"]
        if self.prefix:
            del kwargs["default"], kwargs["editable"]
            kwargs["prefix"] = self.prefix
        return name, path, args, kwargs


@IdField.register_lookup
class AnyOf(models.Lookup[Any]):
    """`id__any=ids` is `id__in`, sent as one array. It stays cheap for 100,000 ids."""

    lookup_name = "any"
    prepare_rhs = False

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        column, parameters = self.process_lhs(compiler, connection)
        return f"{column} = ANY (string_to_array(%s, ','))", [*parameters, ",".join(self.rhs)]
