"""Terminal readers for FakeStripe, after Stripe's guide to server-driven payments."""

import re

from django.utils import timezone
from localstripe import resources

from tests.support.stripe import FakeStripe, Refused, page

CARD = {
    "brand": "visa",
    "last4": "4242",
    "cardholder_name": "CUSTOMER/A",
    "fingerprint": "Xt5EWLLDS7FJjR1c",
    "read_method": "contactless_emv",
    "overcapture_supported": True,
    "receipt": {"authorization_code": "123456", "dedicated_file_name": "A0000000031010"},
}


class FakeTerminal(FakeStripe):
    def __init__(self):
        super().__init__()
        self.readers, self.locations = {}, [{"object": "terminal.location", "id": "tml_1"}]
        self.reader = self.add_reader()
        self.is_authorizing, self.search_lags = False, True

    def add_reader(self, device_type="stripe_s700", **fields):
        reader = self._new("terminal.reader", "tmr", device_type=device_type, action=None)
        reader |= {"label": "Counter", "status": "online", "livemode": False} | fields
        self.readers[reader["id"]] = reader
        return reader

    def on_screen(self):
        """The intent for which the reader is asking for a card, if any."""
        action = self.reader["action"]
        if action and action["status"] == "in_progress":
            return self.intent(action["process_payment_intent"]["payment_intent"])
        return None

    def tap(self, *, tip=0, decline=None, intent=None, reports=True):
        """The customer presents a card. A reader that `reports` nothing has lost its connection."""
        intent = intent or self.on_screen()
        if intent.status == "canceled":
            return self.fail_action("payment_intent_unexpected_state")
        if not intent._skips_tipping:
            intent.amount, intent.amount_details = intent.amount + tip, {"tip": {"amount": tip}}
        intent.payment_method = self.declined_token() if decline else self.good_token()
        intent._confirm(on_failure_now=lambda: None)
        charge = intent.latest_charge
        charge.payment_method_details = {"type": "card_present", "card_present": CARD}
        if decline:
            charge.outcome = {"reason": decline}
            return self.fail_action("card_declined")
        intent.amount_capturable = intent._most = intent.amount
        if intent._skips_tipping:
            intent._most += max(intent.amount // 2, 5000)
        if reports:
            self.reader["action"]["status"] = "succeeded"
        return intent

    def fail_action(self, failure_code):
        self.reader["action"] |= {"status": "failed", "failure_code": failure_code}

    def capture_by_itself(self, intent):
        details = {"type": "interac_present", "interac_present": CARD}
        intent.latest_charge.payment_method_details = details
        self._change(intent, "capture", {"amount_to_capture": intent.amount})

    def _route(self, line, data):  # noqa: C901
        match re.split("[ /]", line):
            case "POST", "payment_intents" if "payment_method" not in data:
                return self._open(data)
            case "GET", "payment_intents", "search" if self.search_lags and self._has_checkouts():
                return {"object": "search_result", "data": [], "has_more": False}
            case "POST", "payment_intents", name, "cancel" if self._is_unpaid(name):
                return resources.PaymentIntent._api_cancel(name)
            case "GET", "terminal", "locations":
                return page(line, self.locations, data)
            case "GET", "terminal", "readers":
                return page(line, list(self.readers.values()), data)
            case "POST", "terminal", "readers":
                if data.pop("registration_code") != "simulated-wpe":
                    raise Refused(400, message="The registration code has expired.")
                return self.add_reader("simulated_wisepos_e", **data)
            case "GET", "terminal", "readers", name:
                return self._reader(name)
            case "POST", "terminal", "readers", name, "process_payment_intent":
                return self._process(self._free_reader(name), data)
            case "POST", "terminal", "readers", name, "cancel_action":
                self._free_reader(name)["action"] = None
                return self.readers[name]
            case "POST", "test_helpers", "terminal", "readers", name, "present_payment_method":
                self.tap(tip=int(data.get("amount_tip", 0)))
                return self.readers[name]
        return super()._route(line, data)

    def _has_checkouts(self):
        return any(hasattr(each, "_skips_tipping") for each in self.all("payment_intent"))

    def _is_unpaid(self, intent_id):
        return self.intent(intent_id).status == "requires_payment_method"

    def _open(self, data):
        if int(data["amount"]) < 50:
            raise Refused(400, "amount_too_small")
        assert data.pop("allowed_payment_method_types") == ["card_present"]
        intent = resources.PaymentIntent._api_create(**data)
        intent.created, intent.amount_details = int(timezone.now().timestamp()), {"tip": {}}
        intent.amount_capturable = intent.amount_received = 0
        intent._skips_tipping, intent._increments = True, "payment_method_options" in data
        return intent

    def _reader(self, name):
        if name not in self.readers:
            raise Refused(404, "resource_missing")
        return self.readers[name]

    def _free_reader(self, name):
        reader = self._reader(name)
        if reader["status"] == "offline":
            raise Refused(400, "terminal_reader_offline")
        if self.is_authorizing:
            raise Refused(400, "terminal_reader_busy")
        return reader

    def _process(self, reader, data):
        """It replaces an action that is still waiting for its card."""
        if not self._is_unpaid(data["payment_intent"]):
            raise Refused(400, "intent_invalid_state")
        skips = data["process_config"]["skip_tipping"] == "true"
        self.intent(data["payment_intent"])._skips_tipping = skips
        reader["action"] = {
            "type": "process_payment_intent",
            "process_payment_intent": {"payment_intent": data["payment_intent"]},
            "status": "in_progress",
            "failure_code": None,
        }
        return reader
