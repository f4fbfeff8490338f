"""A checkout on Stripe Terminal: a PaymentIntent that a reader is asked to process.

The intent alone says whether the customer has paid. The reader's action only says whether they
still may, and it can be stale, lost, or replaced by another's. An intent that is not paid can be
processed again, so it is always cancelled before Till is told that the checkout was declined.
"""

from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

import stripe

from acquirers.connectors.stripe import answers, intents
from acquirers.connectors.stripe.amounts import to_stripe
from acquirers.connectors.stripe.answers import Document
from acquirers.connectors.stripe.client import TURNED_AWAY, Unreachable, client_for
from acquirers.connectors.stripe.readers import find_reader
from acquirers.models import Acquirer
from acquirers.protocol import (
    NEVER_SEEN,
    READER_BUSY,
    READER_OFFLINE,
    READER_SILENT,
    Answer,
    Call,
    Declined,
    NextAction,
    Pending,
    plain,
)

PAID = ("requires_capture", "succeeded")
ENDED = (*PAID, "canceled")
# A reader that loses its connection may be left "in progress" for good. After this long, another
# sale that is still waiting for its card no longer keeps a new one off the reader.
ABANDONED_AFTER = timedelta(minutes=5)


@dataclass(frozen=True, kw_only=True)
class Action:
    """The last thing that a reader was asked to do, if that was to process an intent."""

    intent_id: str | None = None
    status: str | None = None
    failure_code: str | None = None

    def is_waiting_for(self, intent_id: str | None) -> bool:
        return self.status == "in_progress" and self.intent_id == intent_id


