"""Checkouts through Till's API, on the sandbox's Stripe and its pretend reader."""

from io import BytesIO

import pytest

from acquirers import reader_assignments
from acquirers.gateway.dispatch import connector_for
from disputes import cases
from disputes.models import Dispute
from funding.models import StatementAccount
from funding.models.bank import account_digest
from inbox.models import InboundEvent
from payments.engine.steps import Caller
from payments.models import Attempt
from tests.support.banks import ACCOUNTS
from tests.support.books import balances, failed_checks, open_exceptions
from tests.support.factories import StoreFactory
from tests.support.night import Night
from tests.support.point_of_sale import ok, problem
from tests.support.statements import OPERATOR, mt940, take


@pytest.fixture
def acquirer(banks, clock):
    return banks.add_acquirer("stripe")


@pytest.fixture
def store(acquirer):
    return StoreFactory(with_route__primary_id=acquirer.id)


@pytest.fixture(autouse=True)
def paired(banks, acquirer, store, pos, clock):
    reference = banks.add_reader(store.id, "stripe")
    who = {"by": "staff", "is_staff": True, "now": clock.now()}
    reader_assignments.pair(pos.terminal, acquirer=acquirer, reference=reference, **who)
    yield
    assert not failed_checks()


@pytest.fixture
def ring_up(pos):
    return lambda **body: pos.post("/v1/checkouts", amount=475, currency="USD", **body)


@pytest.fixture
def outcome(pos, recover):
    """The payment, once Till has asked about it. No webhook is delivered."""

    def after_asking(payment):
        recover(seconds=30)
        return pos.read(payment)

    return after_asking


@pytest.fixture
def sold(banks, store, pos, ring_up, outcome):
    payment = ok(ring_up(ask_for_tip=True), 202)
    assert outcome(payment)["next_action"] == {"type": "present_card"}
    assert banks.tap(store.id, tip=100)
    held = outcome(payment)
    assert (held["state"], held["tip"], held["card"]["brand"]) == ("authorized", 100, "visa")
    return ok(pos.capture(held))


def test_a_tipped_checkout_settles_from_a_payout_and_meets_the_bank_statement(
    banks, pos, sold, clock
):
    StatementAccount.objects.create(name="Ours", digest=account_digest(OPERATOR), currency="USD")
    ok(pos.refund(sold, 75), 201)
    clock.advance(days=1)
    banks.close_batches()
    fee, night = 21, Night(clock)  # 2.7% and 5 cents.

    night.work(2)
    night.funds()
    take(mt940(3, (500 - fee, "STRIPE")))

    assert (pos.read(sold)["state"], open_exceptions()) == ("settled", [])
    assert (balances()["bank"], balances()["acquirer_fees"]) == (500 - fee, fee)
    assert "acquirer_receivable" not in balances()


def test_a_readers_event_ends_the_checkout_and_leaves_no_card_details(
    banks, acquirer, store, pos, ring_up
):
    payment = ok(ring_up(capture="automatic"), 202)
    banks.tap(store.id)
    webhooks = banks.collect_webhooks("stripe")

    assert set(banks.deliver(acquirer, webhooks * 2)) == {204}

    assert (pos.read(payment)["state"], banks.books()) == ("captured", {"captured": 475})
    kept = {"object": "terminal.reader", "id": ACCOUNTS["stripe"]["reader"]}
    assert [each.document for each in InboundEvent.objects.all()] == [kept]


def test_a_checkouts_refund_that_fails_late_is_given_back(banks, acquirer, pos, sold):
    ok(pos.refund(sold, 75), 201)
    banks.fail_refunds("tok_visa")

    banks.deliver(acquirer)

    now = pos.read(sold)
    assert (now["amount_refunded"], now["refunds"][0]["state"]) == (0, "failed")


def test_a_checkouts_dispute_is_found_and_won_with_no_event(banks, store, sold, clock):
    banks.dispute("tok_visa")
    night = Night(clock)
    night.funds()
    files, owner = {"slip.pdf": BytesIO(b"%PDF-1")}, Caller(merchant=store, name="owner")

    cases.contest_dispute(owner, Dispute.objects.get().id, "She signed.", files, now=clock.now())
    for _ in range(2):
        clock.advance(hours=1)
        night.funds()

    assert Dispute.objects.get().state == "won"


def test_a_tip_on_the_receipt_is_overcaptured(banks, store, pos, ring_up, outcome):
    payment = ok(ring_up(), 202)
    banks.tap(store.id)

    ok(pos.capture(outcome(payment), tip=300))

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
def test_a_cancelled_checkout_leaves_no_hold(banks, store, pos, ring_up, is_customer_quicker):
    payment = ok(ring_up(), 202)
    if is_customer_quicker:
        banks.tap(store.id)

    assert ok(pos.cancel(payment))["state"] == "cancelled"
    assert (banks.tap(store.id), banks.books()) == (False, {})


def test_a_card_that_is_tapped_after_a_cancel_that_the_reader_missed_is_not_charged(
    banks, store, pos, ring_up
):
    payment = ok(ring_up(), 202)
    banks.change_reader(store.id, is_silent=True)

    assert ok(pos.cancel(payment))["state"] == "cancelled"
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
