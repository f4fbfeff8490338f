from tests.support.books import balances, events, failed_checks
from tests.support.point_of_sale import ok, problem


def test_refunds_add_up_to_the_capture_and_the_fee_is_kept(pos, banks):
    sold = pos.sold(475, tip=100)

    first = ok(pos.refund(sold, 200), 201)
    assert (first["amount"], first["state"]) == (200, "succeeded")
    assert pos.read(sold)["state"] == "captured"
    assert problem(pos.refund(sold, 376)) == (422, "amount_too_large")
    assert ok(pos.refund(sold, 375), 201)["tip"] == 100

    assert pos.read(sold)["state"] == "refunded"
    assert problem(pos.refund(sold, 1)) == (422, "amount_too_large")
    assert balances() == {"merchant_payable": 42, "fee_revenue": -42}
    assert banks.books() == {"captured": 575, "refunded": 575}
    assert events().count("payment.refunded") == 2
    assert not failed_checks()


def test_no_more_tip_is_refunded_than_was_given(pos):
    sold = pos.sold(475, tip=100)

    assert problem(pos.refund(sold, 200, tip=101)) == (422, "amount_too_large")
    assert ok(pos.refund(sold, 100, tip=100), 201)["tip"] == 100


def test_a_refund_needs_a_capture(pos):
    assert problem(pos.refund(pos.held(), 100)) == (409, "invalid_state")


def test_a_declined_refund_frees_its_amount_and_posts_nothing(pos):
    sold = pos.sold(475, "tok_refund_declined")
    before = balances()

    assert problem(pos.refund(sold, 475)) == (402, "card_declined")
    assert problem(pos.refund(sold, 475)) == (402, "card_declined")
    assert [refund["state"] for refund in pos.read(sold)["refunds"]] == ["failed", "failed"]
    assert balances() == before


def test_a_refund_with_no_answer_counts_against_the_rest_until_it_is_resumed(pos, banks):
    sold = pos.sold(475, "tok_lost_refund")
    assert problem(pos.refund(sold, 400, key="k")) == (504, "outcome_unknown")

    assert problem(pos.refund(sold, 100)) == (422, "amount_too_large")
    assert ok(pos.refund(sold, 400, key="k"), 201)["state"] == "succeeded"
    assert banks.books("tok_lost_refund") == {"captured": 475, "refunded": 400}
