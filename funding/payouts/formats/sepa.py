"""SEPA: pain.001 credit transfers out, and pain.002 status reports in."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC
from typing import IO, Any
from xml.etree.ElementTree import Element

from sepaxml import SepaTransfer

from core.files.tables import UnreadableFile
from core.files.xml import read_xml
from funding.models import Deposit, Payout, PayoutBank, PayoutFile
from funding.payouts.bank_details import fitted
from funding.payouts.formats.status_reports import StatusReport

EXTENSION = "xml"
MAX_AMOUNT = 99_999_999_999
SCHEMA = "pain.001.001.09"
# The bank says that it already has this, so the first one may well be paid.
DUPLICATES = ("AM05", "DU01", "DU02", "DU03", "DU04", "DU05", "DUPL", "RF01")


class RepeatableTransfer(SepaTransfer):  # type: ignore[misc]
    """The library makes up ids and reads the clock, but a restart must give the same bytes."""

    fixed: dict[str, str]

    def _finalize_batch(self) -> None:
        super()._finalize_batch()
        for tag, text in self.fixed.items():
            self._xml.find(f".//{tag}").text = text


def reference(bank: PayoutBank, deposit: Deposit, serial: int) -> str:
    return _sepa_id(deposit.id)


def _sepa_id(our_id: str) -> str:
    return our_id.replace("_", "-")  # SEPA's character set has no underscore.


def write(file: PayoutFile, payouts: Sequence[Payout], into: IO[bytes]) -> None:
    bank = file.bank
    debtor = {"name": fitted(bank.holder, 70), "IBAN": bank.number, "BIC": bank.bank_code}
    transfer = RepeatableTransfer(debtor | {"batch": True, "currency": "EUR"}, SCHEMA, clean=False)
    made = f"{file.created_at.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
    transfer.fixed = {"MsgId": _sepa_id(file.id), "PmtInfId": _sepa_id(file.id), "CreDtTm": made}
    for payout in payouts:
        account = payout.account
        payment: dict[str, Any] = {
            "name": fitted(account.holder, 70),
            "IBAN": account.number,
            "amount": payout.deposit.amount,
            "execution_date": file.effective_date,
            "description": f"Card sales {payout.reference}",
            "endtoend_id": payout.reference,
        }
        transfer.add_payment(payment | ({"BIC": account.bank_code} if account.bank_code else {}))
    into.write(transfer.export(validate=True))


def read(content: bytes) -> list[StatusReport]:
    report = read_xml(content).find("CstmrPmtStsRpt")
    if report is None or (group := report.find("OrgnlGrpInfAndSts")) is None:
        raise UnreadableFile("It is not a pain.002 status report.")
    return list(_rejections(report, group))


def _rejections(report: Element, group: Element) -> Iterator[StatusReport]:
    """Till's files have one batch, so a rejected batch is a rejected file."""
    levels = [group, *report.findall("OrgnlPmtInfAndSts")]
    shared = [code for level in levels for code in _codes(level)]
    # Each transfer is given these, so keep only those that `_news` could choose.
    shared = [*shared[:1], *dict.fromkeys(code for code in shared if code in DUPLICATES)]
    transfers = report.findall("OrgnlPmtInfAndSts/TxInfAndSts")
    rejected = [each for each in transfers if _word(each, "TxSts") == "RJCT"]
    if any("RJCT" in (_word(each, "GrpSts"), _word(each, "PmtInfSts")) for each in levels):
        codes = [*shared, *(code for each in rejected for code in _codes(each))]
        yield _news(codes, file_id=_word(group, "OrgnlMsgId").replace("-", "_", 1))
    else:
        for each in rejected:
            yield _news([*_codes(each), *shared], reference=_word(each, "OrgnlEndToEndId"))


def _news(codes: list[str], **subject: Any) -> StatusReport:
    code = min(codes, key=lambda each: each not in DUPLICATES, default="RJCT")
    return StatusReport(code=code, returns_money=code not in DUPLICATES, **subject)


def _codes(status: Element) -> list[str]:
    reasons = status.findall("StsRsnInf/Rsn")
    return [code for each in reasons if (code := _word(each, "Cd") or _word(each, "Prtry"))]


def _word(element: Element, path: str) -> str:
    return re.sub(r"[^\w.:/-]", "", element.findtext(path) or "", flags=re.ASCII)[:35]