class Checkout:
    """The requests of one send. `call` is a checkout's authorization."""

    def __init__(self, acquirer: Acquirer, call: Call, deadline: timedelta) -> None:
        self.call, self.reader = call, call.reader or ""
        self.api = client_for(acquirer, deadline=deadline).v1
        # A reader that does not answer must leave time in which to cancel the intent.
        self.hasty_api = client_for(acquirer, deadline=deadline / 2).v1

    def send(self) -> Answer:
        try:
            if self.call.is_abort:
                return self._abort()
            return self._look() if self.call.is_inquiry else self._start()
        except stripe.StripeError as error:
            return answers.unknown(error)

    def _start(self) -> Answer:
        """Until the reader is asked, nothing can be charged, whatever else has gone wrong."""
        try:
            try:
                intent_id = self._create()
            except stripe.InvalidRequestError as error:
                return answers.refused(error)
            action = self._action()
            if action.is_waiting_for(intent_id):  # Till was restored to before it asked.
                return _pending(intent_id)
            if self._is_anothers_turn(action):
                return READER_BUSY
        except stripe.StripeError as error:
            return answers.not_sent(error)
        return self._process(intent_id)

    def _process(self, intent_id: str) -> Answer:
        """It goes without the call's key, under which Stripe would replay "busy" for a day."""
        try:
            self.api.terminal.readers.process_payment_intent(
                self.reader,
                {
                    "payment_intent": intent_id,
                    "process_config": {
                        "skip_tipping": not self.call.ask_for_tip,
                        "enable_customer_cancellation": True,
                    },
                },
            )
        except (Unreachable, *TURNED_AWAY) as error:
            return answers.not_sent(error)
        except stripe.InvalidRequestError as error:
            return self._after_refusal(intent_id, error)
        return _pending(intent_id)

    def _after_refusal(self, intent_id: str, error: stripe.InvalidRequestError) -> Answer:
        # The intent is kept for a reader that is busy or offline, as its key may be sent again.
        match error.code:
            case "terminal_reader_busy":
                return READER_BUSY
            case "terminal_reader_offline":
                return READER_OFFLINE
            case "terminal_reader_timeout":  # Only the reader's acknowledgement may be lost.
                return _pending(intent_id)
        return self._end(intent_id, plain(error.code) or "refused")

    def _look(self) -> Answer:
        intent = self._find()
        if intent is None:
            return NEVER_SEEN
        if intent["status"] in PAID:
            return answers.of_checkout(self.call, intent)
        action = self._action()
        is_ours = action.intent_id == intent["id"]
        if is_ours and action.status == "failed":
            return self._end(intent["id"], action.failure_code or "failed")
        if intent["status"] == "canceled":
            self._clear_screen(intent["id"], action)
            return answers.of_failed_checkout(intent, "canceled")
        if is_ours:
            return _pending(intent["id"])
        if action.intent_id and self._intent(action.intent_id)["created"] > intent["created"]:
            return self._end(intent["id"], "action_replaced")
        return READER_SILENT if self.call.pending_ref else NEVER_SEEN

    def _abort(self) -> Answer:
        intent = self._find()
        if intent is None:
            # The first send may be on its way yet. Under the same key, this is the intent that it
            # would get, and no reader can process that once it is cancelled.
            try:
                intent_id = self._create()
            except stripe.StripeError as error:
                if not _spoils_the_key(error):
                    raise
                return Declined(code="reader_failed", raw_code="no_intent")
            intent = self._intent(intent_id)
        if intent["status"] in PAID:
            return answers.of_checkout(self.call, intent)
        action = self._action()
        if not self._clear_screen(intent["id"], action) and intent["status"] not in ENDED:
            return _pending(intent["id"], NextAction.WAIT)
        failure_code = action.failure_code if action.intent_id == intent["id"] else None
        return self._end(intent["id"], failure_code or answers.ABORTED)

    def _clear_screen(self, intent_id: str, action: Action) -> bool:
        """Stop the reader asking for this intent's card. False if it is authorizing one now.

        Stripe cancels whatever the reader is doing, so it is asked only if that is this checkout.
        """
        if action.is_waiting_for(intent_id):
            try:
                self.hasty_api.terminal.readers.cancel_action(self.reader)
            except stripe.StripeError as error:
                return error.code != "terminal_reader_busy"
        return True

    def _end(self, intent_id: str, cause: str) -> Answer:
        """Cancel the intent unless it is paid, which it may be although its reader has failed.

        If the issuer approves between the reading and the cancel, the cancel releases that hold.
        """
        intent = before = self._intent(intent_id)
        if intent["status"] not in ENDED:
            try:
                intent = self.api.payment_intents.cancel(intent_id).to_dict()
            except stripe.InvalidRequestError:
                intent = self._intent(intent_id)
        if intent["status"] in PAID:
            return answers.of_checkout(self.call, intent)
        if intent["status"] == "canceled":
            return answers.of_failed_checkout(before, cause)
        return _pending(intent_id, NextAction.WAIT)

    def _create(self) -> str:
        """The same key gives the same intent. Stripe declines Interac when capture is manual."""
        call = self.call
        intent = self.api.payment_intents.create(
            {
                "amount": to_stripe(call.amount, call.currency),
                "currency": call.currency.lower(),
                "allowed_payment_method_types": ["card_present"],
                "capture_method": "manual",
                "payment_method_options": {
                    "card_present": {"request_incremental_authorization_support": True}
                },
                "metadata": intents.metadata_for(call),
            },
            {"idempotency_key": call.key},
        )
        return intent.id

    def _find(self) -> Document | None:
        """If the first answer was lost, the reader knows of the intent sooner than search does."""
        if self.call.pending_ref:
            return self._intent(self.call.pending_ref)
        if on_reader := self._action().intent_id:
            intent = self._intent(on_reader)
            if answers.key_of(intent) == self.call.key:
                return intent
        with suppress(stripe.InvalidRequestError):  # Some countries' accounts have no search.
            return intents.search(self.api, self.call.key)
        return None

    def _is_anothers_turn(self, action: Action) -> bool:
        """Stripe would let this checkout replace a sale that is still waiting for its card."""
        if action.status != "in_progress" or not action.intent_id:
            return False
        other = self._intent(action.intent_id)
        is_recent: bool = other["created"] > (self.call.at - ABANDONED_AFTER).timestamp()
        return is_recent and other["status"] not in ENDED

    def _action(self) -> Action:
        match find_reader(self.api, self.reader):
            case {"action": {"process_payment_intent": {"payment_intent": str(name)}} as action}:
                failure_code = plain(action.get("failure_code"))
                return Action(intent_id=name, status=action["status"], failure_code=failure_code)
        return Action()

    def _intent(self, intent_id: str) -> Document:
        return intents.retrieve(self.api, intent_id)


def _pending(intent_id: str, next_action: NextAction = NextAction.PRESENT_CARD) -> Pending:
    return Pending(next_action=next_action, provider_ref=intent_id)


def _spoils_the_key(error: stripe.StripeError) -> bool:
    """Whether every send of this key gets the same error, so that none has an intent to process."""
    return answers.is_replay(error) or isinstance(answers.refused(error), Declined)
