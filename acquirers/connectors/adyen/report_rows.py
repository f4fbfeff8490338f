"""One row of a Settlement details report, as Adyen wrote it or as a spreadsheet saved it again."""

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone

from acquirers.capabilities.payouts import Movement
from acquirers.protocol import WORD, plain
from core.dates import YEARS, in_iso_order
from core.files.fields import fault_in
from core.money import typed_amount
from pci.card_numbers import without_card_numbers

Kind = Movement.Kind

ACCOUNT, BATCH, TYPE = "Merchant Account", "Batch Number", "Type"
PSP_REFERENCE, MODIFICATION = "Psp Reference", "Modification Reference"
CREATED, ZONE = "Creation Date", "TimeZone"
GROSS = ("Gross Currency", "Gross Debit (GC)", "Gross Credit (GC)")
NET = ("Net Currency", "Net Debit (NC)", "Net Credit (NC)")
FEES = ("Commission (NC)", "Markup (NC)", "Scheme Fees (NC)", "Interchange (NC)")
NEEDED = (ACCOUNT, BATCH, TYPE, PSP_REFERENCE, MODIFICATION, CREATED, ZONE, *GROSS, *NET, *FEES)

PAYOUT = "merchantpayout"
# A payout's description begins with the reference that the bank statement will quote.
BANK_REFERENCE = re.compile(r"\bTX[0-9A-Z]{1,32}XT\b")
# Each type, with the sign that its amount must have, if only one makes sense. Any other type is
# left to a person. Those include instalments, manual corrections, and sales that American Express
# or another scheme pays out by itself.
KINDS = {
    "settled": (Kind.SALE, +1),
    "settledreversed": (Kind.CAPTURE_FAILURE, -1),
    "capturefailed": (Kind.CAPTURE_FAILURE, -1),
    "refunded": (Kind.REFUND, -1),
    "refundedreversed": (Kind.REFUND_FAILURE, +1),
    "refundfailed": (Kind.REFUND_FAILURE, +1),
    "chargeback": (Kind.CHARGEBACK, -1),
    "secondchargeback": (Kind.CHARGEBACK, -1),
    "chargebackreversed": (Kind.CHARGEBACK, +1),
    "fee": (Kind.FEE, None),
    "invoicededuction": (Kind.FEE, None),
    "misccosts": (Kind.FEE, None),
    "paymentcost": (Kind.FEE, None),
    "balancetransfer": (Kind.RESERVE, None),
    "depositcorrection": (Kind.RESERVE, None),
    "reserveadjustment": (Kind.RESERVE, None),
    "bankinstructionreturned": (Kind.PAYOUT_RETURN, None),
}
# Adyen names the account's zone by its abbreviation. One that is not here, or that stands for
# several zones, is read as UTC. No amount or match depends on it.
_ZONES = {
    -8: "PST",
    -7: "PDT MST",
    -6: "MDT",
    -5: "CDT EST",
    -4: "EDT",
    -3: "BRT",
    1: "BST CET WEST",
    2: "CEST EET",
    3: "EEST",
    8: "AWST HKT SGT",
    9: "JST",
    10: "AEST",
    11: "AEDT",
    12: "NZST",
    13: "NZDT",
}
HOURS_AHEAD = {name: hours for hours, names in _ZONES.items() for name in names.split()}


def column(title: str) -> str:
    """As `core.files.tables` names it."""
    return title.lower().replace(" ", "_")


