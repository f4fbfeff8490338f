"""The pretend Adyen. Each message, in either direction, is checked against Adyen's schemas."""

import csv
import json
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from itertools import count
from urllib.parse import parse_qsl

import pytest
import urllib3
from Adyen.util import is_valid_hmac_notification
from urllib3.exceptions import ProtocolError

from sandbox.bank import quirks
from sandbox.bank.adyen.terminals import Terminals
from sandbox.client import wait_for
from tests.support import adyen_schemas
from tests.support.banks import ACCOUNTS

STORE, ACCOUNT = "store", ACCOUNTS["adyen"]
READER, MERCHANT = ACCOUNT["reader"], ACCOUNT["merchant_account"]
DEVICES = f"/device/v1/merchants/{MERCHANT}"
MANUAL = "authorisationType=PreAuth&manualCapture=true"
NOON = "2026-06-02T12:00:00+00:00"


class Register:
    """Speaks to Adyen as its samples do, with none of Till's code."""

    def __init__(self, banks):
        self.banks, self.numbers = banks, count(1)

    def ask(self, method, path, body=None, *, key=ACCOUNT["api_key"], headers=()):
        adyen_schemas.check_request(method, path, body)
        url, headers = f"{self.banks.sandbox_url}/adyen{path}", {"X-API-Key": key, **dict(headers)}
        response = urllib3.request(method, url, json=body, headers=headers, retries=False)
        answer = response.json() if response.data.startswith(b"{") else response.data.decode()
        adyen_schemas.check_response(method, path, response.status, answer)
        return answer

    def tell_terminal(self, category, body, *, mode="sync", service=None):
        header = {"ProtocolVersion": "3.0", "MessageClass": "Service", "MessageType": "Request"}
        header |= {"MessageCategory": category, "SaleID": "till", "POIID": READER}
        header["ServiceID"] = service or f"n{next(self.numbers)}"
        message = {"SaleToPOIRequest": {"MessageHeader": header, f"{category}Request": body}}
        return self.ask("POST", f"{DEVICES}/devices/{READER}/{mode}", message)

    def start(self, service="p1", *, options=MANUAL, mode="async"):
        sale = {"TransactionID": f"order-{service}", "TimeStamp": NOON}
        body = {
            "SaleData": {"SaleTransactionID": sale, "SaleToAcquirerData": options},
            "PaymentTransaction": {"AmountsReq": {"Currency": "EUR", "RequestedAmount": 10.1}},
        }
        return self.tell_terminal("Payment", body, mode=mode, service=service)

    def about(self, category, service, *, of="Payment", **more):
        reference = {"MessageCategory": of, "SaleID": "till", "ServiceID": service}
        return self.tell_terminal(category, {"MessageReference": reference, **more})

    def abort(self, service="p1"):
        return self.about("Abort", service, AbortReason="MerchantAbort")

    def status(self, service="p1", *, of="Payment"):
        """That request's response, or why there is none."""
        answer = self.about("TransactionStatus", service, of=of)
        answer = answer["SaleToPOIResponse"]["TransactionStatusResponse"]
        if repeated := answer.get("RepeatedMessageResponse"):
            return repeated["RepeatedResponseMessageBody"][f"{of}Response"]
        return answer["Response"]["ErrorCondition"]

    def hold(self, token="tok_visa", *, options=MANUAL):
        """Gives the PSP reference, and forgets the webhooks so far."""
        self.start(service := f"h{next(self.numbers)}", options=options)
        assert self.banks.tap(STORE, token)
        self.heard()
        return details(self.status(service))["pspReference"]

    def sale(self, token="tok_visa"):
        self.modify(payment := self.hold(token), "captures", 1010)
        self.heard()
        return payment

    def modify(self, payment, action, amount=None, *, key=None):
        body = {"merchantAccount": MERCHANT, "reference": f"my-{action}"}
        if amount:
            body["amount"] = {"currency": "EUR", "value": amount}
        headers = {"Idempotency-Key": key} if key else {}
        return self.ask("POST", f"/checkout/v72/payments/{payment}/{action}", body, headers=headers)

    def defend(self, case, action, **more):
        body = {"disputePspReference": case, "merchantAccountCode": MERCHANT, **more}
        return self.ask("POST", f"/disputes/v30/{action}", body)["disputeServiceResult"]["success"]

    def heard(self):
        """The standard webhooks' items, whose signatures Adyen's library has checked, and the
        terminals' payment responses."""
        items, responses = [], []
        login = b64encode(f"sandbox:{ACCOUNT['webhook_password']}".encode()).decode()
        for webhook in self.banks.collect_webhooks("adyen"):
            assert webhook["headers"] == {"Authorization": f"Basic {login}"}
            if "notificationItems" in (document := json.loads(webhook["body"])):
                adyen_schemas.check_webhook(document)
                items.append(document["notificationItems"][0]["NotificationRequestItem"])
                assert is_valid_hmac_notification(items[-1], ACCOUNT["webhook_secret"])
            else:
                adyen_schemas.check_terminal_message(document)
                responses.append(document["SaleToPOIResponse"]["PaymentResponse"])
        return items, responses

    def outcomes(self):
        return [(item["eventCode"], item["success"]) for item in self.heard()[0]]

    def report(self):
        """Close the batch, and give its rows. Their credits must equal their debits."""
        (name,) = self.banks.close_batches()["adyen"]
        (url,) = [item["reason"] for item in self.heard()[0] if item["pspReference"] == name]
        assert urllib3.request("GET", url, headers={"X-API-Key": ACCOUNT["api_key"]}).status == 401
        file = urllib3.request("GET", url, headers={"X-API-Key": ACCOUNT["report_key"]})
        rows = list(csv.DictReader(file.data.decode().splitlines()))
        assert sum(map(net, rows)) == 0
        return rows


