from dataclasses import replace
from datetime import timedelta

from acquirers.connectors.adyen.connector import AdyenConnector
from acquirers.connectors.http import HttpConnector
from acquirers.connectors.iso8583.connector import IsoConnector
from acquirers.connectors.stripe.connector import StripeConnector
from acquirers.protocol import Approved, NotSent, Unknown

REAL_SEND = {
    each: each.send for each in (AdyenConnector, HttpConnector, IsoConnector, StripeConnector)
}


class Wire:
    """The network to the banks. `script` says what befalls each of the next sends."""

    def __init__(self, monkeypatch):
        self.fates, self.sent, self.delayed = [], [], []
        for each in REAL_SEND:
            monkeypatch.setattr(each, "send", lambda *a, **k: self._send(*a, **k))

    def script(self, *fates):
        self.fates = list(fates)

    def deliver_delayed(self, **changes):
        while self.delayed:
            connector, call = self.delayed.pop()
            REAL_SEND[type(connector)](
                connector, replace(call, **changes), deadline=timedelta(seconds=5)
            )

    def story(self):
        return ["inquire" if call.is_inquiry else call.type for call in self.sent]

    def _send(self, connector, call, *, deadline):
        self.sent.append(call)
        fate = self.fates.pop(0) if self.fates else "arrives"
        if fate == "refused":
            return NotSent("unreachable")
        if fate == "approved unseen":  # For what the sandbox, with books of its own, would decline.
            return Approved(provider_ref=call.key, amount=call.amount)
        if fate == "delayed":
            self.delayed.append((connector, call))
            return Unknown("no_answer")
        answer = REAL_SEND[type(connector)](connector, call, deadline=deadline)
        return {"arrives": answer, "reply lost": Unknown("no_answer")}[fate]
