"""Checkouts through Till's API and its inbox, on the sandbox's Adyen and its pretend reader."""

import logging
from io import BytesIO

import pytest
from django.apps import apps

from acquirers import reader_assignments
from core.db.sql import execute
from disputes import cases
from disputes.models import Dispute
from funding.models import StatementAccount
from funding.models.bank import account_digest
from inbox import handlers
from payments.engine.steps import Caller
from payments.lookup import long_polls
from sandbox.bank import cards
from tests.support.banks import ACCOUNTS
from tests.support.books import balances, failed_checks, open_exceptions
from tests.support.factories import StoreFactory
from tests.support.night import Night
from tests.support.point_of_sale import ok, problem
from tests.support.statements import OPERATOR, mt940, take


@pytest.fixture
def acquirer(banks, clock):
    return banks.add_acquirer("adyen")


@pytest.fixture
def store(acquirer):
    return StoreFactory(with_route__primary_id=acquirer.id)


@pytest.fixture(autouse=True)
def paired(banks, acquirer, store, pos, clock):
    reference = banks.add_reader(store.id, "adyen", currency=store.currency)
    who = {"by": "staff", "is_staff": True, "now": clock.now()}
    reader_assignments.pair(pos.terminal, acquirer=acquirer, reference=reference, **who)
    yield
    assert not failed_checks()


@pytest.fixture
def ring_up(pos):
    return lambda **body: pos.post("/v1/checkouts", amount=475, currency="USD", **body)


@pytest.fixture
def hear(banks, acquirer, clock):
    """Deliver the waiting webhooks twice, the latest first, and what Till's reactions cause."""

    def delivered():
        while webhooks := banks.collect_webhooks("adyen"):
            assert set(banks.deliver(acquirer, webhooks[::-1] * 2)) == {200}
            clock.advance(seconds=10)
            while handlers.handle_next(now=clock.now()):
                pass

    return delivered


@pytest.fixture
def held(banks, store, pos, ring_up, hear):
    def tapped(token="tok_visa", tip=100):
        payment = ok(ring_up(ask_for_tip=True), 202)
        assert banks.tap(store.id, token, tip=tip)
        hear()
        return pos.read(payment)

    return tapped


def test_a_tipped_checkout_settles_from_its_report_and_meets_the_bank_statement(
    banks, pos, held, hear, clock, caplog
):
    caplog.set_level(logging.DEBUG)
    StatementAccount.objects.create(name="Ours", digest=account_digest(OPERATOR), currency="USD")
    sold = ok(pos.capture(held()))
    ok(pos.refund(sold, 75), 201)
    clock.advance(days=1)
    banks.close_batches()
    hear()
    fees, night = 6 + 2 * 11, Night(clock)  # 1% of the sale, and a fixed fee for each row.

    night.work(2)
    night.funds()
    take(mt940(3, (500 - fees, "ADYEN")))

    assert (sold["tip"], pos.read(sold)["state"], open_exceptions()) == (100, "settled", [])
    assert (balances()["bank"], balances()["acquirer_fees"]) == (500 - fees, fees)
    tables = [each._meta.db_table for each in apps.get_models()]
    seen = caplog.text + str([execute(f"SELECT * FROM {table}") for table in tables])
    face = cards.face("tok_visa")
    details = [f"{face.first6} ", face.holder, face.fingerprint, f"/{face.expiry_year}"]
    credentials = ("api_key", "webhook_secret", "webhook_password", "report_key")
    secrets = [ACCOUNTS["adyen"][name] for name in credentials]
    assert [each for each in details + secrets if each in seen] == []


@pytest.mark.parametrize("fate", ["arrives", "reply lost"])
def test_a_checkout_ends_without_any_webhook(banks, store, pos, ring_up, wire, recover, fate):
    wire.script(fate)
    ring_up(key="sale", capture="automatic")
    payment = ok(ring_up(key="sale", capture="automatic"), 202)

    assert banks.tap(store.id)
    recover(seconds=30)

    assert (pos.read(payment)["state"], banks.books()) == ("captured", {"captured": 475})


