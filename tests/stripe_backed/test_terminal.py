"""A checkout's calls, sent straight to the connector."""

import logging
from dataclasses import replace
from datetime import timedelta

import pytest

from acquirers.connectors.stripe import answers
from acquirers.protocol import (
    NEVER_SEEN,
    READER_BUSY,
    READER_OFFLINE,
    READER_SILENT,
    Approved,
    Call,
    CallType,
    Card,
    Declined,
    NextAction,
    NotSent,
    Pending,
    Unknown,
)
from tests.support.stripe_terminal import CARD

VISA = Card(brand="visa", last4="4242")
ABORTED = Declined(code="customer_cancelled", raw_code="aborted")


class Sale:
    """Sends one checkout's calls as the engine does."""

    def __init__(self, connector, call):
        self.connector, self.call = connector, call

    def send(self, **changes):
        answer = self.connector.send(replace(self.call, **changes), deadline=timedelta(seconds=5))
        if isinstance(answer, Pending):
            self.call = replace(self.call, pending_ref=answer.provider_ref)
        return answer

    def ask(self):
        return self.send(is_inquiry=True, is_repeat=True)

    def abort(self):
        return self.send(is_abort=True, is_repeat=True)

    def then(self, kind, **changes):
        on_hold = {"key": kind.value, "hold_key": self.call.key, "hold_ref": self.call.pending_ref}
        return self.send(type=kind, pending_ref=None, **on_hold | changes)


@pytest.fixture
def new_sale(fake, connector, clock):
    def ring_up(key="first", **changes):
        call = Call(
            type=CallType.AUTHORIZE,
            key=key,
            payment_id="pay_1",
            merchant_id="store",
            terminal_id="lane",
            currency="USD",
            amount=475,
            token="",
            allow_partial=False,
            entry_mode=None,
            chip_data=None,
            is_offline=False,
            hold_ref=None,
            hold_key=None,
            at=clock.now(),
            reader=fake.reader["id"],
        )
        return Sale(connector, replace(call, **changes))

    return ring_up


@pytest.fixture
def sale(new_sale):
    return new_sale()


def statuses(fake):
    return [each.status for each in fake.all("payment_intent")]


def posts(fake):
    return [line.split("/")[-1] for line, _, _ in fake.requests if line.startswith("POST")]


def is_pending(answer, next_action=NextAction.PRESENT_CARD):
    return isinstance(answer, Pending) and answer.next_action == next_action


def test_a_checkout_waits_for_the_card_and_is_approved_with_its_tip(fake, new_sale, caplog):
    caplog.set_level(logging.DEBUG)
    sale = new_sale(ask_for_tip=True)
    assert is_pending(sale.send())
    assert is_pending(sale.ask())
    intent = fake.tap(tip=100)

    approval = sale.ask()

    assert approval == Approved(
        provider_ref=intent.id,
        amount=575,
        tip=100,
        currency="USD",
        most_capturable=575,
        approval_code="123456",
        card=replace(
            VISA,
            fingerprint=CARD["fingerprint"],
            entry_mode="contactless",
            application_id="A0000000031010",
        ),
    )
    assert sale.then(CallType.CAPTURE, amount=575) == Approved(provider_ref=intent.id, amount=575)
    for detail in (CARD["cardholder_name"], CARD["fingerprint"], intent.client_secret):
        assert detail not in caplog.text + repr(approval)


def test_a_reader_asks_for_no_tip_unless_told_to_so_one_may_follow_on_the_receipt(fake, sale):
    sale.send()
    fake.tap(tip=100)

    approval = sale.ask()

    assert (approval.amount, approval.tip, approval.most_capturable) == (475, 0, 5475)
    assert sale.then(CallType.INCREMENT, amount=9000).amount == 9000


def test_the_intent_takes_only_cards_that_can_be_held(fake, sale):
    sale.send()

    order = fake.requests[0][1]
    assert order["allowed_payment_method_types"] == ["card_present"]
    assert order["capture_method"] == "manual"
    assert "capture_method" not in order["payment_method_options"]["card_present"]


def test_a_declined_card_ends_the_checkout_for_good(fake, sale):
    sale.send()
    fake.tap(decline="insufficient_funds")
    fake.fail_next("cancel")

    assert sale.ask() == Unknown("no_answer")
    assert isinstance(sale.ask(), Declined)
    assert statuses(fake) == ["canceled"]
    assert isinstance(sale.send(), Declined)


def test_a_declines_reason_is_read_from_the_intent_or_else_from_its_charge():
    method = {"card_present": CARD}
    error = {"code": "card_declined", "decline_code": "lost_card", "payment_method": method}
    charge = {"failure_code": "card_declined", "outcome": {"reason": "lost_card"}}
    charge["payment_method_details"] = method

    for intent in ({"last_payment_error": error}, {"latest_charge": charge}):
        declined = answers.of_failed_checkout(intent, "card_declined")
        card = replace(VISA, fingerprint=CARD["fingerprint"])
        assert declined == Declined(code="lost_card", raw_code="lost_card", card=card)


