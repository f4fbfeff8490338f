"""Holds are PaymentIntents with manual capture. docs/stripe.md gives the sources."""

import re
from datetime import timedelta

import stripe
from django.core.exceptions import ValidationError
from stripe.params import PaymentIntentCreateParams

from acquirers.models import Acquirer
from acquirers.protocol import (
    NEVER_SEEN,
    Answer,
    Call,
    CallType,
    Connector,
    Declined,
    NotSent,
    Unknown,
)
from acquirers.stripe import INTENT_PREFIX, answers
from acquirers.stripe.amounts import can_be_charged, to_stripe
from acquirers.stripe.answers import KEY_FIELD, Document
from acquirers.stripe.client import NoAnswer, Unreachable, client_for, describe
from acquirers.stripe.disputes import StripeDisputes
from acquirers.stripe.office import Office
from acquirers.stripe.payouts import StripePayouts
from acquirers.stripe.webhooks import StripeEvents

FLEXIBLE = "flexible_payments"
TURNED_AWAY = (stripe.AuthenticationError, stripe.PermissionError, stripe.RateLimitError)


class StripeConnector(Connector):
    traits = {
        "bars_cancelled_keys": False,
        "remembers_declines": True,
        "reverses": False,
        "key_retention": timedelta(hours=24),
        "longest_hold_life": timedelta(days=2),  # A reader's, which is the shortest.
        "overcapture_basis_points": 0,  # Each charge states its own.
    }
    # Stripe names a sale only when it pays it out, which may be once a week.
    settles_within = timedelta(days=14)

    def __init__(self, acquirer: Acquirer) -> None:
        super().__init__(acquirer)
        if not re.fullmatch(r"[sr]k_\w+", acquirer.secret or "", re.ASCII):
            raise ValidationError("The stripe connector needs a secret key: sk_... or rk_...")
        if acquirer.options not in ({}, {FLEXIBLE: True}, {FLEXIBLE: False}):
            raise ValidationError(f"The stripe connector's one option is {FLEXIBLE}, a boolean.")
        self.office = Office(acquirer)
        self.events = StripeEvents(acquirer)
        self.disputes = StripeDisputes(acquirer)
        self.payout_listing = StripePayouts(acquirer)

    @classmethod
    def is_hold(cls, token: str) -> bool:
        return token.startswith(INTENT_PREFIX)

    @property
    def is_live(self) -> bool:
        return not self.acquirer.secret.startswith(("sk_test_", "rk_test_"))

    def send(self, call: Call, *, deadline: timedelta) -> Answer:
        exchange = _Exchange(self.acquirer, call, deadline)
        if call.type == CallType.AUTHORIZE and self.is_hold(call.token):
            return exchange.adopt()
        if call.type != CallType.AUTHORIZE and not call.hold_ref:
            return NEVER_SEEN  # Stripe cannot act on a key alone.
        if call.type != CallType.CANCEL and not can_be_charged(call.amount, call.currency):
            return Declined(code="not_permitted", raw_code="amount_not_in_tens")
        if call.is_inquiry:
            return exchange.look()
        # A replay would show a refund as it first was, although it may have failed since.
        may_be_stale = call.is_repeat and call.type == CallType.REFUND
        if may_be_stale and (found := exchange.look()) != NEVER_SEEN:
            return found
        return exchange.act({"idempotency_key": call.key})

    def find_fault(self, *, deadline: timedelta) -> str | None:
        try:
            client_for(self.acquirer, deadline=deadline).v1.payment_intents.list({"limit": 1})
        except stripe.StripeError as error:
            return describe(error)
        return None


