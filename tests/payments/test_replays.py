"""One bank reference is one payment or one refund, and one offline sale is charged once."""

from importlib import import_module

import pytest

from acquirers import registry
from acquirers.models import Route
from acquirers.protocol import Approved
from core.db.sql import execute
from merchants.models import Merchant
from operations import retention
from payments.models import BankReference, KeyedRequest, Payment, Refund
from tests.support.books import assert_refused, failed_checks, guards_off, open_exceptions
from tests.support.factories import StoreFactory
from tests.support.faults import together
from tests.support.point_of_sale import PointOfSale, ok, problem
from tests.support.scripted import Register, tapped


@pytest.fixture
def prune(clock):
    def after_five_weeks():
        clock.advance(days=36)
        retention.prune_keys(now=clock.now())
        assert not KeyedRequest.objects.exists()

    return after_five_weeks


def forward(pos, **body):
    order = {"taken_at": "2026-06-02T10:00:00Z", "reference": "order 7"}
    return pos.sale(path="/v1/offline_sales", **order | body)


def test_a_sale_and_its_refund_that_are_repeated_after_pruning_are_booked_once(
    pos, banks, night, prune
):
    sold = ok(pos.sale(key="sale"), 201)
    refund = ok(pos.refund(sold, 100, key="refund"), 201)
    prune()

    again = ok(pos.sale(key="sale"), 201)
    refund_again = ok(pos.refund(again, 100, key="refund"), 201)
    night.passes()

    assert (again["payment_id"], refund_again) == (sold["payment_id"], refund)
    assert ok(pos.sale(key="sale"), 201) == again
    assert problem(pos.cancel_by_key("sale")) == (409, "invalid_state")
    once = {"captured": 575, "filed_sales": 575, "refunded": 100, "filed_refunds": 100}
    assert (banks.books(), open_exceptions(), failed_checks()) == (once, [], set())


@pytest.mark.parametrize("primary", ["harbor", "summit"])
def test_a_pruned_sale_reaches_no_bank_again_wherever_it_was_made(pos, banks, wire, prune, primary):
    Route.objects.update(primary=primary, backup={"harbor": "summit", "summit": "harbor"}[primary])
    wire.script("refused")
    sold = ok(pos.sale(key="sale"), 201)
    prune()

    assert ok(pos.sale(key="sale"), 201)["payment_id"] == sold["payment_id"]
    assert (len(wire.sent), Payment.objects.count()) == (3, 1)
    assert ok(pos.sale(key="another"), 201)["payment_id"] != sold["payment_id"]


def test_a_replayed_approval_gives_the_first_payment_where_only_the_bank_knows_the_key(pos):
    sold = ok(pos.sale(key="sale"), 201)
    KeyedRequest.objects.all().delete()

    assert ok(pos.sale(key="sale"), 201)["payment_id"] == sold["payment_id"]
    assert not failed_checks()


def test_a_cancel_by_a_pruned_key_is_told_that_the_sale_stands(pos, banks, prune):
    sold = ok(pos.sale(key="sale"), 201)
    prune()

    refused = pos.cancel_by_key("sale")

    assert problem(refused) == (409, "invalid_state")
    assert refused.json()["payment_id"] == sold["payment_id"]
    assert problem(pos.sale(900, key="sale")) == (422, "idempotency_key_reused")
    assert ok(pos.sale(key="sale"), 201)["payment_id"] == sold["payment_id"]
    assert ok(PointOfSale(StoreFactory()).cancel_by_key("sale")) == {"state": "cancelled"}
    assert (banks.books(), failed_checks()) == ({"captured": 575}, set())


def test_a_pruned_key_is_free_for_another_request_and_then_stands_for_that(pos, prune):
    ok(pos.sale(key="order-41"), 201)
    prune()
    second = ok(pos.hold(900, key="order-41"), 201)
    ok(pos.cancel(second))
    prune()

    assert ok(pos.cancel_by_key("order-41"))["payment_id"] == second["payment_id"]