def details(response):
    return dict(parse_qsl(response["Response"]["AdditionalResponse"]))


def net(row):
    return Decimal(row["Net Credit (NC)"] or 0) - Decimal(row["Net Debit (NC)"] or 0)


def amounts(rows):
    return [(row["Type"], str(net(row))) for row in rows]


def rejection(answer):
    return answer["SaleToPOIRequest"]["EventNotification"]["EventDetails"]


@pytest.fixture
def register(banks):
    banks.add_reader(STORE, "adyen")
    return Register(banks)


def test_a_tap_is_told_by_the_terminal_and_by_the_issuer_with_the_cards_details(register, banks):
    assert register.start(options=f"{MANUAL}&tenderOption=AskGratuity") == "ok"
    assert register.status() == "InProgress"

    banks.tap(STORE, "tok_mastercard", tip=120)

    (item,), (response,) = register.heard()
    paid = {"Currency": "EUR", "AuthorizedAmount": 11.3, "TipAmount": 1.2}
    assert response["PaymentResult"]["AmountsResp"] == paid
    assert {"cardBin", "expiryDate", "cardHolderName"} < details(response).keys()
    assert (item["eventCode"], item["amount"]["value"]) == ("AUTHORISATION", 1130)
    assert item["merchantReference"] == "order-p1"
    assert item["pspReference"] == details(response)["pspReference"]
    assert register.status() == response
    assert banks.books("tok_mastercard") == {"open_holds": 1}


def test_a_synchronous_payment_is_answered_when_the_customer_has_paid(register, banks):
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(register.start, mode="sync")
        wait_for(lambda: banks.tap(STORE), "the prompt")

    assert answer.result()["SaleToPOIResponse"]["PaymentResponse"] == register.status()
    assert register.heard()[1] == []


