"""Every store here pays 2% and 30 cents a sale, so 50 on 1000."""

import pytest

from acquirers.protocol import TryLater
from funding.models import DepositItem, Expectation
from settlement.models import Part
from tests.support.books import balances, events, failed_checks, open_exceptions
from tests.support.decisions import write_off
from tests.support.factories import StoreFactory
from tests.support.payouts import fail, row
from tests.support.point_of_sale import PointOfSale, ok, problem
from tests.support.results import bring, file_and_send, line, result


def owed_in_deposits(night):
    night.funds()
    return sum(item.net for item in DepositItem.objects.filter(brought_forward=0))


def test_a_capture_that_fails_before_it_settles_is_reversed_whole_and_once(payer, pos, night):
    sold = pos.sold(1000)

    fail(sold)
    fail(sold)
    night.clock.advance(days=9)
    payer.pay()

    assert (pos.read(sold)["state"], balances()) == ("written_off", {})
    assert events().count("payment.capture_failed") == 1
    assert open_exceptions() == [("capture_failed", sold["payment_id"])]
    assert problem(pos.refund(sold, 100)) == (409, "invalid_state")


@pytest.mark.sweep
@pytest.mark.parametrize("funding", ["platform", "direct"])
@pytest.mark.parametrize("order", ["sale hook row", "sale row hook", "hook sale row"])
def test_a_failed_capture_is_taken_back_once_in_whatever_order_till_hears(
    payer, night, funding, order
):
    sold = PointOfSale(StoreFactory(funding=funding)).sold(1000)
    steps = {
        "sale": lambda: payer.pay(row("sale", sold, 1000, 40)),
        "row": lambda: payer.pay(row("capture_failure", sold, -1000)),
        "hook": lambda: fail(sold),
    }

    for name in order.split():
        steps[name]()

    # A direct store bears the real fee. The operator keeps its own only on a sale that settled.
    borne = 40 if funding == "direct" else 50 * order.startswith("sale")
    assert (owed_in_deposits(night), "acquirer_clearing" in balances()) == (-borne, False)
    assert events().count("payment.capture_failed") == 1
    assert open_exceptions() == [("capture_failed", sold["payment_id"])]


def test_a_settled_sale_that_fails_leaves_the_deposits_alone_until_a_payout_takes_it(
    payer, pos, night
):
    sold = pos.sold(1000)
    payer.pay(row("sale", sold, 1000))

    fail(sold)

    assert (owed_in_deposits(night), balances()["merchant_payable"]) == (950, 50)


def test_a_sale_is_taken_back_only_whole_and_only_once(payer, pos):
    sold = pos.sold(1000)
    payer.pay(row("sale", sold, 1000), row("capture_failure", sold, -999))
    assert pos.read(sold)["state"] == "settled"

    payer.pay(*[row("capture_failure", sold, -1000)] * 2)

    kinds = [kind for kind, _ in open_exceptions()]
    assert kinds == ["capture_failed", "payout_unexplained", "payout_unexplained"]
    assert "acquirer_receivable" not in balances()


@pytest.mark.parametrize(("refunded", "state"), [(400, "written_off"), (1000, "refunded")])
def test_the_refunds_of_a_failed_capture_stand_until_they_fail_too(payer, pos, refunded, state):
    sold = pos.sold(1000)
    refund = ok(pos.refund(sold, refunded), 201)

    fail(sold)
    assert (pos.read(sold)["state"], balances()["merchant_payable"]) == (state, refunded)
    fail(refund)

    assert (pos.read(sold)["state"], balances()) == ("written_off", {})


def test_a_capture_fails_only_once_its_refund_has_an_answer(payer, pos, wire, recover):
    sold = pos.sold(1000)
    wire.script("reply lost")
    assert pos.refund(sold, 1000).status_code == 504

    with pytest.raises(TryLater, match="no answer yet"):
        fail(sold)
    recover(minutes=10)
    fail(sold)

    assert balances()["merchant_payable"] == 1000


def test_a_failure_ends_the_exception_for_a_sale_that_payouts_left_out(payer, pos, clock):
    sold = pos.sold(1000)
    clock.advance(days=6)
    payer.pay()

    fail(sold)

    assert (open_exceptions(), balances()) == ([("capture_failed", sold["payment_id"])], {})


def test_where_files_settle_a_failed_sale_and_its_refund_are_never_filed(pos, night):
    sold = pos.sold(1000)
    ok(pos.refund(sold, 400), 201)

    fail(sold)
    night.passes()

    assert (Part.objects.count(), balances(), failed_checks()) == (0, {}, set())


def test_where_files_settle_a_failure_waits_for_the_answer_and_is_expected_back(pos, night):
    sold = pos.sold(1000)
    refund = ok(pos.refund(sold, 400), 201)
    file_and_send(night.clock)
    with pytest.raises(TryLater, match="yet to answer"):
        fail(sold)
    night.work()

    fail(refund)
    fail(sold)

    assert owed_in_deposits(night) == -50
    assert sorted(Expectation.objects.values_list("amount", flat=True)) == [-1000, 400, 600]
    assert (balances(), failed_checks()) == ({"merchant_payable": 50, "fee_revenue": -50}, set())


def test_a_failures_row_that_must_wait_holds_up_no_other_and_is_posted_later(
    payer, pos, wire, recover, night
):
    sold = pos.sold(1000)
    wire.script("reply lost")
    pos.refund(sold, 400)
    rows = row("sale", sold, 1000), row("capture_failure", sold, -1000), row("fee", "f-1", 0, 7)
    assert "1 adjustments, 1 payout_unexplained, 1 settled" in payer.pay(*rows)

    recover(minutes=10)
    night.work(2)

    assert open_exceptions() == [("capture_failed", sold["payment_id"])]


@pytest.mark.parametrize("bearer", ["merchant_payable", "settlement_loss"])
def test_a_sale_that_settled_short_fails_at_the_banks_amount(pos, night, bearer):
    sold = pos.sold(1000)
    bring(result(file_and_send(night.clock).id, line(sold, 900)))
    write_off("amount_mismatch", bearer)

    fail(sold)

    assert balances() == {"merchant_payable": 50, "fee_revenue": -50}
    assert owed_in_deposits(night) == -50
    assert not failed_checks()


@pytest.mark.parametrize("funding", ["platform", "direct"])
def test_a_refund_that_settled_short_fails_at_the_banks_amount(night, funding):
    pos = PointOfSale(StoreFactory(funding=funding))
    sold = pos.sold(1000)
    refund = pos.refund(sold, 300).json()
    bring(result(file_and_send(night.clock).id, line(sold, 1000), line(refund, 250)))
    write_off("amount_mismatch", "merchant_payable")

    fail(refund)

    assert (balances()["acquirer_receivable"], balances()["merchant_payable"]) == (1000, -950)
    assert owed_in_deposits(night) == 950
    assert not failed_checks()
