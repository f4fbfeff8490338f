"""Sales, captures, refunds and disputes that a restore has lost come back from the acquirer."""

from datetime import date

import pytest
from django.db import transaction

from disputes.models import Dispute
from merchants.access.keys import issue_key
from merchants.fees import witness_plan
from merchants.models import Merchant
from payments.models import Payment, Refund
from tests.support.books import balances, failed_checks, open_exceptions
from tests.support.factories import FeePlanFactory, StoreFactory
from tests.support.funding import on, open_account
from tests.support.point_of_sale import Caller, PointOfSale, ok, problem
from tests.support.restores import close, look, reconcile, resume, start
from tests.support.shops import Shop, pay_out

pytestmark = pytest.mark.slow

SHOWN = ("id", "state", "amount_captured", "tip", "fee", "amount_refunded", "business_date")


def payments():
    return list(Payment.objects.order_by("pk").values_list(*SHOWN, "terminal", "card_last4"))


def test_a_days_trade_that_was_never_filed_is_rebuilt_and_filed_once(lane, banks, night, disk):
    earlier = lane.sold(700)
    with disk.forgetting():
        lane.sold(475, tip=75), lane.sold(500, tip=2000)
        ok(lane.refund(lane.sold(1000), 300), 201)
        ok(lane.refund(earlier, 700), 201)
        ok(lane.sale(575, tip=75), 201)
        tab = lane.held(1000)
        ok(lane.raise_hold(tab, 3000))
        ok(lane.capture(tab))
        ok(lane.cancel(lane.held(600)))
        lane.held(800)
        before, books = payments(), balances()

    resume()

    assert (payments(), balances()) == (before, books)
    night.passes()
    assert banks.books() == {
        "open_holds": 1,
        **dict.fromkeys(("captured", "filed_sales"), 8325),
        **dict.fromkeys(("refunded", "filed_refunds"), 1000),
    }
    assert (open_exceptions(), failed_checks()) == ([], set())


def test_a_rebuilt_payment_takes_the_calls_that_any_other_does(lane, banks, disk, recover):
    with disk.forgetting():
        sold, tab, forgotten = lane.sold(500), lane.held(1000), lane.held(300)
    resume()

    ok(lane.refund(sold, 200), 201)
    ok(lane.capture(tab, tip=900))
    recover(days=1)

    assert lane.read(forgotten)["state"] == "expired"
    assert (banks.books(), failed_checks()) == ({"captured": 2400, "refunded": 200}, set())


@pytest.mark.parametrize("has_expired", [False, True])
def test_the_capture_of_a_hold_that_the_backup_has_is_booked_even_once_it_has_wedged(
    lane, banks, night, disk, recover, has_expired
):
    held = lane.held(500)
    with (disk.unnoticed if has_expired else disk.forgetting)():
        ok(lane.capture(held, tip=100))
    if has_expired:
        recover(days=1)
        assert Payment.objects.get().release_reason == "expired"
    start()

    resume()
    night.passes()
    recover(days=1)

    assert [each[1:4] for each in payments()] == [("settled", 600, 100)]
    assert (banks.books(), failed_checks()) == ({"captured": 600, "filed_sales": 600}, set())


def test_a_hold_that_was_cancelled_in_the_gap_is_not_captured_on_expiry(lane, banks, disk, recover):
    Merchant.objects.update(on_expiry="capture")
    cancelled = lane.held(500)
    with disk.forgetting():
        ok(lane.cancel(cancelled))
        lane.held(300)  # Its register may never have heard of it.

    resume()
    recover(days=1)

    assert [each[1] for each in payments()] == ["cancelled", "expired"]
    assert (banks.books(), open_exceptions(), failed_checks()) == ({}, [], set())


@pytest.mark.parametrize("call", ["hold", "capture", "refund"])
def test_a_call_that_had_no_answer_at_the_backup_ends_as_it_did_in_the_gap(
    lane, banks, night, disk, recover, call
):
    token = f"tok_lost_{call}"
    steps = {
        "hold": lambda: lane.hold(500, token, key="hold"),
        "capture": lambda: lane.capture(answers["hold"].json(), key="capture"),
        "refund": lambda: lane.refund(answers["hold"].json(), 200, key="refund"),
    }
    answers, names = {}, list(steps)
    for name in names[: names.index(call) + 1]:
        answers[name] = steps[name]()
    assert answers[call].status_code == 504
    with disk.forgetting():
        for name in names[names.index(call) :]:
            answers[name] = steps[name]()
        before = payments()

    resume()
    recover(minutes=30)
    night.passes()

    assert [each[2:6] for each in payments()] == [each[2:6] for each in before]
    assert banks.books(token) == {
        **dict.fromkeys(("captured", "filed_sales"), 500),
        **dict.fromkeys(("refunded", "filed_refunds"), 200),
    }
    assert [steps[name]().status_code for name in names[:2]] == [201, 200]
    assert (open_exceptions(), failed_checks()) == ([], set())