@pytest.mark.parametrize(
    ("token", "condition", "message"),
    [
        ("tok_declined", "Refusal", "NOT_ENOUGH_BALANCE"),
        ("tok_partial", "Refusal", "NOT_ENOUGH_BALANCE"),
        ("tok_stolen", "Refusal", "BLOCK_CARD"),
        ("tok_needs_pin", "Refusal", "PIN_REQUIRED"),
        ("tok_nonsense", "InvalidCard", "INVALID_CARD"),
    ],
)
def test_a_decline_is_in_adyens_words(register, banks, token, condition, message):
    register.start()
    banks.tap(STORE, token)

    (item,), (response,) = register.heard()
    assert response["Response"]["ErrorCondition"] == condition
    assert (details(response)["message"], item["success"]) == (message, "false")
    assert banks.books(token) == {}


def test_a_partial_approval_needs_its_tender_option_in_either_encoding(register, banks):
    options = {"tenderOption": "ReceiptHandler,AllowPartialAuthorisation"}
    register.start(options=b64encode(json.dumps(options).encode()).decode())
    banks.tap(STORE, "tok_partial")

    assert register.status()["Response"]["Result"] == "Partial"
    assert banks.books("tok_partial") == {"captured": 505}  # It did not ask for a manual capture.


def test_an_abort_stops_only_its_own_payment_and_only_before_the_card(register, banks, monkeypatch):
    monkeypatch.setattr(quirks, "LATE_SECONDS", 0.5)
    register.start("p1")
    register.abort("p2")
    assert register.status("p1") == "InProgress"
    assert register.abort("p1") == ""
    assert register.heard()[1][0]["Response"]["ErrorCondition"] == "Aborted"

    register.start("p2")
    banks.tap(STORE, "tok_late_hold")
    register.abort("p2")

    wait_for(lambda: register.status("p2") != "InProgress", "the issuer")
    assert register.status("p2")["Response"]["Result"] == "Success"


def test_a_terminal_stops_when_the_customer_cancels_or_never_comes(register, banks, monkeypatch):
    register.start("p1")
    assert banks.press_cancel(STORE)
    monkeypatch.setattr(Terminals, "patience_seconds", 0.01)
    register.start("p2")

    wait_for(lambda: banks.screen(STORE)["state"] == "idle", "the timeout")
    assert [each["Response"]["ErrorCondition"] for each in register.heard()[1]] == ["Cancel"] * 2


def test_a_terminal_takes_one_payment_at_a_time_and_each_service_id_once(register):
    register.start("p1")

    assert register.start("p2") == "ok"
    assert register.heard()[1][0]["Response"]["ErrorCondition"] == "Busy"
    assert register.status("p2") == "NotFound"
    assert "ServiceID" in rejection(register.start("p1"))
    assert "ServiceID" in rejection(register.start("p2"))


def test_an_offline_terminal_is_not_listed_and_gets_nothing(register, banks):
    assert register.ask("GET", f"{DEVICES}/connectedDevices") == {"uniqueDeviceIds": [READER]}
    banks.change_reader(STORE, is_offline=True)

    assert register.ask("GET", f"{DEVICES}/connectedDevices") == {"uniqueDeviceIds": []}
    assert register.ask("GET", f"{DEVICES}/devices/{READER}/status")["status"] == "OFFLINE"
    assert rejection(register.start()) == "message=Failed+to+send+message+to+POI."
    assert banks.screen(STORE)["state"] == "idle"


def test_a_silent_terminal_takes_money_that_only_the_issuer_tells_of(register, banks):
    banks.change_reader(STORE, is_silent=True)
    assert "Did+not+receive" in rejection(register.start())
    banks.tap(STORE)

    items, responses = register.heard()
    assert ([item["eventCode"] for item in items], responses) == (["AUTHORISATION"], [])
    assert "Did+not+receive" in rejection(register.about("TransactionStatus", "p1"))
    banks.change_reader(STORE, is_silent=False)
    assert register.status()["Response"]["Result"] == "Success"


