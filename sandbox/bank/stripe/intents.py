"""PaymentIntents, from their creation to their capture or cancellation."""

import re
from typing import Any

from sandbox.bank import cards
from sandbox.bank.processors import clock
from sandbox.bank.processors.holds import Holds
from sandbox.bank.processors.records import Document
from sandbox.bank.stripe import charges
from sandbox.bank.stripe.balance import Balance
from sandbox.bank.stripe.objects import Objects, missing, new_id, page
from sandbox.bank.stripe.wire import Refused, integer, items, member, text

SMALLEST_AMOUNT, LARGEST_AMOUNT = 50, 99_999_999
MOST_INCREMENTS = 10


class Intents:
    """Each change requires a transaction on the books."""

    def __init__(self, objects: Objects, holds: Holds, balance: Balance) -> None:
        self.objects, self.holds, self.balance = objects, holds, balance

    def create(self, parameters: Document) -> Document:
        amount, token = integer(parameters, "amount"), parameters.get("payment_method")
        if amount < SMALLEST_AMOUNT:
            raise Refused("The amount is too small.", code="amount_too_small", param="amount")
        if amount > LARGEST_AMOUNT:
            raise Refused("The amount is too large.", code="amount_too_large", param="amount")
        is_confirmed = _typed(parameters.get("confirm")) is True
        if is_confirmed and cards.behaviour(text(parameters, "payment_method")) is cards.UNKNOWN:
            raise missing("PaymentMethod", str(token), status=400)
        types = items(parameters, "allowed_payment_method_types")
        intent = self.objects.create(
            "payment_intent",
            amount=amount,
            amount_capturable=0,
            amount_details={"tip": {}},
            amount_received=0,
            canceled_at=None,
            cancellation_reason=None,
            capture_method=parameters.get("capture_method", "automatic_async"),
            client_secret=new_id("secret"),
            confirmation_method="automatic",
            currency=text(parameters, "currency").lower(),
            description=parameters.get("description"),
            last_payment_error=None,
            latest_charge=None,
            livemode=False,
            metadata=parameters.get("metadata") or {},
            payment_method=None,
            payment_method_options=_typed(parameters.get("payment_method_options", {})),
            payment_method_types=types or items(parameters, "payment_method_types") or ["card"],
            status="requires_payment_method",
        )
        self.objects.announce("payment_intent.created", intent)
        if is_confirmed and (error := self.confirm(intent, str(token), method="card")):
            raise Refused(status=402, payment_intent=intent, **error)
        return intent

    def confirm(
        self, intent: Document, token: str, *, method: str, tip: int | None = None
    ) -> Document | None:
        """Ask the issuer for the intent's amount and the tip, which is None if the customer was
        not asked for one. Gives the error of a decline."""
        code = charges.decline_code(intent, token, method=method)
        if tip is not None and not code:
            intent |= {"amount": intent["amount"] + tip, "amount_details": {"tip": {"amount": tip}}}
        charge = self._charge(intent, token, method=method, decline_code=code)
        if code:
            card = {"id": charge["payment_method"], "object": "payment_method", "type": method}
            card[method] = charges.describe(token, method=method)
            error = charges.card_error(code) | {"charge": charge["id"], "payment_method": card}
            self.objects.save(intent, latest_charge=charge["id"], last_payment_error=error)
            self.objects.announce("payment_intent.payment_failed", intent)
            return error
        amount = intent["amount"]
        self.holds.place(intent["id"], token=token, currency=intent["currency"], amount=amount)
        self.objects.save(
            intent,
            status="requires_capture",
            amount_capturable=amount,
            latest_charge=charge["id"],
            last_payment_error=None,
            payment_method=charge["payment_method"],
            _token=token,
            _method=method,
            _increments=0,
        )
        by_method = member(intent, "payment_method_options", method, "capture_method")
        if (by_method or intent["capture_method"]) in ("manual", "manual_preferred"):
            self.objects.announce("payment_intent.amount_capturable_updated", intent)
        else:
            self._take(intent, amount)
        return None

    def retrieve(self, parameters: Document, name: str) -> Document:
        return self.objects.get("payment_intent", name)

    def listing(self, parameters: Document) -> Document:
        return self.objects.listing("payment_intent", parameters)

    def search(self, parameters: Document) -> Document:
        """Of Stripe's query language, only one exact match on metadata."""
        clause = r"""metadata\[(['"])(\w+)\1\]:(['"])(.*)\3"""
        if not (match := re.fullmatch(clause, text(parameters, "query"))):
            raise Refused("The sandbox searches only by metadata['name']:'value'.", param="query")
        found = self.objects.find("payment_intent", **{f"metadata.{match[2]}": match[4]})
        after = {"starting_after": parameters.get("page")}
        result = page(found, parameters | after, path="payment_intents/search")
        next_page = result["data"][-1]["id"] if result["has_more"] else None
        return result | {"object": "search_result", "next_page": next_page}

    def increment(self, parameters: Document, name: str) -> Document:
        intent, amount = self._in_state(name, "requires_capture"), integer(parameters, "amount")
        if not charges.can_increment(intent, method=intent["_method"]):
            raise Refused("This PaymentIntent does not support incremental authorizations.")
        if amount <= intent["amount"]:
            raise Refused("The amount must be greater than the authorized one.", param="amount")
        if intent["_increments"] >= MOST_INCREMENTS:
            raise Refused("This PaymentIntent has had as many increments as it may.")
        self.objects.save(intent, _increments=intent["_increments"] + 1)
        card = cards.behaviour(intent["_token"])
        if card.decline_code and card.declines == "increment":
            raise Refused(status=402, **charges.card_error(card.decline_code))
        self.holds.adjust(name, amount)
        self.objects.save(intent, amount=amount, amount_capturable=amount)
        charge, method = self.objects.get("charge", intent["latest_charge"]), intent["_method"]
        details = charge["payment_method_details"][method]
        details["amount_authorized"] = amount
        if "overcapture" in details:
            most = charges.most_capturable(intent, method=method)
            details["overcapture"]["maximum_amount_capturable"] = most
        self.objects.save(charge, amount=amount)
        self.objects.announce("payment_intent.amount_capturable_updated", intent)
        return intent

    def capture(self, parameters: Document, name: str) -> Document:
        intent = self._in_state(name, "requires_capture")
        amount = integer(parameters, "amount_to_capture", default=intent["amount"])
        if amount > charges.most_capturable(intent, method=intent["_method"]):
            raise Refused("The amount is more than may be captured.", code="amount_too_large")
        if amount < 1:
            raise Refused("The amount is too small.", code="amount_too_small")
        self.objects.save(intent, metadata=intent["metadata"] | (parameters.get("metadata") or {}))
        self._take(intent, amount)
        return intent

    def cancel(self, parameters: Document, name: str) -> Document:
        intent = self._in_state(name, "requires_payment_method", "requires_capture")
        self.holds.release(name)
        self.objects.save(
            intent,
            status="canceled",
            amount_capturable=0,
            canceled_at=clock.now(),
            cancellation_reason=parameters.get("cancellation_reason"),
            last_payment_error=None,
        )
        self.objects.announce("payment_intent.canceled", intent)
        return intent

    def _in_state(self, name: str, *states: str) -> Document:
        intent = self.objects.get("payment_intent", name)
        if intent["status"] not in states:
            raise Refused(
                f"This PaymentIntent has a status of {intent['status']}.",
                code="payment_intent_unexpected_state",
                payment_intent=intent,
            )
        return intent

    def _charge(
        self, intent: Document, token: str, *, method: str, decline_code: str | None
    ) -> Document:
        is_approved = decline_code is None
        return self.objects.create(
            "charge",
            amount=intent["amount"],
            amount_captured=0,
            amount_refunded=0,
            balance_transaction=None,
            captured=False,
            currency=intent["currency"],
            disputed=False,
            failure_balance_transaction=None,
            failure_code=None if is_approved else "card_declined",
            livemode=False,
            metadata=intent["metadata"],
            outcome={
                "type": "authorized" if is_approved else "issuer_declined",
                "reason": decline_code,
            },
            paid=is_approved,
            payment_intent=intent["id"],
            payment_method=new_id("pm"),
            payment_method_details=charges.method_details(
                intent, token, method=method, is_approved=is_approved
            ),
            refunded=False,
            status="succeeded" if is_approved else "failed",
        )

    def _take(self, intent: Document, amount: int) -> None:
        self.holds.capture(intent["id"], amount)
        total = max(amount, intent["amount"])
        self.objects.save(
            intent, status="succeeded", amount=total, amount_capturable=0, amount_received=amount
        )
        charge = self.objects.get("charge", intent["latest_charge"])
        self.objects.save(charge, amount=total, amount_captured=amount, captured=True)
        self.balance.add_sale(charge, token=intent["_token"])
        self.objects.announce("payment_intent.succeeded", intent)


def _typed(value: Any) -> Any:
    """A form has only text, where an object has booleans."""
    if isinstance(value, dict):
        return {name: _typed(each) for name, each in value.items()}
    return {"true": True, "false": False}.get(str(value).lower(), value)
