"""An Adyen that says only what Adyen has published. It shares no code with the sandbox's.

A recorded message is changed only where ids and amounts must match, and a webhook is signed anew.
Adyen has recorded no acknowledgement of a modification, and no webhook for a raised hold or a
report, so those are the examples in its OpenAPI files. A reader's status, its "in progress" and the
settlement report have no example either, and are written here from Adyen's description of them.
"""

import csv
import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import UTC, datetime
from io import StringIO
from itertools import count

import urllib3

from tests.support import adyen, adyen_schemas
from tests.support.adyen import ACCOUNT, MERCHANT

STATUS = "terminal/paymentTransactionStatusResponse"
OUTCOMES = {
    "captures": "library/capture-true",
    "refunds": "library/refund-true",
    "cancels": "library/cancellation-true",
}
COLUMNS = (
    "Company Account,Merchant Account,Psp Reference,Merchant Reference,Payment Method,"
    "Creation Date,TimeZone,Type,Modification Reference,Gross Currency,Gross Debit (GC),"
    "Gross Credit (GC),Exchange Rate,Net Currency,Net Debit (NC),Net Credit (NC),Commission (NC),"
    "Markup (NC),Scheme Fees (NC),Interchange (NC),Payment Method Variant,"
    "Modification Merchant Reference,Batch Number"
)
SALE_FEES = {"Markup (NC)": 6, "Scheme Fees (NC)": 1, "Interchange (NC)": 2}
BATCH_FEE, BANK_REFERENCE = 33, "TX4313726XT"
REPORT = "settlement_detail_report_batch_1.csv"


@dataclass
class Sale:
    """A payment request that a reader was sent."""

    request: dict
    response: dict | None = None
    psp_reference: str | None = None
    amount: int = 0
    if_aborted: str = "terminal/abortPaymentResponse"
    """The recording that ends it if Till aborts it."""
    outcomes: dict = field(default_factory=lambda: dict(OUTCOMES))
    """The webhook that follows each kind of modification."""

    @property
    def merchant_reference(self):
        return self.request["PaymentRequest"]["SaleData"]["SaleTransactionID"]["TransactionID"]


