"""What a withdrawal frees goes out again only if it is still owed, and has not been posted."""

from unittest.mock import patch

import pytest

from settlement.delivery import departures, interventions, transmission
from settlement.exceptions import resolutions
from settlement.models import Line, Part
from tests.support.books import balances
from tests.support.decisions import decided, raised
from tests.support.one_sale import SETTLED, funded, kinds
from tests.support.payouts import fail
from tests.support.point_of_sale import ok
from tests.support.results import bring, file_and_send, file_only, line, result


@pytest.fixture
def withdrawn(sold, clock):
    """Staff have downloaded the sale's part, and withdrawn it on the bank's word."""
    part = file_only(clock)
    with patch.object(departures, "begin_upload", side_effect=departures.Overtaken):
        transmission.send_next_part(now=clock.now())
    departures.download(Part.objects.get(), by="clerk", now=clock.now()).close()
    interventions.withdraw(Part.objects.get(), decided(), bank_agrees=True)
    return part


def test_a_sale_that_the_bank_posts_from_a_withdrawn_part_is_not_sent_again(
    pos, sold, clock, withdrawn
):
    bring(result(withdrawn.id, line(sold, 1000)))

    assert file_and_send(clock) == withdrawn
    assert (pos.read(sold)["state"], balances(), funded()) == ("settled", SETTLED, 950)
    assert kinds() == []


def test_a_second_copy_stops_if_the_bank_posts_the_withdrawn_one_first(sold, clock, withdrawn):
    file_only(clock)
    bring(result(withdrawn.id, line(sold, 1000)))

    assert file_and_send(clock).stopped_by == "posted_already"


def test_a_sale_that_the_bank_posts_from_both_parts_is_put_before_a_person(sold, clock, withdrawn):
    bring(result(file_and_send(clock).id, line(sold, 1000)))

    bring(result(withdrawn.id, line(sold, 1000)))

    assert raised("extra_theirs").subject_id == sold["payment_id"]


def test_a_withdrawn_part_that_the_bank_answers_with_nothing_goes_out_again(sold, clock, withdrawn):
    bring(result(withdrawn.id))

    assert (file_and_send(clock).lines.get().source_id, kinds()) == (sold["payment_id"], [])


@pytest.mark.parametrize("sale", ["short", "failed"])
def test_a_freed_refund_fails_if_its_customer_has_not_paid_that_much(pos, sold, clock, sale):
    first = file_and_send(clock)
    refund = ok(pos.refund(sold, 1000), 201)
    second = file_only(clock)
    if sale == "short":
        bring(result(first.id, line(sold, 600)))
        resolutions.accept_amount(raised("amount_mismatch"), decided())
    else:
        bring(result(first.id, line(sold, 1000)))
        fail(sold)

    interventions.withdraw(second, decided())
    file_and_send(clock)

    assert not Line.objects.filter(source_id=refund["refund_id"], retired_at=None)
    assert pos.read(sold)["amount_refunded"] == 0
