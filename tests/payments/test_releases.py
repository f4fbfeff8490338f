from tests.support.books import balances, events, failed_checks
from tests.support.point_of_sale import ok, problem


def test_a_cancel_releases_the_hold_at_the_bank_and_in_the_books(pos, banks):
    held = pos.held()

    assert ok(pos.cancel(held))["state"] == "cancelled"
    assert (banks.books(), balances()) == ({}, {})
    assert events() == ["payment.authorized", "payment.cancelled"]
    assert problem(pos.cancel(held)) == (409, "invalid_state")
    assert not failed_checks()


def test_a_captured_payment_cannot_be_cancelled(pos):
    sold = pos.sold(key="hold")

    assert problem(pos.cancel(sold)) == (409, "invalid_state")
    assert problem(pos.cancel_by_key("hold")) == (409, "invalid_state")


def test_a_cancel_by_key_bars_a_hold_that_has_yet_to_arrive(pos, banks):
    assert ok(pos.cancel_by_key("hold")) == {"state": "cancelled"}

    assert problem(pos.hold(key="hold")) == (409, "invalid_state")
    assert banks.books() == {}


def test_a_cancel_by_key_releases_a_hold_whose_answer_was_lost(pos, banks):
    pos.hold(token="tok_lost_hold", key="hold")

    assert ok(pos.cancel_by_key("hold"))["state"] == "cancelled"
    assert problem(pos.hold(token="tok_lost_hold", key="hold")) == (409, "invalid_state")
    assert banks.books("tok_lost_hold") == {}
    assert not failed_checks()


def test_a_cancel_by_key_of_a_declined_hold_says_failed(pos):
    pos.hold(token="tok_declined", key="hold")

    assert ok(pos.cancel_by_key("hold"))["state"] == "failed"


def test_a_cancel_by_key_takes_only_a_holds_key(pos):
    pos.capture(pos.held(), key="capture")

    assert problem(pos.cancel_by_key("capture")) == (400, "invalid_request")
    assert problem(pos.cancel_by_key("same", key="same")) == (400, "invalid_request")
