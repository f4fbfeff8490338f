"""The operator's own bank. It pays what it is sent, twice if it is sent twice.

A payout to an account that ends in 0002 comes back.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from defusedxml.ElementTree import ParseError, fromstring

from sandbox.bank.books import new_reference, open_books

CLOSED_ACCOUNT = "0002"
OWE = "INSERT INTO owed VALUES ('operator', ?, ?, ?)"
TAKE_OWED = """
    DELETE FROM owed WHERE currency = ? AND merchant_id IN (SELECT value FROM json_each(?))
    RETURNING reference, amount
"""
REJECTION = """<Document xmlns="urn:iso:std:iso:20022:tech:xsd:pain.002.001.03"><CstmrPmtStsRpt>
<OrgnlGrpInfAndSts><OrgnlMsgId>{file}</OrgnlMsgId><GrpSts>PART</GrpSts></OrgnlGrpInfAndSts>
<OrgnlPmtInfAndSts><TxInfAndSts><OrgnlEndToEndId>{reference}</OrgnlEndToEndId><TxSts>RJCT</TxSts>
<StsRsnInf><Rsn><Cd>AC04</Cd></Rsn></StsRsnInf></TxInfAndSts></OrgnlPmtInfAndSts>
</CstmrPmtStsRpt></Document>"""


class Credit(NamedTuple):
    reference: str
    account: str
    amount: int
    way_back: str


class Treasury:
    def __init__(self, folder: Path) -> None:
        self.books = open_books(folder)
        self.log = folder / "payouts.jsonl"
        self.log.touch()

    def take(self, name: str, body: bytes) -> dict[str, bytes]:
        """Gives the files that answer it, by their paths."""
        file_id = Path(name).stem
        receipt_path = f"receipts/{file_id}.json"
        currency, suffix, read = (
            ("EUR", "xml", _sepa) if body[:1] == b"<" else ("USD", "ach", _nacha)
        )
        try:
            credits_ = list(read(body))
        except (ValueError, ParseError):
            refusal = {"refused": "unreadable", "detail": "The file cannot be read."}
            return {receipt_path: json.dumps(refusal).encode()}
        receipt = {"receipt": f"T{len(self.paid())}", "sha256": hashlib.sha256(body).hexdigest()}
        answers = {receipt_path: json.dumps(receipt).encode()}
        with self.log.open("a") as log, self.books:
            for credit in credits_:
                self.books.execute(OWE, (currency, file_id, -credit.amount))
                is_returned = credit.account.endswith(CLOSED_ACCOUNT)
                row = (credit.account, credit.reference, credit.amount, is_returned)
                self.books.execute("INSERT INTO credits VALUES (?, ?, ?, ?)", row)
                if is_returned:
                    self.books.execute(OWE, (currency, credit.reference, credit.amount))
                    answers[f"results/{credit.reference}.{suffix}"] = credit.way_back.encode()
                else:
                    print(json.dumps([credit.reference, credit.amount]), file=log)
        return answers

    def statement(
        self,
        *,
        account: str,
        currency: str,
        stores: list[str],
        date: str,
        is_operators: bool = True,
    ) -> str:
        """An MT940 for that date, of all that has moved since the last. The acquirers pay this
        account for the sales of `stores`. If it is the operator's, it pays the payout files."""
        whose = (currency, json.dumps(["operator", *stores] if is_operators else stores))
        balance = "balance" if is_operators else f"balance of {account}"
        with self.books:
            rows = self.books.execute(TAKE_OWED, whose).fetchall()
            query = "SELECT sum(amount) FROM owed WHERE (merchant_id, currency) = (?, ?)"
            opening = self.books.execute(query, (balance, currency)).fetchone()[0] or 0
            moved = Counter[str]()
            for reference, amount in rows:
                moved[reference] += amount
            self.books.execute(
                "INSERT INTO owed VALUES (?, ?, '', ?)", (balance, currency, moved.total())
            )
        day = date.replace("-", "")[2:]
        lines = [
            f":20:{day}",
            f":25:{account}",
            ":28C:1",
            ":60F:" + _swift(opening, day + currency),
        ]
        for reference, amount in moved.items():
            entry = f":61:{day}{_swift(amount)}NTRFNONREF//{new_reference('B')[:16]}"
            lines += [entry, f":86:{reference.upper().replace('_', '-')}"] * (amount != 0)
        return "\r\n".join([*lines, ":62F:" + _swift(opening + moved.total(), day + currency), "-"])

    def paid(self) -> list[list[str | int]]:
        return [json.loads(line) for line in self.log.read_text().splitlines()]

    def times_paid(self) -> Counter[str]:
        """How often each payout has reached a store's account, by its reference."""
        return Counter(str(reference) for reference, _ in self.paid())


def _swift(amount: int, between: str = "") -> str:
    return f"{'C' if amount >= 0 else 'D'}{between}{abs(amount) // 100},{abs(amount) % 100:02}"


def _nacha(body: bytes) -> Iterator[Credit]:
    lines = body.decode("ascii").splitlines()
    if not any(line.startswith("9") for line in lines):
        raise ValueError("It ends before its file control record.")
    for entry in (line for line in lines if line[0] == "6"):
        trace, amount = entry[79:], int(entry[29:39])
        records = [
            f"6{int(entry[1:3]) - 1}{entry[3:78]}1{trace}",
            f"799R02{trace}{'':6}{entry[3:11]}{'':44}{trace}",
            f"8220000002{entry[3:11]:0>10}{0:012}{amount:012}".ljust(94),
        ]
        yield Credit(trace, entry[12:29].strip(), amount, "\n".join(records))


def _sepa(body: bytes) -> Iterator[Credit]:
    document = fromstring(body)
    for transfer in document.iterfind(".//{*}CdtTrfTxInf"):
        reference, account, amount = (
            transfer.findtext(f".//{{*}}{tag}", "") for tag in ("EndToEndId", "IBAN", "InstdAmt")
        )
        way_back = REJECTION.format(file=document.findtext(".//{*}MsgId"), reference=reference)
        yield Credit(reference, account, int(Decimal(amount) * 100), way_back)