@pytest.mark.parametrize("is_cancelled_first", [False, True])
def test_a_pruned_checkout_reaches_no_reader_and_is_not_answered_as_paid(
    register, script, prune, is_cancelled_first
):
    script.will(tapped())
    first = register.rung_up(key="k", capture="automatic")
    prune()
    if is_cancelled_first:
        assert problem(register.cancel_by_key("k")) == (409, "invalid_state")

    for _ in range(2):
        again = register.checkout(key="k", capture="automatic")
        assert problem(again) == (409, "invalid_state")
        assert again.json()["payment_id"] == first["payment_id"]

    assert (script.asked, failed_checks()) == (["authorize", "capture"], set())
    prune()
    assert register.rung_up(900, key="k")["payment_id"] != first["payment_id"]


def test_a_refund_that_was_refused_is_not_made_after_pruning(pos, banks, prune):
    sold = pos.sold(1000)
    Merchant.objects.update(max_refunded=100)
    assert pos.refund(sold, 400, key="refund").status_code == 402
    Merchant.objects.update(max_refunded=None)
    prune()

    assert problem(pos.refund(sold, 400, key="refund")) == (409, "invalid_state")
    assert banks.books() == {"captured": 1000}


@pytest.mark.parametrize("fate", ["arrives", "reply lost"])
def test_a_pruned_hold_that_was_released_is_not_revived(pos, wire, prune, fate):
    wire.script(fate)
    held = pos.hold(key="hold").json()
    ok(pos.cancel_by_key("hold"))
    prune()

    again = pos.hold(key="hold")

    assert problem(again) == (409, "invalid_state")
    assert again.json()["payment_id"] == held["payment_id"]
    assert not Payment.objects.filter(state="authorized").exists()
    assert not failed_checks()


@pytest.mark.parametrize("traits", [{}, {"reverses": True}], ids=str)
def test_releasing_an_unanswered_repeat_sends_no_cancel_for_the_first_payment(
    pos, banks, wire, recover, traits
):
    banks.behaves(**{"bars_cancelled_keys": True} | traits)
    ok(pos.sale(key="sale"), 201)
    KeyedRequest.objects.all().delete()  # Too soon for Till to look for the first payment.
    wire.script("reply lost")
    second = pos.sale(key="sale").json()

    recover(minutes=1)
    recover(minutes=5)

    assert "cancel" not in wire.story()
    assert (pos.read(second)["state"], banks.books()) == ("cancelled", {"captured": 575})
    assert not failed_checks()


@pytest.mark.parametrize("is_another_store", [False, True])
def test_another_payments_approval_is_neither_taken_nor_cancelled(
    register, script, recover, is_another_store
):
    other = (
        PointOfSale(StoreFactory(with_route__primary_id="bank")) if is_another_store else register
    )
    script.will(tapped(), tapped())
    first = register.held()

    second = other.hold(token="tok_other")
    recover(minutes=30)

    assert (second.status_code, second.json()["decline_code"]) == (402, "replayed_approval")
    assert (register.read(first)["state"], script.asked) == ("authorized", ["authorize"] * 2)
    assert open_exceptions() == [("replayed_approval", second.json()["payment_id"])]
    assert not failed_checks()


def test_of_two_payments_that_get_one_reference_at_once_one_takes_it(register, script):
    script.will(tapped(), tapped())

    replies = together(register.hold, lambda: register.hold(token="tok_other"))

    assert sorted(each.status_code for each in replies) == [201, 402]
    assert not failed_checks()


def test_a_checkouts_hold_cannot_be_adopted_by_a_second_payment(register, script):
    script.will(tapped(reference="intent"), tapped(reference="intent"))
    checkout = register.rung_up()

    assert register.hold(token="intent").json()["decline_code"] == "replayed_approval"
    assert ok(register.capture(checkout))["amount_captured"] == 475


def test_a_refund_with_anothers_reference_stays_reserved_and_goes_to_a_person(register, script):
    script.will(tapped())
    sold = register.sold()
    script.will(*[Approved(provider_ref="refund", amount=200)] * 2)
    ok(register.refund(sold, 200), 201)

    assert problem(register.refund(sold, 200)) == (504, "outcome_unknown")
    assert sorted(Refund.objects.values_list("state", flat=True)) == ["pending", "succeeded"]
    assert open_exceptions() == [("replayed_approval", sold["payment_id"])]
    assert not failed_checks()