@dataclass(frozen=True)
class Row:
    """Each property raises ValueError, with the column and the cause."""

    cells: dict[str, str]

    def __getitem__(self, title: str) -> str:
        return self.cells.get(column(title), "")

    @property
    def type(self) -> str:
        if not (word := re.sub("[^a-z]", "", self[TYPE].lower())):
            raise self.fault(TYPE, "a word, such as Settled")
        return word

    @property
    def batch(self) -> int:
        if not (found := re.fullmatch("([0-9]{1,9})([.,]0+)?", self[BATCH])):
            raise self.fault(BATCH, "a number")
        return int(found[1])

    @property
    def currency(self) -> str | None:
        """That of the payout. A row that moves none of Adyen's money may have none."""
        name, *amounts = NET
        if not (self[name] or any(self[each] for each in amounts)):
            return None
        if not (currency := plain(self[name].upper(), "[A-Z]{3}")):
            raise self.fault(name, "a currency, such as EUR")
        return currency

    @property
    def net(self) -> int:
        return self._credit_less_debit(NET)

    @property
    def created_at(self) -> datetime:
        zone = timezone(timedelta(hours=HOURS_AHEAD.get(self[ZONE].upper(), 0)))
        with suppress(ValueError):
            moment = datetime.fromisoformat(in_iso_order(self[CREATED]))
            if moment.year in YEARS:
                return moment if moment.tzinfo else moment.replace(tzinfo=zone)
        raise self.fault(CREATED, "a time with its year first, such as 2026-06-03 11:26:49")

    @property
    def bank_reference(self) -> str | None:
        found = BANK_REFERENCE.search(self[MODIFICATION].upper())
        return found[0] if found else None

    def movement(self, *, name: str) -> Movement:
        """`name` is its reference, if it is about no sale."""
        kind, sign = KINDS.get(self.type, (Kind.OTHER, None))
        net = self.net
        amount = self._gross() if sign else 0 if kind == Kind.FEE else net
        if sign and amount * sign <= 0:
            kind, amount = Kind.OTHER, net
        if kind in (Kind.REFUND, Kind.REFUND_FAILURE):
            name = self._reference(MODIFICATION)
        elif kind == Kind.PAYOUT_RETURN:
            name = self.bank_reference or name
        elif kind not in (Kind.FEE, Kind.RESERVE) and (kind != Kind.OTHER or self[PSP_REFERENCE]):
            name = self._reference(PSP_REFERENCE)
        is_failure = kind in (Kind.CAPTURE_FAILURE, Kind.REFUND_FAILURE)
        return Movement(
            kind=kind,
            reference=name,
            amount=amount,
            fee=amount - net,
            created_at=self.created_at,
            description=without_card_numbers(self[TYPE][:64]),
            id=self._id(comes_once=bool(sign and self[MODIFICATION]) and not is_failure),
        )

    def fault(self, title: str, wanted: str) -> ValueError:
        return fault_in({title: self[title]}, title, wanted)

    def _id(self, *, comes_once: bool) -> str:
        """Adyen gives a row no id. A modification has one row of each type, but may fail again
        once it is remade. So a failure is told from its like by its time and amount, as is a row
        that has only a description for a reference."""
        marks = [self.type, self[PSP_REFERENCE].upper(), self[MODIFICATION].upper()]
        if not comes_once:
            marks += [self.created_at.isoformat(), str(self.net)]
        return hashlib.sha256("\n".join(marks).encode()).hexdigest()[:32]

    def _gross(self) -> int:
        """In the payout's currency. Where Adyen states it, the fee is what lies between it and the
        net amount, so that fees in an account's extra columns are counted too."""
        name, *amounts = GROSS
        if self[name].upper() == self.currency and any(self[each] for each in amounts):
            return self._credit_less_debit(GROSS)
        return self.net + sum(self._amount(each) for each in FEES)

    def _credit_less_debit(self, titles: tuple[str, str, str]) -> int:
        _, debit, credit = titles
        return self._amount(credit) - self._amount(debit)

    def _amount(self, title: str) -> int:
        if not ((text := self[title]) and (currency := self.currency)):
            return 0
        number = text.removeprefix("-")
        if (amount := typed_amount(number, currency)) is None:
            raise self.fault(title, f"an amount in {currency}, with no more decimals than it has")
        return -amount if text.startswith("-") else amount

    def _reference(self, title: str) -> str:
        if re.fullmatch(r"[0-9][.,][0-9]+E\+?[0-9]+", self[title], re.IGNORECASE):
            raise self.fault(title, "whole. A spreadsheet has rounded it: use Adyen's own file")
        if not (reference := plain(self[title], WORD)):
            raise self.fault(title, "Adyen's reference")
        return reference
