"""One call's conversation with a reader, through Adyen's cloud.

A payment request has no idempotency key, so it is sent once and never again. Its result comes as an
event, and until then Till asks the reader for the request's status.
"""

import re
from contextlib import suppress
from dataclasses import replace
from urllib.parse import quote, unquote_plus

from acquirers.connectors.adyen import messages
from acquirers.connectors.adyen.client import Client, Document, ErrorReply, Failure, member
from acquirers.connectors.adyen.messages import Category
from acquirers.connectors.adyen.results import (
    APPROVED_OFFLINE,
    UNREADABLE,
    WAITING_FOR_CARD,
    PaymentResult,
    psp_reference_in,
)
from acquirers.protocol import (
    NEVER_SEEN,
    READER_BUSY,
    READER_OFFLINE,
    READER_SILENT,
    Answer,
    Approved,
    Call,
    Declined,
    NotSent,
    Unknown,
)

NO_PSP_REFERENCE = "offline"
"""Begins the reference of an approval that Adyen has not heard of, and that can only be undone."""
# Of Adyen's rejections, only these say that the reader cannot have had the request.
NOT_DELIVERED = re.compile("failed to send message to POI|not connected", re.IGNORECASE)


class Conversation:
    def __init__(self, client: Client, call: Call) -> None:
        self.client, self.call = client, call
        self.path = f"devices/{quote(call.reader or '', safe='')}"

    def start(self) -> Answer:
        try:
            connection = self.client.leaving_time().devices(f"{self.path}/status")
        except Failure as failure:  # Whatever became of that question, no payment was asked for.
            return NotSent(failure.answer.reason)
        if connection.get("status") == "OFFLINE":
            return READER_OFFLINE
        try:
            reply = self.client.devices(f"{self.path}/async", messages.payment(self.call))
        except Failure as failure:
            if isinstance(failure, ErrorReply) and failure.is_refusal:
                return Declined(code="reader_failed", raw_code=f"error_{failure.code}")
            return failure.answer
        if rejection := _rejection_in(reply):
            return READER_OFFLINE if NOT_DELIVERED.search(rejection) else READER_SILENT
        if response := member(reply, "SaleToPOIResponse", "PaymentResponse"):
            answer = self._answer_to(response)
            is_busy = isinstance(answer, Declined) and answer.code == READER_BUSY.reason
            return READER_BUSY if is_busy else answer
        return WAITING_FOR_CARD

    def ask(self) -> Answer:
        """How the payment stands. It is never NotSent, which would speak of the payment."""
        found = self._status(self.client, Category.PAYMENT, self.call.key)
        return self._answer_to(found) if isinstance(found, dict) else found

    def abort(self) -> Answer:
        """A reader does not confirm an abort, and ignores one that comes too late."""
        with suppress(Failure):
            reply = self._send(self.client.leaving_time(), messages.abort(self.call))
            response = member(reply, "SaleToPOIResponse", "PaymentResponse")
            result = PaymentResult.of(response)
            if (result.key, result.condition) == (self.call.key, "Aborted"):
                return result.answer()
        return self.ask()

    def reverse(self) -> Approved | Unknown | None:
        """Have the reader take back a payment, captured or not. None if it has not and will not.

        A reversal has no idempotency key either, so a repeat only asks what became of the first.
        """
        call = self.call
        if call.is_repeat:
            found = self._status(self.client.leaving_time(), Category.REVERSAL, call.key)
            if isinstance(found, dict):
                return self._reversed(found)
            return Unknown("reversal_in_progress") if found == WAITING_FOR_CARD else None
        if not (transaction := self._transaction_of_hold()):
            return None
        try:
            reply = self._send(self.client, messages.reversal(call, transaction=transaction))
        except Failure as failure:
            return failure.answer if isinstance(failure.answer, Unknown) else None
        if response := member(reply, "SaleToPOIResponse", "ReversalResponse"):
            return self._reversed(response)
        return None if NOT_DELIVERED.search(_rejection_in(reply)) else READER_SILENT

    def _transaction_of_hold(self) -> Document | None:
        """The reader's own id for the payment, which Till does not store."""
        call = self.call
        if not call.hold_key:
            return None
        found = self._status(self.client.leaving_time(), Category.PAYMENT, call.hold_key)
        result = PaymentResult.of(found)
        is_the_hold = (result.psp_reference or _offline_reference(call.hold_key)) == call.hold_ref
        # An approval that the issuer gave and the reader then declined is not the reader's to undo.
        if not is_the_hold or result.key != call.hold_key or result.result == "Failure":
            return None
        match member(found, "POIData", "POITransactionID"):
            case {"TransactionID": str(name), "TimeStamp": str(moment)}:
                return {"TransactionID": name, "TimeStamp": moment}
        return None

    def _reversed(self, response: object) -> Approved | None:
        if member(response, "Response", "Result") != "Success":
            return None
        reference = psp_reference_in(response) or self.call.hold_ref or self.call.key
        return Approved(provider_ref=reference, amount=self.call.amount)

    def _status(self, client: Client, category: Category, key: str) -> Document | Answer:
        """The reader's response to an earlier request, or why there is none."""
        try:
            reply = self._send(client, messages.status(self.call, of=category, key=key))
        except Failure as failure:
            return Unknown(failure.answer.reason)
        status = member(reply, "SaleToPOIResponse", "TransactionStatusResponse")
        body = member(status, "RepeatedMessageResponse", "RepeatedResponseMessageBody")
        match member(status, "Response"), member(body, f"{category}Response"):
            case {"Result": "Success"}, dict(response):
                return response
            case {"ErrorCondition": "InProgress"}, _:
                return WAITING_FOR_CARD
            case {"ErrorCondition": "NotFound"}, _:
                return NEVER_SEEN
        # Any other failure, such as Busy, is this question's own and says nothing of the request.
        return READER_SILENT

    def _answer_to(self, response: object) -> Answer:
        call, result = self.call, PaymentResult.of(response)
        if result.key != call.key:
            return UNREADABLE
        if call.is_abort and result.answer() == APPROVED_OFFLINE:
            # The card will be charged when the reader reaches Adyen, so Till must reverse it.
            result = replace(result, psp_reference=_offline_reference(call.key))
        return result.answer()

    def _send(self, client: Client, message: Document) -> Document:
        return client.devices(f"{self.path}/sync", message)


def _offline_reference(key: str) -> str:
    return f"{NO_PSP_REFERENCE}:{key}"


def _rejection_in(reply: Document) -> str:
    """When the cloud cannot carry a request, it answers 200 with an event as the body."""
    event = member(reply, "SaleToPOIRequest", "EventNotification")
    return unquote_plus(str(member(event, "EventDetails"))) if event else ""
