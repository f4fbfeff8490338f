"""Adyen's payment terminals: payment, abort, transaction status and reversal.

A terminal remembers each payment and reversal under the SaleID and ServiceID of its request.
"""

import json
import re
from dataclasses import dataclass
from decimal import Decimal

from sandbox.bank import cards
from sandbox.bank.adyen import nexo
from sandbox.bank.adyen.payments import Payments
from sandbox.bank.adyen.webhooks import Webhooks
from sandbox.bank.adyen.wire import Refused, to_minor
from sandbox.bank.processors.account import Account
from sandbox.bank.processors.readers import Outcome, Prompt, Reader, Readers
from sandbox.bank.processors.records import Document

UNREACHABLE = "Failed to send message to POI."
NO_RESPONSE = "Did not receive a response from the POI."
ENDINGS = {
    Outcome.CANCELLED: ("Aborted", "104 Merchant cancelled tx"),
    Outcome.CUSTOMER_CANCELLED: ("Cancel", "108 Shopper cancelled tx"),
    Outcome.TIMED_OUT: ("Cancel", "Timeout waiting for card"),
}


@dataclass(frozen=True, kw_only=True)
class Request:
    header: Document
    body: Document
    is_async: bool

    @property
    def name(self) -> str:
        return _name(self.header)


@dataclass(frozen=True, kw_only=True)
class Reply:
    """With none of these, the terminal has taken a request that has no answer."""

    rejection: Document | None = None
    """Adyen's own refusal, which is the body of the HTTP response in either mode."""
    response: Document | None = None
    awaited: str | None = None
    """The name of a payment whose response comes when the customer has finished."""