def test_a_soft_decline_does_not_end_a_checkout_whose_reader_asks_for_the_chip(fake, sale):
    sale.send()
    fake.tap(decline="offline_pin_required")
    fake.reader["action"] |= {"status": "in_progress", "failure_code": None}

    assert is_pending(sale.ask())


@pytest.mark.parametrize(
    ("failure", "code"),
    [
        ("customer_canceled", "customer_cancelled"),
        ("connection_error", "reader_failed"),
        ("card_declined", "do_not_honor"),
    ],
)
def test_a_failed_action_is_declined_with_its_cause(fake, sale, failure, code):
    sale.send()
    fake.fail_action(failure)

    assert (sale.ask(), statuses(fake)) == (Declined(code=code, raw_code=failure), ["canceled"])


@pytest.mark.parametrize("failure", ["connection_error", None])
def test_a_paid_intent_is_approved_whatever_its_reader_says(fake, sale, failure):
    sale.send()
    fake.tap(reports=False)
    if failure:
        fake.fail_action(failure)

    assert isinstance(sale.ask(), Approved)


def test_a_busy_or_offline_reader_takes_the_same_key_later(fake, sale):
    fake.is_authorizing = True
    assert sale.send() == READER_BUSY
    fake.is_authorizing, fake.reader["status"] = False, "offline"
    assert sale.send() == READER_OFFLINE
    fake.reader["status"] = "online"

    assert is_pending(sale.send())
    assert fake.all("payment_intent") == [fake.on_screen()]


@pytest.mark.parametrize("arrived", [True, False])
def test_a_timeout_at_the_reader_may_still_be_a_payment(fake, sale, arrived):
    fake.fail_next("process_payment_intent", 400, "terminal_reader_timeout")
    assert is_pending(sale.send())
    assert sale.ask() == READER_SILENT

    if arrived:
        fake.tap(intent=fake.intent(sale.call.pending_ref), reports=False)
        assert isinstance(sale.ask(), Approved)
    else:
        assert (sale.abort(), statuses(fake)) == (ABORTED, ["canceled"])


@pytest.mark.parametrize("code", ["terminal_reader_hardware_fault", "resource_missing"])
def test_a_reader_that_cannot_work_declines_the_checkout(fake, sale, code):
    fake.fail_next("process_payment_intent", 400, code)

    assert sale.send() == Declined(code="reader_failed", raw_code=code)
    assert statuses(fake) == ["canceled"]


@pytest.mark.parametrize(
    ("path", "status", "answer"),
    [
        ("POST payment_intents", None, NotSent("no_answer")),
        ("POST payment_intents", 500, NotSent("http_500")),
        ("process_payment_intent", 429, NotSent("http_429")),
        ("process_payment_intent", None, Unknown("no_answer")),
        ("process_payment_intent", 500, Unknown("http_500")),
    ],
)
def test_a_checkout_is_in_doubt_only_once_its_reader_may_have_been_asked(
    fake, sale, path, status, answer
):
    fake.fail_next(path, status, acts=status != 429)

    assert sale.send() == answer
    assert bool(fake.on_screen()) == isinstance(answer, Unknown)


def test_an_amount_that_stripe_refuses_never_reaches_the_reader(fake, new_sale):
    sale = new_sale(amount=10)

    assert sale.send() == Declined(code="not_permitted", raw_code="amount_too_small")
    assert isinstance(sale.abort(), Declined)
    assert set(posts(fake)) == {"POST payment_intents"}


def test_a_checkout_whose_first_answer_was_lost_is_found_on_its_reader(fake, sale):
    fake.fail_next("process_payment_intent", acts=True)
    sale.send()
    fake.tap()

    assert isinstance(sale.ask(), Approved)


def test_a_paid_checkout_that_has_left_its_reader_is_found_by_its_key(fake, sale, new_sale):
    fake.fail_next("process_payment_intent", acts=True)
    sale.send()
    fake.tap()
    new_sale("second").send()

    assert sale.ask() == NEVER_SEEN
    assert isinstance(sale.abort(), Approved)
    fake.search_lags = False
    fake.keys.clear()
    assert isinstance(sale.ask(), Approved)
    assert isinstance(sale.abort(), Approved)


def test_another_sale_that_a_search_turns_up_is_not_taken_for_this_one(fake, sale, new_sale):
    new_sale("other").send()
    found = {"object": "search_result", "data": [{"id": fake.tap().id}], "has_more": False}
    fake.faults.append(("search", (200, found), False))

    assert (sale.ask(), fake.faults) == (NEVER_SEEN, [])


def test_an_inquiry_never_starts_a_checkout(fake, sale):
    assert (sale.ask(), posts(fake)) == (NEVER_SEEN, [])


@pytest.mark.parametrize("has_paid", [True, False])
def test_a_checkout_that_is_sent_again_after_a_restore_is_the_same_one(fake, new_sale, has_paid):
    first = new_sale().send()
    if has_paid:
        fake.tap()

    again = new_sale().send()

    assert (again.provider_ref, isinstance(again, Approved)) == (first.provider_ref, has_paid)
    assert len(statuses(fake)) == 1