def test_a_lost_response_can_be_asked_for_and_reversed(register, banks):
    register.start()
    banks.tap(STORE, "tok_lost_hold")
    assert register.heard()[1] == []
    original = {"OriginalPOITransaction": register.status()["POIData"]}
    order = original | {"ReversalReason": "MerchantCancel"}

    answer = register.tell_terminal("Reversal", order, service="r1")

    response = answer["SaleToPOIResponse"]["ReversalResponse"]
    assert (response["Response"]["Result"], response["ReversedAmount"]) == ("Success", 10.1)
    assert register.status("r1", of="Reversal") == response
    assert "ServiceID" in rejection(register.tell_terminal("Reversal", order, service="r1"))
    assert register.outcomes() == [("CANCEL_OR_REFUND", "true")]
    assert banks.books("tok_lost_hold") == {}


def test_every_modification_is_received_and_only_its_webhook_says_if_it_worked(register, banks):
    payment = register.hold()
    steps = [
        ("refunds", 100, "REFUND", "false"),
        ("captures", 1500, "CAPTURE", "false"),
        ("amountUpdates", 1500, "AUTHORISATION_ADJUSTMENT", "true"),
        ("captures", 1500, "CAPTURE", "true"),
        ("captures", 1500, "CAPTURE", "false"),
        ("cancels", None, "CANCELLATION", "false"),
        ("refunds", 1000, "REFUND", "true"),
        ("refunds", 501, "REFUND", "false"),
    ]
    for action, amount, code, success in steps:
        answer = register.modify(payment, action, amount)
        (item,), _ = register.heard()
        assert (answer["status"], item["eventCode"], item["success"]) == ("received", code, success)
        assert (item["pspReference"], item["originalReference"]) == (
            answer["pspReference"],
            payment,
        )
    assert banks.books() == {"captured": 1500, "refunded": 1000}


def test_a_hold_is_released_by_either_reference_and_a_reversal_refunds_a_sale(register, banks):
    register.modify(register.hold(), "cancels")
    assert register.outcomes() == [("CANCELLATION", "true")]
    register.modify(register.sale(), "reversals")
    assert register.heard()[0][0]["additionalData"]["modification.action"] == "refund"

    order = {"merchantAccount": MERCHANT, "paymentReference": "order-p1"}
    register.start("p1")
    register.ask("POST", "/checkout/v72/cancels", order)
    banks.tap(STORE)
    register.ask("POST", "/checkout/v72/cancels", order)

    assert register.outcomes()[::2] == [("TECHNICAL_CANCEL", "false"), ("TECHNICAL_CANCEL", "true")]
    assert banks.books() == {"captured": 1010, "refunded": 1010}


def test_a_key_replays_a_lost_reply(register, banks):
    payment = register.sale("tok_lost_refund")
    with pytest.raises(ProtocolError):
        register.modify(payment, "refunds", 100, key="k")

    answer = register.modify(payment, "refunds", 100, key="k")

    assert [item["pspReference"] for item in register.heard()[0]] == [answer["pspReference"]]
    assert banks.books("tok_lost_refund")["refunded"] == 100


def test_an_issuer_refuses_an_increment_or_a_refund_afterwards(register, banks):
    register.modify(register.hold("tok_no_increment"), "amountUpdates", 2000)
    assert register.outcomes() == [("AUTHORISATION_ADJUSTMENT", "false")]

    register.modify(register.sale("tok_refund_declined"), "refunds", 100)
    assert register.outcomes() == [("REFUND", "true"), ("REFUND_FAILED", "true")]
    assert banks.books("tok_refund_declined") == {"captured": 1010}


def test_a_report_gives_each_sale_its_costs_and_pays_out_the_rest(register, banks):
    payment = register.sale()
    refund = register.modify(payment, "refunds", 200)["pspReference"]
    register.sale("tok_settle_missing")

    rows = register.report()

    assert amounts(rows) == [
        ("Settled", "10.00"),
        ("Refunded", "-2.00"),
        ("Fee", "-0.22"),
        ("MerchantPayout", "-7.78"),
    ]
    costs = [rows[0][f"{name} (NC)"] for name in ("Markup", "Scheme Fees", "Interchange")]
    assert (rows[0]["Gross Credit (GC)"], costs) == ("10.10", ["0.06", "0.01", "0.03"])
    assert (rows[1]["Psp Reference"], rows[1]["Modification Reference"]) == (payment, refund)
    filed = {"filed_sales": 1010, "filed_refunds": 200}
    assert banks.books() == {"captured": 1010, "refunded": 200, **filed}
    assert banks.close_batches()["adyen"] == []


