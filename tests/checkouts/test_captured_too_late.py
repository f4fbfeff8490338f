"""Till hears of a capture in Adyen's Customer Area only after its release has ended. Staff follow
the manual, and the store is paid exactly what Adyen has kept of the customer's money."""

import pytest
import urllib3

from funding.models import Deposit, Expectation
from payments.models import Payment
from settlement.adjustments import bookings
from settlement.exceptions import resolutions
from settlement.models import Adjustment
from tests.support.books import balances, failed_checks
from tests.support.decisions import decided, raised
from tests.support.night import Night
from tests.support.one_sale import kinds
from tests.support.point_of_sale import ok
from tests.support.roles import as_role
from tests.support.shops import (
    Shop,
    capture_at_adyen,
    pay_out,
    ring_up,
    tap_unheard,
)
from worklist.models import WorkException

pytestmark = pytest.mark.usefixtures("no_webhook_comes_in_time")


# Adyen takes 1% of the 4000 that is captured, and 11 for each sale and refund.
CAPTURED, COSTS, FEE = 4000, 40, 11


@pytest.fixture(params=["platform", "direct"])
def adyen(request, banks, clock):
    return Shop("adyen", banks, clock, funding=request.param)


def hold_expires(adyen, recover):
    adyen.paid(5000)
    capture_at_adyen(adyen.banks, CAPTURED)
    recover(hours=9)


def store_cancels(adyen, recover):
    held = adyen.paid(5000)
    capture_at_adyen(adyen.banks, CAPTURED)
    ok(adyen.cancel(held))


def checkout_expires(adyen, recover):
    ok(ring_up(adyen), 202)
    hold, _, _ = tap_unheard(adyen)
    adyen.banks.change_reader(adyen.store.id, is_offline=True)
    for _ in range(3):
        recover(minutes=5)
    capture_at_adyen(adyen.banks, CAPTURED, hold)
    adyen.banks.change_reader(adyen.store.id, is_offline=False)
    recover(minutes=6)


def hear_too_late(adyen, recover):
    """The exceptions ask only for a person's attention."""
    assert Payment.objects.get().state in ("cancelled", "expired")
    for _ in range(3):
        adyen.hear()
        recover(minutes=1)
    assert set(kinds()) - {"cancel_failed"} == {"capture_unbooked"}
    with as_role("till_staff"):
        for exception in WorkException.objects.all():
            resolutions.close_exception(exception, decided())


def refund_at_adyen(banks):
    hold = Payment.objects.get().provider_ref
    reply = urllib3.request(
        "POST",
        f"{banks.sandbox_url}/adyen/checkout/v72/payments/{hold}/refunds",
        headers={"X-API-Key": "adyen-api-key"},
        json={"merchantAccount": "LatteLanePOS", "amount": {"currency": "EUR", "value": CAPTURED}},
    )
    assert reply.status == 201


def pay_out_past_adyens_time(adyen):
    """Only a batch that has trade is paid out. This sale is of 10000, and costs 100."""
    adyen.clock.advance(days=15)
    ok(adyen.capture(adyen.paid(10_000)))
    pay_out(adyen)


def rows():
    named = Adjustment.objects.filter(kind__in=["sale", "refund"]).order_by("-amount")
    return list(named.values_list("amount", "status"))


def assert_store_is_paid(adyen, *, kept, adyens_fees):
    """Besides the later sale. The operator bears Adyen's fees for a platform store."""
    adyen.clock.advance(days=7)
    Night(adyen.clock).funds()
    paid_out = 10_000 - 100 - FEE + kept - adyens_fees
    plans_fee = Payment.objects.get(amount=10_000).fee
    owed = paid_out if adyen.store.funding == "direct" else 10_000 - plans_fee + kept
    books = balances()
    payouts = Expectation.objects.filter(kind="acquirer_payout")
    assert sum(each.amount for each in payouts) == paid_out
    assert books["acquirer_receivable"] + books.get("fees_withheld", 0) == paid_out
    assert -books["merchant_payable"] == owed
    assert sum(each.amount - each.brought_forward for each in Deposit.objects.all()) == owed
    assert not {"acquirer_clearing", "unallocated", "customer_hold"} & books.keys()
    assert (kinds(), failed_checks()) == ([], set())


@pytest.mark.sweep
def test_a_capture_that_stands_reaches_the_stores_deposit(adyen, banks, recover):
    hold_expires(adyen, recover)
    hear_too_late(adyen, recover)
    assert "refunded" not in banks.books()

    pay_out(adyen)
    assert (rows(), balances()["acquirer_clearing"]) == ([(CAPTURED, "posted")], -CAPTURED)
    pay_out_past_adyens_time(adyen)
    assert "still charged €40.00" in raised("adjustment_missing").detail
    with as_role("till_staff"):
        resolutions.accept_amount(raised("adjustment_missing"), decided())

    assert_store_is_paid(adyen, kept=CAPTURED, adyens_fees=COSTS + FEE)


@pytest.mark.sweep
def test_a_capture_that_staff_refund_at_adyen_leaves_only_fees(adyen, banks, recover):
    hold_expires(adyen, recover)
    hear_too_late(adyen, recover)
    pay_out(adyen)

    refund_at_adyen(banks)
    pay_out_past_adyens_time(adyen)
    with as_role("till_staff"):
        bookings.book(raised("extra_theirs"), adyen.store, decided())
        resolutions.accept_amount(raised("adjustment_missing"), decided())

    assert rows() == [(CAPTURED, "posted"), (-CAPTURED, "booked")]
    assert_store_is_paid(adyen, kept=0, adyens_fees=COSTS + 2 * FEE)


@pytest.mark.slow
@pytest.mark.parametrize("release", [store_cancels, checkout_expires])
def test_a_capture_that_tills_reversal_has_refunded_leaves_only_fees(
    adyen, banks, recover, release
):
    release(adyen, recover)
    hear_too_late(adyen, recover)
    assert banks.books()["refunded"] == CAPTURED

    pay_out(adyen)
    pay_out_past_adyens_time(adyen)

    assert rows() == [(CAPTURED, "posted"), (-CAPTURED, "posted")]
    assert_store_is_paid(adyen, kept=0, adyens_fees=COSTS + 2 * FEE)
