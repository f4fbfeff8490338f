"""What each reply from Adyen proves about a money call, and what Till sends to get it."""

import json
import re
from base64 import b64encode
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal
from threading import Event

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from acquirers.capabilities.events import ReaderChanged
from acquirers.connectors.adyen.amounts import from_adyen, from_major, to_adyen, to_major
from acquirers.connectors.adyen.client import parse
from acquirers.connectors.adyen.messages import service_id_of
from acquirers.connectors.adyen.results import PaymentResult
from acquirers.protocol import (
    NEVER_SEEN,
    READER_OFFLINE,
    READER_SILENT,
    Approved,
    Declined,
    NextAction,
    NotSent,
    Pending,
    Unknown,
)
from core.money import Money
from tests.support import adyen
from tests.support.adyen import HANG_UP, READER, checkout

KEY, PSP = "0123456789abcdef0123456789abcdef", "NC6HT9CRT65ZGN82"
ONLINE = {"status": "ONLINE"}
WAITING = Pending(next_action=NextAction.PRESENT_CARD)
HOLD = {"hold_ref": PSP, "hold_key": KEY}


def result(outcome="Success", condition=None, *, words="", own_id=f"tender.{PSP}", **amounts):
    return {
        "Response": {"Result": outcome, "ErrorCondition": condition, "AdditionalResponse": words},
        "SaleData": {"SaleTransactionID": {"TransactionID": KEY}},
        "POIData": {
            "POITransactionID": {"TransactionID": own_id, "TimeStamp": "2026-03-14T15:09:26Z"}
        },
        "PaymentResult": {"AmountsResp": {"Currency": "EUR", "AuthorizedAmount": 4.75} | amounts},
    }


def reply(category, body):
    return {"SaleToPOIResponse": {"MessageHeader": {"POIID": READER}, f"{category}Response": body}}


def status(response, category="Payment"):
    repeated = {"RepeatedResponseMessageBody": {f"{category}Response": response}}
    body = {"Response": {"Result": "Success"}, "RepeatedMessageResponse": repeated}
    return reply("TransactionStatus", body)


def failure(condition, category="TransactionStatus"):
    return reply(category, {"Response": {"Result": "Failure", "ErrorCondition": condition}})


def rejection(words):
    return {"SaleToPOIRequest": {"EventNotification": {"EventDetails": f"message={words}"}}}


def received(value=475, currency="EUR", **members):
    amount = {"currency": currency, "value": value}
    return 201, {
        "pspReference": "MODIFICATION0001",
        "status": "received",
        "amount": amount,
    } | members


@pytest.fixture
def ask(stand_in, send):
    def given_reply(reply, **changes):
        stand_in.script(reply)
        return send(checkout(key=KEY, is_inquiry=True, is_repeat=True, **changes))

    return given_reply


def test_a_checkout_asks_for_a_hold_under_its_key(stand_in, send):
    stand_in.script(ONLINE, "ok")

    assert send(checkout(key=KEY, amount=1010, ask_for_tip=True, allow_partial=True)) == WAITING

    request = stand_in.requests[1]
    assert request.path == f"/device/v1/merchants/LatteLanePOS/devices/{READER}/async"
    assert request.headers["X-API-Key"] == adyen.ACCOUNT["api_key"]
    assert '"RequestedAmount": 10.1}' in request.text
    sale = request.body["SaleToPOIRequest"]["PaymentRequest"]["SaleData"]
    assert sale["SaleTransactionID"]["TransactionID"] == KEY
    assert sale["SaleToAcquirerData"] == (
        "authorisationType=PreAuth&manualCapture=true"
        "&tenderOption=AskGratuity,AllowPartialAuthorisation"
    )


