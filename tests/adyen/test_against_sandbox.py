"""The connector and the sandbox's Adyen, with both sides of each exchange held to the schemas."""

import json
from dataclasses import replace
from io import BytesIO

import pytest

from acquirers.capabilities.disputes import AnswerRefused
from acquirers.capabilities.events import CallEnded, IssuerApproved
from acquirers.capabilities.payouts import Movement
from acquirers.capabilities.readers import Device
from acquirers.connectors.adyen.client import Client
from acquirers.protocol import (
    NEVER_SEEN,
    READER_OFFLINE,
    READER_SILENT,
    Approved,
    NextAction,
    Pending,
)
from tests.support import adyen, adyen_schemas
from tests.support.adyen import READER, checkout

STORE = "store_1"
WAITING = Pending(next_action=NextAction.PRESENT_CARD)


@pytest.fixture
def connector(banks, monkeypatch):
    banks.add_reader(STORE, "adyen")
    url, exchange = f"{banks.sandbox_url}/adyen", Client.exchange

    def checked(client, method, address, body, headers=None):
        path = address.removeprefix(url)
        adyen_schemas.check_request(method, path, json.loads(json.dumps(body, default=float)))
        reply = exchange(client, method, address, body, headers)
        answer = reply.json() if reply.data.startswith(b"{") else reply.data.decode()
        adyen_schemas.check_response(method, path, reply.status, answer)
        return reply

    monkeypatch.setattr(Client, "exchange", checked)
    return adyen.connector(url)


@pytest.fixture
def news(banks, connector):
    """What the webhooks since the last call mean."""
    return lambda: [
        event
        for each in banks.collect_webhooks("adyen")
        for event in adyen.events_in(connector, each["body"].encode(), each["headers"])
    ]


@pytest.fixture
def hold(banks, send, news):
    """Have a customer pay, and give a function that makes the later calls on that hold."""

    def paid(token="tok_visa"):
        call = checkout(amount=1000)
        send(call), banks.tap(STORE, token)
        reference = news()[-1].answer.provider_ref
        known = {"amount": 1000, "hold_ref": reference, "hold_key": call.key}
        return lambda kind, **changes: checkout(kind, **known | changes)

    return paid


def asked_about(call, **changes):
    return replace(call, is_inquiry=True, is_repeat=True, **changes)


def test_a_tap_with_a_tip_gives_one_approval_whether_till_hears_or_asks(banks, send, news):
    call = checkout(amount=475, ask_for_tip=True)
    assert send(call) == send(asked_about(call)) == WAITING

    banks.tap(STORE, tip=100)

    approval, (issuers, readers) = send(asked_about(call)), news()
    assert (approval.amount, approval.tip, approval.currency) == (575, 100, "EUR")
    assert (approval.card.brand, approval.card.entry_mode) == ("visa", "contactless")
    assert readers == CallEnded(type="authorize", key=call.key, answer=approval)
    assert isinstance(issuers, IssuerApproved)
    assert (issuers.key, issuers.approval.provider_ref) == (call.key, approval.provider_ref)
    assert banks.books() == {"open_holds": 1}


def test_a_card_with_too_little_pays_a_part_only_if_that_is_allowed(banks, send):
    answers = []
    for allow_partial in (False, True):
        call = checkout(amount=1000, allow_partial=allow_partial)
        send(call), banks.tap(STORE, "tok_partial")
        answers.append(send(asked_about(call)))

    assert (answers[0].code, answers[1].amount) == ("insufficient_funds", 500)


def test_an_offline_reader_is_known_at_once_and_a_busy_one_by_its_event(banks, send, news):
    banks.change_reader(STORE, is_offline=True)
    assert send(checkout()) == READER_OFFLINE

    banks.change_reader(STORE, is_offline=False, is_busy=True)
    send(call := checkout())
    assert [(each.key, each.answer.code) for each in news()] == [(call.key, "reader_busy")]
    assert send(asked_about(call)) == NEVER_SEEN


def test_a_silent_reader_may_still_take_the_card(banks, send):
    banks.change_reader(STORE, is_silent=True)
    call = checkout()
    assert send(call) == send(asked_about(call)) == READER_SILENT

    banks.tap(STORE)
    banks.change_reader(STORE, is_silent=False)
    assert isinstance(send(asked_about(call)), Approved)


def test_an_abort_ends_the_wait_unless_the_customer_was_quicker(banks, send):
    send(call := checkout())
    assert send(asked_about(call, is_abort=True)).code == "customer_cancelled"
    assert not banks.tap(STORE)

    send(call := checkout()), banks.tap(STORE)
    assert isinstance(send(asked_about(call, is_abort=True)), Approved)


@pytest.mark.parametrize("condition", [None, "is_offline", "is_busy", "is_silent"])
def test_a_reversal_frees_the_card_whatever_state_the_reader_is_in(banks, send, hold, condition):
    later = hold()
    banks.change_reader(STORE, **{condition: True} if condition else {})

    assert isinstance(send(later("cancel", is_reversal=True)), Approved)
    assert banks.books() == {}


