"""Stripe Terminal, driven from the server: locations, readers and their one action.

Every reader is configured to offer tips, so it asks for one unless a request skips tipping.
"""

from sandbox.bank import cards
from sandbox.bank.processors import clock
from sandbox.bank.processors.account import Account
from sandbox.bank.processors.readers import Outcome, Prompt, Reader, Readers
from sandbox.bank.processors.records import Document
from sandbox.bank.stripe import charges
from sandbox.bank.stripe.intents import Intents
from sandbox.bank.stripe.objects import Objects, missing, new_id, page
from sandbox.bank.stripe.wire import Refused, integer, member, text

SIMULATED = {"simulated-wpe": "simulated_wisepos_e", "simulated-s700": "simulated_stripe_s700"}
CURRENCIES = {"US": "USD", "CA": "CAD", "GB": "GBP", "NL": "EUR", "DE": "EUR", "FR": "EUR"}
WRONG_STATE = "The PaymentIntent must be in the requires_payment_method state."


class Terminal(Readers):
    def __init__(self, account: Account, objects: Objects, intents: Intents) -> None:
        super().__init__(account)
        self.objects, self.intents = objects, intents

    def create_location(self, parameters: Document) -> Document:
        if member(parameters, "address", "country") not in CURRENCIES:
            raise Refused("Terminal is not there.", code="terminal_location_country_unsupported")
        return self.objects.save(  # Unlike other objects, it does not say when it was created.
            {"id": new_id("tml"), "object": "terminal.location"},
            address=parameters["address"],
            display_name=text(parameters, "display_name"),
            livemode=False,
            metadata=parameters.get("metadata") or {},
        )

    def location(self, parameters: Document, name: str) -> Document:
        return self.objects.get("terminal.location", name)

    def locations(self, parameters: Document) -> Document:
        return self.objects.listing("terminal.location", parameters, path="terminal/locations")

    def register(self, parameters: Document) -> Document:
        """A code is one that a store's reader shows, or one that makes a simulated reader."""
        code = text(parameters, "registration_code")
        location = self.objects.get("terminal.location", text(parameters, "location"))
        if code in SIMULATED:
            currency = CURRENCIES[location["address"]["country"]]
            reader = Reader(id=new_id("tmr"), currency=currency, label="")
        elif showing := self.find(registration_code=code):
            reader = showing[0]
        else:
            raise Refused("The registration code is invalid or expired.", param="registration_code")
        reader.registration_code, reader.label = None, parameters.get("label") or code
        reader.details |= {
            "device_type": SIMULATED.get(code, "bbpos_wisepos_e"),
            "location": location["id"],
        }
        self.save(reader)
        return _object(reader)

    def save(self, reader: Reader) -> None:
        """A reader that a control has put in the account stands at the account's first location."""
        if not reader.registration_code and "location" not in reader.details:
            address = {"country": "US", "city": "Portland", "line1": "1 Main St", "state": "OR"}
            locations = self.objects.find("terminal.location") or [
                self.create_location({"display_name": "Sandbox", "address": address})
            ]
            reader.details["location"] = locations[0]["id"]
        super().save(reader)

    def retrieve(self, parameters: Document, name: str) -> Document:
        return _object(self._registered(name))

    def listing(self, parameters: Document) -> Document:
        filters = {"device_type", "location", "serial_number", "status"} & parameters.keys()
        found = [
            each
            for each in map(_object, self.find(registration_code=None))
            if all(each[name] == parameters[name] for name in filters)
        ]
        return page(found, parameters, path="terminal/readers")

    def process(self, parameters: Document, name: str) -> Document:
        """A payment that is still waiting for a card gives way to this one, with no event."""
        reader = self._registered(name)
        intent = self.objects.get("payment_intent", text(parameters, "payment_intent"))
        if intent["status"] != "requires_payment_method":
            raise Refused(WRONG_STATE, code="intent_invalid_state")
        if not {"card_present", "interac_present"} & set(intent["payment_method_types"]):
            raise Refused("The PaymentIntent must allow card_present.", param="payment_intent")
        if intent["currency"].upper() != reader.currency:
            raise Refused(f"This reader takes only {reader.currency}.", param="payment_intent")
        _check_is_free(reader)
        config: Document = {
            option: value.lower() == "true"
            for option in ("skip_tipping", "enable_customer_cancellation")
            if (value := member(parameters, "process_config", option))
        }
        if tipping := member(parameters, "process_config", "tipping"):
            if config.get("skip_tipping"):
                raise Refused("A payment that skips tipping has no amount_eligible.")
            config["tipping"] = {"amount_eligible": integer(tipping, "amount_eligible")}
        reader.details["action"] = {
            "type": "process_payment_intent",
            "status": "in_progress",
            "failure_code": None,
            "failure_message": None,
            "process_payment_intent": {"payment_intent": intent["id"], "process_config": config},
        }
        prompt = Prompt(
            reference=intent["id"],
            amount=intent["amount"],
            currency=reader.currency,
            asks_for_tip=not config.get("skip_tipping") and tipping != {"amount_eligible": "0"},
            has_cancel_button=config.get("enable_customer_cancellation", False),
        )
        self.show(reader, prompt)
        if reader.is_silent:  # The timeout that Stripe calls a false negative.
            raise _timeout()
        return _object(reader)

    def cancel_action(self, parameters: Document, name: str) -> Document:
        """It stops whichever payment is on the screen, and leaves that intent as it is."""
        reader = self._registered(name)
        _check_is_free(reader)
        if reader.is_silent:
            raise _timeout()
        reader.details["action"] = None
        self.save(reader)
        if reader.is_waiting:
            self.stop(reader, Outcome.CANCELLED)
        return _object(reader)

    def present_payment_method(self, parameters: Document, name: str) -> Document:
        reader = self._registered(name)
        if not _object(reader)["device_type"].startswith("simulated"):
            raise Refused("Only a simulated reader can be shown a test card.")
        if not reader.is_waiting:
            raise Refused("The reader is not waiting for a payment method.")
        method = parameters.get("type", "card_present")
        token = "tok_interac" if method == "interac_present" else "tok_visa"
        if number := member(parameters, method, "number"):
            token = charges.TOKENS_BY_NUMBER.get(number, "tok_unknown")
        self.tap(reader, token=token, tip=integer(parameters, "amount_tip", default=0))
        return _object(reader)

    def authorize(self, reader: Reader, prompt: Prompt, token: str) -> int:
        intent, card = self.objects.get("payment_intent", prompt.reference), cards.behaviour(token)
        if intent["status"] != "requires_payment_method":  # It was cancelled behind the reader.
            self._end_action(reader, code="intent_invalid_state", message=WRONG_STATE)
            return 0
        method = "interac_present" if card.brand == "interac" else "card_present"
        tip = prompt.tip if prompt.asks_for_tip else None
        if error := self.intents.confirm(intent, token, method=method, tip=tip):
            self._end_action(reader, code=error["code"], message=error["message"])
            return 0
        if card.loses_reply_to == "authorize":  # The money is held, but the reader never hears so.
            self._end_action(reader, code="connection_error", message="Stripe did not answer.")
        else:
            self._end_action(reader)
        return int(intent["amount"])

    def abandon(self, reader: Reader, prompt: Prompt, outcome: Outcome) -> None:
        if outcome == Outcome.CUSTOMER_CANCELLED:
            self._end_action(reader, code="customer_canceled", message="The customer cancelled.")

    def _end_action(
        self, reader: Reader, *, code: str | None = None, message: str | None = None
    ) -> None:
        """A reader that cannot report leaves its action in progress, and no event is sent."""
        if reader.is_silent or reader.is_offline:
            return
        status = "failed" if code else "succeeded"
        reader.details["action"].update(status=status, failure_code=code, failure_message=message)
        self.objects.announce(f"terminal.reader.action_{status}", _object(reader))

    def _registered(self, name: str) -> Reader:
        reader = self.get(name)
        if reader is None or reader.registration_code:
            raise missing("reader", name)
        return reader


def _check_is_free(reader: Reader) -> None:
    if reader.is_offline:
        raise Refused("The reader is offline.", code="terminal_reader_offline")
    if reader.is_busy or reader.is_authorizing:
        raise Refused("The reader is busy with another request.", code="terminal_reader_busy")


def _timeout() -> Refused:
    return Refused("The reader did not answer in time.", code="terminal_reader_timeout")


def _object(reader: Reader) -> Document:
    return {
        "id": reader.id,
        "object": "terminal.reader",
        "action": None,
        "device_sw_version": None,
        "device_type": SIMULATED["simulated-wpe"],
        "ip_address": None,
        "label": reader.label,
        "last_seen_at": None if reader.is_offline else clock.now() * 1000,
        "livemode": False,
        "metadata": {},
        "serial_number": reader.id.removeprefix("tmr_"),
        "status": "offline" if reader.is_offline else "online",
    } | reader.details