def test_a_capture_that_fails_late_is_taken_back_and_the_debt_is_carried(register, banks):
    register.sale()
    register.report()
    banks.fail_captures("tok_visa")
    assert register.outcomes() == [("CAPTURE_FAILED", "true")]

    assert amounts(register.report()) == [("CaptureFailed", "-10.10"), ("Balancetransfer", "10.10")]
    assert (banks.books(), banks.close_batches()["adyen"]) == ({}, [])
    register.sale("tok_settle_short")
    assert amounts(register.report())[:2] == [("Balancetransfer", "-10.10"), ("Settled", "9.01")]


@pytest.mark.parametrize(
    ("token", "code"), [("tok_settle_rejected", "CAPTURE_FAILED"), ("tok_chargeback", "CHARGEBACK")]
)
def test_a_troubled_card_meets_its_trouble_after_its_batch(register, banks, token, code):
    register.sale(token)
    banks.close_batches()

    assert register.outcomes()[-1] == (code, "true")


def test_a_defense_needs_its_document_and_then_wins(register, banks):
    register.sale()
    (case,) = banks.dispute("tok_visa")
    reason = {"defenseReasonCode": "SupplyDefenseMaterial"}
    document = {"content": "JVBERg==", "defenseDocumentTypeCode": "DefenseMaterial"}

    def supply(kind):
        documents = [document | {"contentType": kind}]
        return register.defend(case, "supplyDefenseDocument", defenseDocuments=documents)

    assert register.defend(case, "retrieveApplicableDefenseReasons")
    assert not supply("text/plain")
    assert supply("application/pdf")
    register.defend(case, "deleteDisputeDefenseDocument", defenseDocumentType="DefenseMaterial")
    assert not register.defend(case, "defendDispute", **reason)
    assert supply("application/pdf")
    assert register.defend(case, "defendDispute", **reason)

    assert not register.defend(case, "acceptDispute")
    assert [item["eventCode"] for item in register.heard()[0]] == [
        *("NOTIFICATION_OF_CHARGEBACK", "CHARGEBACK", "INFORMATION_SUPPLIED"),
        *("CHARGEBACK_REVERSED", "ISSUER_RESPONSE_TIMEFRAME_EXPIRED"),
    ]
    moved = [("Chargeback", "-17.60"), ("ChargebackReversed", "10.10")]
    assert amounts(register.report())[1:3] == moved


def test_accepting_a_dispute_ends_it(register, banks):
    register.sale()

    assert register.defend(*banks.dispute("tok_visa"), "acceptDispute")
    assert register.outcomes()[-1] == ("DISPUTE_DEFENSE_PERIOD_ENDED", "true")


def test_it_wants_its_key_its_merchant_account_and_a_known_payment(register):
    order = {"merchantAccount": "Other", "paymentReference": "order"}

    assert register.ask("GET", f"{DEVICES}/connectedDevices", key="wrong")["status"] == 401
    assert register.ask("GET", f"{DEVICES}/devices/P400-1/status")["status"] == 403
    assert register.ask("POST", "/checkout/v72/cancels", order)["errorCode"] == "901"
    assert register.modify("UNKNOWN", "cancels")["errorCode"] == "167"


def test_it_rejects_what_is_not_a_terminal_request(register, banks):
    url = f"{banks.sandbox_url}/adyen{DEVICES}/devices/{READER}/sync"

    answer = urllib3.request(
        "POST", url, body="[", headers={"X-API-Key": ACCOUNT["api_key"]}
    ).json()

    adyen_schemas.check_terminal_message(answer)
    assert answer["SaleToPOIRequest"]["EventNotification"]["EventToNotify"] == "Reject"
