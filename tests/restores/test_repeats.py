"""A register that repeats a request from the gap charges nobody twice, and loses no sale."""

import pytest

from acquirers.gateway import traces
from core.db import restores
from payments.models import Attempt, Payment
from tests.support.books import failed_checks, open_exceptions
from tests.support.factories import StoreFactory
from tests.support.point_of_sale import PointOfSale, ok, problem
from tests.support.restores import close, reconcile, resume, start

pytestmark = pytest.mark.slow


@pytest.fixture
def iso(banks, clock):
    return PointOfSale(StoreFactory(with_route__primary_id="summit"))


@pytest.mark.parametrize("was_filed", [False, True])
def test_a_sale_that_is_repeated_once_it_is_rebuilt_gets_its_first_answer(
    lane, banks, night, disk, was_filed
):
    order = {"key": "first", "tip": 50, "reference": "table 4"}
    with disk.forgetting():
        first = ok(lane.sale(300, **order), 201)
        if was_filed:
            night.passes()
    reconcile()

    again = ok(lane.sale(300, **order), 201)
    resume()
    night.passes()

    assert (again["payment_id"], again["reference"]) == (first["payment_id"], "table 4")
    assert problem(lane.sale(999, key="first")) == (422, "idempotency_key_reused")
    assert banks.books() == {"captured": 300, "filed_sales": 300}
    assert (open_exceptions(), failed_checks()) == ([], set())


def test_each_request_of_a_tab_may_be_repeated(lane, banks, disk):
    with disk.forgetting():
        held, other = lane.held(1000, key="hold"), lane.held(200, key="other")
        ok(lane.raise_hold(held, 2000, key="raise"))
        ok(lane.cancel(other, key="cancel"))
        paid = lane.held(500, key="paid")
        ok(lane.capture(paid, tip=100, key="capture"))
    start()

    assert problem(lane.hold(7, key="hold")) == (422, "idempotency_key_reused")
    assert lane.held(1000, key="hold")["payment_id"] == held["payment_id"]
    assert ok(lane.raise_hold(held, 2000, key="raise"))["amount_authorized"] == 2000
    assert ok(lane.cancel(other, key="cancel"))["state"] == "cancelled"
    assert problem(lane.hold(200, key="other")) == (409, "invalid_state")
    assert ok(lane.capture(paid, tip=100, key="capture"))["amount_captured"] == 600
    assert (banks.books(), failed_checks()) == ({"open_holds": 1, "captured": 600}, set())


def test_a_sale_that_had_got_only_as_far_as_its_hold_is_captured_when_it_is_repeated(
    lane, banks, disk
):
    with disk.forgetting():
        lane.held(575, key="sale")  # The acquirer cannot tell it from a sale's first call.
    start()

    assert ok(lane.get("/v1/requests?idempotency_key=sale"))["outcome"] == "not_sent"
    sold = ok(lane.sale(575, tip=75, key="sale"), 201)

    assert (sold["state"], sold["tip"], Payment.objects.get().kind) == ("captured", 75, "sale")
    assert (banks.books(), failed_checks()) == ({"captured": 575}, set())


def test_a_look_up_and_a_cancel_by_key_find_the_rebuilt_payment(lane, banks, disk):
    with disk.forgetting():
        lane.held(500, key="held"), ok(lane.sale(300, key="sold"), 201)
    start()

    found = ok(lane.get("/v1/requests?idempotency_key=sold"))
    assert (found["outcome"], found["answer"]["state"]) == ("answered", "captured")
    assert ok(lane.cancel_by_key("held"))["state"] == "cancelled"
    assert problem(lane.cancel_by_key("sold")) == (409, "invalid_state")
    assert (banks.books(), failed_checks()) == ({"captured": 300}, set())


