"""Checks account numbers, and fits names to what banks' formats allow."""

import re

from anyascii import anyascii
from django.core.exceptions import ValidationError
from stdnum import bic, iban
from stdnum.us import rtn

SEPA_COUNTRIES = (
    "AD AL AT BE BG CH CY CZ DE DK EE ES FI FR GB GI GR HR HU IE IS IT LI LT LU LV MC MD ME MK MT "
    "NL NO PL PT RO RS SE SI SK SM VA"
)


def compact(text: str) -> str:
    return re.sub(r"[\s-]", "", text).upper()


def checked(currency: str, bank_code: str, number: str) -> tuple[str, str]:
    bank_code, number = compact(bank_code), compact(number)
    if currency == "USD":
        faults = {
            "The routing number is not valid.": not (
                bank_code.isascii() and rtn.is_valid(bank_code)
            ),
            "An account number has 4 to 17 letters or digits.": not re.fullmatch(
                "[0-9A-Z]{4,17}", number
            ),
        }
    else:
        faults = {
            "The BIC is not valid.": bool(bank_code)
            and not (bank_code.isascii() and bank_code.isalnum() and bic.is_valid(bank_code)),
            "The IBAN is not from a SEPA country.": number[:2] not in SEPA_COUNTRIES.split(),
            "The IBAN is not valid.": not (
                number.isascii() and number.isalnum() and iban.is_valid(number)
            ),
        }
    if messages := [message for message, is_so in faults.items() if is_so]:
        raise ValidationError(messages)
    return bank_code, number


def fitted(name: str, width: int) -> str:
    """In SEPA's Latin characters, all of which NACHA takes too."""
    plain = re.sub(r"[^A-Za-z0-9?:().,'+-]+", " ", anyascii(name).replace("&", "+"))
    return plain.strip()[:width].strip()
