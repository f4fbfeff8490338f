"""Reads one of an acquirer's records from named fields, whether JSON or a table has brought them.

docs/reference/acquirer-records.md describes the fields.
"""

import re
from collections.abc import Mapping

from iso4217 import Currency

from acquirers.capabilities.records import Record
from acquirers.protocol import WORD, CallType, plain
from core.files.fields import fault_in, moment_in
from core.money import MAX_AMOUNT, currency_choices
from pci.card_numbers import holds_card_number

NEEDED = ("type", "hold_ref", "amount", "currency", "at")
TYPES = [each.value for each in CallType if each != CallType.INQUIRE]
PAYMENT_ID = "pay_[0-7][0-9A-HJKMNP-TV-Z]{25}"
BY_NUMBER = {f"{each.number:03}": each.code for each in Currency}


def read_record(given: Mapping[str, object]) -> Record:
    """Raises ValueError with the cause."""
    fields = {name: str(value).strip() for name, value in given.items() if value is not None}
    call_type = CallType(_matching(fields, "type", "|".join(TYPES), " or ".join(TYPES)).lower())
    hold_ref = _word(fields, "hold_ref")
    if call_type == CallType.REFUND and not fields.get("reference"):
        raise fault_in(fields, "reference", "the refund's own, or its sale's if it has none")
    amount = _whole_number(fields, "amount", least=0 if call_type == CallType.CANCEL else 1)
    tip = _whole_number(fields, "tip", most=amount) if fields.get("tip") else None
    token = plain(fields.get("token"), "[!-~]{1,255}")
    return Record(
        type=call_type,
        hold_ref=hold_ref,
        reference=_word(fields, "reference") if call_type == CallType.REFUND else hold_ref,
        amount=amount,
        currency=currency_of(fields),
        occurred_at=moment_in(fields, "at"),
        store=_word(fields, "merchant_id") if fields.get("merchant_id") else None,
        terminal=plain(fields.get("terminal_id"), WORD),
        payment_id=_payment_id(fields) if fields.get("payment_id") else None,
        bank_key=_word(fields, "key") if fields.get("key") else None,
        stan=_whole_number(fields, "stan", least=1, most=999_999) if fields.get("stan") else None,
        tip=tip,
        # A report may have the card's number in any column, and Till never stores one.
        token=None if token and holds_card_number(token) else token,
        card_brand=plain(fields.get("brand", "").lower()),
        card_last4=plain(fields.get("last4", "").zfill(4), "[0-9]{4}")
        if fields.get("last4")
        else None,
        approval_code=plain(fields.get("approval_code")),
        network_transaction_id=plain(fields.get("network_transaction_id"), WORD),
    )


def _payment_id(fields: dict[str, str]) -> str:
    found = _matching(fields, "payment_id", PAYMENT_ID, "the id of one of Till's payments")
    return "pay_" + found[4:].upper()


def _word(fields: dict[str, str], name: str) -> str:
    if re.fullmatch(r"[0-9]+[.,](0+|[0-9]+E\+?[0-9]+)", fields.get(name, ""), re.IGNORECASE):
        raise fault_in(fields, name, "text; a spreadsheet has taken it for a number")
    return _matching(fields, name, WORD, "1 to 64 letters, digits or _.:-")


def _matching(fields: dict[str, str], name: str, pattern: str, wanted: str) -> str:
    if not re.fullmatch(pattern, value := fields.get(name, ""), re.IGNORECASE | re.ASCII):
        raise fault_in(fields, name, wanted)
    return value


def _whole_number(
    fields: dict[str, str], name: str, *, least: int = 0, most: int = MAX_AMOUNT
) -> int:
    wanted = f"a whole number from {least} to {most}"
    if name != "stan":
        wanted += ", in minor units such as 575 for 5.75"
    if not least <= (number := int(_matching(fields, name, "[0-9]{1,15}", wanted))) <= most:
        raise fault_in(fields, name, wanted)
    return number


def currency_of(fields: dict[str, str]) -> str:
    text = fields.get("currency", "").upper()
    if (code := BY_NUMBER.get(text.zfill(3), text)) not in dict(currency_choices()):
        raise fault_in(fields, "currency", "a currency's code, such as USD or 840")
    return code
