"""Which webhooks Till believes, and what it makes of them."""

import json
from decimal import Decimal

import pytest

from acquirers.capabilities.events import ReaderChanged, ReportReady, Unverified
from acquirers.connectors.adyen.amounts import from_major
from acquirers.connectors.adyen.notices import STAGES
from tests.support import adyen
from tests.support.adyen import READER, events_in, webhook, with_password

LIVE = {"merchant_account": adyen.MERCHANT, "live_prefix": "1797a841fbb37ca7-Shop", "region": "us"}
SHUTDOWN = json.dumps(
    {
        "SaleToPOIRequest": {
            "MessageHeader": {"POIID": READER},
            "EventNotification": {"EventToNotify": "Shutdown"},
        }
    }
).encode()


def item(code="CAPTURE", **changes):
    return {
        "amount": {"currency": "EUR", "value": 1000},
        "eventCode": code,
        "eventDate": "2026-03-14T16:09:26+01:00",
        "merchantAccountCode": adyen.MERCHANT,
        "merchantReference": "key",
        "originalReference": "4111111111111111",  # Adyen's older references are 16 digits.
        "pspReference": "QFQTPCQ8HXSKGK82",
        "success": "true",
    } | changes


@pytest.fixture
def connector():
    return adyen.connector()


def notice(connector, code, **changes):
    [event] = events_in(connector, webhook(item(code, **changes)))
    return event.notice


@pytest.mark.parametrize(
    "body",
    [
        webhook(item(), key="00" * 32),
        webhook(item()).replace(b"1000", b"9000"),
        webhook(item(success="false")).replace(b'"success": "false"', b'"success": "true"'),
        webhook(item(), item("REFUND")).replace(b"REFUND", b"REFUND_FAILED"),
        webhook(item()).replace(b"hmacSignature", b"other"),
        webhook(item()).replace(b'"key"', b'"\\ud800"'),
        webhook(item(), live="true"),
        webhook(),
        b'{"notificationItems": [null]}',
        b'{"notificationItems": 7}',
    ],
    ids=range(10),
)
def test_a_webhook_counts_only_if_each_item_is_signed_whatever_its_password(connector, body):
    with pytest.raises(Unverified):
        connector.events.receive(body, with_password())


def test_a_live_acquirer_takes_only_live_webhooks():
    connector = adyen.connector(options=LIVE)

    assert len(connector.events.receive(webhook(item(), live="true"), {})) == 1
    with pytest.raises(Unverified, match="live"):
        connector.events.receive(webhook(item()), {})


@pytest.mark.parametrize(
    ("password", "headers"),
    [
        ("right", with_password("wrong")),
        ("right", {}),
        ("right", {"Authorization": "Basic é"}),
        ("right", {"Authorization": with_password("right")["Authorization"].replace("ic", "", 1)}),
        ("", with_password("")),
    ],
)
def test_a_readers_event_needs_the_password(password, headers):
    with pytest.raises(Unverified):
        adyen.connector(webhook_password=password).events.receive(SHUTDOWN, headers)


def test_a_reader_that_restarts_is_asked_about_its_checkout():
    connector = adyen.connector(webhook_password="pass:wörd")
    headers = {"authorization": with_password("pass:wörd")["Authorization"]}

    assert events_in(connector, SHUTDOWN, headers) == [ReaderChanged(reader=READER)]


@pytest.mark.parametrize(
    "body",
    [
        webhook(item(merchantAccountCode="AnotherShop")),
        webhook(item("AUTHORISATION", success="false")),
        webhook(item("NOTIFICATION_OF_FRAUD")),
        webhook(item("REPORT_AVAILABLE", pspReference="payments_accounting_report_2026_03_14.csv")),
        SHUTDOWN.replace(b"Shutdown", b"KeyPressed"),
        *(b"", b"[]", b"[" * 100_000, b'{"SaleToPOIResponse": 1e9999999999999999999}'),
    ],
    ids=range(9),
)
def test_what_is_of_no_use_is_acknowledged_and_not_kept(connector, body):
    assert connector.events.receive(body, with_password()) == []


def test_an_event_has_one_id_in_every_delivery_and_shares_it_with_no_other(connector):
    items = [item(), item(eventDate="2026-03-15T00:00:00Z"), item(success="false")]
    items += [item("CAPTURE_FAILED"), item(pspReference="OTHER")]

    first, again, *others = (each.id for each in connector.events.receive(webhook(*items), {}))

    assert first == again
    assert len({first, *others}) == 4


