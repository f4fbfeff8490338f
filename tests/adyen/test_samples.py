"""Till reads every message that Adyen recorded, and sends what Adyen's own requests send."""

import json
from dataclasses import asdict, replace
from datetime import UTC, datetime

import pytest

from acquirers import declines
from acquirers.capabilities.disputes import Notice
from acquirers.capabilities.events import CallEnded, DisputeChanged, IssuerApproved
from acquirers.connectors.adyen import refusals
from acquirers.protocol import READER_BUSY, READER_SILENT, Approved, Card, Declined
from core.encryption import digest
from tests.support import adyen, adyen_schemas
from tests.support.adyen import checkout, sample

pytestmark = adyen_schemas.needs_adyen_files

KEY = "21f1268f-9126-4bce-b127-9c2d5ffa024e"  # The merchant reference in most samples.
ONLINE = {"status": "ONLINE"}
MAESTRO = Card(brand="maestro", last4="7003", entry_mode="chip")
DECLINES = {
    "124_paymentNotEnoughBalance": ("insufficient_funds", "Refusal:not_enough_balance"),
    "125_paymentCardBlocked": ("card_closed", "Refusal:block_card"),
    "126_paymentCardExpired": ("expired_card", "Refusal:card_expired"),
    "127_paymentInvalidAmount": ("do_not_honor", "Refusal:invalid_amount"),
    "128_paymentInvalidCard": ("invalid_token", "InvalidCard:invalid_card"),
    "134_paymentWrongPin": ("incorrect_pin", "WrongPIN:invalid_pin"),
}
# Each payment response, with its merchant reference and its meaning.
RESULTS = {
    **{
        f"terminal/{name}Response": (KEY, Declined(code=code, raw_code=raw_code, card=MAESTRO))
        for name, (code, raw_code) in DECLINES.items()
    },
    "terminal/abortPaymentResponse": (KEY, Declined(code="customer_cancelled", raw_code="Aborted")),
    "terminal/paymentBusyResponse": (KEY, Declined(code="reader_busy", raw_code="Busy")),
    "terminal/paymentResponse": (
        KEY,
        Approved(provider_ref="RM4ZVZ7LFTGLNK82", amount=100, currency="EUR", raw_code="Success"),
    ),
    "library/payment-sync-success": (
        "001",
        Approved(
            provider_ref="8515565295894301",
            amount=100,
            currency="EUR",
            raw_code="Success",
            approval_code="123456",
            card=Card(
                brand="mastercard",
                last4="1111",
                entry_mode="contactless",
                application_id="A0000000041010",
                fingerprint=digest("M900978995070104"),
            ),
        ),
    ),
}
REJECTIONS = ["terminal/invalidJsonObjectNotificationResponse", "library/payment-sync-error-empty"]
STATUS, REVERSED = "terminal/paymentTransactionStatusResponse", "terminal/reversalResponse"
# Each request, with what Till sends in its place and the members of it that Till has no use for.
REQUESTS = {
    **{f"terminal/{name}Request": ("Payment", set()) for name in [*DECLINES, "payment"]},
    "terminal/abortPaymentRequest": ("Abort", set()),
    "terminal/reversalRequest": ("Reversal", {"SaleToAcquirerData"}),
    "terminal/paymentTransactionStatusRequest": (
        "TransactionStatus",
        {"ReceiptReprintFlag", "DocumentQualifier"},
    ),
}


def ended(kind, key, answer, **more):
    refs = {"hold_ref": "ORIGINAL_PSP", "provider_ref": "PSP_REFERENCE"}
    return CallEnded(type=kind, key=key, answer=answer, **refs, **more)


