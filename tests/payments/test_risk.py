import pytest

from merchants.models import Merchant
from payments.models import BlockedToken, Payment, RiskDecision
from payments.risk import review
from tests.support.books import failed_checks, open_exceptions
from tests.support.factories import StoreFactory, UserFactory
from tests.support.faults import together
from tests.support.reader import Reader, ok, problem


def decisions():
    return list(RiskDecision.objects.order_by("pk").values_list("rule", "action"))


def blocked_by(response):
    assert problem(response) == (402, "risk_blocked")
    return response.json()["decline_code"]


def test_the_defaults_let_a_cafes_ordinary_day_through(reader, clock):
    sales = [reader.sold(475, tip=100) for _ in range(8)]
    ok(reader.refund(sales[0], 575), 201)
    reader.sold(60_000)
    review.review(now=clock.now())

    assert decisions() == []
    assert not Payment.objects.filter(needs_review=True).exists()


def test_a_block_is_final_recorded_and_never_reaches_the_bank(reader, wire):
    first, again = (reader.hold(1_000_001, key="k") for _ in range(2))

    assert (blocked_by(first), again.content) == ("amount_ceiling", first.content)
    assert (decisions(), wire.sent) == ([("amount_ceiling", "blocked")], [])
    assert reader.read(first.json())["state"] == "failed"
    assert not failed_checks()


def test_a_token_is_blocked_for_one_store_or_for_all(reader):
    rival = Reader(StoreFactory())
    BlockedToken.objects.create(merchant=reader.store, token="tok_visa", reason="Theft")
    BlockedToken.objects.create(token="tok_mastercard", reason="Fraud")

    assert blocked_by(reader.hold()) == "blocked_token"
    assert rival.hold().status_code == 201
    assert blocked_by(rival.hold(token="tok_mastercard")) == "blocked_token"


def test_taps_per_card_are_limited_even_when_they_come_at_once(reader, clock):
    Merchant.objects.update(max_taps_per_card=3)

    statuses = sorted(each.status_code for each in together(*[reader.hold] * 5))

    assert statuses == [201, 201, 201, 402, 402]
    assert reader.hold(token="tok_visa__other").status_code == 201
    clock.advance(minutes=11)
    assert reader.hold().status_code == 201


@pytest.mark.parametrize(
    ("limit", "rule"),
    [({"max_refunds": 2}, "refund_count"), ({"max_refunded": 250}, "refund_total")],
)
def test_refunds_are_limited_per_terminal_and_hour(reader, clock, limit, rule):
    Merchant.objects.update(**limit)
    sold = reader.sold(1000)
    for _ in range(2):
        ok(reader.refund(sold, 100), 201)

    assert blocked_by(reader.refund(sold, 100)) == rule
    assert Reader(reader.store).refund(sold, 100).status_code == 201
    clock.advance(minutes=61)
    assert reader.refund(sold, 100).status_code == 201


def test_blocking_a_card_releases_its_open_hold_and_flags_its_unreviewed_sale(
    client, reader, banks, clock, recover
):
    held = reader.held()
    review.review(now=clock.now())
    sold = reader.sold()
    client.force_login(UserFactory(is_staff=True, is_superuser=True))
    action = {
        "action": "block_card",
        "_selected_action": sold["payment_id"],
        "confirmed": 1,
        "reason": "r",
    }
    client.post("/admin/payments/payment/", action)

    review.review(now=clock.now())
    assert problem(reader.capture(held)) == (409, "invalid_state")
    recover(seconds=1)

    assert (reader.read(held)["release_reason"], banks.books()) == ("risk", {"captured": 475})
    assert sorted(decisions()) == [("blocked_token", "flagged"), ("blocked_token", "released")]
    assert open_exceptions() == [("risk_review", sold["payment_id"])]
    assert not failed_checks()


def test_an_approval_after_many_declines_is_released(reader, clock):
    for _ in range(review.MOST_DECLINES + 1):
        reader.hold(token="tok_partial")
    reader.held(token="tok_partial", allow_partial=True)

    review.review(now=clock.now())

    assert decisions() == [("many_declines", "released")]


def test_a_large_amount_and_a_card_at_many_stores_are_flagged_once(reader, clock):
    reader.held(250_000, "tok_mastercard")
    for _ in range(review.MOST_STORES + 1):
        Reader(StoreFactory()).held()

    for _ in range(2):
        review.review(now=clock.now())

    assert sorted(decisions()) == [("large_amount", "flagged"), ("many_stores", "flagged")]