def test_a_sale_that_waits_for_its_card_is_replaced_only_once_abandoned(
    fake, sale, new_sale, clock
):
    sale.send()
    clock.advance(minutes=4)
    assert new_sale("second").send() == READER_BUSY
    clock.advance(minutes=2)

    assert is_pending(new_sale("second").send())
    assert sale.ask() == Declined(code="reader_failed", raw_code="action_replaced")
    assert statuses(fake) == ["canceled", "requires_payment_method"]


def test_an_abort_clears_the_reader_and_can_be_repeated(fake, sale):
    sale.send()

    assert (sale.abort(), sale.abort()) == (ABORTED, ABORTED)
    assert (fake.on_screen(), statuses(fake)) == (None, ["canceled"])


@pytest.mark.parametrize("decline", [None, "insufficient_funds"])
def test_an_abort_waits_for_an_authorization_that_is_under_way(fake, sale, decline):
    sale.send()
    fake.is_authorizing = True
    assert is_pending(sale.abort(), NextAction.WAIT)
    fake.tap(decline=decline)
    fake.is_authorizing = False

    if decline:
        assert isinstance(sale.abort(), Declined)
    else:
        assert isinstance(sale.abort(), Approved)
        assert isinstance(sale.then(CallType.CANCEL, is_reversal=True), Approved)
    assert statuses(fake) == ["canceled"]


def test_an_abort_leaves_another_sale_on_the_reader(fake, sale, new_sale, clock):
    sale.send()
    clock.advance(minutes=6)
    other = new_sale("second").send()

    assert sale.abort() == ABORTED
    assert fake.on_screen().id == other.provider_ref


@pytest.mark.parametrize(
    "fault", [(400, "terminal_reader_offline"), (400, "terminal_reader_timeout"), ()]
)
def test_an_abort_needs_no_answer_from_the_reader_and_does_not_block_it(
    fake, sale, new_sale, fault
):
    sale.send()
    fake.fail_next("cancel_action", *fault)

    assert (sale.abort(), statuses(fake)) == (ABORTED, ["canceled"])
    assert is_pending(new_sale("second").send())


@pytest.mark.parametrize("by_key", [True, False])
def test_a_send_that_arrives_after_its_own_abort_cannot_be_paid(fake, sale, by_key):
    if by_key:
        assert isinstance(sale.then(CallType.CANCEL), Approved)
    else:
        assert sale.abort() == ABORTED

    assert isinstance(sale.send(), Declined)
    assert (fake.on_screen(), statuses(fake)) == (None, ["canceled"])


def test_an_abort_ends_a_checkout_whose_key_only_replays_a_server_error(fake, sale):
    fake.fail_next("POST payment_intents", 500)

    assert sale.abort() == Unknown("http_500")
    assert sale.abort() == Declined(code="reader_failed", raw_code="no_intent")


def test_a_cancel_by_key_releases_a_hold_that_till_never_heard_of(fake, sale):
    fake.fail_next("process_payment_intent", acts=True)
    sale.send()
    fake.is_authorizing = True
    assert sale.then(CallType.CANCEL) == Unknown("reader_authorizing")
    fake.tap()

    assert isinstance(sale.then(CallType.CANCEL), Approved)
    assert fake.books() == {}


@pytest.fixture
def captured_at_once(fake, sale):
    sale.send()
    fake.capture_by_itself(fake.tap())
    approval = sale.ask()
    assert (approval.amount, approval.is_captured) == (475, True)
    return sale


def test_the_reversal_of_a_card_that_was_captured_at_once_refunds_it_once(fake, captured_at_once):
    fake.fail_next("POST refunds", acts=True)
    assert captured_at_once.then(CallType.CANCEL, is_reversal=True) == Unknown("no_answer")
    fake.keys.clear()

    assert isinstance(captured_at_once.then(CallType.CANCEL, is_reversal=True), Approved)
    assert fake.books() == {"captured": 475, "refunded": 475}


@pytest.mark.parametrize("is_refused", [True, False])
def test_a_reversal_is_not_approved_while_the_customer_stays_charged(
    fake, captured_at_once, is_refused
):
    fake.refund_status = "failed"
    if is_refused:
        fake.fail_next("POST refunds", 400)

    assert isinstance(captured_at_once.then(CallType.CANCEL, is_reversal=True), Unknown)


def test_a_reversal_never_refunds_a_sale_that_till_has_captured_and_forgotten(fake, sale):
    sale.send()
    fake.tap()
    sale.then(CallType.CAPTURE)

    assert not sale.ask().is_captured
    assert sale.then(CallType.CANCEL, is_reversal=True) == Unknown("intent_succeeded")
    assert fake.books() == {"captured": 475}


def test_a_simulated_reader_is_tapped_with_a_tip(fake, connector, new_sale):
    fake.reader["device_type"] = "simulated_wisepos_e"
    sale = new_sale(ask_for_tip=True)
    sale.send()

    assert connector.readers.simulate_tap(fake.reader["id"], tip=25)
    assert sale.ask().tip == 25