class _Exchange:
    """The requests of one send. At most one of them acts."""

    def __init__(self, acquirer: Acquirer, call: Call, deadline: timedelta) -> None:
        self.call, self.is_flexible = call, acquirer.options.get(FLEXIBLE)
        api = client_for(acquirer, deadline=deadline).v1
        self.intents, self.refunds = api.payment_intents, api.refunds
        self.intent_id = call.hold_ref or ""

    def adopt(self) -> Answer:
        """Never NotSent: the money is on hold already, and Till must come back to release it."""
        if not re.fullmatch(r"\w{1,64}", self.call.token, re.ASCII):
            return answers.declined({"code": "resource_missing"})
        try:
            return answers.of_readers_intent(self.call, self._intent(self.call.token))
        except stripe.StripeError as error:
            is_missing = error.code == "resource_missing"
            return answers.declined(_body(error)) if is_missing else _unknown(error)

    def act(self, options: stripe.RequestOptions) -> Answer:
        try:
            return self._post(options)
        except Unreachable:
            return NotSent("unreachable")
        except TURNED_AWAY as error:
            return NotSent(f"http_{error.http_status}")
        except NoAnswer as error:
            return _unknown(error)
        except stripe.CardError as error:
            return answers.declined(_body(error))
        except stripe.InvalidRequestError as error:
            return self._after_refusal(error)
        except stripe.StripeError as error:
            return self._after_fault(error)

    def look(self) -> Answer:
        """What has become of the call, by reading alone."""
        call = self.call
        try:
            if call.type == CallType.REFUND:
                refunds = self.refunds.list({"payment_intent": self.intent_id, "limit": 100})
                for refund in (each.to_dict() for each in refunds.auto_paging_iter()):
                    if answers.key_of(refund) == call.key:
                        return answers.of_refund(call, refund)
                return NEVER_SEEN
            if call.type != CallType.AUTHORIZE:
                return answers.of_intent(call, self._intent(self.intent_id))
            # Search lags, so it is trusted for the id alone.
            found = self.intents.search({"query": f"metadata['{KEY_FIELD}']:'{call.key}'"}).data
            return answers.of_intent(call, self._intent(found[0].id)) if found else NEVER_SEEN
        except stripe.StripeError as error:
            return _unknown(error)

    def _after_refusal(self, error: stripe.InvalidRequestError) -> Answer:
        """It may have been refused only because it has been done."""
        if not _body(error).get("type"):
            return _unknown(error)
        is_first_tap = self.call.type == CallType.AUTHORIZE and not self.call.is_repeat
        if not is_first_tap and (found := self.look()) != NEVER_SEEN:
            return found
        return answers.declined(_body(error), otherwise="not_permitted")

    def _after_fault(self, error: stripe.StripeError) -> Answer:
        """Stripe keeps a server error under its key, so no repeat would ever learn more."""
        if (found := self.look()) != NEVER_SEEN:
            return found
        is_replay = (error.headers or {}).get("Idempotent-Replayed") == "true"
        if is_replay and self.call.type in (CallType.CAPTURE, CallType.CANCEL):
            return self.act({})  # An intent takes either only once, so a fresh key is safe.
        return _unknown(error)

    def _post(self, options: stripe.RequestOptions) -> Answer:
        call, intent_id = self.call, self.intent_id
        amount = to_stripe(call.amount, call.currency)
        match call.type:
            case CallType.REFUND:
                refund = self.refunds.create(
                    {"payment_intent": intent_id, "amount": amount, "metadata": self._metadata()},
                    options,
                )
                return answers.of_refund(call, refund.to_dict())
            case CallType.AUTHORIZE:
                intent = self.intents.create(self._order(amount), options)
            case CallType.INCREMENT:
                intent = self.intents.increment_authorization(
                    intent_id, {"amount": amount}, options
                )
            case CallType.CAPTURE:
                intent = self.intents.capture(intent_id, {"amount_to_capture": amount}, options)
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
            "metadata": self._metadata(),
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

    def _metadata(self) -> dict[str, str]:
        """Not the payment's id: a restore changes that, and a key's parameters may not change."""
        return {KEY_FIELD: self.call.key, "till_store": self.call.merchant_id}

    def _intent(self, intent_id: str) -> Document:
        return self.intents.retrieve(intent_id, {"expand": ["latest_charge"]}).to_dict()


def _body(error: stripe.StripeError) -> Document:
    return error.error.to_dict() if error.error else {}


def _unknown(error: stripe.StripeError) -> Unknown:
    return Unknown(f"http_{error.http_status}" if error.http_status else "no_answer")