def test_a_bank_may_answer_each_refund_with_its_sales_reference(register, script):
    script.will(tapped())
    sold = register.sold()
    script.will(*[Approved(provider_ref="hold1", amount=200)] * 2)

    assert [register.refund(sold, 200).status_code for _ in range(2)] == [201, 201]
    assert not failed_checks()


def test_a_traced_acquirers_references_may_wrap(register, script):
    registry.connector_class("scripted").is_traced = True
    script.will(tapped(), tapped())

    assert [register.hold().status_code for _ in range(2)] == [201, 201]


def test_postgresql_gives_a_reference_once_even_where_old_books_have_it_twice(pos):
    first, _ = pos.held(), pos.held()
    with guards_off():
        execute("UPDATE payments_attempt SET provider_ref = 'twice'")
        execute("DELETE FROM payments_bankreference")

    execute(import_module("payments.migrations.0004_brakes_and_references").CLAIM_REFERENCES)

    assert BankReference.objects.get().attempt.payment_id == first["payment_id"]
    columns = "merchant_id, attempt_id, acquirer_id, type, reference"
    assert_refused(
        f"INSERT INTO payments_bankreference ({columns})"
        f" SELECT {columns} FROM payments_bankreference",
        "reference_taken_once",
    )


def test_an_offline_sale_under_two_keys_is_charged_once(pos, banks):
    first = ok(forward(pos), 201)

    assert ok(forward(PointOfSale(pos.store), key="second"), 201) == first
    assert problem(pos.cancel_by_key("second")) == (409, "invalid_state")
    assert (banks.books(), failed_checks()) == ({"captured": 575}, set())


def test_an_offline_sale_under_several_keys_at_once_is_charged_once(pos, banks):
    replies = together(*[lambda: forward(pos, reference=None)] * 3)

    assert {ok(each, 201)["payment_id"] for each in replies} == {Payment.objects.get().id}
    assert (banks.books(), failed_checks()) == ({"captured": 575}, set())


def test_the_second_key_waits_for_a_first_that_has_not_reached_the_bank(pos, banks, wire, recover):
    wire.script("refused")
    first = forward(pos).json()

    assert problem(forward(pos, key="second")) == (409, "request_in_progress")
    recover(minutes=1)
    assert ok(forward(pos, key="second"), 201)["payment_id"] == first["payment_id"]
    assert (banks.books(), failed_checks()) == ({"captured": 575}, set())


def test_to_cancel_the_second_key_of_an_offline_sale_is_to_cancel_the_sale(
    pos, banks, wire, recover
):
    wire.script("refused")
    first = forward(pos).json()
    assert problem(forward(pos, key="second")) == (409, "request_in_progress")

    assert ok(pos.cancel_by_key("second"))["payment_id"] == first["payment_id"]
    recover(minutes=1)

    assert problem(forward(pos, key="second")) == (409, "invalid_state")
    assert (banks.books(), failed_checks()) == ({}, set())


def test_offline_sales_that_differ_are_each_charged(pos, banks):
    for change in ({}, {"reference": "order 8"}, {"taken_at": "2026-06-02T10:00:01Z"}):
        ok(forward(pos, **change), 201)

    assert banks.books() == {"captured": 3 * 575}


def test_an_offline_sale_that_was_refused_may_be_tried_under_a_new_key(pos, banks):
    Merchant.objects.update(max_offline_total=1)
    assert forward(pos).json()["advice"] == "try_later"
    Merchant.objects.update(max_offline_total=None)

    assert (forward(pos).status_code, banks.books()) == (201, {"captured": 575})


def test_an_empty_reference_does_not_make_an_offline_sale_another(pos, banks):
    for reference in ("", None):
        ok(forward(pos, reference=reference), 201)

    assert banks.books() == {"captured": 575}


def test_one_key_at_two_terminals_is_not_one_checkout(register):
    register.rung_up(key="order-41")

    second = Register(register.store, reader="reader2").checkout(key="order-41")

    assert problem(second) == (422, "idempotency_key_reused")