@pytest.mark.parametrize("again", ["is_repeat", "is_inquiry", "is_abort"])
def test_a_checkout_is_never_started_twice(stand_in, send, again):
    stand_in.script(ONLINE, HANG_UP, *[failure("NotFound")] * 2)
    call = checkout()
    assert send(call) == Unknown("no_answer")

    assert send(replace(call, **{again: True})) == NEVER_SEEN

    assert stand_in.story().count("Payment") == 1
    payment, *others = (each.body["SaleToPOIRequest"] for each in stand_in.requests[1:])
    service_id = payment["MessageHeader"]["ServiceID"]
    assert re.fullmatch("[A-Z0-9]{10}", service_id)
    assert others[-1]["TransactionStatusRequest"]["MessageReference"]["ServiceID"] == service_id
    assert len({each["MessageHeader"]["ServiceID"] for each in [payment, *others]}) > len(others)


@pytest.mark.parametrize(
    ("replies", "answer"),
    [
        ([{"status": "OFFLINE"}], READER_OFFLINE),
        ([HANG_UP], NotSent("no_answer")),
        ([(500, "")], NotSent("http_500")),
        ([ONLINE, ""], WAITING),
        ([ONLINE, rejection("Failed+to+send+message+to+POI.")], READER_OFFLINE),
        ([ONLINE, rejection("Did+not+receive+a+response+from+the+POI.")], READER_SILENT),
        ([ONLINE, (401, "")], NotSent("http_401")),
        ([ONLINE, (502, "<html>")], Unknown("http_502")),
        ([ONLINE, (307, "", {"Location": "/elsewhere"})], Unknown("http_307")),
    ],
)
def test_a_checkout_counts_as_not_sent_only_on_proof(stand_in, send, replies, answer):
    stand_in.script(*replies)

    assert send(checkout()) == answer
    assert len(stand_in.requests) == len(replies)


@pytest.mark.parametrize(
    ("given", "answer"),
    [
        (failure("InProgress"), WAITING),
        (failure("NotFound"), NEVER_SEEN),
        (failure("Busy"), READER_SILENT),
        (rejection("Failed+to+send+message+to+POI."), READER_SILENT),
        ("[1]", READER_SILENT),
        ((401, ""), Unknown("http_401")),
        (status(result() | {"SaleData": {}}), Unknown("unreadable_answer")),
        (status(result(AuthorizedAmount=4.755)), Unknown("unreadable_answer")),
        (status(result(AuthorizedAmount=1e300)), Unknown("unreadable_answer")),
        (status(result(TipAmount="1")), Unknown("unreadable_answer")),
        (status(result("Failure", "Busy", words=f"serviceId={service_id_of(KEY)}")), WAITING),
    ],
)
def test_only_the_checkouts_own_result_ends_it(ask, given, answer):
    assert ask(given) == answer


@pytest.mark.parametrize(
    ("condition", "words", "code"),
    [
        ("Refusal", "message=PIN_REQUIRED", "authentication_required"),
        ("Refusal", "message=NEW&refusalReason=228%20Card%20expired", "expired_card"),
        ("Refusal", "message=PIN_TRIES_EXCEEDED", "not_permitted"),
        ("Refusal", "message=Card+4111111111111111+12/2030", "do_not_honor"),
        ("Refusal", b64encode(b'{"message": "NOT_ENOUGH_BALANCE"}').decode(), "insufficient_funds"),
        ("Cancel", "message=APPROVED&refusalReason=Approved", "customer_cancelled"),
        ("Aborted", "message=CONTACTLESS_FALLBACK", "authentication_required"),
        ("UnreachableHost", "", "issuer_unavailable"),
        ("SomethingNew", "", "do_not_honor"),
    ],
)
def test_a_refusal_gets_the_most_exact_code_and_no_digits(ask, condition, words, code):
    answer = ask(status(result("Failure", condition, words=words)))

    assert answer.code == code
    assert re.fullmatch(f"{condition}(:[a-z_]+)?", answer.raw_code)


