from datetime import datetime, timedelta

import pytest

from acquirers.models import Acquirer
from payments.models import Move, Payment
from tests.support.books import balances, events, failed_checks
from tests.support.factories import StoreFactory
from tests.support.point_of_sale import PointOfSale, calls, ok, problem


def test_a_hold_reserves_the_money_at_the_bank_and_in_the_books(pos, banks):
    payment = pos.held(475, reference="latte", employee="e7")

    assert (payment["state"], payment["amount_authorized"]) == ("authorized", 475)
    assert (payment["reference"], payment["employee"]) == ("latte", "e7")
    assert (payment["card"]["brand"], payment["business_date"]) == ("visa", None)
    assert banks.books() == {"open_holds": 1}
    assert balances() == {"customer_hold": 475, "merchant_receivable": -475}
    assert events() == ["payment.authorized"]


def test_each_move_records_who_made_it(pos):
    pos.sold()

    assert list(Move.objects.order_by("pk").values_list("source", "target", "actor")) == [
        ("created", "authorized", pos.terminal.id),
        ("authorized", "captured", pos.terminal.id),
    ]


@pytest.mark.parametrize(
    ("token", "code"),
    [
        ("tok_declined", "insufficient_funds"),
        ("tok_stolen", "stolen_card"),
        ("tok_needs_pin", "authentication_required"),
        ("tok_partial", "insufficient_funds"),
        ("tok_nonsense", "invalid_token"),
    ],
)
def test_a_decline_fails_the_payment_and_posts_nothing(pos, token, code):
    response = pos.hold(token=token)

    assert problem(response) == (402, "card_declined")
    assert response.json()["decline_code"] == code
    assert pos.read(response.json())["state"] == "failed"
    assert (balances(), events()) == ({}, ["payment.failed"])


def test_a_lost_reply_gives_504_and_the_same_key_resumes_the_same_attempt(pos, banks):
    assert problem(pos.hold(token="tok_lost_hold", key="k")) == (504, "outcome_unknown")

    payment = pos.held(token="tok_lost_hold", key="k")

    assert calls(pos.read(payment)) == [("authorize", "success")]
    assert banks.books("tok_lost_hold") == {"open_holds": 1}
    assert not failed_checks()


def test_a_bank_that_hangs_gives_504_at_the_deadline(pos, banks, settings):
    settings.BANK_DEADLINE = timedelta(seconds=0.1)
    banks.set(mode="hang")

    assert problem(pos.hold()) == (504, "outcome_unknown")


def test_a_bank_that_is_down_gives_503_and_the_same_key_works_later(pos, banks):
    banks.set(mode="down")
    response = pos.hold(key="k")
    assert (problem(response), response["Retry-After"]) == ((503, "acquirer_unavailable"), "1")

    banks.set(mode="up")
    assert pos.held(key="k")["payment_id"] == response.json()["payment_id"]
    assert banks.books() == {"open_holds": 1}


def test_a_suspended_store_takes_no_new_holds_but_finishes_old_ones(pos, store):
    held = pos.held()
    store.status = "suspended"
    store.save()

    assert problem(pos.hold()) == (403, "forbidden")
    assert ok(pos.capture(held))["state"] == "captured"
    assert Payment.objects.count() == 1


def test_the_acquirer_caps_a_holds_life(pos):
    def life(payment):
        expires, created = (
            datetime.fromisoformat(payment[k]) for k in ("expires_at", "created_at")
        )
        return round((expires - created) / timedelta(hours=1))

    assert life(pos.held()) == 8
    Acquirer.objects.update(longest_hold_life=timedelta(hours=2))
    assert life(pos.held()) == 2


def test_another_stores_payment_does_not_exist(pos):
    held, rival = pos.held(), PointOfSale(StoreFactory())

    responses = [
        rival.get(f"/v1/payments/{held['payment_id']}"),
        rival.get(f"/v1/merchants/{pos.store.id}/payments"),
        rival.hold(merchant_id=pos.store.id),
        rival.capture(held),
        rival.cancel(held),
        rival.refund(held, 1),
    ]

    assert {problem(response) for response in responses} == {(404, "not_found")}
