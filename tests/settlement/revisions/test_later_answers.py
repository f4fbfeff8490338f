"""The bank's latest answer counts, in whatever order its results come."""

from itertools import permutations

import pytest

from core.refusals import Refusal
from settlement.exceptions import resolutions
from settlement.models import Channel, Line
from tests.support.books import balances, events
from tests.support.decisions import decided, raised, write_off
from tests.support.factories import StoreFactory
from tests.support.funding import deposits, on, open_account
from tests.support.one_sale import FEE, SETTLED, UNSETTLED, funded, kinds
from tests.support.point_of_sale import PointOfSale
from tests.support.results import bring, file_and_send, line, result


def test_a_sale_that_is_rejected_after_it_settled_reopens_and_can_be_sent_again(pos, sold, clock):
    part = file_and_send(clock)
    bring(result(part.id, line(sold, 1000), status="partial"))

    bring(result(part.id, line(sold, 1000, "rejected"), sequence=2))

    assert (pos.read(sold)["state"], events()[-1]) == ("settling", "payment.reopened")
    assert (balances(), funded(), kinds()) == (UNSETTLED, 0, ["rejected"])
    resolutions.send_line_again(raised("rejected"), decided())
    bring(result(file_and_send(clock).id, line(sold, 1000)))
    assert (balances(), funded(), kinds()) == (SETTLED, 950, [])


def test_the_next_deposit_bears_a_sale_that_was_paid_out_and_then_rejected(pos, sold, night, banks):
    open_account(banks, pos.store)
    on(night, 4)
    pos.sold(3000)

    bring(result(Line.objects.get().part_id, line(sold, 1000, "rejected"), sequence=2))
    on(night, 8)

    assert [amount for _, _, amount, _ in deposits()] == [950, 2910 - 950]


@pytest.mark.parametrize(
    ("first", "second", "books", "left"),
    [("accepted", "rejected", UNSETTLED, ["rejected"]), ("rejected", "accepted", SETTLED, [])],
)
def test_the_later_result_counts_even_if_it_comes_first(sold, clock, first, second, books, left):
    part = file_and_send(clock)

    bring(result(part.id, line(sold, 1000, second), sequence=2))
    bring(result(part.id, line(sold, 1000, first), status="partial"))

    assert (balances(), kinds()) == (books, left)


def test_a_rejection_replaces_a_short_posting(pos, sold, clock):
    part = file_and_send(clock)
    bring(result(part.id, line(sold, 900)))

    bring(result(part.id, line(sold, 1000, "rejected"), sequence=2))

    assert (kinds(), Line.objects.get().amount_posted) == (["rejected"], None)


def test_a_refund_that_is_rejected_after_it_settled_reopens(pos, sold, clock):
    refund, part = pos.refund(sold, 300).json(), file_and_send(clock)
    bring(result(part.id, line(sold, 1000), line(refund, 300)))

    bring(result(part.id, line(refund, 300, "rejected"), sequence=2))

    assert pos.read(sold)["refunds"][0]["state"] == "settling"
    assert (balances()["acquirer_receivable"], funded(), kinds()) == (1000, 950, ["rejected"])


def test_a_direct_store_gets_its_real_fee_back_with_a_rejected_sale(banks, clock):
    sold = PointOfSale(StoreFactory(funding="direct")).sold(1000)
    part = file_and_send(clock)
    with_fee = result(part.id, line(sold, 1000)).replace("closed_at", "fee_withheld")
    bring(with_fee.replace("accepted,1000,,,,", "accepted,1000,,,,70"))
    assert funded() == 930

    bring(result(part.id, line(sold, 1000, "rejected"), sequence=2))

    assert (funded(), "acquirer_receivable" in balances()) == (0, False)


@pytest.fixture
def reported(sold, pos, clock):
    """Brings the next report of an acquirer that settles by itself, with that sale in it."""
    Channel.objects.update_or_create(acquirer_id="harbor", defaults={"settles_itself": True})
    reference = pos.read(sold)["attempts"][0]["provider_ref"]

    def report(name, *statuses):
        clock.advance(days=1)
        lines = [line(reference, 1000, status) for status in statuses]
        bring(result(name, *lines, report=f"USD,{clock.now().isoformat()}"))

    return report


def test_a_later_report_reopens_a_sale_at_an_acquirer_that_settles_by_itself(reported):
    reported("first", "accepted")

    reported("second", "rejected")

    assert (balances(), funded(), kinds()) == (UNSETTLED, 0, ["rejected"])


def test_a_later_report_reverses_a_write_off_at_an_acquirer_that_settles_by_itself(reported):
    reported("first")
    write_off("missing_theirs")

    reported("second", "accepted")

    assert (balances(), funded(), kinds()) == (SETTLED, 950, [])


@pytest.mark.sweep
@pytest.mark.parametrize("order", list(permutations([1, 2, 3])))
@pytest.mark.parametrize("last", ["accepted", "rejected"])
def test_the_last_of_three_results_counts_in_any_order(sold, clock, order, last):
    part, other = file_and_send(clock), {"accepted": "rejected", "rejected": "accepted"}[last]

    for number in order:
        answer = line(sold, 1000, other if number == 2 else last)
        bring(
            result(part.id, answer, sequence=number, status="final" if number == 3 else "partial")
        )

    assert balances() == (SETTLED if last == "accepted" else UNSETTLED)
    assert ("rejected" in kinds()) == (last == "rejected")


def test_an_older_posting_does_not_undo_a_write_off_that_a_newer_rejection_confirms(sold, clock):
    part = file_and_send(clock)
    bring(result(part.id, line(sold, 1000, "rejected"), status="partial"))
    write_off("rejected", "merchant_payable")
    bring(result(part.id, line(sold, 1000, "rejected"), sequence=3))

    bring(result(part.id, line(sold, 1000), sequence=2, status="partial"))

    assert balances() == {"merchant_payable": 50, **FEE}


@pytest.mark.parametrize("is_matched_first", [False, True])
def test_a_line_that_is_rejected_under_the_banks_own_id_does_not_stay_settled(
    sold, clock, is_matched_first
):
    part = file_and_send(clock)
    bring(result(part.id, line("garbled", 1000)))
    stray = raised("extra_theirs")
    if is_matched_first:
        resolutions.match_by_hand(stray, sold["payment_id"], decided())

    bring(result(part.id, line("garbled", 1000, "rejected"), sequence=2))

    with pytest.raises(Refusal, match=r"resolved already|rejected that line"):
        resolutions.match_by_hand(stray, sold["payment_id"], decided())
    assert balances() == UNSETTLED
