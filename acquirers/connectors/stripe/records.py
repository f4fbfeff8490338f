"""Stripe's own account of Till's calls, from its lists of PaymentIntents and refunds."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from acquirers.capabilities.records import Record
from acquirers.connectors.stripe import answers
from acquirers.connectors.stripe.amounts import from_stripe
from acquirers.connectors.stripe.answers import Document
from acquirers.connectors.stripe.client import LISTING_DEADLINE, PAGE, asking, moment
from acquirers.connectors.stripe.intents import MARK_FIELD, STORE_FIELD, TIP_FIELD
from acquirers.models import Acquirer
from acquirers.protocol import Approved, CallType, plain

# Stripe lists an intent by when it was created, and may capture or cancel it for this long.
LONGEST_HOLD = timedelta(days=7)


class StripeRecords:
    def __init__(self, acquirer: Acquirer) -> None:
        self.acquirer = acquirer

    def since(self, start: datetime) -> Iterator[Record]:
        with asking(self.acquirer, deadline=LISTING_DEADLINE) as api:
            intents = api.payment_intents.list(
                {
                    "created": {"gte": int((start - LONGEST_HOLD).timestamp())},
                    "expand": ["data.latest_charge.balance_transaction"],
                    "limit": PAGE,
                }
            )
            for intent in intents.auto_paging_iter():
                records = list(_of_intent(intent.to_dict()))
                if any(each.occurred_at >= start for each in records):
                    yield from records
            refunds = api.refunds.list(
                {
                    "created": {"gte": int(start.timestamp())},
                    "expand": ["data.payment_intent.latest_charge"],
                    "limit": PAGE,
                }
            )
            for refund in refunds.auto_paging_iter():
                yield from _of_refund(refund.to_dict())


def _may_be_tills(intent: Document) -> bool:
    """Till made it, or may have adopted it from a reader. One that Stripe has captured by itself
    is given back at once, and never becomes a sale."""
    charge, method = intent.get("latest_charge") or {}, answers.details(intent).get("type")
    is_held_on_a_reader = method == "card_present" and intent["capture_method"] == "manual"
    is_tills = answers.key_of(intent) is not None and method != "interac_present"
    return charge.get("status") == "succeeded" and (is_tills or is_held_on_a_reader)


def _of_intent(intent: Document) -> Iterator[Record]:
    """An intent shows only its latest total, so that stands for its hold and any increments."""
    if not _may_be_tills(intent):
        return
    charge, metadata = intent["latest_charge"], intent.get("metadata") or {}
    currency, details = intent["currency"].upper(), answers.details(intent)
    card = details.get(details["type"]) or {}
    on_reader = ((intent.get("amount_details") or {}).get("tip") or {}).get("amount") or 0
    is_checkout = details["type"] == "card_present" and answers.key_of(intent) is not None
    hold = Record(
        type=CallType.AUTHORIZE,
        hold_ref=intent["id"],
        reference=intent["id"],
        amount=from_stripe(card.get("amount_authorized") or charge["amount"], currency),
        currency=currency,
        occurred_at=moment(charge["created"]),
        store=metadata.get(STORE_FIELD),
        key_mark=metadata.get(MARK_FIELD),
        bank_key=answers.key_of(intent),
        tip=from_stripe(on_reader, currency) if is_checkout else None,
        is_checkout=is_checkout,
        card_brand=plain(card.get("brand")),
        card_last4=plain(card.get("last4"), "[0-9]{4}"),
        approval_code=plain((card.get("receipt") or card).get("authorization_code")),
    )
    later = replace(hold, bank_key=None, tip=None, is_checkout=False)
    if hold.bank_key:  # Otherwise its register can have it adopted again.
        yield hold
    if intent["status"] == "requires_capture" and hold.bank_key:
        yield replace(later, type=CallType.INCREMENT)
    elif intent["status"] == "canceled":
        yield replace(later, type=CallType.CANCEL, occurred_at=moment(intent["canceled_at"]))
    elif intent["status"] == "succeeded":
        amount, tip = from_stripe(intent["amount_received"], currency), metadata.get(TIP_FIELD, "")
        yield replace(later, type=CallType.INCREMENT)
        yield replace(
            later,
            type=CallType.CAPTURE,
            amount=amount,
            tip=min(int(tip), amount) if re.fullmatch("[0-9]{1,12}", tip) else None,
            occurred_at=moment((charge.get("balance_transaction") or charge)["created"]),
        )


def _of_refund(refund: Document) -> Iterator[Record]:
    intent, currency = refund.get("payment_intent"), refund["currency"].upper()
    made = answers.of_refund_in(currency, refund)
    if intent and _may_be_tills(intent) and isinstance(made, Approved):
        yield Record(
            type=CallType.REFUND,
            hold_ref=intent["id"],
            reference=refund["id"],
            amount=made.amount,
            currency=currency,
            occurred_at=moment(refund["created"]),
            store=(refund.get("metadata") or {}).get(STORE_FIELD),
            bank_key=answers.key_of(refund),
        )