@pytest.mark.parametrize(("approved", "amount", "tip"), [(5.00, 500, 100), (0.50, 50, 50)])
def test_the_tip_of_a_partial_approval_is_within_its_amount(ask, approved, amount, tip):
    answer = ask(status(result("Partial", AuthorizedAmount=approved, TipAmount=1)))

    assert (answer.amount, answer.tip) == (amount, tip)


def test_an_approval_that_adyen_has_not_heard_of_is_only_ever_undone(
    stand_in, connector, send, ask
):
    offline = status(result(own_id="tender"))
    assert ask(offline) == Unknown("approved_offline")
    event = json.dumps(reply("Payment", result(own_id="tender"))).encode()
    assert adyen.events_in(connector, event) == [ReaderChanged(reader=READER)]

    stand_in.script("", offline, offline, failure("Busy", "Reversal"), received())
    approval = send(checkout(key=KEY, is_abort=True))
    undoing = checkout("cancel", is_reversal=True, hold_key=KEY, hold_ref=approval.provider_ref)

    assert isinstance(send(undoing), Approved)
    assert stand_in.story()[-2:] == ["Reversal", "cancels"]
    assert stand_in.requests[-1].body["paymentReference"] == KEY


@pytest.mark.parametrize(
    ("changes", "replies", "story", "kind"),
    [
        ({}, [failure("NotFound"), received()], ["reversals"], Approved),
        ({}, [status(result(own_id="tender.OTHER")), received()], ["reversals"], Approved),
        ({}, [status(result("Failure", "Cancel")), received()], ["reversals"], Approved),
        ({}, [status(result()), HANG_UP], ["Reversal"], Unknown),
        ({}, [status(result()), rejection("No+response")], ["Reversal"], Unknown),
        ({"is_repeat": True}, [status(result(), "Reversal")], [], Approved),
        ({"is_repeat": True}, [failure("InProgress")], [], Unknown),
        ({"is_repeat": True}, [failure("NotFound"), received()], ["reversals"], Approved),
    ],
)
def test_a_reversal_leaves_the_reader_only_when_the_reader_has_not_done_it(
    stand_in, send, changes, replies, story, kind
):
    stand_in.script(*replies)

    assert isinstance(send(checkout("cancel", is_reversal=True, **HOLD | changes)), kind)
    assert stand_in.story() == ["TransactionStatus", *story]


def test_a_reader_that_hangs_leaves_time_for_the_reversal(stand_in, connector):
    is_over = Event()
    stand_in.script(lambda: is_over.wait(10) and HANG_UP, received())
    call = checkout("cancel", is_reversal=True, **HOLD)

    answer = connector.send(call, deadline=timedelta(seconds=2))

    is_over.set()
    assert isinstance(answer, Approved)


@pytest.mark.parametrize(
    ("kind", "path"),
    [
        ("increment", "amountUpdates"),
        *[(each, f"{each}s") for each in ("capture", "cancel", "refund")],
    ],
)
def test_a_modification_carries_its_key_twice(stand_in, send, kind, path):
    stand_in.script(received())

    assert send(call := checkout(kind, **HOLD)).provider_ref == "MODIFICATION0001"

    [request] = stand_in.requests
    assert request.path == f"/checkout/v72/payments/{PSP}/{path}"
    assert request.headers["Idempotency-Key"] == request.body["reference"] == call.key


@pytest.mark.parametrize(
    ("given", "answer"),
    [
        ((422, {"errorCode": "167"}), Declined(code="not_permitted", raw_code="error_167")),
        ((422, {"errorCode": "704"}), Unknown("http_422")),
        ((409, {"errorCode": "704"}), Unknown("http_409")),
        ((422, {"errorCode": "703"}, {"Transient-Error": "true"}), Unknown("http_422")),
        ((400, "<html>"), Unknown("http_400")),
        ((403, {"errorCode": "901"}), NotSent("http_403")),
        ((429, ""), NotSent("http_429")),
        ((500, {"errorCode": "905"}), Unknown("http_500")),
        ((201, "[]"), Unknown("unreadable_answer")),
        (received(status="other"), Unknown("unreadable_answer")),
        (received(474), Unknown("other_amount_approved")),
        (HANG_UP, Unknown("no_answer")),
    ],
)
def test_a_capture_is_declined_only_when_adyen_has_judged_it(stand_in, send, given, answer):
    stand_in.script(given)

    assert send(checkout("capture", **HOLD)) == answer
    assert len(stand_in.requests) == 1


