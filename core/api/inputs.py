"""Reads a request strictly: nothing is coerced, guessed or ignored."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any

from django.http import HttpRequest
from rest_framework import serializers

from core.api.problems import CardDataRefused, IdempotencyKeyReused, InvalidRequest
from core.dates import YEARS
from core.encryption import digest
from core.money import MAX_AMOUNT
from pci import card_numbers

MAX_BODY_BYTES = 16 * 1024
MAX_DEPTH = 8
MAX_TEXT_LENGTH = 2000
MAX_KEY_LENGTH = 255
KEY_HEADER = "Idempotency-Key"

IsToken = Callable[[str], bool]


class Text(serializers.CharField):
    def __init__(self, *, max_length: int = 255, **kwargs: Any) -> None:
        super().__init__(max_length=max_length, trim_whitespace=False, **kwargs)

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            self.fail("invalid")
        return data


class Opaque(Text):
    """Text that is never stored as it came, so it may look like a card number."""


class Token(Text):
    """It may look like a card number only if the view knows it for an acquirer's token."""


class Amount(serializers.IntegerField):
    default_error_messages = {"invalid": "A JSON integer of minor units is required."}

    def __init__(self, *, min_value: int = 1, **kwargs: Any) -> None:
        super().__init__(min_value=min_value, max_value=MAX_AMOUNT, **kwargs)

    def to_internal_value(self, data: Any) -> int:
        if type(data) is not int:
            self.fail("invalid")
        return data


class Flag(serializers.BooleanField):
    def to_internal_value(self, data: Any) -> bool:
        if not isinstance(data, bool):
            self.fail("invalid")
        return data


class Moment(serializers.DateTimeField):
    default_error_messages = {
        "naive": "An RFC 3339 time with its offset is required.",
        "year": f"A time in the years {YEARS[0]} to {YEARS[-1]} is required.",
    }

    def enforce_timezone(self, value: datetime) -> datetime:
        if value.tzinfo is None:
            self.fail("naive")
        if value.year not in YEARS:
            self.fail("year")
        return super().enforce_timezone(value)


class Input(serializers.Serializer[Any]):
    """The fields of a body or a query."""

    @classmethod
    def read(cls, data: dict[str, Any], *, is_token: IsToken | None = None) -> dict[str, Any]:
        serializer, values, refused = _reader(cls), {}, {}
        for name, value in data.items():
            field = serializer.fields.get(name)
            if isinstance(field, Opaque | Amount) or not _has_card_data({name: value}):
                continue
            may_be_token = isinstance(field, Token) and isinstance(value, str)
            if not (may_be_token and is_token and is_token(value)):
                raise card_data_refused(f"/{name}" if field else "")
        try:
            values = serializer.run_validation(data)
        except serializers.ValidationError as error:
            refused = serializers.as_serializer_error(error)
        errors = {
            name[:MAX_KEY_LENGTH]: "Unknown field."
            for name in data
            if name not in serializer.fields
        }
        errors |= {
            name: card_numbers.masked(next(_texts(faults))) for name, faults in refused.items()
        }
        if errors:
            raise InvalidRequest({_pointer(name): fault for name, fault in errors.items()})
        return dict(values)


@cache
def _reader(kind: type[Input]) -> Input:
    """Building a serializer's fields takes far longer than using them, which changes nothing."""
    return kind()


class KeyedInput(Input):
    idempotency_key = Opaque(
        max_length=MAX_KEY_LENGTH,
        required=False,
        help_text=f"Required, either here or in the {KEY_HEADER} header.",
    )


@dataclass(frozen=True)
class Key:
    """An idempotency key and the request that it came with. Neither is kept in clear."""

    digest: str
    fingerprint: str

    def require_same_request(self, fingerprint: str) -> None:
        if fingerprint != self.fingerprint:
            raise IdempotencyKeyReused("This key has already come with another request.")


def card_data_refused(pointer: str) -> CardDataRefused:
    return CardDataRefused(
        "Till takes a token, never card data.",
        errors=[{"pointer": pointer, "detail": "Holds card data."}],
    )


def read_keyed(
    request: HttpRequest, fields: type[KeyedInput], *, is_token: IsToken | None = None
) -> tuple[Key, dict[str, Any]]:
    body = read_body(request)
    values = fields.read(body, is_token=is_token)
    values.pop("idempotency_key", None)
    in_body, in_header = body.pop("idempotency_key", None), request.headers.get(KEY_HEADER)
    if in_header is not None:  # WSGI hands a header's bytes over as Latin-1.
        in_header = in_header.encode("latin-1", "replace").decode(errors="backslashreplace")
    key = in_body or in_header
    if not key or len(key) > MAX_KEY_LENGTH:
        fault = f"A key of 1 to {MAX_KEY_LENGTH} characters is required, here or in {KEY_HEADER}."
        raise InvalidRequest({"/idempotency_key": fault})
    if in_header not in (None, key):
        raise InvalidRequest({"/idempotency_key": f"Differs from the {KEY_HEADER} header."})
    whole = json.dumps([request.method, request.path, body], sort_keys=True)
    return Key(digest(key), digest(whole)), values


def read_body(request: HttpRequest) -> dict[str, Any]:
    """The body as a JSON object, whatever its stated type. No body is an empty object."""
    try:
        body = json.loads(request.read() or b"{}", object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError):
        raise InvalidRequest({"": "The body is not JSON, or names a field twice."}) from None
    if not isinstance(body, dict):
        raise InvalidRequest({"": "The body must be a JSON object."})
    if _is_deeper_than(MAX_DEPTH, body):
        raise InvalidRequest({"": f"A body may nest {MAX_DEPTH} levels deep."})
    return body


def _is_deeper_than(levels: int, value: Any) -> bool:
    if not isinstance(value, dict | list):
        return False
    members = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_is_deeper_than(levels - 1, each) for each in members)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(document := dict(pairs)) != len(pairs):
        raise ValueError
    return document


def _has_card_data(document: Any) -> bool:
    pending = [document]
    while pending:
        match value := pending.pop():
            case dict():
                if any(map(card_numbers.is_card_field, value)):
                    return True
                pending += [*value, *value.values()]
            case list():
                pending += value
            # Nothing longer is ever stored, and scanning it would only cost time.
            case str() | int() | float() if card_numbers.holds_card_number(
                str(value)[:MAX_TEXT_LENGTH]
            ):
                return True
    return False


def _texts(faults: Any) -> Iterator[str]:
    if isinstance(faults, str):
        yield faults
    else:
        for each in faults.values() if isinstance(faults, dict) else faults:
            yield from _texts(each)


def _pointer(name: str) -> str:
    return "/" + name.replace("~", "~0").replace("/", "~1")