@pytest.mark.parametrize(
    ("code", "success", "kind"),
    [
        ("AUTHORISATION_ADJUSTMENT", "false", "increment"),
        ("CANCELLATION", "false", "cancel"),
        ("CANCEL_OR_REFUND", "false", "cancel"),
        ("TECHNICAL_CANCEL", "false", "cancel"),
        ("CAPTURE_FAILED", "true", "capture"),
        ("REFUNDED_REVERSED", "true", "refund"),
    ],
)
def test_a_failure_names_its_hold_and_its_modification(connector, code, success, kind):
    body = webhook(item(code, success=success, reason="Not enough balance"))

    [event] = events_in(connector, body)

    assert (event.type, event.answer.code, event.key) == (kind, "insufficient_funds", "key")
    assert (event.hold_ref, event.provider_ref) == ("4111111111111111", "QFQTPCQ8HXSKGK82")


def test_a_settlement_report_is_announced_with_its_address(connector):
    name, location = "settlement_detail_report_batch_4.csv", "https://ca-test.adyen.com/reports/x"
    body = webhook(item("REPORT_AVAILABLE", pspReference=name, reason=location))

    assert events_in(connector, body) == [ReportReady(name=name, location=location)]


@pytest.mark.parametrize(
    ("code", "extras", "standing"),
    [
        ("REQUEST_FOR_INFORMATION", {}, ("retrieval", "open")),
        ("DISPUTE_DEFENSE_PERIOD_ENDED", {"rfiReasonCode": "30"}, ("retrieval", "lost")),
        ("DISPUTE_DEFENSE_PERIOD_ENDED", {"disputeStatus": "Expired"}, ("retrieval", "lost")),
        ("DISPUTE_DEFENSE_PERIOD_ENDED", {"disputeStatus": "Accepted"}, ("chargeback", "lost")),
        ("CHARGEBACK", {"disputeStatus": "Undefended"}, ("chargeback", "open")),
        ("INFORMATION_SUPPLIED", {"disputeStatus": "Pending"}, ("chargeback", "under_review")),
        ("INFORMATION_SUPPLIED", {"rfiReasonCode": "30"}, ("retrieval", "under_review")),
        ("CHARGEBACK", {"disputeStatus": "Pending"}, ("chargeback", "under_review")),
        ("CHARGEBACK", {"disputeStatus": "Lost"}, ("chargeback", "lost")),
        ("CHARGEBACK_REVERSED", {"disputeStatus": "Pending"}, ("chargeback", "won")),
        ("SECOND_CHARGEBACK", {}, ("chargeback", "lost")),
    ],
)
def test_a_dispute_stands_as_its_money_does(connector, code, extras, standing):
    found = notice(connector, code, additionalData=extras)

    assert (found.kind, found.status) == standing


def test_a_notice_has_its_deadline_and_its_reason(connector):
    extras = {"chargebackReasonCode": " 4853", "defensePeriodEndsAt": "2026-04-01T03:03:07+02:00"}

    found = notice(connector, "CHARGEBACK", additionalData=extras)

    assert (found.reason_code, found.respond_by.isoformat()) == (
        "4853",
        "2026-04-01T03:03:07+02:00",
    )


def test_notices_are_ordered_by_their_time_and_then_by_their_stage(connector):
    extras = {"disputeStatus": "Pending"}
    sequences = [notice(connector, code, additionalData=extras).sequence for code in STAGES]
    sequences.append(notice(connector, "CHARGEBACK", eventDate="2026-03-14T15:09:27Z").sequence)

    assert sequences == sorted(set(sequences))


def test_a_notice_with_no_original_reference_is_about_no_known_sale(connector):
    assert notice(connector, "SECOND_CHARGEBACK", originalReference="").payment_id == ""


def test_a_case_that_is_given_more_time_is_a_new_event(connector):
    deadlines = [{"defensePeriodEndsAt": f"2026-04-0{day}T00:00:00Z"} for day in (1, 9)]
    items = [item("CHARGEBACK", additionalData=each) for each in deadlines]

    assert len({each.id for each in connector.events.receive(webhook(*items), {})}) == 2


def test_no_deadline_is_made_up_for_an_event_that_has_none(connector):
    assert notice(connector, "CHARGEBACK").respond_by is None


def test_an_answer_that_may_be_to_a_request_never_makes_a_chargeback(connector):
    assert events_in(connector, webhook(item("INFORMATION_SUPPLIED"))) == [None]


@pytest.mark.parametrize("moment", ["0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00"])
def test_a_time_at_the_end_of_the_calendar_is_no_time(connector, moment):
    extras = {"defensePeriodEndsAt": moment}

    assert notice(connector, "CHARGEBACK", additionalData=extras).respond_by is None
    assert events_in(connector, webhook(item("CHARGEBACK", eventDate=moment))) == [None]


def test_an_amount_of_more_than_64_bits_is_not_kept(connector):
    body = webhook(item(amount={"currency": "EUR", "value": 10**30}))

    [message] = connector.events.receive(body, {})

    assert message.document["amount"]["value"] is None


@pytest.mark.parametrize("text", ["1e-999999999", "4.75" + "0" * 30 + "1"])
def test_an_amount_is_never_rounded(text):
    assert from_major(Decimal(text), "EUR") is None
