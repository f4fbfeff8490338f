"""A brake stops whatever has not yet reached a bank, on every path, and nothing that may have."""

from functools import partial

import pytest
from django.utils import timezone

from acquirers import registry
from acquirers.models import Route
from acquirers.protocol import READER_OFFLINE, Declined, Unknown
from merchants.access import keys
from merchants.models import ApiKey, Merchant
from payments.models import BlockedToken, Payment, Refund
from payments.risk import review
from tests.support.books import events, failed_checks, open_exceptions
from tests.support.factories import UserFactory, member
from tests.support.faults import at, together
from tests.support.point_of_sale import Caller, PointOfSale, ok, problem
from tests.support.scripted import WAITING, tapped

OFFLINE = {"path": "/v1/offline_sales", "taken_at": "2026-06-02T10:00:00Z"}


def block(token="tok_visa"):
    BlockedToken.objects.create(token=token, reason="Stolen")


def suspend():
    Merchant.objects.update(status="suspended")


def lower_ceiling():
    Merchant.objects.update(max_amount=500)


def revoke():
    ApiKey.objects.update(revoked_at=timezone.now())


BRAKES = {
    "blocked_token": block,
    "store_suspended": suspend,
    "amount_ceiling": lower_ceiling,
    "key_revoked": revoke,
}
# A request with a revoked key gets 401 before it meets any other brake.
OF_A_REQUEST = [rule for rule in BRAKES if rule != "key_revoked"]


def stopped_by(response):
    assert problem(response) == (402, "risk_blocked")
    return response.json()["decline_code"]


@pytest.fixture(autouse=True)
def audited(database):
    yield
    assert not failed_checks()


@pytest.mark.parametrize("rule", OF_A_REQUEST)
def test_a_sale_that_is_repeated_after_a_503_meets_the_brakes(pos, wire, banks, rule):
    wire.script("refused")
    assert pos.sale(key="k").status_code == 503
    BRAKES[rule]()

    assert [stopped_by(pos.sale(key="k")) for _ in range(2)] == [rule, rule]
    assert (Payment.objects.get().state, banks.books()) == ("failed", {})


def test_a_repeat_does_not_count_against_its_own_cards_pace(pos, wire):
    Merchant.objects.update(max_taps_per_card=1)
    wire.script("refused")
    pos.sale(key="k")

    assert pos.sale(key="k").status_code == 201


@pytest.mark.parametrize("rule", ["blocked_token", "store_suspended", "key_revoked"])
def test_failover_meets_a_brake_that_came_during_the_first_call(pos, wire, rule):
    Route.objects.update(backup="summit")
    wire.script("refused")

    with at(wire, "_send", after=BRAKES[rule]):
        assert stopped_by(pos.sale()) == rule
    assert wire.story() == ["authorize"]


@pytest.mark.parametrize("rule", BRAKES)
def test_recovery_forwards_no_offline_sale_past_a_brake(pos, wire, banks, recover, rule):
    wire.script("refused")
    pos.sale(**OFFLINE)
    BRAKES[rule]()

    recover(minutes=1)

    assert (Payment.objects.get().decline_code, banks.books()) == (rule, {})


def test_an_offline_sale_does_not_grow_too_old_while_its_bank_is_down(pos, wire, banks, recover):
    wire.script("refused")
    pos.sale(**OFFLINE)

    recover(days=4)

    assert banks.books() == {"captured": 575}


@pytest.mark.parametrize("rule", OF_A_REQUEST)
def test_a_hold_grows_neither_by_a_raise_nor_by_a_tip(pos, wire, rule):
    held = pos.held()
    BRAKES[rule]()

    tries = (
        pos.raise_hold(held, 900),
        pos.capture(held, tip=50),
        pos.capture(held, tip=400),
    )

    assert [stopped_by(each) for each in tries] == [rule] * 3
    assert wire.story() == ["authorize"]
    assert ok(pos.cancel(held))["state"] == "cancelled"


def test_a_suspended_store_still_captures_what_it_holds(pos):
    held = pos.held(100)
    suspend()

    assert stopped_by(pos.raise_hold(held, 1_000_000)) == "store_suspended"
    assert ok(pos.capture(held))["amount_captured"] == 100


@pytest.mark.parametrize("rule", ["blocked_token", "key_revoked"])
def test_a_sale_that_is_stopped_between_its_two_calls_is_released(pos, wire, banks, recover, rule):
    with at(wire, "_send", after=BRAKES[rule]):
        assert stopped_by(pos.sale()) == rule
    recover(seconds=1)

    assert (wire.story(), banks.books()) == (["authorize", "cancel"], {})