@pytest.mark.parametrize("files_too", [False, True])
def test_a_refund_and_a_chargeback_in_the_gap_come_off_what_the_store_is_paid(
    banks, night, disk, files_too
):
    on(night, 2)
    pos = PointOfSale(StoreFactory())
    open_account(banks, pos.store)
    sold, _ = pos.sold(10_000), pos.sold(2000, "tok_chargeback")
    with disk.forgetting(files_too=files_too):
        ok(pos.refund(sold, 1000), 201)
        on(night, 3)
        refund_id, case = Refund.objects.get().id, Dispute.objects.get().case

    assert "0 sales, 1 refunds" in reconcile()
    resume()
    on(night, 4), on(night, 5)

    assert (Refund.objects.get().id, Dispute.objects.get().case) == (refund_id, case)
    assert banks.payouts() == [12_000 - 230 - 70 - 1000 - 2000]
    assert (open_exceptions(), failed_checks()) == ([], set())


def test_refunds_wait_for_the_resume_although_their_sales_are_rebuilt_at_the_start(pos, disk):
    with disk.forgetting():
        sold = pos.sold(500)

    start()

    assert pos.read(sold)["state"] == "captured"
    assert problem(pos.refund(sold, 100)) == (503, "service_unavailable")


def test_stripes_own_lists_rebuild_its_sales_and_refunds(banks, clock, disk):
    store = StoreFactory(with_route__primary_id=banks.add_acquirer("stripe").id)
    pos, _ = PointOfSale(store), banks.add_reader(store.id, "stripe")
    held = pos.held(1000)
    with disk.forgetting():
        ok(pos.capture(held, amount=900, tip=100))
        ok(pos.refund(ok(pos.sale(575, tip=75, key="sale"), 201), 200, key="refund"), 201)
        ok(pos.cancel(pos.held(300)))
        before, books = sorted(each[1:7] for each in payments()), balances()

    resume()
    again = ok(pos.sale(575, tip=75, key="sale"), 201)

    assert (sorted(each[1:7] for each in payments()), balances()) == (before, books)
    assert (again["amount_refunded"], banks.books()) == (200, {"captured": 1475, "refunded": 200})
    assert (open_exceptions(), failed_checks()) == ([], set())


def test_a_refund_that_fits_only_once_its_chargeback_is_won_is_rebuilt(pos, banks, night, disk):
    sold = pos.sold(2000, "tok_chargeback")
    on(night, 3)
    with disk.forgetting():
        path = f"/v1/disputes/{Dispute.objects.get().id}/evidence"
        ok(Caller(issue_key(pos.store)).post(path, text="Signed."))
        night.funds(), night.funds()
        ok(pos.refund(sold, 2000), 201)

    resume()
    on(night, 4)

    assert (Dispute.objects.get().state, Refund.objects.get().state) == ("won", "settled")
    assert not failed_checks()


def test_the_gaps_sales_are_priced_by_a_fee_plan_that_was_added_in_it(pos, disk, clock):
    with disk.forgetting():
        with transaction.atomic():
            plan = FeePlanFactory(merchant=pos.store, start_date=date(2026, 6, 1), basis_points=500)
            witness_plan(plan)
        pos.sold(10_000)

    resume()

    assert (Payment.objects.get().fee, failed_checks()) == (530, set())


def test_stripes_checkouts_are_rebuilt_with_the_tips_from_their_readers(banks, clock, disk):
    shop = Shop("stripe", banks, clock)
    pending = ok(shop.post("/v1/checkouts", amount=400, currency="USD", ask_for_tip=True), 202)
    with disk.forgetting():
        banks.tap(shop.store.id, "tok_visa", tip=50), shop.hear()
        ok(shop.capture(shop.read(pending)))
        ok(shop.capture(shop.read(shop.paid(1000, tip=200))))
        shop.paid(700, tip=70)

    resume()
    ok(shop.capture(shop.read({"payment_id": Payment.objects.get(state="authorized").id})))

    assert sorted(each[2:4] for each in payments()) == [(450, 50), (770, 70), (1200, 200)]
    assert not failed_checks()


def test_a_refund_that_replaced_a_failed_one_is_booked_once_till_hears_of_the_failure(
    banks, clock, disk
):
    shop = Shop("stripe", banks, clock)
    ok(shop.capture(shop.read(sold := shop.paid(1000))))
    ok(shop.refund(sold, 1000), 201), shop.hear(), pay_out(shop)
    with disk.forgetting():
        banks.fail_refunds("tok_visa"), shop.hear(), pay_out(shop)
        ok(shop.refund(sold, 1000), 201), shop.hear()
    reconcile(), close("lost_in_restore"), resume()

    pay_out(shop), look()

    assert (Payment.objects.get().amount_refunded, failed_checks()) == (1000, set())
