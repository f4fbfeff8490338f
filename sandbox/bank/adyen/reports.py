"""The account's payable batch, and the Settlement details report that closes it."""

import csv
import secrets
from io import StringIO

from sandbox.bank import cards
from sandbox.bank.adyen.webhooks import Webhooks
from sandbox.bank.adyen.wire import Refused, local_time, to_major
from sandbox.bank.clearing import SHORT_BY
from sandbox.bank.processors.account import Account
from sandbox.bank.processors.records import Document

COLUMNS = (
    *("Company Account", "Merchant Account", "Psp Reference", "Merchant Reference"),
    *("Payment Method", "Creation Date", "TimeZone", "Type", "Modification Reference"),
    *("Gross Currency", "Gross Debit (GC)", "Gross Credit (GC)", "Exchange Rate", "Net Currency"),
    *("Net Debit (NC)", "Net Credit (NC)", "Commission (NC)", "Markup (NC)", "Scheme Fees (NC)"),
    *("Interchange (NC)", "Payment Method Variant", "Modification Merchant Reference"),
    "Batch Number",
)
COMPANY = "SandboxCompany"
# A sale's costs in basis points, as for a European credit card on interchange++ prices.
COSTS = {"Markup (NC)": 60, "Scheme Fees (NC)": 10, "Interchange (NC)": 30}
PROCESSING_FEE = 11
"""For each sale and refund. Adyen charges these together, in a Fee row."""
CHARGEBACK_FEE = 750
# Whether each type of row pays the account or takes from it, and its line in the banks' books.
TYPES = {
    "Settled": (1, "sale"),
    "CaptureFailed": (-1, "sale"),
    "Refunded": (-1, "refund"),
    "RefundFailed": (1, "refund"),
    "Chargeback": (-1, None),
    "ChargebackReversed": (1, None),
}


class Reports:
    """Each change requires a transaction on the books."""

    def __init__(self, account: Account, webhooks: Webhooks) -> None:
        self.account, self.records, self.webhooks = account, account.records, webhooks

    def book(self, kind: str, payment: Document, modification: Document) -> None:
        """Add a row to the open batch."""
        gross = modification["amount"]["value"]
        costs = {}
        if kind == "Settled":
            costs = {column: (gross * rate + 5000) // 10_000 for column, rate in COSTS.items()}
        elif kind == "Chargeback":
            costs = {"Commission (NC)": CHARGEBACK_FEE}
        gross *= TYPES[kind][0]
        entry = _entry(kind, payment["currency"], gross - sum(costs.values()))
        entry["cells"] |= {
            "Psp Reference": payment["psp_reference"],
            "Merchant Reference": payment["merchant_reference"],
            "Payment Method": payment["brand"],
            "Payment Method Variant": payment["brand"],
            "Modification Reference": modification["psp_reference"],
            "Modification Merchant Reference": modification["reference"],
            "Gross Currency": payment["currency"],
            "Exchange Rate": "1",
        }
        side = "Gross Debit (GC)" if gross < 0 else "Gross Credit (GC)"
        for column, amount in {side: abs(gross), **costs}.items():
            entry["cells"][column] = str(to_major(amount, payment["currency"]))
        self._keep(entry | {"gross": gross, "hold": payment["psp_reference"]})

    def book_sale(self, payment: Document, capture: Document) -> None:
        settles, amount = cards.behaviour(payment["token"]).settles, capture["amount"]
        if settles == "short":
            amount = amount | {"value": max(0, amount["value"] - SHORT_BY)}
        if settles != "missing":
            self.book("Settled", payment, capture | {"amount": amount})

    def open_entries(self) -> list[Document]:
        """The rows of the open batch, if anything has moved since the last."""
        entries = self.records.find("entry")
        moved = {each["currency"] for each in entries if each["kind"] in TYPES}
        return [each for each in entries if each["currency"] in moved]

    def close(self, currency: str, *, sandbox_url: str) -> str:
        """Write and announce the report, and give its name. A batch that owes Adyen money is not
        paid out: its balance moves to the next one."""
        merchant = self.account.settings.merchant_account
        number = len(self.records.find("batch")) + 1
        entries = self.records.find("entry", currency=currency)
        for each in entries:
            self.records.delete("entry", each["name"])
            if line := TYPES.get(each["kind"], (0, None))[1]:
                filed = each["gross"] if line == "sale" else -each["gross"]
                self.account.holds.file(each["hold"], kind=line, amount=filed)
        if count := sum(each["kind"] in ("Settled", "Refunded") for each in entries):
            # A drill closes two batches within a second, and their fees must not look like one.
            about = f"Transaction Fees {local_time():%B %Y} batch {number}"
            entries.append(_entry("Fee", currency, -count * PROCESSING_FEE, about=about))
        balance = sum(each["net"] for each in entries)
        if balance > 0:
            reference = f"TX{secrets.randbelow(10**10):010}XT batch {number}, {merchant}"
            entries.append(_entry("MerchantPayout", currency, -balance, about=reference))
            self.account.pay_out(reference=reference, currency=currency, amount=balance)
        elif balance:
            about = f"Balance from batch {number} to batch {number + 1}"
            entries.append(_entry("Balancetransfer", currency, -balance, about=about))
            self._keep(_entry("Balancetransfer", currency, balance, about=about))
        name = f"settlement_detail_report_batch_{number}.csv"
        self.records.put("batch", name, {})
        self.records.put("report", name, {"text": _write(entries, merchant, number)})
        self.webhooks.announce(
            "REPORT_AVAILABLE",
            psp_reference=name,
            merchant_reference="",
            amount={"currency": currency, "value": 0},
            reason=f"{sandbox_url}/adyen/reports/download/MerchantAccount/{merchant}/{name}",
        )
        return name

    def text(self, name: str) -> str:
        if report := self.records.get("report", name):
            return str(report["text"])
        raise Refused(404, "000", "There is no such report.")

    def _keep(self, entry: Document) -> None:
        self.records.put("entry", entry["name"], entry)


def _entry(kind: str, currency: str, net: int, *, about: str = "") -> Document:
    now = local_time()
    cells = {
        "Creation Date": f"{now:%Y-%m-%d %H:%M:%S}",
        "TimeZone": now.tzname(),
        "Type": kind,
        "Modification Reference": about,
        "Net Currency": currency,
        "Net Debit (NC)" if net < 0 else "Net Credit (NC)": str(to_major(abs(net), currency)),
    }
    name = secrets.token_hex(8)
    return {"name": name, "kind": kind, "currency": currency, "net": net, "cells": cells}


def _write(entries: list[Document], merchant: str, number: int) -> str:
    same = {"Company Account": COMPANY, "Merchant Account": merchant, "Batch Number": number}
    writer = csv.DictWriter(text := StringIO(), COLUMNS, lineterminator="\n")
    writer.writeheader()
    writer.writerows(each["cells"] | same for each in entries)
    return text.getvalue()
