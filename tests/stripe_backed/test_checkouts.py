"""Checkouts through Till's API, on the sandbox's Stripe and its pretend reader."""

import pytest

from acquirers import pairing
from acquirers.connectors import connector_for
from acquirers.payouts import Movement
from payments.models import Attempt
from tests.support.banks import ACCOUNTS
from tests.support.books import failed_checks
from tests.support.factories import StoreFactory
from tests.support.reader import ok, problem


@pytest.fixture
def acquirer(banks, clock):
    return banks.add_acquirer("stripe")


@pytest.fixture
def store(acquirer):
    return StoreFactory(with_route__primary_id=acquirer.id)


@pytest.fixture(autouse=True)
def paired(banks, acquirer, store, reader, clock):
    reference = banks.add_reader(store.id, "stripe")
    who = {"by": "staff", "is_staff": True, "now": clock.now()}
    pairing.pair(reader.terminal, acquirer=acquirer, reference=reference, **who)
    yield
    assert not failed_checks()


@pytest.fixture
def ring_up(reader):
    return lambda **body: reader.post("/v1/checkouts", amount=475, currency="USD", **body)


@pytest.fixture
def outcome(reader, recover):
    """The payment, once Till has asked about it. No webhook is delivered."""

    def after_asking(payment):
        recover(seconds=30)
        return reader.read(payment)

    return after_asking


def test_a_checkout_is_tipped_captured_refunded_and_paid_out(
    banks, acquirer, store, reader, ring_up, outcome
):
    payment = ok(ring_up(ask_for_tip=True), 202)
    assert outcome(payment)["next_action"] == {"type": "present_card"}
    assert banks.tap(store.id, tip=100)

    held = outcome(payment)
    assert (held["state"], held["tip"], held["card"]["brand"]) == ("authorized", 100, "visa")
    ok(reader.refund(ok(reader.capture(held)), 75), 201)

    assert banks.books() == {"captured": 575, "refunded": 75}
    banks.close_batches()
    listing = connector_for(acquirer).payout_listing
    [payout] = listing.payouts()
    movements = list(listing.movements(payout))
    assert {each.kind: each.amount for each in movements} == {
        Movement.Kind.SALE: 575,
        Movement.Kind.REFUND: -75,
    }
    assert payout.amount == sum(each.amount - each.fee for each in movements)


def test_a_tip_on_the_receipt_is_overcaptured(banks, store, reader, ring_up, outcome):
    payment = ok(ring_up(), 202)
    banks.tap(store.id)

    ok(reader.capture(outcome(payment), tip=300))

    assert banks.books() == {"captured": 775}
    assert not Attempt.objects.filter(type="increment").exists()


@pytest.mark.parametrize(
    ("token", "code"),
    [
        ("tok_declined", "insufficient_funds"),
        ("tok_stolen", "stolen_card"),
        ("tok_interac", "not_permitted"),
    ],
)
def test_a_card_that_is_declined_or_cannot_be_held_is_not_charged(
    banks, store, ring_up, outcome, token, code
):
    payment = ok(ring_up(capture="automatic"), 202)
    banks.tap(store.id, token)

    failed = outcome(payment)

    assert (failed["state"], failed["decline_code"], banks.books(token)) == ("failed", code, {})


def test_the_customer_can_cancel_on_the_reader(banks, store, ring_up, outcome):
    payment = ok(ring_up(), 202)
    assert banks.press_cancel(store.id)

    assert outcome(payment)["decline_code"] == "customer_cancelled"
    ok(ring_up(), 202)


@pytest.mark.parametrize(
    ("condition", "answer"),
    [("is_busy", (409, "reader_busy")), ("is_offline", (503, "reader_offline"))],
)
def test_a_checkout_that_the_reader_turns_away_can_be_sent_again(
    banks, store, ring_up, outcome, condition, answer
):
    banks.change_reader(store.id, **{condition: True})
    assert problem(ring_up(key="k", capture="automatic")) == answer
    banks.change_reader(store.id, **{condition: False})

    payment = ok(ring_up(key="k", capture="automatic"), 202)
    banks.tap(store.id)

    assert (outcome(payment)["state"], banks.books()) == ("captured", {"captured": 475})


@pytest.mark.parametrize(("is_silent", "token"), [(True, "tok_visa"), (False, "tok_lost_hold")])
def test_a_payment_stands_although_its_reader_never_reports_it(
    banks, store, ring_up, outcome, is_silent, token
):
    banks.change_reader(store.id, is_silent=is_silent)
    payment = ok(ring_up(), 202)
    banks.tap(store.id, token)

    assert (outcome(payment)["state"], banks.books(token)) == ("authorized", {"open_holds": 1})


@pytest.mark.parametrize("is_customer_quicker", [True, False])
def test_a_cancelled_checkout_leaves_no_hold(banks, store, reader, ring_up, is_customer_quicker):
    payment = ok(ring_up(), 202)
    if is_customer_quicker:
        banks.tap(store.id)

    assert ok(reader.cancel(payment))["state"] == "cancelled"
    assert (banks.tap(store.id), banks.books()) == (False, {})


def test_a_card_that_is_tapped_after_a_cancel_that_the_reader_missed_is_not_charged(
    banks, store, reader, ring_up
):
    payment = ok(ring_up(), 202)
    banks.change_reader(store.id, is_silent=True)

    assert ok(reader.cancel(payment))["state"] == "cancelled"
    assert (banks.tap(store.id), banks.books()) == (True, {})


def test_a_checkout_that_nobody_pays_expires_and_frees_the_reader(
    banks, store, ring_up, recover, outcome
):
    payment = ok(ring_up(), 202)

    recover(minutes=4)

    assert (outcome(payment)["state"], banks.tap(store.id)) == ("expired", False)
    ok(ring_up(), 202)


def test_a_simulated_reader_is_registered_by_its_code(acquirer):
    readers = connector_for(acquirer).readers

    device = readers.register("simulated-wpe", label="Bench")

    listed = {each.reference for each in readers.devices()}
    assert listed == {device.reference, ACCOUNTS["stripe"]["reader"]}
