"""Stripe's payouts, and the balance transactions of which each is made."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from stripe.params import BalanceTransactionListParams

from acquirers.capabilities.payouts import Movement, Payout
from acquirers.connectors.stripe.amounts import from_stripe
from acquirers.connectors.stripe.answers import Document
from acquirers.connectors.stripe.client import LISTING_DEADLINE, PAGE, asking, moment
from acquirers.models import Acquirer

Kind = Movement.Kind

OWN_ROW_WITHIN_SECONDS = 300
PAID_IN_WHOLE_UNITS = ("HUF", "TWD")
RETURN_TYPES = ("payout_failure", "payout_cancel")
FEE_TYPES = ("stripe_fee", "stripe_fx_fee", "tax_fee")
# Some fees have the type `adjustment`, and only their reporting category tells them apart.
FEE_CATEGORIES = ("fee", "network_cost")
RESERVE_TYPES = (
    *("advance", "advance_funding"),  # An instant payout draws on what is still pending.
    *("payment_network_reserve_hold", "payment_network_reserve_release"),
    *("payout_minimum_balance_hold", "payout_minimum_balance_release"),
    *("reserve_hold", "reserve_release", "reserve_transaction", "reserved_funds"),
)


class StripePayouts:
    def __init__(self, acquirer: Acquirer) -> None:
        self.acquirer = acquirer

    def payouts(self) -> Iterator[Payout]:
        """Newest first. Stripe says what is in an automatic one, and in no other."""
        with asking(self.acquirer, deadline=LISTING_DEADLINE) as api:
            for each in api.payouts.list({"limit": PAGE}).auto_paging_iter():
                is_manual = not each.automatic or each.reconciliation_status == "not_applicable"
                yield Payout(
                    id=each.id,
                    currency=each.currency.upper(),
                    amount=from_stripe(each.amount, each.currency),
                    created_at=moment(each.created),
                    paid_on=moment(each.arrival_date).date(),
                    is_itemized=is_manual or each.reconciliation_status == "completed",
                    is_manual=is_manual,
                    has_failed=each.status in ("failed", "canceled"),
                )

    def movements(self, payout: Payout) -> Iterator[Movement]:
        """Stripe lists the payout's own transaction among them, and that one is left out."""
        rest = payout.amount
        for each, source in self._transactions({"payout": payout.id}):
            if source.get("id") != payout.id:
                row = _movement(each, source)
                rest -= row.amount - row.fee
                yield row
        if payout.currency in PAID_IN_WHOLE_UNITS and 0 < abs(rest) < 100:
            yield Movement(
                kind=Kind.RESERVE,
                reference=payout.id,
                amount=rest,
                fee=0,
                created_at=payout.created_at,
                description="Part of a unit that stays in the balance",
            )

    def balance(self, payout: Payout, *, since: datetime) -> Iterator[Movement]:
        made_at = int(payout.created_at.timestamp())
        wanted: BalanceTransactionListParams = {
            "currency": payout.currency.lower(),
            "created": {"gte": int(since.timestamp()), "lte": made_at + OWN_ROW_WITHIN_SECONDS},
        }
        for each, source in self._transactions(wanted):
            if each["type"] != "payout":
                if max(each["created"], each["available_on"]) <= made_at:
                    yield _movement(each, source)
            elif source.get("id") == payout.id:
                yield replace(_movement(each, source), kind=Kind.FEE, amount=0)

    def _transactions(
        self, wanted: BalanceTransactionListParams
    ) -> Iterator[tuple[Document, Document]]:
        """Each with its source."""
        with asking(self.acquirer, deadline=LISTING_DEADLINE) as api:
            page = api.balance_transactions.list(
                {**wanted, "limit": PAGE, "expand": ["data.source"]}
            )
            for each in (each.to_dict() for each in page.auto_paging_iter()):
                yield each, each["source"] if isinstance(each["source"], dict) else {}


def _movement(transaction: Document, source: Document) -> Movement:
    kind = _kind(transaction, source)
    amount, fee = transaction["amount"], transaction["fee"]
    match kind:
        case Kind.SALE | Kind.CAPTURE_FAILURE | Kind.CHARGEBACK:
            reference = source.get("payment_intent") or source["id"]
        case Kind.REFUND | Kind.REFUND_FAILURE:
            reference = source["id"]
        case _:
            reference = transaction["id"]
    if kind == Kind.FEE:
        amount, fee = 0, fee - amount
    return Movement(
        kind=kind,
        reference=reference,
        amount=from_stripe(amount, transaction["currency"]),
        fee=from_stripe(fee, transaction["currency"]),
        created_at=moment(transaction["created"]),
        description=transaction["type"],
        id=transaction["id"],
        returns=source.get("id") if transaction["type"] in RETURN_TYPES else None,
    )


def _kind(transaction: Document, source: Document) -> Kind:
    """A fee or a reserve may have a charge or a dispute as its source, so those come first."""
    amount, category = transaction["amount"], transaction.get("reporting_category")
    if transaction["type"] in FEE_TYPES or category in FEE_CATEGORIES or not amount:
        return Kind.FEE
    if transaction["type"] in RESERVE_TYPES:
        return Kind.RESERVE
    match source.get("object"), transaction["type"]:
        case "charge", "charge" | "payment" if amount > 0:
            return Kind.SALE
        case "charge" | "refund", "payment_failure_refund" | "payment_reversal" if amount < 0:
            return Kind.CAPTURE_FAILURE
        case "refund", "refund" | "payment_refund" if amount < 0:
            return Kind.REFUND
        case "refund", "refund_failure" | "adjustment" if amount > 0:
            return Kind.REFUND_FAILURE
        case "dispute", _:
            return Kind.CHARGEBACK
    return Kind.OTHER
