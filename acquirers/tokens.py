"""Tokens that look like card numbers, and the formats by which an acquirer declares its own."""

import re

from django.core.exceptions import ValidationError

# A format starts with a letter or with an issuer's whole range, or it would admit any real card.
_FORMAT = re.compile(r"(\d{6}|\d*[A-Za-z])[\w#-]*", re.ASCII)


def validate_token_formats(formats: str) -> None:
    if not all(map(_FORMAT.fullmatch, _each(formats))):
        raise ValidationError(
            "A format has letters, digits, _ and -, and # for any digit. It must begin with six "
            "digits or hold a letter before its first #, so that real card numbers are refused."
        )


def fits(token: str, formats: str) -> bool:
    return any(
        re.fullmatch("[0-9]".join(map(re.escape, each.split("#"))), token)
        for each in _each(formats)
    )


def _each(formats: str) -> list[str]:
    return formats.replace(",", " ").split()