class RecordedAdyen(adyen.StandIn):
    """Set `events_url` and `readers` before Till calls it."""

    def __init__(self):
        super().__init__()
        self.events_url, self.readers = None, []
        self.sales, self.acknowledgements, self.rows = [], {}, []
        self.replayed, self.said = set(), []
        self._numbers, self._outbox, self._deliveries = count(1), ThreadPoolExecutor(1), []

    def on_screen(self, reader):
        """The sale that this reader is waiting on, if any."""
        waiting = (each for each in self.sales if not each.response)
        return next((s for s in waiting if s.request["MessageHeader"]["POIID"] == reader), None)

    def end(self, sale, recording, *, tip=0, tells_till=True):
        """The reader answers with this recording. Unless it tells Till, Till has to ask."""
        message = self._as_answer_to(sale.request, self._recording(recording))
        if recording == STATUS:
            message = {"SaleToPOIResponse": {"PaymentResponse": _find(message, "PaymentResponse")}}
        response = self._with_own_reference(sale, message["SaleToPOIResponse"])["PaymentResponse"]
        response["SaleData"]["SaleTransactionID"]["TransactionID"] = sale.merchant_reference
        if amounts := _find(response, "AmountsResp"):
            sale.amount = round(_find(sale.request, "RequestedAmount") * 100) + tip
            amounts["AuthorizedAmount"] = sale.amount / 100
            amounts |= {"TipAmount": tip / 100} if tip else {}
        extras = response["Response"]["AdditionalResponse"]
        extras = re.sub(r"(?<=merchantReference=)\w+", sale.merchant_reference, extras)
        extras = re.sub(r"(?<=AmountValue=)\d+", str(sale.amount), extras)
        response["Response"]["AdditionalResponse"], sale.response = extras, response
        if tells_till and sale.amount:  # The issuer answers before the reader does.
            self._notify("library/authorisation-true", sale, pspReference=sale.psp_reference)
        if tells_till:
            self._post(json.dumps(message).encode(), adyen.with_password())

    def reject(self, recording):
        """The cloud tells Till of a message that it could not read."""
        self._post(json.dumps(self._recording(recording)).encode(), adyen.with_password())

    def charge_back(self, sale, amount):
        reference = self._new_reference()
        self._notify("library/chargeback", sale, amount=amount, pspReference=reference)
        self._book("Chargeback", -amount, sale=sale, modification=reference)

    def close_batch(self):
        """Pay out all that is in the books, and announce the report."""
        self._book("Fee", -BATCH_FEE, modification="Transaction Fees")
        payout = sum(net for net, _ in self.rows)
        self._book("MerchantPayout", -payout, modification=f"{BANK_REFERENCE} batch 1, {MERCHANT}")
        announcement = {"pspReference": REPORT, "reason": f"{self.url}/reports/download/{REPORT}"}
        self._sign_and_post(_example_item("REPORT_AVAILABLE") | announcement)

    def finish_deliveries(self):
        """Wait until Till has accepted every webhook so far."""
        for delivery in list(self._deliveries):
            reply = delivery.result()
            assert (reply.status, reply.data) == (200, b"[accepted]")

    def reply_to(self, request):
        is_report = request.path.startswith("/reports/")
        if request.headers["X-API-Key"] != ACCOUNT["report_key" if is_report else "api_key"]:
            return 401, ""
        reply = self._report() if is_report else self._route(request)
        self.said.append(json.dumps(reply))
        return reply

    def _route(self, request):
        match request.path.split("/")[1:]:
            case ["device", "v1", "merchants", account, *rest] if account == MERCHANT:
                return self._reply_of_cloud(rest, request.body)
            case ["checkout", "v72", "payments", psp_reference, kind]:
                key = request.headers["Idempotency-Key"]
                if key not in self.acknowledgements:
                    [sale] = [each for each in self.sales if each.psp_reference == psp_reference]
                    self.acknowledgements[key] = self._modify(sale, kind, request.body)
                return 201, self.acknowledgements[key]
        return 404, ""

    def _reply_of_cloud(self, path, body):
        match path:
            case ["connectedDevices"]:
                return {"uniqueDeviceIds": self.readers}
            case ["devices", reader, "status"]:
                return {"deviceId": reader, "status": "ONLINE"}
            case ["devices", _, "async"]:
                self.sales.append(Sale(body["SaleToPOIRequest"]))
                return "ok"
        request = body["SaleToPOIRequest"]
        if "ReversalRequest" in request:
            return self._as_answer_to(request, self._recording("terminal/reversalResponse"))
        asked = _find(request, "MessageReference")["ServiceID"]
        [sale] = [s for s in self.sales if s.request["MessageHeader"]["ServiceID"] == asked]
        if "TransactionStatusRequest" in request:
            return self._status(request, sale)
        if not sale.response:
            self.end(sale, sale.if_aborted)
        return ""

    def _status(self, request, sale):
        message = self._as_answer_to(sale.request, self._recording(STATUS))
        envelope = message["SaleToPOIResponse"]
        envelope["MessageHeader"]["ServiceID"] = request["MessageHeader"]["ServiceID"]
        if sale.response:
            _find(envelope, "RepeatedResponseMessageBody")["PaymentResponse"] = sale.response
        else:
            in_progress = {"Result": "Failure", "ErrorCondition": "InProgress"}
            envelope["TransactionStatusResponse"] = {"Response": in_progress}
        return message

    def _modify(self, sale, kind, request):
        reference = self._new_reference()
        amount = request.get("amount", {"value": sale.amount})["value"]
        ids = {"pspReference": reference, "merchantReference": request["reference"]}
        recording = sale.outcomes.get(kind)
        item = self._notify(recording, sale, amount=amount, **ids)
        if item["success"] == "true" and kind in ("captures", "refunds"):
            row = ("Settled", amount) if kind == "captures" else ("Refunded", -amount)
            self._book(*row, sale=sale, modification=reference)
        ids = {"paymentPspReference": sale.psp_reference, "pspReference": reference}
        return adyen_schemas.example_acknowledgement(kind) | request | ids

    def _notify(self, recording, sale, *, amount=None, **ids):
        """With no recording, it is the outcome of a raised hold."""
        if recording:
            item = _find(self._recording(recording), "NotificationRequestItem")
        else:
            item = _example_item("AUTHORISATION_ADJUSTMENT")
        ids = {"merchantReference": sale.merchant_reference, **ids}
        ids |= {"originalReference": sale.psp_reference}
        item |= {name: value for name, value in ids.items() if name in item}
        item["amount"] = {"currency": "EUR", "value": amount or sale.amount}
        self._sign_and_post(item)
        return item

    def _sign_and_post(self, item):
        """Each is sent as a test account's, although the chargeback was recorded as a live one."""
        self._post(adyen.webhook(item | {"merchantAccountCode": MERCHANT}), {})

    def _post(self, body, headers):
        """From another thread, so that a webhook may overtake the answer that it follows."""
        self.said.append(body.decode())
        headers = headers | {"Content-Type": "application/json"}
        options = {"body": body, "headers": headers, "retries": False, "timeout": 60}
        delivery = self._outbox.submit(urllib3.request, "POST", self.events_url, **options)
        self._deliveries.append(delivery)

    def _recording(self, name):
        self.replayed.add(name)
        return adyen.sample(name)

    def _as_answer_to(self, request, message):
        header = request["MessageHeader"]
        for each in _objects(message):
            each |= {name: header[name] for name in each.keys() & {"ServiceID", "SaleID", "POIID"}}
        return message

    def _with_own_reference(self, sale, envelope):
        """A recording may be replayed twice, but no two payments have one PSP reference."""
        recorded = _find(envelope, "POITransactionID")["TransactionID"].rpartition(".")[2]
        sale.psp_reference = self._new_reference()
        envelope |= json.loads(json.dumps(envelope).replace(recorded, sale.psp_reference))
        return envelope

    def _new_reference(self):
        return f"RM4ZVZ7LFTGLN{next(self._numbers):03}"

    def _book(self, kind, gross, *, modification, sale=None):
        fees = SALE_FEES if kind == "Settled" else {}
        net, side = gross - sum(fees.values()), "Credit" if gross > 0 else "Debit"
        row = {
            "Company Account": "LatteLane",
            "Merchant Account": MERCHANT,
            "Creation Date": f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S}",
            "TimeZone": "UTC",
            "Type": kind,
            "Modification Reference": modification,
            "Net Currency": "EUR",
            f"Net {side} (NC)": _decimal(net),
            "Batch Number": 1,
            **{column: _decimal(fee) for column, fee in fees.items()},
        }
        if sale:
            row |= {
                "Psp Reference": sale.psp_reference,
                "Merchant Reference": sale.merchant_reference,
                "Payment Method": "mc",
                "Gross Currency": "EUR",
                f"Gross {side} (GC)": _decimal(gross),
                "Exchange Rate": 1,
            }
        self.rows.append((net, row))

    def _report(self):
        writer = csv.DictWriter(text := StringIO(), COLUMNS.split(","))
        writer.writeheader()
        writer.writerows(row for _, row in self.rows)
        return text.getvalue()


def _example_item(code):
    return next(dict(each) for each in adyen_schemas.example_items() if each["eventCode"] == code)


def _objects(value):
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    for each in value if isinstance(value, list) else ():
        yield from _objects(each)


def _find(document, name):
    """The first member of that name, at any depth."""
    return next((each[name] for each in _objects(document) if name in each), None)


def _decimal(cents):
    return f"{abs(cents) // 100}.{abs(cents) % 100:02}"