class Terminals(Readers):
    patience_seconds = 120

    def __init__(self, account: Account, payments: Payments, webhooks: Webhooks) -> None:
        super().__init__(account)
        self.payments, self.webhooks = payments, webhooks

    def take(self, device: str, message: bytes, *, is_async: bool) -> Reply:
        """Put one request to a terminal. Requires a transaction."""
        try:
            request = _read(message, device=device, is_async=is_async)
        except (ValueError, LookupError, TypeError):
            return Reply(rejection=nexo.rejection("Input is not a valid request", rejected=message))

        def reject(reason: str) -> Reply:
            return Reply(rejection=nexo.rejection(reason, rejected=message, header=request.header))

        reader, category = self.get(device), request.header["MessageCategory"]
        if reader is None or reader.is_offline:
            return reject(UNREACHABLE)
        if reader.is_silent and category != "Payment":
            return reject(NO_RESPONSE)
        if category != "Abort" and self.records.get("request", request.name) is not None:
            return reject("ServiceID has been used before")
        try:
            reply = self._act(reader, request)
        except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError):
            return reject(f"The {category}Request is not valid")
        if reply.response:  # Of these requests, only a reversal can be asked about afterwards.
            answer = reply.response["SaleToPOIResponse"].get("ReversalResponse")
            record = {"header": request.header, "answer": answer} if answer else {}
            self.records.put("request", request.name, record)
        if reader.is_silent:
            return reject(NO_RESPONSE)
        if is_async and reply.response:
            self.webhooks.notify(reply.response)
        return reply

    def response_to(self, name: str) -> Document | None:
        """The response to an awaited payment, once there is one."""
        record = self.records.get("request", name) or {}
        return nexo.response(record["header"], record["answer"]) if "answer" in record else None

    def is_lost(self, name: str) -> bool:
        """Whether that response never left the terminal."""
        return bool((self.records.get("request", name) or {}).get("is_lost"))

    def authorize(self, reader: Reader, prompt: Prompt, token: str) -> int:
        record = self.records.require("request", prompt.reference)
        asked = prompt.amount + prompt.tip
        payment = self.payments.authorise(
            token=token,
            amount=asked,
            currency=prompt.currency,
            reference=record["sale"]["TransactionID"],
            options=record["options"],
        )
        answer = nexo.decided(
            record["sale"],
            payment,
            asked=asked,
            tip=prompt.tip,
            terminal=reader.id,
            merchant=self.account.settings.merchant_account,
        )
        is_lost = cards.behaviour(token).loses_reply_to == "authorize"
        self._answer(reader, record, answer, is_lost=is_lost)
        return 0 if payment["refusal"] else int(payment["amount"])

    def abandon(self, reader: Reader, prompt: Prompt, outcome: Outcome) -> None:
        record = self.records.require("request", prompt.reference)
        condition, message = ENDINGS[outcome]
        answer = nexo.unpaid(record["sale"], condition=condition, message=message)
        self._answer(reader, record, answer, is_lost=False)

    def _answer(self, reader: Reader, record: Document, answer: Document, *, is_lost: bool) -> None:
        is_lost = is_lost or reader.is_silent or reader.is_offline
        ended = record | {"answer": answer, "is_lost": is_lost}
        self.records.put("request", _name(record["header"]), ended)
        if record["is_async"] and not is_lost:
            self.webhooks.notify(nexo.response(record["header"], answer))

    def _act(self, reader: Reader, request: Request) -> Reply:
        match request.header["MessageCategory"]:
            case "Payment":
                return self._pay(reader, request)
            case "Abort":
                # It is never answered. Once a card is presented it comes too late, and one that
                # comes before its payment does not stop that payment.
                name = _name(request.header | request.body["MessageReference"])
                if reader.is_waiting and reader.prompt and reader.prompt.reference == name:
                    self.stop(reader, Outcome.CANCELLED)
                return Reply()
            case "TransactionStatus":
                answer = self._status(request)
            case "Reversal":
                answer = self._reverse(reader, request.body)
            case other:
                raise ValueError(f"The sandbox's terminals take no {other}.")
        return Reply(response=nexo.response(request.header, answer))

    def _pay(self, reader: Reader, request: Request) -> Reply:
        sale_data, amounts = (
            request.body["SaleData"],
            request.body["PaymentTransaction"]["AmountsReq"],
        )
        sale = {
            name: sale_data["SaleTransactionID"][name] for name in ("TransactionID", "TimeStamp")
        }
        amount = to_minor(amounts["RequestedAmount"], amounts["Currency"])
        options = nexo.acquirer_data(sale_data.get("SaleToAcquirerData", ""))
        if reader.is_busy or reader.prompt:
            answer = nexo.unpaid(sale, condition="Busy", message="Forbidden request, terminal busy")
        elif amount < 1 or amounts["Currency"] != reader.currency:
            answer = nexo.unpaid(sale, condition="NotAllowed", message="Unsupported amount")
        else:
            record = {"header": request.header, "sale": sale, "options": options}
            self.records.put("request", request.name, record | {"is_async": request.is_async})
            prompt = Prompt(
                reference=request.name,
                amount=amount,
                currency=reader.currency,
                asks_for_tip="AskGratuity" in options["tenderOption"],
            )
            self.show(reader, prompt)
            return Reply(awaited=request.name)
        return Reply(response=nexo.response(request.header, answer))

    def _status(self, request: Request) -> Document:
        """A payment that the terminal turned away never became a transaction, and is not found."""
        wanted = request.body["MessageReference"]
        record = self.records.get("request", _name(request.header | wanted))
        if not record or record["header"]["MessageCategory"] != wanted["MessageCategory"]:
            return {"Response": nexo.result("Failure", condition="NotFound", message="Not found")}
        if "answer" not in record:
            outcome = nexo.result(
                "Failure", condition="InProgress", message="Uncompleted transaction"
            )
            return {"Response": outcome, "MessageReference": wanted}
        repeated = {
            "MessageHeader": record["header"] | {"MessageType": "Response"},
            "RepeatedResponseMessageBody": {
                f"{wanted['MessageCategory']}Response": record["answer"]
            },
        }
        return {
            "Response": nexo.result("Success"),
            "MessageReference": wanted,
            "RepeatedMessageResponse": repeated,
        }

    def _reverse(self, reader: Reader, body: Document) -> Document:
        """Success means only that Adyen has the request. CANCEL_OR_REFUND gives the outcome."""
        original = body["OriginalPOITransaction"]["POITransactionID"]["TransactionID"]
        if reader.is_busy or reader.prompt:
            return {"Response": nexo.result("Failure", condition="Busy")}
        try:
            payment = self.payments.get(original.rpartition(".")[2])
        except Refused:
            return {"Response": nexo.result("Failure", condition="NotFound")}
        hold = self.account.holds.get(payment["psp_reference"])
        amount = to_minor(body.get("ReversedAmount", 0), payment["currency"])
        amount = amount or hold["captured"] or hold["amount"]
        reference = body.get("SaleData", {}).get("SaleTransactionID", {}).get("TransactionID")
        name = self.payments.reverse({"reference": reference}, payment, amount)["pspReference"]
        return {
            "Response": nexo.result("Success", pspReference=name),
            "POIData": nexo.poi_data(name),
            "ReversedAmount": nexo.json_number(amount, payment["currency"]),
        }


def _read(message: bytes, *, device: str, is_async: bool) -> Request:
    envelope = json.loads(message, parse_float=Decimal)["SaleToPOIRequest"]
    header = envelope["MessageHeader"]
    is_sound = re.fullmatch("[A-Za-z0-9]{1,10}", header["ServiceID"]) and header["SaleID"]
    if not is_sound or header["POIID"] != device:
        raise ValueError("The header is wrong.")
    body = envelope[header["MessageCategory"] + "Request"]
    return Request(header=header, body=body, is_async=is_async)


def _name(header: Document) -> str:
    return json.dumps([header["POIID"], header["SaleID"], header["ServiceID"]])
