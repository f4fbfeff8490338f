"""The calls on a hold, which is a PaymentIntent with manual capture, and on its refunds."""

import re
from datetime import timedelta

import stripe
from stripe.params import PaymentIntentCaptureParams, PaymentIntentCreateParams

from acquirers.connectors.stripe import answers, intents
from acquirers.connectors.stripe.amounts import to_stripe
from acquirers.connectors.stripe.answers import Document
from acquirers.connectors.stripe.client import PAGE, TURNED_AWAY, NoAnswer, Unreachable, client_for
from acquirers.models import Acquirer
from acquirers.protocol import (
    NEVER_SEEN,
    Answer,
    Approved,
    Call,
    CallType,
    Unknown,
)

FLEXIBLE = "flexible_payments"
"""The option that asks for overcapture and increments on the holds of PaymentMethods."""


class Exchange:
    """The requests of one send. At most one of them acts."""

    def __init__(self, acquirer: Acquirer, call: Call, deadline: timedelta) -> None:
        self.call, self.is_flexible = call, acquirer.options.get(FLEXIBLE)
        self.api = client_for(acquirer, deadline=deadline).v1
        self.intents, self.refunds = self.api.payment_intents, self.api.refunds
        self.intent_id = call.hold_ref or ""

    def send(self) -> Answer:
        call = self.call
        if call.is_inquiry:
            return self._look()
        # A replay would show a refund as it first was, although it may have failed since.
        may_be_stale = call.is_repeat and call.type == CallType.REFUND
        if may_be_stale and (found := self._look()) != NEVER_SEEN:
            return found
        return self._act({"idempotency_key": call.key})

    def adopt(self) -> Answer:
        """Never NotSent: the money is on hold already, and Till must come back to release it."""
        if not re.fullmatch(r"\w{1,64}", self.call.token, re.ASCII):
            return answers.declined({"code": "resource_missing"})
        try:
            return answers.of_readers_intent(self.call, intents.retrieve(self.api, self.call.token))
        except stripe.StripeError as error:
            is_missing = error.code == "resource_missing"
            return (
                answers.declined(answers.body_of(error)) if is_missing else answers.unknown(error)
            )

    def _act(self, options: stripe.RequestOptions) -> Answer:
        try:
            return self._post(options)
        except (Unreachable, *TURNED_AWAY) as error:
            return answers.not_sent(error)
        except NoAnswer as error:
            return answers.unknown(error)
        except stripe.CardError as error:
            return answers.declined(answers.body_of(error))
        except stripe.InvalidRequestError as error:
            return self._after_refusal(error)
        except stripe.StripeError as error:
            return self._after_fault(error)

    def _look(self) -> Answer:
        """What has become of the call. Only a reversal that finds its hold captured also acts."""
        call = self.call
        try:
            if call.type == CallType.REFUND:
                refund = self._own_refund()
                return answers.of_refund(call, refund) if refund else NEVER_SEEN
            if call.type == CallType.AUTHORIZE:
                found = intents.search(self.api, call.key)
                return answers.of_intent(call, found) if found else NEVER_SEEN
            intent = intents.retrieve(self.api, self.intent_id)
            if self._must_give_back(intent):
                return self._give_back()
            return answers.of_intent(call, intent)
        except stripe.StripeError as error:
            return answers.unknown(error)

    def _must_give_back(self, intent: Document) -> bool:
        """Whether the call takes back a checkout that Stripe has captured without being asked.

        One that a person or Till captured is a real sale, even if Till does not know of it.
        """
        call = self.call
        is_reversal = call.type == CallType.CANCEL and call.is_reversal and bool(call.reader)
        return is_reversal and answers.has_captured_by_itself(intent)

    def _give_back(self) -> Answer:
        """If Stripe will not refund it, the cancel stays unknown, and so reaches a person."""
        refund = self._own_refund()
        if refund is None:
            if self.call.is_inquiry:
                return NEVER_SEEN
            refund = self.refunds.create(
                {"payment_intent": self.intent_id, "metadata": intents.metadata_for(self.call)},
                {"idempotency_key": f"{self.call.key}-refund"},
            ).to_dict()
        if isinstance(answers.of_refund(self.call, refund), Approved):
            return Approved(provider_ref=refund["id"], amount=0)
        return Unknown("captured_and_not_refunded")

    def _own_refund(self) -> Document | None:
        page = self.refunds.list({"payment_intent": self.intent_id, "limit": PAGE})
        refunds = (each.to_dict() for each in page.auto_paging_iter())
        return next((each for each in refunds if answers.key_of(each) == self.call.key), None)

    def _after_refusal(self, error: stripe.InvalidRequestError) -> Answer:
        """It may have been refused only because it has been done."""
        refusal = answers.refused(error)
        if isinstance(refusal, Unknown):
            return refusal
        is_first_tap = self.call.type == CallType.AUTHORIZE and not self.call.is_repeat
        if not is_first_tap and (found := self._look()) != NEVER_SEEN:
            return found
        return refusal

    def _after_fault(self, error: stripe.StripeError) -> Answer:
        """Stripe keeps a server error under its key, so no repeat would ever learn more."""
        if (found := self._look()) != NEVER_SEEN:
            return found
        if answers.is_replay(error) and self.call.type in (CallType.CAPTURE, CallType.CANCEL):
            return self._act({})  # An intent takes either only once, so a fresh key is safe.
        return answers.unknown(error)

    def _post(self, options: stripe.RequestOptions) -> Answer:
        call, intent_id = self.call, self.intent_id
        amount = to_stripe(call.amount, call.currency)
        match call.type:
            case CallType.REFUND:
                metadata = intents.metadata_for(call)
                refund = self.refunds.create(
                    {"payment_intent": intent_id, "amount": amount, "metadata": metadata}, options
                )
                return answers.of_refund(call, refund.to_dict())
            case CallType.AUTHORIZE:
                intent = self.intents.create(self._order(amount), options)
            case CallType.INCREMENT:
                intent = self.intents.increment_authorization(
                    intent_id, {"amount": amount}, options
                )
            case CallType.CAPTURE:
                capture: PaymentIntentCaptureParams = {"amount_to_capture": amount}
                if call.tip:  # So that a restore can tell it from the bill.
                    capture["metadata"] = {intents.TIP_FIELD: str(call.tip)}
                intent = self.intents.capture(intent_id, capture, options)
            case CallType.CANCEL:
                intent = self.intents.cancel(intent_id, None, options)
        return answers.of_intent(call, intent.to_dict())

    def _order(self, amount: int) -> PaymentIntentCreateParams:
        order: PaymentIntentCreateParams = {
            "amount": amount,
            "currency": self.call.currency.lower(),
            "payment_method": self.call.token,
            "allowed_payment_method_types": ["card"],
            "capture_method": "manual",
            "confirm": True,
            "error_on_requires_action": True,
            "metadata": intents.metadata_for(self.call),
            "expand": ["latest_charge"],
        }
        if self.is_flexible:
            order["payment_method_options"] = {
                "card": {
                    "request_overcapture": "if_available",
                    "request_incremental_authorization": "if_available",
                }
            }
        return order