def test_a_refund_that_is_repeated_is_given_once_and_another_is_still_possible(lane, banks, disk):
    sold = lane.sold(1000)
    with disk.forgetting():
        ok(lane.refund(sold, 300, key="refund"), 201)
    resume()

    statuses = [lane.refund(sold, 300, key="refund").status_code for _ in range(2)]
    refunded_once = banks.books()["refunded"]
    ok(lane.refund(sold, 300), 201)

    assert statuses == [{"harbor": 201, "summit": 409}[lane.store.route.primary_id]] * 2
    assert (refunded_once, banks.books()["refunded"], failed_checks()) == (300, 600, set())


def test_a_sale_that_is_repeated_over_http_before_it_is_rebuilt_is_the_same_sale(
    pos, banks, night, disk
):
    with disk.forgetting():
        ok(pos.sale(300, key="first"), 201)

    ok(pos.sale(300, key="first"), 201)
    resume()
    night.passes()

    assert (Payment.objects.count(), banks.books()) == (1, {"captured": 300, "filed_sales": 300})
    assert (open_exceptions(), failed_checks()) == ([], set())


def test_what_is_repeated_or_cancelled_over_iso_before_it_is_rebuilt_is_given_back(
    iso, banks, night, disk, recover
):
    with disk.forgetting():
        ok(iso.sale(300, key="sale"), 201), iso.held(500, key="hold")
        ok(iso.sale(700, key="given up"), 201)

    ok(iso.sale(300, key="sale"), 201), ok(iso.capture(iso.held(500, key="hold")))
    ok(iso.cancel_by_key("given up"))
    resume()
    recover(minutes=1)
    night.passes()

    books = banks.books()
    assert (books["captured"] - books["refunded"], books.get("open_holds")) == (800, None)
    assert books["filed_sales"] - books["filed_refunds"] == 800
    assert [kind for kind, _ in open_exceptions()] == ["maybe_charged_twice"] * 2
    assert not failed_checks()


def test_an_offline_sale_that_is_forwarded_again_under_a_new_key_goes_before_a_person(
    pos, disk, clock
):
    order = {"path": "/v1/offline_sales", "taken_at": clock.now().isoformat()}
    clock.advance(minutes=5)
    with disk.forgetting():
        ok(pos.sale(300, **order), 201)
    start()

    ok(pos.sale(300, **order), 201)
    resume()

    assert [kind for kind, _ in open_exceptions()] == ["maybe_charged_twice"]


def test_no_trace_comes_twice_however_often_one_backup_is_restored(iso, banks, night, disk, clock):
    iso.sold(100)
    first, second, traces_used = disk.take(), disk.take(), []
    for copy in (None, first, second):
        if copy:
            clock.advance(minutes=10)
            disk.go_back(copy)
            restores.pause(by="test", reason="A restore.")
        known = list(Attempt.objects.values_list("pk", flat=True))
        if copy == second:
            start()
            known = list(Attempt.objects.values_list("pk", flat=True))
        iso.sold(200), iso.sold(200)
        made = Attempt.objects.filter(type="authorize").exclude(pk__in=known)
        traces_used += made.values_list("stan", "rrn")
    resume()
    traces_used.append(traces.next_trace_numbers(clock.now()))
    night.passes()

    assert [len(set(each)) for each in zip(*traces_used, strict=True)] == [7, 7]
    assert (banks.books(), failed_checks()) == ({"captured": 1300, "filed_sales": 1300}, set())


def test_a_filed_sale_is_known_by_its_key_even_if_its_acquirer_lists_nothing(
    iso, banks, night, disk
):
    with disk.forgetting():
        first = ok(iso.sale(300, key="first"), 201)
        night.passes()
    banks.set("summit", lists_records=False)
    reconcile()
    close("records_needed")
    resume()

    assert ok(iso.sale(300, key="first"), 201)["payment_id"] == first["payment_id"]
    night.passes()
    assert (banks.books(), failed_checks()) == ({"captured": 300, "filed_sales": 300}, set())
