"""Stripe's webhooks. Till keeps only the id of an event's subject, and asks how that stands now.

Replays and the order of events therefore do not matter, and neither does the API version that the
webhook was set up with.
"""

import json
import re
from collections.abc import Mapping
from typing import Any

import stripe
from django.utils.datastructures import CaseInsensitiveMapping

from acquirers.capabilities.events import (
    CallEnded,
    DisputeChanged,
    Event,
    Expected,
    Message,
    ReaderChanged,
    ReportReady,
    Unverified,
)
from acquirers.connectors.stripe import answers, intents
from acquirers.connectors.stripe.client import asking
from acquirers.models import Acquirer
from acquirers.protocol import WORD, Approved, CallType, Unknown


class StripeEvents:
    acknowledgement = ""
    expected: tuple[Expected, ...] = (
        Expected(
            after=CallType.AUTHORIZE,
            type="terminal.reader.action_succeeded",
            source=(
                "that the test account's webhook sends the terminal.reader events, and that its "
                "signing secret is the acquirer's webhook secret"
            ),
        ),
    )

    def __init__(self, acquirer: Acquirer) -> None:
        self.acquirer = acquirer

    def receive(self, body: bytes, headers: Mapping[str, str]) -> list[Message]:
        signature = CaseInsensitiveMapping(headers).get("Stripe-Signature")
        try:
            stripe.WebhookSignature.verify_header(
                body, signature, self.acquirer.webhook_secret, stripe.Webhook.DEFAULT_TOLERANCE
            )
            event = json.loads(body)
        except (stripe.SignatureVerificationError, ValueError, RecursionError):
            # The SDK's error holds the whole body, and with it the card's details.
            raise Unverified("The signature is wrong or too old.") from None
        match event:
            case {
                "id": str(event_id),
                "type": str(event_type),
                "data": {"object": {"object": str(kind), "id": str(name)} as subject},
            } if _is_of_use(event_type, subject) and _are_words(name, event_id, event_type):
                document = {"object": kind, "id": name}
                return [Message(id=event_id, type=event_type, document=document)]
        return []

    def read(self, document: dict[str, Any]) -> Event | None:
        name = document["id"]
        match document["object"]:
            case "terminal.reader":
                return ReaderChanged(reader=name)
            case "dispute":
                return DisputeChanged(case=name)
            case "payout":
                return ReportReady(name=name, location=name)
        return self._refund_ended(name)

    def _refund_ended(self, refund_id: str) -> CallEnded | None:
        """One that has failed late, or that someone has made in the Dashboard."""
        with asking(self.acquirer) as api:
            refund = api.refunds.retrieve(refund_id).to_dict()
        answer = answers.of_refund_in(refund["currency"].upper(), refund)
        if isinstance(answer, Unknown) or not refund["payment_intent"] or not _is_news(refund):
            return None
        if isinstance(answer, Approved) and self._may_be_the_uncaptured_rest(refund):
            return None
        return CallEnded(
            type=CallType.REFUND,
            answer=answer,
            key=answers.key_of(refund),
            hold_ref=refund["payment_intent"],
            provider_ref=refund["id"],
        )

    def _may_be_the_uncaptured_rest(self, refund: answers.Document) -> bool:
        """Under older API versions, Stripe writes a refund for what a partial capture frees."""
        with asking(self.acquirer) as api:
            intent = intents.retrieve(api, refund["payment_intent"])
        return bool(refund["amount"] == intent["amount"] - intent["amount_received"])


def _are_words(*texts: str) -> bool:
    return all(re.fullmatch(WORD, each) for each in texts)


def _is_news(refund: answers.Document) -> bool:
    """Till knows of its own refunds already, unless they have failed."""
    is_tills = isinstance(refund.get("metadata"), dict) and answers.key_of(refund)
    return refund.get("status") in answers.FAILED_REFUND or not is_tills


def _is_of_use(event_type: str, subject: answers.Document) -> bool:
    match subject["object"]:
        case "terminal.reader" | "dispute":
            return True
        case "refund":
            return _is_news(subject)
        case "payout":
            return event_type == "payout.reconciliation_completed"
    return False