@pytest.mark.parametrize(
    ("word", "kind"), [("received", Pending), ("authorised", Approved), ("refused", Declined)]
)
def test_a_raised_hold_waits_for_the_issuer(stand_in, send, word, kind):
    stand_in.script(received(status=word))

    assert isinstance(send(checkout("increment", **HOLD)), kind)


def test_an_inquiry_never_sends_a_modification(stand_in, send):
    assert send(checkout("refund", is_inquiry=True, **HOLD)) == Unknown("cannot_be_asked")
    waiting = checkout("increment", is_inquiry=True, pending_ref="M1", **HOLD)
    assert send(waiting) == Pending(provider_ref="M1")
    assert stand_in.requests == []


@pytest.mark.parametrize("kind", ["authorize", "capture"])
def test_adyen_was_sent_nothing_if_it_cannot_be_reached(kind):
    connector = adyen.connector()

    assert connector.send(checkout(kind, **HOLD), deadline=adyen.DEADLINE) == NotSent("unreachable")
    assert connector.find_fault(deadline=adyen.DEADLINE) == "Adyen cannot be reached."


@pytest.mark.parametrize(
    ("changes", "raw_code"),
    [
        ({"reader": None, "token": "tok_visa"}, "only_checkouts_on_a_reader"),
        ({"currency": "IDR", "amount": 1_500_050}, "amount_not_in_whole_units"),
        ({"amount": 10**10}, "amount_too_large"),
    ],
)
def test_what_adyen_cannot_take_is_declined_unsent(stand_in, send, changes, raw_code):
    assert send(checkout(**changes)) == Declined(code="not_permitted", raw_code=raw_code)
    assert stand_in.requests == []


@pytest.mark.parametrize(
    ("currency", "amount", "major", "minor"),
    [
        *[("EUR", 1050, "10.50", 1050), ("JPY", 500, "500", 500), ("KWD", 1250, "1.250", 1250)],
        *[("ISK", 500, "500", 50_000), ("CLP", 900, "900", 90_000), ("IDR", 70_000, "700", 700)],
    ],
)
def test_amounts_are_in_adyens_own_units(currency, amount, major, minor):
    assert to_major(amount, currency) == Decimal(major)
    assert to_adyen(amount, currency) == {"currency": currency, "value": minor}
    assert from_adyen({"currency": currency, "value": minor}) == Money(amount, currency)


@settings(derandomize=True, database=None, deadline=None)
@given(amount=st.integers(1, 99_999_999_999), currency=st.sampled_from(["JPY", "EUR", "KWD"]))
def test_an_amount_survives_a_readers_json_exactly(amount, currency):
    written = json.dumps({"amount": to_major(amount, currency)}, default=float)

    assert from_major(parse(written.encode())["amount"], currency) == amount


@pytest.mark.parametrize(
    ("brand", "is_captured"),
    [("alipay_hk", True), ("wechatpay_pos", True), ("interac_card", True), ("mc", False)],
)
def test_an_approval_says_if_its_method_cannot_be_held(brand, is_captured):
    response = {
        "Response": {"Result": "Success"},
        "POIData": {"POITransactionID": {"TransactionID": "tender.PSP1"}},
        "PaymentResult": {
            "AmountsResp": {"Currency": "EUR", "AuthorizedAmount": 5},
            "PaymentInstrumentData": {"CardData": {"PaymentBrand": brand}},
        },
    }

    assert PaymentResult.of(response).answer().is_captured == is_captured