def test_a_reader_that_cannot_take_the_sale_says_so(banks, store, pos, ring_up, hear):
    banks.change_reader(store.id, is_offline=True)
    assert problem(ring_up()) == (503, "reader_offline")

    banks.change_reader(store.id, is_offline=False, is_busy=True)
    payment = ok(ring_up(), 202)
    hear()
    assert pos.read(payment)["decline_code"] == "reader_busy"


def test_an_approval_stands_although_the_clock_went_back_since_the_reader_was_offline(
    banks, store, pos, ring_up, hear, clock
):
    banks.change_reader(store.id, is_offline=True)
    assert problem(ring_up(key="k")) == (503, "reader_offline")
    banks.change_reader(store.id, is_offline=False)
    clock.advance(seconds=-15)

    payment = ok(ring_up(key="k"), 202)
    assert banks.tap(store.id)
    hear()

    assert ok(pos.capture(pos.read(payment)))["state"] == "captured"
    hear()
    assert (banks.books(), open_exceptions()) == ({"captured": 475}, [])


@pytest.mark.parametrize("token", ["tok_visa", "tok_interac"])  # Interac is captured at once.
def test_a_tap_that_beats_the_cancel_is_given_back(banks, store, pos, ring_up, hear, token):
    payment = ok(ring_up(), 202)
    banks.tap(store.id, token)

    assert ok(pos.cancel(payment))["state"] == "cancelled"

    hear()
    books = banks.books(token)
    assert (books.get("open_holds"), books.get("captured")) == (None, books.get("refunded"))
    assert open_exceptions() == []


def test_a_tip_on_the_receipt_waits_for_the_raised_hold(banks, pos, held, hear, monkeypatch):
    monkeypatch.setattr(long_polls.CALLS, "wait", lambda *_: False)  # No webhook comes in time.
    payment = held(tip=0)

    assert problem(pos.capture(payment, tip=200, key="c")) == (504, "outcome_unknown")
    hear()

    assert ok(pos.capture(payment, tip=200, key="c"))["state"] == "captured"
    assert banks.books() == {"captured": 675}


def test_a_capture_whose_reply_is_lost_is_ended_by_its_webhook(banks, pos, held, hear, wire):
    payment = held()
    wire.script("reply lost")
    assert problem(pos.capture(payment)) == (504, "outcome_unknown")

    hear()

    assert (pos.read(payment)["state"], banks.books()) == ("captured", {"captured": 575})


def test_a_refund_and_a_capture_that_fail_late_reach_a_person(banks, pos, held, hear):
    sold = ok(pos.capture(held()))
    ok(pos.refund(sold, 75), 201)

    banks.fail_refunds("tok_visa"), hear()
    banks.fail_captures("tok_visa"), hear()

    assert pos.read(sold)["refunds"][0]["state"] == "failed"
    assert len(open_exceptions()) == 2


@pytest.mark.parametrize("call", ["capture", "refund"])
def test_a_late_failure_that_overtakes_a_lost_reply_is_still_a_late_failure(
    banks, pos, held, hear, wire, recover, clock, call
):
    """The report lists the call and its undoing, so Till's books must have both."""
    payment = held() if call == "capture" else ok(pos.capture(held()))
    hear()
    wire.script("reply lost")
    unanswered = pos.capture(payment) if call == "capture" else pos.refund(payment, 75)
    assert problem(unanswered) == (504, "outcome_unknown")
    getattr(banks, f"fail_{call}s")("tok_visa")

    hear()
    recover(seconds=30)
    banks.close_batches()
    hear()
    Night(clock).work(2)

    assert [kind for kind, _ in open_exceptions()] == [f"{call}_failed"]
    assert balances().get("acquirer_clearing", 0) == 0


def test_a_contested_chargeback_is_won(banks, store, pos, held, hear, clock):
    ok(pos.capture(held()))
    banks.dispute("tok_visa"), hear()
    files, owner = {"slip.pdf": BytesIO(b"%PDF-1")}, Caller(merchant=store, name="owner")

    cases.contest_dispute(owner, Dispute.objects.get().id, "She signed.", files, now=clock.now())
    Night(clock).funds(), hear()

    assert Dispute.objects.get().state == "won"
