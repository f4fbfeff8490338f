"""The bank posts another amount than was sent, and may correct it."""

import pytest

from core.refusals import Refusal
from settlement.exceptions import resolutions
from settlement.models import Channel, Line
from tests.support.books import balances
from tests.support.decisions import decided, raised, write_off
from tests.support.factories import StoreFactory
from tests.support.one_sale import SETTLED, UNSETTLED, funded, kinds
from tests.support.point_of_sale import PointOfSale, problem
from tests.support.results import bring, file_and_send, line, result


def test_a_direct_stores_rounding_leaves_nothing_in_its_balance(night):
    sold = PointOfSale(StoreFactory(funding="direct")).sold(1000)
    Channel.objects.update_or_create(acquirer_id="harbor", defaults={"allows_rounding": True})

    bring(result(file_and_send(night.clock).id, line(sold, 999)))

    assert -balances()["merchant_payable"] == funded() == 949


def test_it_takes_two_to_give_a_store_far_more_than_its_sale(sold, clock):
    bring(result(file_and_send(clock).id, line(sold, 100_000)))

    with pytest.raises(Refusal, match="two people"):
        resolutions.accept_amount(raised("amount_mismatch"), decided())
    write_off("amount_mismatch", "merchant_payable")

    assert funded() == 99_950


@pytest.mark.parametrize("is_accepted_first", [False, True])
def test_the_books_follow_a_bank_that_corrects_its_amount(pos, sold, clock, is_accepted_first):
    part = file_and_send(clock)
    bring(result(part.id, line(sold, 100)))
    if is_accepted_first:
        resolutions.accept_amount(raised("amount_mismatch"), decided())

    bring(result(part.id, line(sold, 1000), sequence=2))

    assert (balances(), funded(), kinds()) == (SETTLED, 950, [])
    assert pos.refund(sold, 1000).status_code == 201


def test_a_corrected_amount_counts_even_if_it_comes_first(sold, clock):
    part = file_and_send(clock)

    bring(result(part.id, line(sold, 1000), sequence=2))
    bring(result(part.id, line(sold, 100), status="partial"))

    assert (balances(), kinds()) == (SETTLED, [])


def test_a_settled_sale_that_is_corrected_to_another_amount_goes_to_a_person(pos, sold, clock):
    part = file_and_send(clock)
    bring(result(part.id, line(sold, 1000)))

    bring(result(part.id, line(sold, 700), sequence=2))

    assert (balances(), funded(), kinds()) == (UNSETTLED, 0, ["amount_mismatch"])
    assert problem(pos.refund(sold, 701)) == (422, "amount_too_large")


@pytest.mark.parametrize("again", [100, 900])
def test_the_same_amount_again_or_just_the_rest_is_no_correction(sold, clock, again):
    part = file_and_send(clock)
    bring(result(part.id, line(sold, 100)))

    bring(result(part.id, line(sold, again), sequence=2))

    assert (Line.objects.get().amount_posted, kinds()) == (100, ["amount_mismatch", "extra_theirs"])


@pytest.mark.parametrize(("batch", "posted"), [("first", 1000), ("second", 100)])
def test_a_bank_that_settles_by_itself_corrects_an_amount_only_in_the_same_batch(
    pos, sold, clock, batch, posted
):
    Channel.objects.update_or_create(acquirer_id="harbor", defaults={"settles_itself": True})
    reference = pos.read(sold)["attempts"][0]["provider_ref"]
    closed = f"USD,{clock.now().isoformat()}"
    bring(result("first", line(reference, 100), report=closed))
    resolutions.accept_amount(raised("amount_mismatch"), decided())

    bring(result(batch, line(reference, 1000), sequence=2, report=closed))

    assert balances()["acquirer_receivable"] == posted
