"""The bank posts a line that staff have written off or sent again."""

import pytest

from core.refusals import Refusal
from settlement.exceptions import resolutions
from tests.support.books import balances
from tests.support.decisions import decided, raised, write_off
from tests.support.one_sale import SETTLED, funded, kinds
from tests.support.payouts import charge_back
from tests.support.point_of_sale import problem
from tests.support.results import bring, file_and_send, line, result


@pytest.mark.parametrize("account", ["settlement_loss", "merchant_payable"])
def test_a_late_posting_reverses_a_write_off_and_the_sale_can_be_refunded(
    pos, sold, clock, account
):
    part = file_and_send(clock)
    bring(result(part.id))
    write_off("missing_theirs", account)
    funded()

    bring(result(part.id, line(sold, 1000), sequence=2))

    assert (pos.read(sold)["state"], balances(), funded()) == ("settled", SETTLED, 950)
    assert (kinds(), pos.refund(sold, 1000).status_code) == ([], 201)


@pytest.mark.parametrize("refunded", [300, 1000])
def test_the_refunds_that_failed_with_a_written_off_sale_go_out_when_it_is_posted(
    pos, sold, clock, refunded
):
    part = file_and_send(clock)
    bring(result(part.id))
    refund = pos.refund(sold, refunded).json()
    write_off("missing_theirs")

    bring(result(part.id, line(sold, 1000), sequence=2))
    bring(result(file_and_send(clock).id, line(refund, refunded)))

    assert pos.read(sold)["refunds"][0]["state"] == "settled"
    assert (funded(), "settlement_loss" in balances()) == (950 - refunded, False)


@pytest.mark.parametrize("is_refunded_anew", [False, True])
def test_a_written_off_refund_that_is_posted_late_counts_again_and_its_replacement_stays(
    pos, sold, clock, wire, is_refunded_anew
):
    refund, part = pos.refund(sold, 1000).json(), file_and_send(clock)
    bring(result(part.id, line(sold, 1000)))
    write_off("missing_theirs")
    if is_refunded_anew:
        wire.script("approved unseen")
        pos.refund(sold, 1000)

    bring(result(part.id, line(refund, 1000), sequence=2))

    assert (kinds(), file_and_send(clock)) == (["refund_failed"] * is_refunded_anew, part)
    assert (pos.read(sold)["amount_refunded"], funded()) == (1000, -50)
    assert problem(pos.refund(sold, 1)) == (422, "amount_too_large")


def test_a_late_posting_under_another_id_is_matched_to_its_written_off_sale(pos, sold, clock):
    part = file_and_send(clock)
    bring(result(part.id))
    write_off("missing_theirs")
    bring(result(part.id, line("garbled", 1000), sequence=2))

    resolutions.match_by_hand(raised("extra_theirs"), sold["payment_id"], decided())

    assert (pos.read(sold)["state"], balances(), kinds()) == ("settled", SETTLED, [])


def test_a_refund_that_was_posted_before_its_written_off_sale_is_not_filed_again(pos, sold, clock):
    refund, part = pos.refund(sold, 400).json(), file_and_send(clock)
    bring(result(part.id))
    write_off("missing_theirs", subject_id=sold["payment_id"])
    bring(result(part.id, line(refund, 400), sequence=2))

    bring(result(part.id, line(sold, 1000), sequence=3))

    assert file_and_send(clock) == part
    with pytest.raises(Refusal, match="line of its own"):
        resolutions.send_line_again(raised("missing_theirs"), decided())
    resolutions.match_by_hand(raised("extra_theirs"), refund["refund_id"], decided())
    assert (funded(), kinds()) == (550, [])


def test_a_late_posting_under_another_id_is_matched_to_its_written_off_refund(pos, sold, clock):
    refund, part = pos.refund(sold, 400).json(), file_and_send(clock)
    bring(result(part.id, line(sold, 1000)))
    write_off("missing_theirs")
    bring(result(part.id, ("refund", "garbled", "accepted", 400), sequence=2))

    resolutions.match_by_hand(raised("extra_theirs"), refund["refund_id"], decided())

    assert (pos.read(sold)["amount_refunded"], funded(), kinds()) == (400, 550, [])


def test_staff_decide_on_the_live_line_even_if_it_is_the_older_of_two(sold, clock):
    first = file_and_send(clock)
    bring(result(first.id))
    resolutions.send_line_again(raised("missing_theirs"), decided())
    bring(result(file_and_send(clock).id, line(sold, 1000, "rejected")))
    resolutions.send_line_again(raised("rejected"), decided())
    bring(result(first.id, line(sold, 900), sequence=2))

    resolutions.accept_amount(raised("amount_mismatch"), decided())

    assert (funded(), kinds()) == (850, [])


def test_a_sale_that_the_bank_has_posted_from_an_earlier_file_is_not_sent_or_given_up(sold, clock):
    first = file_and_send(clock)
    bring(result(first.id))
    resolutions.send_line_again(raised("missing_theirs"), decided())
    second = file_and_send(clock)
    bring(result(first.id, line(sold, 1000), sequence=2))
    bring(result(second.id, line(sold, 1000, "rejected")))

    with pytest.raises(Refusal, match="line of its own"):
        resolutions.send_line_again(raised("rejected"), decided())
    with pytest.raises(Refusal, match="line of its own"):
        write_off("rejected")
    resolutions.match_by_hand(raised("extra_theirs"), sold["payment_id"], decided())
    assert (balances(), kinds()) == (SETTLED, [])


def test_a_chargeback_of_a_sale_that_is_written_off_is_put_before_a_person(sold, clock):
    bring(result(file_and_send(clock).id))
    charge_back(sold, 1000)

    write_off("missing_theirs")

    assert kinds() == ["chargeback_excessive"]