@pytest.mark.parametrize("brake", [block, revoke])
def test_a_hold_is_not_captured_on_expiry_past_a_brake(pos, banks, recover, brake):
    Merchant.objects.update(on_expiry="capture")
    pos.held()
    brake()

    recover(hours=9)
    recover(minutes=1)

    assert (Payment.objects.get().state, banks.books()) == ("expired", {})


def test_a_new_key_captures_the_hold_of_the_key_that_it_replaced(pos):
    held = pos.held()
    revoke()

    assert ok(PointOfSale(pos.store).capture(held))["state"] == "captured"


@pytest.mark.parametrize("call", ["capture", "refund"])
def test_a_call_that_may_have_reached_the_bank_is_driven_to_its_end(
    pos, wire, banks, recover, call
):
    payment = pos.held() if call == "capture" else pos.sold(tip=100)
    wire.script("delayed")
    sent = pos.capture(payment, tip=100) if call == "capture" else pos.refund(payment, 575)
    assert sent.status_code == 504
    for brake in BRAKES.values():
        brake()

    recover(minutes=1)

    stored = Payment.objects.get()
    assert (stored.amount_captured, stored.amount_refunded) == (575, 575 * (call == "refund"))
    assert banks.books()["captured"] == 575


@pytest.mark.parametrize("rule", ["store_suspended", "amount_ceiling"])
def test_a_checkout_that_is_repeated_after_a_503_meets_the_brakes(register, script, rule):
    script.will(READER_OFFLINE)
    assert register.checkout(600, key="k").status_code == 503
    BRAKES[rule]()

    assert (stopped_by(register.checkout(600, key="k")), len(script.calls)) == (rule, 1)


def test_a_revoked_terminal_rings_up_nothing_until_it_has_a_new_key(register, script):
    store = Caller(keys.issue_key(register.store))
    order = {"amount": 475, "currency": "USD", "terminal_id": register.terminal.id}
    keys.revoke_terminal(register.terminal, now=timezone.now())

    assert (stopped_by(store.post("/v1/checkouts", **order)), script.calls) == ("key_revoked", [])
    keys.issue_key(register.terminal)
    assert store.post("/v1/checkouts", **order).status_code == 202


def test_a_blocked_card_is_known_in_a_hold_that_is_adopted(
    client, register, script, clock, recover
):
    registry.connector_class("scripted").is_hold = staticmethod(lambda token: True)
    script.will(tapped(reference="first"))
    first = register.held(token="first")
    client.force_login(UserFactory(is_staff=True, is_superuser=True))
    action = {"action": "block_card", "_selected_action": first["payment_id"], "reason": "r"}
    client.post("/admin/payments/payment/", action | {"confirmed": 1})
    script.will(tapped(reference="second"))

    assert stopped_by(register.sale(475, "second")) == "blocked_token"
    assert stopped_by(register.capture(first)) == "blocked_token"
    review.review(now=clock.now())
    recover(minutes=1)
    assert script.asked == ["authorize", "authorize", "cancel", "cancel"]


def test_only_staff_refund_more_than_a_suspended_stores_balance(client, pos, banks):
    sold = pos.sold(1000)  # The store is owed 950, after the fee.
    suspend()
    client.force_login(member(pos.store))
    page = f"/portal/payments/{sold['payment_id']}/"

    assert stopped_by(pos.refund(sold, 951)) == "refund_balance"
    assert "Only staff" in client.post(page, {"do": "refund", "amount": "10"}, follow=True).text
    ok(pos.refund(sold, 950), 201)
    assert stopped_by(pos.refund(sold, 1)) == "refund_balance"

    client.force_login(UserFactory(is_staff=True, is_superuser=True))
    action = {"action": "refund", "_selected_action": sold["payment_id"], "reason": "r"}
    client.post("/admin/payments/payment/", action | {"confirmed": 1})
    assert banks.books()["refunded"] == 1000


def test_refunds_at_the_same_moment_share_a_suspended_stores_balance(pos):
    sales = [(PointOfSale(pos.store), pos.sold(1000)) for _ in range(2)]
    suspend()

    replies = together(*(partial(each.refund, sold, 1000) for each, sold in sales))

    assert sorted(each.status_code for each in replies) == [201, 402]


def test_recovery_sends_no_refund_past_a_brake(client, pos, wire, banks, recover):
    sold = pos.sold(1000)
    client.force_login(member(pos.store))
    wire.script("refused")
    client.post(f"/portal/payments/{sold['payment_id']}/", {"do": "refund", "amount": "10"})
    assert Refund.objects.get().state == "pending"
    suspend()

    recover(minutes=1)

    assert (Refund.objects.get().state, banks.books()) == ("failed", {"captured": 1000})
    assert events()[-1] == "payment.refund_failed"
    assert open_exceptions() == [("refund_failed", sold["payment_id"])]


