"""No more is refunded than the customer has paid, as the bank has posted it."""

import pytest

from core.refusals import Refusal
from settlement.exceptions import resolutions
from tests.support.decisions import decided, raised
from tests.support.one_sale import kinds
from tests.support.point_of_sale import problem
from tests.support.results import bring, file_and_send, line, result


@pytest.mark.parametrize("is_accepted", [False, True])
def test_no_more_is_refunded_than_the_customer_paid(pos, clock, is_accepted):
    sold = pos.sold(575)
    bring(result(file_and_send(clock).id, line(sold, 475)))
    if is_accepted:
        resolutions.accept_amount(raised("amount_mismatch"), decided())

    assert problem(pos.refund(sold, 575)) == (422, "amount_too_large")
    assert pos.refund(sold, 475).status_code == 201


def test_a_refund_that_waited_for_a_short_sale_does_not_go_out_beyond_it(pos, clock):
    sold = pos.sold(575)
    part = file_and_send(clock)
    pos.refund(sold, 575)
    bring(result(part.id, line(sold, 475)))

    resolutions.accept_amount(raised("amount_mismatch"), decided())

    assert (pos.read(sold)["amount_refunded"], kinds()) == (0, ["refund_failed"])


def test_a_refund_that_went_out_with_a_short_sale_is_put_before_a_person(pos, clock):
    sold = pos.sold(575)
    refund = pos.refund(sold, 575).json()
    bring(result(file_and_send(clock).id, line(sold, 475), line(refund, 575)))

    resolutions.accept_amount(raised("amount_mismatch"), decided())

    assert kinds() == ["refund_excessive"]


def test_a_rejected_refund_is_not_sent_again_beyond_what_the_customer_paid(pos, sold, clock):
    refund = pos.refund(sold, 1000).json()
    bring(result(file_and_send(clock).id, line(sold, 600), line(refund, 1000, "rejected")))
    resolutions.accept_amount(raised("amount_mismatch"), decided())

    with pytest.raises(Refusal, match="more than they paid"):
        resolutions.send_line_again(raised("rejected"), decided())


def test_a_refund_that_the_bank_posted_over_counts_against_later_ones(pos, sold, clock):
    refund = pos.refund(sold, 100).json()
    bring(result(file_and_send(clock).id, line(sold, 1000), line(refund, 700)))
    resolutions.accept_amount(raised("amount_mismatch"), decided())

    assert problem(pos.refund(sold, 301)) == (422, "amount_too_large")
    assert pos.refund(sold, 300).status_code == 201