NO_BALANCE = Declined(code="do_not_honor", raw_code="insufficient_balance_on_payment")
WEBHOOKS = {
    "library/authorisation-true": IssuerApproved(
        key="8313842560770001",
        approval=Approved(
            provider_ref="123456789",
            amount=10100,
            currency="EUR",
            approval_code="1234",
            card=Card(brand="visa", last4="7777"),
        ),
    ),
    "library/cancellation-true": CallEnded(
        type="cancel",
        hold_ref="8313547924770610",
        provider_ref="8412534564722331",
        answer=Approved(provider_ref="8412534564722331", amount=500, currency="EUR"),
    ),
    "library/capture-true": ended(
        "capture", "00000001", Approved(provider_ref="PSP_REFERENCE", amount=23623, currency="USD")
    ),
    "library/capture-false": ended("capture", "00000001", NO_BALANCE, leaves_hold=True),
    "library/refund-true": ended(
        "refund",
        "payment-2017-1-17-11-refund",
        Approved(provider_ref="PSP_REFERENCE", amount=1500, currency="EUR"),
    ),
    "library/refund-false": ended("refund", "payment-2017-1-17-11-refund", NO_BALANCE),
    "library/chargeback": DisputeChanged(
        case="9915555555555555",
        notice=Notice(
            case="9915555555555555",
            sequence=int(datetime(2018, 3, 23, 12, 55, 31, tzinfo=UTC).timestamp()) * 100 + 2,
            payment_id="9913333333333333",
            kind="chargeback",
            status="open",
            amount=1000,
            currency="EUR",
            reason_code="10.4",
            respond_by=None,
        ),
    ),
}
# The first six digits, expiries, holder's name, alias and receipts in the samples.
CARD_DETAILS = ["411111", "541333", "600007", "0330", "1225", "2025", "12/2012", "N/A", "M9009789"]


def status_of(name):
    """The recorded answer to a status request, repeating this payment response."""
    status = sample(STATUS)
    found = status["SaleToPOIResponse"]["TransactionStatusResponse"]["RepeatedMessageResponse"]
    response = sample(name)["SaleToPOIResponse"]["PaymentResponse"]
    found["RepeatedResponseMessageBody"]["PaymentResponse"] = response
    return status


def delivery_of(name):
    """A connector for the sample's own account, and the sample as that account would get it."""
    document = sample(name)
    if name not in WEBHOOKS:
        return adyen.connector(), json.dumps(document).encode()
    item = document["notificationItems"][0]["NotificationRequestItem"]
    options = {"merchant_account": item["merchantAccountCode"]}
    if document["live"] == "true":
        options |= {"live_prefix": "1797a841fbb37ca7-Shop", "region": "eu"}
    return adyen.connector(options=options), adyen.webhook(item, live=document["live"])


def names_in(value):
    if not isinstance(value, dict):
        return set()
    return {(name,) for name in value} | {
        (name, *path) for name, inner in value.items() for path in names_in(inner)
    }


def test_no_sample_is_left_out():
    folder = adyen_schemas.FOLDER
    files = {f"{each.parent.name}/{each.stem}" for each in folder.glob("*/*.json")}
    covered = {*RESULTS, *REJECTIONS, *REQUESTS, *WEBHOOKS, STATUS, REVERSED}
    assert {each for each in files if not each.startswith("specs/")} == covered


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_means_the_same_as_an_event_and_as_a_status(stand_in, send, name):
    key, answer = RESULTS[name]
    stand_in.script(status_of(name))

    assert send(checkout(key=key, amount=100, is_inquiry=True)) == answer
    assert adyen.events_in(*delivery_of(name)) == [
        CallEnded(type="authorize", key=key, answer=answer)
    ]


@pytest.mark.parametrize("name", WEBHOOKS)
def test_a_webhook_has_its_meaning(name):
    assert adyen.events_in(*delivery_of(name)) == [WEBHOOKS[name]]


@pytest.mark.parametrize("name", [*RESULTS, *WEBHOOKS])
def test_no_card_details_are_kept_or_logged(name, caplog):
    caplog.set_level("DEBUG")
    connector, body = delivery_of(name)

    [message] = connector.events.receive(body, adyen.with_password())

    kept = json.dumps(asdict(message)) + repr(connector.events.read(message.document)) + caplog.text
    assert [each for each in [*CARD_DETAILS, "Receipt"] if each in kept] == []


@pytest.mark.parametrize("name", REJECTIONS)
def test_a_rejection_that_does_not_say_undelivered_proves_nothing(stand_in, send, name):
    stand_in.script(ONLINE, sample(name), sample(name))
    call = checkout()

    assert send(call) == send(replace(call, is_inquiry=True)) == READER_SILENT
    assert adyen.events_in(*delivery_of(name)) == []  # It names no reader.


def test_the_recorded_status_is_read_although_it_breaks_the_schema(stand_in, send):
    stand_in.script(sample(STATUS))

    answer = send(checkout(key=KEY, amount=1099, is_inquiry=True))

    assert (answer.amount, answer.provider_ref, answer.card.last4) == (1099, KEY, "6789")


