"""The account's balance transactions, and the payouts that take them to the bank."""

from collections import Counter

from sandbox.bank import cards
from sandbox.bank.clearing import SHORT_BY
from sandbox.bank.processors import clock
from sandbox.bank.processors.account import Account
from sandbox.bank.processors.records import Document
from sandbox.bank.stripe.objects import Objects, page
from sandbox.bank.stripe.wire import Refused, integer

# Basis points and a fixed part, as in Stripe's standard prices in the United States.
ONLINE_PRICE, READER_PRICE = (290, 30), (270, 5)
# Each type's reporting category, and the line that it files in the banks' books.
TYPES = {
    "charge": ("charge", "sale"),
    "payment_failure_refund": ("charge_failure", "sale"),
    "refund": ("refund", "refund"),
    "refund_failure": ("refund_failure", "refund"),
    "adjustment": ("dispute", None),
    "payout": ("payout", None),
}


class Balance:
    """Each change requires a transaction on the books."""

    def __init__(self, objects: Objects, account: Account) -> None:
        self.objects, self.account = objects, account

    def add(self, kind: str, amount: int, source: Document, *, fee: int = 0) -> str:
        """Gives the id of the new balance transaction, which the next payout will cover."""
        category = "dispute_reversal" if kind == "adjustment" and amount > 0 else TYPES[kind][0]
        detail = {"amount": fee, "currency": source["currency"], "type": "stripe_fee"}
        transaction = self.objects.create(
            "balance_transaction",
            amount=amount,
            available_on=clock.now(),
            balance_type="payments",
            currency=source["currency"],
            description=None,
            exchange_rate=None,
            fee=fee,
            fee_details=[detail] if fee else [],
            net=amount - fee,
            reporting_category=category,
            source=source["id"],
            status="available",
            type=kind,
            _hold=source.get("payment_intent"),
        )
        return str(transaction["id"])

    def add_sale(self, charge: Document, *, token: str) -> None:
        amount, settles = charge["amount_captured"], cards.behaviour(token).settles
        if settles == "missing":
            return
        if settles == "short":
            amount = max(0, amount - SHORT_BY)
        is_online = charge["payment_method_details"]["type"] == "card"
        basis_points, fixed = ONLINE_PRICE if is_online else READER_PRICE
        fee = (amount * basis_points + 5000) // 10_000 + fixed
        self.objects.save(charge, balance_transaction=self.add("charge", amount, charge, fee=fee))

    def fail_sale(self, intent_id: str) -> None:
        intent = self.objects.get("payment_intent", intent_id)
        charge = self.objects.get("charge", intent["latest_charge"])
        self.account.holds.release(intent_id)
        taken_back = self.add("payment_failure_refund", -charge["amount_captured"], charge)
        self.objects.save(
            charge,
            status="failed",
            paid=False,
            failure_code="card_declined",
            failure_balance_transaction=taken_back,
        )
        self.objects.announce("charge.failed", charge)

    def unpaid(self) -> list[Document]:
        return self.objects.find("balance_transaction", _payout=None)

    def pay_out(self, currency: str) -> str:
        """If the balance is negative, so is the payout: Stripe debits the bank account."""
        amount = sum(each["net"] for each in self.unpaid() if each["currency"] == currency)
        payout = self._payout(amount, currency, is_automatic=True)
        for each in self.unpaid():
            if each["currency"] == currency:
                self.objects.save(each, _payout=payout["id"])
                if line := TYPES[each["type"]][1]:
                    filed = each["amount"] if line == "sale" else -each["amount"]
                    self.account.holds.file(each["_hold"], kind=line, amount=filed)
        self.objects.announce("payout.reconciliation_completed", payout)
        self.objects.announce("payout.paid", payout)
        return str(payout["id"])

    def draw(self, parameters: Document) -> Document:
        """A manual payout. The next automatic one lists it, with the rows that it drew on."""
        amount, currency = integer(parameters, "amount"), parameters.get("currency")
        if not 0 < amount <= sum(e["net"] for e in self.unpaid() if e["currency"] == currency):
            raise Refused("The balance does not cover this payout.", code="balance_insufficient")
        payout = self._payout(amount, str(currency), is_automatic=False)
        self.objects.announce("payout.paid", payout)
        return payout

    def _payout(self, amount: int, currency: str, *, is_automatic: bool) -> Document:
        payout = self.objects.create(
            "payout",
            amount=amount,
            arrival_date=clock.now() // 86400 * 86400,
            automatic=is_automatic,
            currency=currency,
            description="STRIPE PAYOUT",
            failure_code=None,
            livemode=False,
            metadata={},
            method="standard",
            reconciliation_status="completed" if is_automatic else "not_applicable",
            source_type="card",
            statement_descriptor=None,
            status="paid",
            trace_id={"status": "unsupported", "value": None},
            type="bank_account",
        )
        self.objects.save(payout, balance_transaction=self.add("payout", -amount, payout))
        self.account.pay_out(reference=payout["id"], currency=currency, amount=amount)
        self.objects.announce("payout.created", payout)
        return payout

    def retrieve(self, parameters: Document) -> Document:
        totals = Counter[str]()
        for each in self.unpaid():
            totals[each["currency"]] += each["net"]
        available = [{"amount": amount, "currency": code} for code, amount in totals.items()]
        return {"object": "balance", "available": available, "pending": [], "livemode": False}

    def transactions(self, parameters: Document) -> Document:
        wanted = {
            name: parameters[name] for name in {"type", "source", "currency"} & parameters.keys()
        }
        if "payout" in parameters:
            wanted["_payout"] = self.objects.get("payout", parameters["payout"])["id"]
        found = self.objects.find("balance_transaction", **wanted)
        return page(found, parameters, path="balance_transactions")

    def payouts(self, parameters: Document) -> Document:
        return self.objects.listing("payout", parameters, "status")

    def payout(self, parameters: Document, name: str) -> Document:
        return self.objects.get("payout", name)