def test_a_refund_that_is_declined_after_a_504_is_announced(register, script, recover):
    script.will(tapped())
    sold = register.sold()
    refused = Declined(code="card_closed", raw_code="46")
    script.will(refused, Unknown("no_answer"), refused)
    assert [register.refund(sold, 100).status_code for _ in range(2)] == [402, 504]

    recover(minutes=1)

    assert events()[-2:] == ["payment.captured", "payment.refund_failed"]


@pytest.mark.parametrize("brake", [revoke, suspend])
def test_no_brake_stops_a_refund_that_till_has_reversed_to_ask_for_anew(
    pos, wire, banks, recover, brake
):
    Route.objects.update(primary="summit")
    sold = pos.sold(1000)
    wire.script("reply lost", "arrives", "refused")
    assert [pos.refund(sold, 1000, key="r").status_code for _ in range(2)] == [504, 504]
    brake()

    recover(minutes=1)

    assert (Refund.objects.get().state, banks.books()["refunded"]) == ("succeeded", 1000)


@pytest.mark.parametrize("call", ["tip", "offline sale"])
def test_a_suspension_stops_no_charge_that_till_has_reversed_to_ask_for_anew(
    pos, wire, banks, recover, call
):
    Route.objects.update(primary="summit")
    held = pos.held(375) if call == "tip" else None
    wire.script("reply lost")
    sent = pos.capture(held, tip=200) if held else pos.sale(**OFFLINE)
    assert sent.status_code == 504
    suspend()

    for _ in range(2):
        recover(minutes=1)

    assert banks.books() == {"captured": 575}


def test_a_later_hours_refunds_do_not_stop_one_that_till_has_taken_on(
    client, pos, wire, banks, clock, recover
):
    Merchant.objects.update(max_refunded=1500)
    sales = [pos.sold(1000) for _ in range(2)]
    wire.script("refused")
    for sold in sales:
        clock.advance(minutes=61)
        client.force_login(member(pos.store))
        client.post(f"/portal/payments/{sold['payment_id']}/", {"do": "refund", "amount": "10"})

    recover(minutes=1)

    assert banks.books()["refunded"] == 2000


def test_the_next_days_offline_sales_do_not_stop_one_that_till_has_received(
    pos, wire, banks, clock, recover
):
    Merchant.objects.update(max_offline_total=1000)
    wire.script("refused")
    pos.sale(**OFFLINE)
    clock.advance(hours=25)
    ok(pos.sale(**OFFLINE | {"taken_at": "2026-06-03T18:00:00Z"}), 201)

    recover(minutes=1)

    assert banks.books() == {"captured": 2 * 575}


@pytest.mark.parametrize("path", ["/v1/sales", "/v1/offline_sales"])
def test_recovery_carries_a_request_on_under_the_key_that_last_repeated_it(
    pos, wire, banks, recover, path
):
    order = OFFLINE if path == OFFLINE["path"] else {}
    wire.script("arrives", "refused", "refused")
    assert pos.sale(key="k", **order).status_code == 504
    revoke()
    pos.secret = keys.issue_key(pos.terminal)
    assert pos.sale(key="k", **order).status_code == 504

    recover(minutes=1)

    assert banks.books() == {"captured": 575}


def test_a_tip_on_the_reader_does_not_pass_the_ceiling(register, script):
    lower_ceiling()
    script.will(tapped(575, tip=100))

    register.checkout(475, ask_for_tip=True, capture="automatic")

    payment = Payment.objects.get()
    assert (payment.state, payment.release_reason) == ("cancelled", "risk")
    assert script.asked == ["authorize", "reversal"]


def test_an_approval_on_a_terminal_that_has_been_revoked_is_given_back(register, script, recover):
    order = {"amount": 475, "currency": "USD", "terminal_id": register.terminal.id}
    script.will(WAITING, tapped())
    ok(Caller(keys.issue_key(register.store)).post("/v1/checkouts", **order), 202)
    keys.revoke_terminal(register.terminal, now=timezone.now())

    recover(seconds=30)

    assert (Payment.objects.get().state, script.asked[-1]) == ("cancelled", "reversal")


def test_a_blocked_card_still_gets_its_refund(pos):
    sold = pos.sold()
    block()

    assert pos.refund(sold, 475).status_code == 201
