"""A chargeback counts once, whether its row or its notice comes first, or its row comes twice."""

import pytest

from core.refusals import Refusal
from settlement.adjustments import bookings
from settlement.models import Adjustment
from tests.support.books import balances, failed_checks
from tests.support.factories import StoreFactory
from tests.support.one_sale import kinds
from tests.support.payouts import record, row
from tests.support.point_of_sale import PointOfSale, ok, problem
from worklist.exceptions import Decision
from worklist.models import WorkException


def book(store, clock):
    decision = Decision(by="clerk", reason="Looked up.", now=clock.now())
    bookings.book(WorkException.objects.get(resolved_at=None), store, decision)


@pytest.mark.sweep
@pytest.mark.parametrize("is_booked", [False, True])
def test_what_a_report_shows_as_charged_back_cannot_be_refunded_and_counts_once(
    payer, pos, night, clock, is_booked
):
    sold = pos.sold(1000)
    payer.pay(row("sale", sold, 1000), row("chargeback", sold, -600))

    exception = WorkException.objects.get()
    assert exception.merchant == pos.store
    assert sold["payment_id"] in exception.detail
    if is_booked:
        book(pos.store, clock)
    assert problem(pos.refund(sold, 401))[1] == "amount_too_large"
    ok(pos.refund(sold, 400), 201)
    assert not failed_checks()

    payer.charge_back(sold, 600)
    assert record(sold).amount_disputed == 600
    assert not failed_checks()
    for _ in range(2):
        clock.advance(hours=1)
        night.work(2)
    night.funds()

    assert (record(sold).amount_disputed, kinds()) == (600, [])
    assert balances() == {
        "merchant_payable": 50,
        "fee_revenue": -50,
        "acquirer_receivable": 400,
        "acquirer_clearing": -400,
    }


@pytest.mark.parametrize("word", ["row", "notice"])
def test_a_chargeback_that_is_reversed_can_be_refunded_again(payer, pos, night, word):
    sold = pos.sold(1000)
    payer.pay(row("sale", sold, 1000), row("chargeback", sold, -1000))

    if word == "row":
        payer.pay(row("chargeback", sold, 1000))
    else:
        payer.charge_back(sold, 1000, "won")
        night.work(2)

    ok(pos.refund(sold, 1000), 201)


@pytest.mark.parametrize("outcome", ["won", "lost"])
def test_a_debit_beyond_what_the_disputes_explain_posts_nothing(payer, outcome):
    sold = PointOfSale(StoreFactory(funding="direct")).sold(1000)
    payer.charge_back(sold, 1000)
    payer.charge_back(sold, 1000, outcome)
    reversal = [row("chargeback", sold, 1000)] * (outcome == "won")
    payer.pay(row("sale", sold, 1000), row("chargeback", sold, -1000, 750), *reversal)
    before = balances()

    payer.pay(row("chargeback", sold, -1000, 750))

    assert (balances(), kinds()) == (before, ["payout_unexplained"])


@pytest.mark.sweep
@pytest.mark.parametrize("order", ["won lost row", "won row lost", "lost row"])
def test_a_second_chargeback_is_posted(payer, pos, night, order):
    sold = pos.sold(1000)
    payer.charge_back(sold, 1000)
    payer.pay(row("sale", sold, 1000), (*row("chargeback", sold, -1000), "first"))
    payer.pay((*row("chargeback", sold, 1000), "reversal"))

    for step in order.split():
        if step == "row":
            payer.pay((*row("chargeback", sold, -1000), "second"))
        else:
            payer.charge_back(sold, 1000, step)
    night.work(2)

    assert (kinds(), record(sold).amount_disputed) == ([], 1000)
    assert not {"acquirer_clearing", "acquirer_receivable"} & balances().keys()


def test_a_row_that_an_earlier_report_had_posts_nothing_and_bars_no_refund(
    payer, pos, night, clock
):
    sold = pos.sold(1000)
    payer.charge_back(sold, 1000, "won")
    taken, fee = (*row("chargeback", sold, -1000, 750), "a"), (*row("fee", "invoice", 0, 7), "b")
    payer.pay(row("sale", sold, 1000), taken, row("chargeback", sold, 1000), fee, fee)
    before = balances()

    payer.pay(taken)
    night.work(2)
    with pytest.raises(Refusal, match="only to no store"):
        book(pos.store, clock)
    payer.pay(fee)

    assert (balances(), kinds()) == (before, ["payout_unexplained"] * 2)
    assert all("batch-0001" in each.detail for each in WorkException.objects.all())
    assert record(sold).amount_disputed == 0


def test_a_whole_report_under_another_number_is_refused(payer, pos):
    rows = [row("sale", pos.sold(1000), 1000, 20), row("fee", "invoice-1", 0, 7)]
    payer.pay(*rows)
    before = balances()

    with pytest.raises(Refusal, match="same rows as payout batch-0001"):
        payer.pay(*rows)

    assert (balances(), kinds(), Adjustment.objects.count()) == (before, ["result_refused"], 1)
