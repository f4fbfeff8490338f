"""A payout may list a sale or a refund while Till still waits for the answer to its call."""

from dataclasses import replace

import pytest

from acquirers.connectors.http import HttpConnector
from acquirers.protocol import Unknown
from core.refusals import Refusal
from settlement.adjustments import bookings
from settlement.models import Part
from settlement.results import stray_retries
from tests.support.books import balances, open_exceptions
from tests.support.payouts import fail, record, row
from tests.support.point_of_sale import ok
from worklist.exceptions import Decision
from worklist.models import WorkException

LOOKS_LIKE_A_CARD = "4242424242424242"


@pytest.fixture
def lost(monkeypatch):
    """The types of call whose answers are lost. Refunds get a reference of sixteen digits."""
    send, lost = HttpConnector.send, set()

    def lossy(self, call, *, deadline):
        answer = send(self, call, deadline=deadline)
        if call.type in lost:
            return Unknown("timeout")
        return replace(answer, provider_ref=LOOKS_LIKE_A_CARD) if call.type == "refund" else answer

    monkeypatch.setattr(HttpConnector, "send", lossy)
    return lost


def assert_cannot_be_booked(clock, *stores, why):
    decision = Decision(by="clerk", reason="It is our sale.", now=clock.now())
    exception = WorkException.objects.get(kind="extra_theirs", resolved_at=None)
    for store in stores:
        with pytest.raises(Refusal, match=why):
            bookings.book(exception, store, decision)


@pytest.mark.sweep
@pytest.mark.parametrize("then", ["nothing", "missing", "fails"])
def test_a_sale_that_is_paid_out_before_its_answer_settles_once_that_comes(
    payer, pos, night, clock, lost, then
):
    held = pos.held(1000)
    lost.add("capture")
    assert pos.capture(held, key="k").status_code == 504
    payer.pay(row("sale", held, 1000, 20))
    stray_retries.retry(payer.acquirer, now=clock.now())
    assert_cannot_be_booked(clock, pos.store, None, why="has no answer yet")
    lost.clear()
    clock.advance(minutes=1)
    ok(pos.capture(held, key="k"))
    assert_cannot_be_booked(clock, pos.store, None, why="is Till's own")
    if then == "missing":
        clock.advance(days=6)
        payer.pay()
    elif then == "fails":
        fail(held)
        payer.pay(row("capture_failure", held, -1000))

    night.work(2)
    stray_retries.retry(payer.acquirer, now=clock.now())

    if then == "fails":
        assert balances() == {"acquirer_fees": 20, "acquirer_receivable": -20}
        assert open_exceptions() == [("capture_failed", held["payment_id"])]
    else:
        assert (record(held).state, open_exceptions()) == ("settled", [])
        assert (balances()["merchant_payable"], balances()["acquirer_receivable"]) == (-950, 980)
        assert not Part.objects.filter(answered_at=None).exists()


def test_a_refund_that_is_withheld_before_its_answer_settles_once_that_comes(
    payer, pos, night, clock, lost
):
    sold = pos.sold(1000)
    lost.add("refund")
    assert pos.refund(sold, 300, key="k").status_code == 504
    payer.pay(row("sale", sold, 1000), row("refund", LOOKS_LIKE_A_CARD, -300))
    assert_cannot_be_booked(clock, pos.store, None, why="has no answer yet")
    lost.clear()
    clock.advance(minutes=1)
    refund = ok(pos.refund(sold, 300, key="k"), 201)
    assert_cannot_be_booked(clock, pos.store, None, why="is Till's own")

    night.work(2)

    assert (record(refund).state, open_exceptions()) == ("settled", [])
    assert (balances()["merchant_payable"], balances()["acquirer_receivable"]) == (-650, 700)


def test_a_second_row_for_a_sale_can_be_booked_only_to_no_store(payer, pos, clock):
    sale = row("sale", pos.sold(1000), 1000)
    payer.pay(sale, sale)
    assert_cannot_be_booked(clock, pos.store, why="is Till's own")

    decision = Decision(by="clerk", reason="Paid twice.", now=clock.now())
    bookings.book(WorkException.objects.get(), None, decision)

    assert (balances()["merchant_payable"], balances()["unallocated"]) == (-950, -1000)


def test_a_call_that_began_before_a_report_bars_its_row_even_if_the_clock_went_back(
    payer, pos, clock, lost
):
    sold = pos.sold(1000)
    lost.add("refund")
    assert pos.refund(sold, 300).status_code == 504
    clock.advance(hours=-1)

    payer.pay(row("refund", LOOKS_LIKE_A_CARD, -300))

    assert_cannot_be_booked(clock, pos.store, None, why="has no answer yet")


def test_a_call_that_began_after_a_report_does_not_bar_its_row(payer, pos, clock, lost):
    sold = pos.sold(1000)
    payer.pay(row("refund", "web-shop", -300))
    clock.advance(hours=-1)
    lost.add("refund")
    assert pos.refund(sold, 300).status_code == 504

    decision = Decision(by="clerk", reason="The web shop's.", now=clock.now())
    bookings.book(WorkException.objects.get(), None, decision)

    assert balances()["unallocated"] == 300
