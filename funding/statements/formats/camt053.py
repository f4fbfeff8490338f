"""camt.053, in any version. Real files often fail its schema, so none is checked against it."""

import re
from datetime import date
from decimal import Decimal
from xml.etree.ElementTree import Element

from core.files.tables import UnreadableFile
from core.files.xml import read_xml
from core.refusals import Refusal
from funding.statements.formats.records import (
    EntryTotals,
    StatedEntry,
    Statement,
    known_currency,
    minor_units,
)

TEXTS = (
    "Ustrd",
    "AddtlNtryInf",
    "AddtlTxInf",
    "EndToEndId",
    "PmtInfId",
    "MsgId",
    "Ref",
    "NtryRef",
    "Nm",
)


def read(content: bytes) -> list[Statement]:
    try:
        document = read_xml(content.lstrip())
    except UnreadableFile as error:
        raise Refusal(str(error)) from None
    tally = EntryTotals()
    for element in document.iter():
        if element.tag in ("Stmt", "Bal", "Ntry"):
            tally.add(element.tag)
    found = (each for message in document.iter("BkToCstmrStmt") for each in message.findall("Stmt"))
    return [_statement(each, f"Statement {number}") for number, each in enumerate(found, start=1)]


def _statement(node: Element, where: str) -> Statement:
    balances: dict[str, list[Element]] = {}
    for balance in node.findall("Bal"):
        balances.setdefault(_text(balance, "Tp/CdOrPrtry/Cd").upper(), []).append(balance)
    # A page of a longer statement opens or closes on an interim balance.
    interim = balances.get("ITBD", [])
    opening = next(iter(balances.get("OPBD") or balances.get("PRCD") or interim), None)
    closing = next(
        reversed(balances.get("CLBD") or [each for each in interim if each is not opening]), None
    )
    first_amount = node.find(".//Amt")
    currency = _text(node, "Acct/Ccy") or (
        "" if first_amount is None else first_amount.get("Ccy", "")
    )
    statement = Statement(
        account=_text(node, "Acct/Id/IBAN", "Acct/Id/Othr/Id"),
        currency=known_currency(currency, where),
        through=_date(
            node if closing is None else closing, where, "Dt/*", "FrToDt/ToDtTm", "CreDtTm"
        ),
        since=None if opening is None else _date(opening, where, "Dt/*"),
    )
    for number, entry in enumerate(node.findall("Ntry"), start=1):
        if _text(entry, "Sts/Cd", "Sts/Prtry", "Sts").upper() in ("BOOK", ""):
            statement.entries.append(_booking(entry, statement, f"{where}, entry {number}"))
    statement.opening = None if opening is None else _signed(opening, statement, where)[1]
    statement.close_on(None if closing is None else _signed(closing, statement, where)[1], where)
    return statement


def _booking(entry: Element, statement: Statement, where: str) -> StatedEntry:
    currency, amount = _signed(entry, statement, where)
    booked_on = _date(entry, where, "BookgDt/*", "ValDt/*") or statement.through
    if booked_on is None:
        raise Refusal(f"{where} has no date.")
    return StatedEntry(
        booked_on=booked_on,
        currency=currency,
        amount=amount,
        bank_reference=_text(entry, "AcctSvcrRef"),
        text=" ".join(each.text for each in entry.iter() if each.tag in TEXTS and each.text),
    )


def _signed(node: Element, statement: Statement, where: str) -> tuple[str, int]:
    """The sign comes from CdtDbtInd alone. RvslInd only says why the entry was made."""
    amount, side = node.find("Amt"), _text(node, "CdtDbtInd").upper()
    if amount is None or not re.fullmatch(
        r"\+?([0-9]{1,20}\.?[0-9]{0,8}|\.[0-9]{1,8})", _text(node, "Amt")
    ):
        raise Refusal(f"{where}: {_text(node, 'Amt')[:30]!a} is not an amount such as 1234.56.")
    if side not in ("CRDT", "DBIT"):
        raise Refusal(f"{where}: CdtDbtInd must be CRDT or DBIT.")
    currency = known_currency(amount.get("Ccy") or statement.currency, where)
    units = minor_units(Decimal(_text(node, "Amt")), currency, where)
    return currency, units if side == "CRDT" else -units


def _date(node: Element, where: str, *paths: str) -> date | None:
    text = _text(node, *paths)
    try:
        return date.fromisoformat(text[:10]) if text else None
    except ValueError:
        raise Refusal(f"{where}: {text[:30]!a} is not a date such as 2026-06-02.") from None


def _text(node: Element, *paths: str) -> str:
    return next((text for path in paths if (text := (node.findtext(path) or "").strip())), "")