@pytest.mark.parametrize("changes", [{}, {"hold_ref": None}])
def test_a_cancel_frees_the_card_by_either_reference(banks, send, hold, news, changes):
    assert isinstance(send(hold()("cancel", **changes)), Approved)
    assert banks.books() == {}
    assert [(each.type, type(each.answer)) for each in news()] == [("cancel", Approved)]


@pytest.mark.parametrize("taps_first", [False, True])
def test_the_cancel_of_an_unanswered_checkout_lasts_until_its_reader_answers(
    banks, send, taps_first
):
    banks.change_reader(STORE, is_silent=True)
    send(call := checkout())
    cancel = checkout("cancel", hold_key=call.key)
    if taps_first:
        assert banks.tap(STORE)

    assert send(cancel) == READER_SILENT
    assert banks.books() == {}

    if not taps_first:
        assert banks.tap(STORE)
    banks.change_reader(STORE, is_silent=False)
    assert isinstance(send(replace(cancel, is_repeat=True)), Approved)
    assert banks.books() == {}


def test_a_technical_cancel_that_finds_nothing_is_no_failure(send, news):
    assert isinstance(send(checkout("cancel", hold_key="never-sent")), Approved)
    assert news() == []


def test_each_modification_acts_once_however_often_it_is_sent(banks, send, hold, news):
    later = hold()
    for kind, amount in (("increment", 1500), ("capture", 1500), ("refund", 300)):
        call = later(kind, amount=amount)
        answer = send(call)
        assert isinstance(answer, Pending if kind == "increment" else Approved)
        assert send(replace(call, is_repeat=True)) == answer
        [ended] = news()
        assert (ended.type, ended.key, ended.hold_ref) == (kind, call.key, call.hold_ref)
        assert (ended.provider_ref, ended.answer.amount) == (answer.provider_ref, amount)

    assert banks.books() == {"captured": 1500, "refunded": 300}


def test_a_capture_and_a_refund_may_fail_after_they_have_succeeded(banks, send, hold, news):
    later = hold()
    capture, refund = send(later("capture")), send(later("refund", amount=300))
    news()

    banks.fail_refunds("tok_visa"), banks.fail_captures("tok_visa")

    assert [(each.type, each.provider_ref, each.answer.raw_code) for each in news()] == [
        ("refund", refund.provider_ref, "refund_failed"),
        ("capture", capture.provider_ref, "capture_failed"),
    ]


@pytest.mark.parametrize(("accepts", "status"), [(True, "lost"), (False, "won")])
def test_a_dispute_is_answered_once(banks, connector, send, hold, news, accepts, status):
    capture = hold()("capture")
    send(capture), news()
    [case] = banks.dispute("tok_visa")

    for _ in range(2):
        files = {"receipt.jpg": b"\xff\xd8"}
        connector.disputes.answer(case, accepts=accepts, text="It was collected.", files=files)

    first, *_, last = notices = [each.notice for each in news() if each]
    assert (first.case, first.payment_id, first.status) == (case, capture.hold_ref, "open")
    assert last.status == status
    assert sorted(notices, key=lambda each: each.sequence) == notices


def test_an_answer_to_no_dispute_is_refused_with_adyens_reason(connector):
    with pytest.raises(AnswerRefused, match="Dispute not found"):
        connector.disputes.answer("NONE", accepts=True, text="", files={})


def test_an_announced_report_adds_up_to_its_payout(banks, connector, send, hold, news):
    later = hold()
    send(capture := later("capture"))
    refund = send(later("refund", amount=300))
    banks.close_batches()

    connector.report_files.download(news()[-1].location, file := BytesIO())
    file.seek(0)
    *movements, payout = (each for _, each in connector.report_files.read(file))

    assert [(each.kind, each.reference, each.amount, each.fee) for each in movements] == [
        (Movement.Kind.SALE, capture.hold_ref, 1000, 10),
        (Movement.Kind.REFUND, refund.provider_ref, -300, 0),
        (Movement.Kind.FEE, "batch-1-row-3", 0, 22),
    ]
    assert (payout.amount, payout.bank_reference[:2]) == (668, "TX")


def test_readers_are_listed_while_online_and_found_by_id_always(banks, connector):
    online = Device(reference=READER, label=READER, is_online=True)
    assert connector.readers.devices() == [online] == [connector.readers.device(READER)]

    banks.change_reader(STORE, is_offline=True)
    assert connector.readers.devices() == []
    assert connector.readers.device(READER) == replace(online, is_online=False)
    assert connector.readers.device("V400m-1") is connector.readers.device("../x") is None


@pytest.mark.parametrize(
    ("fields", "fault"),
    [
        ({"secret": "wrong"}, "HTTP 401 (00_401). Check the API key"),
        ({"options": {"merchant_account": "Other"}}, "HTTP 403 (00_403). Check the merchant"),
    ],
)
def test_a_fault_names_the_setting_to_check(connector, fields, fault):
    assert connector.find_fault(deadline=adyen.DEADLINE) is None
    broken = adyen.connector(**{"url": connector.acquirer.url} | fields)
    assert fault in broken.find_fault(deadline=adyen.DEADLINE)
