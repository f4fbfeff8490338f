"""All that differs from one ISO 8583 host to the next: an acquirer's options."""

import re
from asyncio import StreamReader
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Self

import iso8583
from django.core.exceptions import ValidationError
from iso8583 import specs

from acquirers.connectors.iso8583 import codes

Fields = dict[str, str]
"""By number. The message type is `t`."""

WIDTHS = {"binary2": 2, "binary4": 4, "bcd2": 2, "ascii4": 4}
# Far more than all 128 fields need. A longer frame means that the stream is out of step.
MAX_FRAME_BYTES = 2**15
STANDARD_FIELDS = {1, 3, 4, 7, 11, 12, 13, 22, 37, 38, 39, 41, 42, 49, 55, 70, 90}
CARD_NUMBER_FIELDS = {2, 34, 35, 36, 45}


@dataclass(frozen=True, kw_only=True)
class Dialect:
    host: str = ""
    port: int = 0
    framing: str = "binary2"
    length_counts_itself: bool = False
    header: str = ""
    layout: dict[str, dict[str, Any]] = field(default_factory=dict)
    token_field: int = 48
    payment_id_field: int = 0
    network_id_field: int = 0
    tip_field: int = 0
    card_field: int = 0
    card_pattern: str = "(?P<brand>[a-z]+) (?P<last4>[0-9]{4})"
    constants: Fields = field(default_factory=dict)
    partial_constants: Fields = field(default_factory=dict)
    merchant_ids: dict[str, str] = field(default_factory=dict)
    terminal_ids: dict[str, str] = field(default_factory=dict)
    reversal_reasons: bool = False
    response_codes: dict[str, dict[str, str]] = field(default_factory=dict)
    sign_off_codes: list[str] = field(default_factory=lambda: ["002", "072"])

    @classmethod
    def read(cls, options: dict[str, Any]) -> Self:
        """Raises ValidationError."""
        defaults = {each.name: getattr(cls(), each.name) for each in fields(cls)}
        for name, value in options.items():
            if name not in defaults:
                raise ValidationError(f"{name!a} is not one of: {', '.join(defaults)}.")
            if type(value) is not type(defaults[name]):
                raise ValidationError(f"{name} must be of type {type(defaults[name]).__name__}.")
        dialect = cls(**options)
        try:
            dialect._check()
        except (iso8583.EncodeError, LookupError, TypeError, ValueError, re.error) as error:
            raise ValidationError(f"The options cannot be used: {error}.") from None
        return dialect

    def _check_private_fields(self) -> None:
        if self.token_field in STANDARD_FIELDS or not 2 <= self.token_field <= 128:
            raise ValueError(f"field {self.token_field} cannot carry the token")
        own = {self.token_field, self.payment_id_field, self.card_field}
        free = {*range(2, 129)} - STANDARD_FIELDS - CARD_NUMBER_FIELDS - own
        for number, what in ((self.network_id_field, "network's id"), (self.tip_field, "tip")):
            if number and number not in free:
                raise ValueError(f"field {number} cannot carry the {what}")
            free.discard(number)

    def _check(self) -> None:
        if not self.host or not 0 < self.port < 2**16:
            raise ValueError("a host and a port are required")
        if self.framing not in WIDTHS:
            raise ValueError(f"framing is one of {', '.join(WIDTHS)}")
        self._check_private_fields()
        if not all(re.fullmatch("[0-9]{3}", each) for each in self.sign_off_codes):
            raise ValueError("each of sign_off_codes is three digits")
        codes.check(self.response_codes)
        if self.card_field and not {"brand", "last4"} >= {
            *re.compile(self.card_pattern).groupindex
        }:
            raise ValueError("the groups of card_pattern are brand and last4")
        if unknown := {*self.layout} - {*specs.default}:
            raise ValueError(f"there is no field {min(unknown)!a}")
        self.frame({"t": "0100", **self.constants, **self.partial_constants})
        for number, ids in (("42", self.merchant_ids), ("41", self.terminal_ids)):
            for each in ids.values():
                self.frame({"t": "0100", number: self.padded(number, each)})

    @cached_property
    def spec(self) -> dict[str, dict[str, Any]]:
        """Text fields and binary bitmaps, except where the layout says otherwise."""
        own = {"55": {"data_enc": "ascii", "max_len": 999}}
        return {
            number: usual | self.layout.get(number, own.get(number, {}))
            for number, usual in specs.default.items()
        }

    def padded(self, number: str, text: str) -> str:
        form = self.spec[number]
        return text if form["len_type"] else str.ljust(text, form["max_len"])

    def frame(self, message: Fields) -> bytes:
        """Raises EncodeError."""
        body = bytes.fromhex(self.header) + iso8583.encode(dict(message), self.spec)[0]
        width = WIDTHS[self.framing]
        length = len(body) + width * self.length_counts_itself
        if self.framing.startswith("binary"):
            return length.to_bytes(width) + body
        digits = f"{length:04}"
        return (bytes.fromhex(digits) if self.framing == "bcd2" else digits.encode()) + body

    async def read_frame(self, stream: StreamReader) -> bytes:
        """Raises EOFError, OSError or ValueError."""
        prefix = await stream.readexactly(WIDTHS[self.framing])
        if self.framing.startswith("binary"):
            length = int.from_bytes(prefix)
        else:
            length = int(prefix.hex() if self.framing == "bcd2" else prefix)
        if length > MAX_FRAME_BYTES:
            raise ValueError("The frame is too long.")
        return await stream.readexactly(length - len(prefix) * self.length_counts_itself)

    def decode(self, frame: bytes) -> Fields:
        """Raises DecodeError."""
        return iso8583.decode(frame[len(bytes.fromhex(self.header)) :], self.spec)[0]
