"""Recognises card data, so that it can be refused before anything stores or logs it."""

import re
import time
import unicodedata
from itertools import accumulate

_FIELD_NAME = re.compile(
    r"(credit|debit)?card(number|num|no)|cc(number|num|no)|pan|number|(card)?(cv[cv]2?|csc|cid)"
    r"|(card)?securitycode|(card)?exp(iry|iration)?(date|month|year)?|track[12]?(data)?|pin(block)?"
)
# The schemes' leading digits and lengths. With the check digit alone, one in ten timestamps and
# order numbers would pass for a card.
_SCHEMES = re.compile(
    r"4(\d{12}|\d{15}|\d{18})"  # Visa
    r"|(5[1-5]|2[2-7])\d{14}"  # Mastercard, Mir
    r"|3[47]\d{13}"  # American Express
    r"|3[0689]\d{12,17}"  # Diners Club
    r"|(35|6\d|81|82)\d{14,17}"  # JCB, Discover, UnionPay, RuPay
    r"|(5[06-8]|6[37])\d{11,17}"  # Maestro
)
# A number typed straight into its expiry, and perhaps its security code. Mastercard's 2-series is
# left out, because references that start with a two-digit year look the same.
_TYPED_INTO_EXPIRY = re.compile(r"(4\d|5[1-5]|6[025])\d{14}|3[47]\d{13}")
_EXPIRY = re.compile(r"(0[1-9]|1[0-2])(20)?(?P<year>\d\d)(\d{3})?")
# An order number such as 260602-143000-0042 starts with its date and time. From 2023 to 2027, that
# is also how a card of Mastercard's 2-series starts, but nobody spaces a card number this way.
_DATE_AND_TIME = re.compile(
    r"2[3-7](0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01]) ?([01]\d|2[0-3])[0-5]\d([0-5]\d)? "
)
_EXPIRY_LENGTHS = (4, 6, 7, 9)  # MMYY or MMYYYY, with or without a security code.
_YEARS_VALID = 10
_SHORTEST, _LONGEST = 13, 19
_FIRST_DIGITS = "234568"
_VALUES = bytes.maketrans(b"0123456789", bytes(range(10)))
_DOUBLED = bytes.maketrans(bytes(range(10)), bytes([0, 2, 4, 6, 8, 1, 3, 5, 7, 9]))
_SEPARATOR = r"(?:%20|[\s.,/_+\u2010-\u2015-])"
_SEPARATORS = re.compile(f"{_SEPARATOR}+")
_LONG_RUN = re.compile(rf"\d(?:{_SEPARATOR}{{0,3}}\d){{{_SHORTEST - 1},}}")
# These pass for a card often enough to stop a busy store's sales.
_OTHER_THINGS = re.compile(
    r"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"  # A UUID
    r"|(?<![0-9a-f])(?=[0-9]*[a-f])[0-9a-f]{32,}"  # A hash
    r"|_(?:5F)?0(?=[0-9]*[a-z])[0-9a-z]{25}\b"  # The ULID in one of Till's ids
    r"|(?<![\d.])\d{1,3}(?:\.\d{1,3}){3}(?!\.?\d))",  # An IP address, perhaps in a list
    re.IGNORECASE,
)
MASK = "[card]"


def is_card_field(name: str) -> bool:
    return _FIELD_NAME.fullmatch(re.sub(r"[\W_]", "", name.lower())) is not None


def holds_card_number(text: str) -> bool:
    text = unicodedata.normalize("NFKC", text)
    return masked(text) != text


def masked(text: str) -> str:
    """The text with `[card]` for each run of digits that holds a card number."""
    if not _LONG_RUN.search(text):
        return text
    pieces = _OTHER_THINGS.split(text)
    pieces[::2] = [_LONG_RUN.sub(_masked_run, piece) for piece in pieces[::2]]
    return "".join(pieces)


def without_card_numbers(text: str) -> str:
    """A bank's words as they may be stored: printable, of bounded length, and masked."""
    return masked("".join(each if each.isprintable() else " " for each in text[:2000]).strip())


def _masked_run(run: re.Match[str]) -> str:
    """A card number begins and ends where a group does. Each candidate costs one comparison."""
    groups = [
        group if group.isascii() else "".join(str(int(digit)) for digit in group)
        for group in _SEPARATORS.split(run[0])
    ]
    digits, starts = "".join(groups), [0, *accumulate(map(len, groups))]
    ends, sums = set(starts), _luhn_sums(digits)
    for index, start in enumerate(starts):
        if start + _SHORTEST > len(digits):
            break
        if digits[start] not in _FIRST_DIGITS:
            continue
        for end in range(start + _SHORTEST, min(start + _LONGEST, len(digits)) + 1):
            checks = sums[end % 2]
            if (
                checks[start] == checks[end]
                and _is_card(digits, start, end, ends)
                and not _DATE_AND_TIME.match(" ".join(groups[index : index + 3]))
            ):
                return MASK
    return run[0]


def _luhn_sums(digits: str) -> list[list[int]]:
    """Running sums, modulo 10, for numbers that end at an even and at an odd place. A number's
    check digit is right if the sums at its two ends are equal."""
    plain, sums = digits.encode().translate(_VALUES), []
    for first in (0, 1):
        values = bytearray(plain)
        values[first::2] = plain[first::2].translate(_DOUBLED)
        sums.append([total % 10 for total in accumulate(values, initial=0)])
    return sums


def _is_card(digits: str, start: int, end: int, ends: set[int]) -> bool:
    """Whether `digits[start:end]`, whose check digit is right, is a card number. It must end where
    a group does, or be followed by an expiry that does."""
    if end in ends and _SCHEMES.fullmatch(digits, start, end):
        return True
    if not _TYPED_INTO_EXPIRY.fullmatch(digits, start, end):
        return False
    expiries = (
        _EXPIRY.fullmatch(digits, end, end + size) for size in _EXPIRY_LENGTHS if end + size in ends
    )
    years = (2000 + int(found["year"]) for found in expiries if found)
    return any(-1 <= year - time.gmtime().tm_year <= _YEARS_VALID for year in years)
