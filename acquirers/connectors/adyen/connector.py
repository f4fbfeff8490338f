"""Sends each money call to the reader or to the Checkout API. The manual gives the sources."""

from dataclasses import replace
from datetime import timedelta

from acquirers.connectors.adyen.account import Account
from acquirers.connectors.adyen.amounts import MOST_ON_A_READER, can_be_charged, to_major
from acquirers.connectors.adyen.client import Client, ErrorReply, Failure
from acquirers.connectors.adyen.disputes import AdyenDisputes
from acquirers.connectors.adyen.events import AdyenEvents
from acquirers.connectors.adyen.modifications import modify
from acquirers.connectors.adyen.readers import AdyenReaders, connected_devices
from acquirers.connectors.adyen.reports import AdyenReports
from acquirers.connectors.adyen.terminal import Conversation
from acquirers.models import Acquirer
from acquirers.protocol import (
    NEVER_SEEN,
    READER_SILENT,
    Answer,
    Approved,
    Call,
    CallType,
    Connector,
    Declined,
    Pending,
    Unknown,
)

HINTS = {
    401: "Check the API key, and that the options say rightly whether it is live.",
    403: "Check the merchant account, and that the key has the Cloud Device API role.",
}


class AdyenConnector(Connector):
    traits = {
        "bars_cancelled_keys": False,
        "remembers_declines": True,
        "reverses": False,
        # The cloud hands a request to a connected reader at once, and keeps none for later.
        "longest_delay": timedelta(minutes=1),
        "key_retention": timedelta(days=7),
        # Adyen would acknowledge a capture of more than the hold, and only then refuse it.
        "overcapture_basis_points": 0,
    }
    # A sale is in a report only when it is paid out, which may be once a week.
    settles_within = timedelta(days=14)

    def __init__(self, acquirer: Acquirer) -> None:
        super().__init__(acquirer)
        self.account = Account.of(acquirer)
        self.readers = AdyenReaders(self.account)
        self.events = AdyenEvents(self.account)
        self.disputes = AdyenDisputes(self.account)
        self.report_files = AdyenReports(self.account)

    @property
    def is_live(self) -> bool:
        return self.account.is_live

    def send(self, call: Call, *, deadline: timedelta) -> Answer:
        if obstacle := _obstacle_to(call):
            return Declined(code="not_permitted", raw_code=obstacle)
        client = Client(self.account, deadline=deadline)
        if call.type == CallType.AUTHORIZE:
            conversation = Conversation(client, call)
            if call.is_abort:
                return conversation.abort()
            return conversation.ask() if call.is_repeat or call.is_inquiry else conversation.start()
        if call.is_inquiry:  # Only a webhook can tell.
            if call.type == CallType.INCREMENT and call.pending_ref:
                return Pending(provider_ref=call.pending_ref)
            return Unknown("cannot_be_asked")
        if call.type == CallType.CANCEL and call.reader:
            if not call.hold_ref:
                return _cancel_unanswered(client, call)
            if call.is_reversal:
                return _reverse(client, call)
        return modify(client, call)

    def find_fault(self, *, deadline: timedelta) -> str | None:
        try:
            connected_devices(Client(self.account, deadline=deadline))
        except ErrorReply as error:
            return f"{error} {HINTS.get(error.status, '')}".strip()
        except Failure as failure:
            return str(failure)
        return None


def _reverse(client: Client, call: Call) -> Answer:
    return Conversation(client, call).reverse() or modify(client, call)


def _cancel_unanswered(client: Client, call: Call) -> Answer:
    """Adyen cannot bar a payment that has yet to arrive, and the prompt may be on the reader still.
    So this cancel is done only when the reader has said how the checkout ended."""
    assert call.hold_key
    checkout = replace(call, type=CallType.AUTHORIZE, key=call.hold_key, is_abort=True)
    ending = Conversation(client.leaving_time(), checkout).abort()
    if isinstance(ending, Approved):
        return _reverse(client, replace(call, hold_ref=ending.provider_ref, is_reversal=True))
    if isinstance(ending, Declined) or ending == NEVER_SEEN:
        return modify(client, call)
    # Meanwhile, free whatever Adyen holds already. The last cancel must not get this one's answer.
    modify(client, replace(call, key=f"{call.key}-early"))
    return ending if isinstance(ending, Unknown) else READER_SILENT


def _obstacle_to(call: Call) -> str | None:
    """Why Adyen could never be sent this call, if it could not."""
    if call.type == CallType.CANCEL:
        return None if call.hold_ref or call.hold_key else "no_hold"
    if not can_be_charged(call.amount, call.currency):
        return "amount_not_in_whole_units"
    if call.type != CallType.AUTHORIZE:
        return None if call.hold_ref else "no_hold"
    if not call.reader:
        return "only_checkouts_on_a_reader"
    return "amount_too_large" if to_major(call.amount, call.currency) > MOST_ON_A_READER else None
