import pytest

from merchants.models import Merchant
from payments.models import BlockedToken, Payment, RiskDecision
from payments.risk import review
from tests.support.books import failed_checks, open_exceptions
from tests.support.factories import StoreFactory, UserFactory
from tests.support.faults import together
from tests.support.point_of_sale import PointOfSale, ok, problem


def decisions():
    return list(RiskDecision.objects.order_by("pk").values_list("rule", "action"))


def blocked_by(response):
    assert problem(response) == (402, "risk_blocked")
    return response.json()["decline_code"]


def test_the_defaults_let_a_cafes_ordinary_day_through(pos, clock):
    sales = [pos.sold(475, tip=100) for _ in range(8)]
    ok(pos.refund(sales[0], 575), 201)
    pos.sold(60_000)
    review.review(now=clock.now())

    assert decisions() == []
    assert not Payment.objects.filter(needs_review=True).exists()


def test_a_block_is_final_recorded_and_never_reaches_the_bank(pos, wire):
    first, again = (pos.hold(1_000_001, key="k") for _ in range(2))

    assert (blocked_by(first), again.content) == ("amount_ceiling", first.content)
    assert (decisions(), wire.sent) == ([("amount_ceiling", "blocked")], [])
    assert pos.read(first.json())["state"] == "failed"
    assert not failed_checks()


def test_a_token_is_blocked_for_one_store_or_for_all(pos):
    rival = PointOfSale(StoreFactory())
    BlockedToken.objects.create(merchant=pos.store, token="tok_visa", reason="Theft")
    BlockedToken.objects.create(token="tok_mastercard", reason="Fraud")

    assert blocked_by(pos.hold()) == "blocked_token"
    assert rival.hold().status_code == 201
    assert blocked_by(rival.hold(token="tok_mastercard")) == "blocked_token"


def test_taps_per_card_are_limited_even_when_they_come_at_once(pos, clock):
    Merchant.objects.update(max_taps_per_card=3)

    statuses = sorted(each.status_code for each in together(*[pos.hold] * 5))

    assert statuses == [201, 201, 201, 402, 402]
    assert pos.hold(token="tok_visa__other").status_code == 201
    clock.advance(minutes=11)
    assert pos.hold().status_code == 201


@pytest.mark.parametrize(
    ("limit", "rule"),
    [({"max_refunds": 2}, "refund_count"), ({"max_refunded": 250}, "refund_total")],
)
def test_refunds_are_limited_per_terminal_and_hour(pos, clock, limit, rule):
    Merchant.objects.update(**limit)
    sold = pos.sold(1000)
    for _ in range(2):
        ok(pos.refund(sold, 100), 201)

    assert blocked_by(pos.refund(sold, 100)) == rule
    assert PointOfSale(pos.store).refund(sold, 100).status_code == 201
    clock.advance(minutes=61)
    assert pos.refund(sold, 100).status_code == 201


def test_blocking_a_card_releases_its_open_hold_and_flags_its_unreviewed_sale(
    client, pos, banks, clock, recover
):
    held = pos.held()
    review.review(now=clock.now())
    sold = pos.sold()
    client.force_login(UserFactory(is_staff=True, is_superuser=True))
    action = {
        "action": "block_card",
        "_selected_action": sold["payment_id"],
        "confirmed": 1,
        "reason": "r",
    }
    client.post("/admin/payments/payment/", action)

    review.review(now=clock.now())
    assert problem(pos.capture(held)) == (409, "invalid_state")
    recover(seconds=1)

    assert (pos.read(held)["release_reason"], banks.books()) == ("risk", {"captured": 475})
    assert sorted(decisions()) == [("blocked_token", "flagged"), ("blocked_token", "released")]
    assert open_exceptions() == [("risk_review", sold["payment_id"])]
    assert not failed_checks()


def test_an_approval_after_many_declines_is_released(pos, clock):
    for _ in range(review.MOST_DECLINES + 1):
        pos.hold(token="tok_partial")
    pos.held(token="tok_partial", allow_partial=True)

    review.review(now=clock.now())

    assert decisions() == [("many_declines", "released")]


def test_a_large_amount_and_a_card_at_many_stores_are_flagged_once(pos, clock):
    pos.held(250_000, "tok_mastercard")
    for _ in range(review.MOST_STORES + 1):
        PointOfSale(StoreFactory()).held()

    for _ in range(2):
        review.review(now=clock.now())

    assert sorted(decisions()) == [("large_amount", "flagged"), ("many_stores", "flagged")]