def test_busy_refuses_a_payment_but_says_nothing_in_answer_to_a_question(stand_in, send):
    busy = sample("terminal/paymentBusyResponse")  # Adyen's mock gives it to any request.
    stand_in.script(ONLINE, busy, busy, busy, busy)
    call = checkout(key=KEY)

    assert send(call) == READER_BUSY
    assert send(replace(call, is_inquiry=True)) == READER_SILENT
    assert send(replace(call, is_abort=True)) == READER_SILENT


def test_an_abort_may_be_answered_with_the_payments_own_result(stand_in, send):
    stand_in.script(sample("terminal/abortPaymentResponse"))  # As Adyen's mock does.

    assert send(checkout(key=KEY, is_abort=True)).code == "customer_cancelled"
    assert stand_in.story() == ["Abort"]


def test_a_reversal_quotes_the_readers_own_id_for_the_payment(stand_in, send):
    stand_in.script(status_of("terminal/paymentResponse"), sample(REVERSED))
    call = checkout("cancel", is_reversal=True, hold_key=KEY, hold_ref="RM4ZVZ7LFTGLNK82")

    assert send(call) == Approved(provider_ref=call.hold_ref, amount=call.amount)
    request = stand_in.requests[-1].body["SaleToPOIRequest"]["ReversalRequest"]
    assert request["OriginalPOITransaction"]["POITransactionID"] == {
        "TransactionID": "v4W5001707426906003.RM4ZVZ7LFTGLNK82",
        "TimeStamp": "2023-06-12T12:08:36+00:00",
    }


def test_tills_requests_have_the_members_of_the_recorded_ones(stand_in, send):
    stand_in.script(
        ONLINE, "ok", "", *[status_of("terminal/paymentResponse")] * 2, sample(REVERSED)
    )
    send(checkout(key=KEY)), send(checkout(key=KEY, is_abort=True))
    send(checkout("cancel", is_reversal=True, hold_key=KEY, hold_ref="RM4ZVZ7LFTGLNK82"))
    sent = dict(zip(stand_in.story(), stand_in.requests, strict=True))

    for name, (category, unused) in REQUESTS.items():
        lacking = names_in(sample(name)) - names_in(sent[category].body)
        assert {path[-1] for path in lacking} == unused, name


def test_every_error_condition_but_in_progress_has_one_of_tills_codes():
    conditions = adyen_schemas.values_of(adyen_schemas.TERMINAL, "ErrorCondition")

    assert refusals.BY_CONDITION.keys() == {*conditions} - {"InProgress"}
    assert {*refusals.BY_CONDITION.values(), *refusals.BY_REASON.values()} <= declines.ADVICE.keys()


def test_every_example_in_the_webhooks_specification_is_read_or_left_out():
    connector = adyen.connector(options={"merchant_account": "YOUR_MERCHANT_ACCOUNT"})
    meanings = {
        item["eventCode"]: [type(each) for each in adyen.events_in(connector, adyen.webhook(item))]
        for item in adyen_schemas.example_items()
    }

    assert {code for code, kinds in meanings.items() if kinds == [CallEnded]} == {
        *("AUTHORISATION_ADJUSTMENT", "CANCELLATION", "CANCEL_OR_REFUND", "TECHNICAL_CANCEL"),
        *("CAPTURE", "CAPTURE_FAILED", "REFUND", "REFUND_FAILED", "REFUNDED_REVERSED"),
    }
    assert {code for code, kinds in meanings.items() if kinds == [DisputeChanged]} == {
        *("REQUEST_FOR_INFORMATION", "NOTIFICATION_OF_CHARGEBACK", "CHARGEBACK"),
        *("CHARGEBACK_REVERSED", "SECOND_CHARGEBACK", "PREARBITRATION_WON", "PREARBITRATION_LOST"),
        *("DISPUTE_DEFENSE_PERIOD_ENDED", "ISSUER_RESPONSE_TIMEFRAME_EXPIRED"),
        "INFORMATION_SUPPLIED",
    }


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/checkout/v72/cancels", {"merchantAccount": "a", "paymentReference": "b", "extra": 1}),
        ("/checkout/v72/payments/P/captures", {"merchantAccount": "a"}),
        ("/checkout/v72/payments/P/capture", {}),
        ("/disputes/v30/acceptDispute", {"merchantAccount": "a", "disputePspReference": "b"}),
    ],
)
def test_the_schemas_catch_a_wrong_request(path, body):
    with pytest.raises(AssertionError, match=r"This breaks|Adyen has no"):
        adyen_schemas.check_request("POST", path, body)
