"""A line that was sent again is in two files. A posting belongs to the file that reported it."""

import pytest

from core.refusals import Refusal
from funding.models import DepositItem, Expectation
from settlement.exceptions import resolutions
from tests.support.decisions import decided, raised, resolved, reverse
from tests.support.factories import StoreFactory
from tests.support.one_sale import funded, kinds
from tests.support.point_of_sale import PointOfSale
from tests.support.results import bring, file_and_send, line, result
from tests.support.sent_twice import SentTwice, close

pytestmark = pytest.mark.slow


@pytest.fixture
def sale(pos, clock):
    return SentTwice(pos, clock)


@pytest.fixture(params=["sale", "refund"])
def it(request, pos, clock):
    return SentTwice(pos, clock, request.param)


@pytest.mark.sweep
def test_a_rejection_of_the_second_copy_leaves_the_first_posted_and_its_match_reversible(it):
    it.match_the_first_copy()
    match, before = resolved("extra_theirs"), funded()

    it.say(it.second, 2, "rejected")

    close()
    assert (it.posted(), funded(), kinds()) == (1000, before, [])
    reverse(match)
    assert (it.posted(), kinds()) == (0, ["extra_theirs", "missing_theirs"])
    it.match()
    assert (it.posted(), funded(), kinds()) == (1000, before, [])


def test_a_rejection_of_the_second_copy_leaves_a_short_posting_of_the_first(sale):
    sale.match_the_first_copy(amount=900)

    sale.say(sale.second, 2, "rejected")

    resolutions.accept_amount(raised("amount_mismatch"), decided())
    assert sale.posted() == 900


@pytest.mark.sweep
@pytest.mark.parametrize("under", [None, "garbled"])
def test_the_file_that_posted_a_line_can_reject_it(it, under):
    it.match_the_first_copy(under=under)

    said = it.say(it.first, 3, "rejected", under=under)

    assert (it.posted(), kinds(), said.endswith(": 1 rejected.")) == (0, ["rejected"], True)
    resolutions.send_line_again(raised("rejected"), decided())
    it.say(file_and_send(it.clock), 1)
    assert (it.posted(), kinds()) == (1000, [])


def test_the_file_that_posted_a_line_can_correct_its_amount(it):
    it.match_the_first_copy(amount=700)

    it.say(it.first, 3)

    assert (it.posted(), kinds()) == (1000, [])


def test_the_first_file_cannot_reject_what_the_second_has_posted_since(sale):
    sale.match_the_first_copy()
    sale.say(sale.first, 3, "rejected")
    sale.say(sale.second, 2)

    sale.say(sale.first, 4, "rejected")

    assert (sale.posted(), kinds()) == (1000, ["extra_theirs"])


@pytest.mark.parametrize("funding", ["platform", "direct"])
def test_the_money_is_expected_with_the_batch_that_posted_it(banks, clock, funding):
    sale = SentTwice(PointOfSale(StoreFactory(funding=funding)), clock)
    sale.match_the_first_copy()
    funded()
    sale.say(sale.first, 3, "rejected")
    funded()

    references = DepositItem.objects.exclude(journal=None).values_list("reference", flat=True)
    assert list(references) == [sale.first.batch_id] * 2
    assert not Expectation.objects.filter(reference=sale.second.batch_id).exists()


def test_a_rejection_of_the_second_copy_does_not_bar_the_match_of_the_first(sale):
    sale.say(sale.first, 2)
    posting = raised("extra_theirs")
    sale.say(sale.second, 1, "rejected")
    resolutions.match_by_hand(posting, sale.id, decided())
    sale.say(sale.second, 2, "rejected")
    reverse(posting := resolved("extra_theirs", occasion=posting.occasion))

    resolutions.match_by_hand(raised("extra_theirs", occasion=posting.occasion), sale.id, decided())

    assert sale.posted() == 1000


@pytest.mark.sweep
@pytest.mark.parametrize("is_closed", [False, True])
def test_if_both_copies_are_posted_and_one_is_rejected_the_other_is_matched(it, is_closed):
    it.match_the_first_copy()
    it.say(it.second, 2)
    if is_closed:
        close()

    it.say(it.first, 3, "rejected")

    with pytest.raises(Refusal, match="line of its own"):
        resolutions.send_line_again(raised("rejected"), decided())
    it.match()
    assert (it.posted(), kinds()) == (1000, [])


def test_a_posting_that_was_closed_is_raised_again_when_the_second_copy_is_missing(sale):
    sale.say(sale.first, 2)
    close()

    bring(result(sale.second.id))

    assert kinds() == ["extra_theirs", "missing_theirs"]
    with pytest.raises(Refusal, match="no longer stands"):
        reverse(resolved("extra_theirs"))
    close()
    resolutions.send_line_again(raised("missing_theirs"), decided())


def test_a_copy_that_its_own_file_has_rejected_cannot_be_matched(sale):
    sale.match_the_first_copy()
    sale.say(sale.second, 2)
    posting = raised("extra_theirs")
    sale.say(sale.first, 3, "rejected")

    sale.say(sale.second, 3, "rejected")

    with pytest.raises(Refusal, match="rejected that line"):
        resolutions.match_by_hand(posting, sale.id, decided())


def test_a_files_older_posting_stays_old_news_after_the_other_file_has_answered(sale):
    sale.say(sale.first, 2)
    sale.say(sale.second, 2, "rejected")
    sale.match()
    sale.say(sale.first, 3, "rejected")

    sale.say(sale.second, 1)

    assert (sale.posted(), kinds()) == (0, ["rejected"])


def test_a_refund_is_without_its_sale_once_the_file_that_posted_the_sale_rejects_it(pos, sale):
    sale.match_the_first_copy()
    refund = pos.refund(sale.record, 300).json()
    bring(result(file_and_send(sale.clock).id, line(refund, 300)))

    sale.say(sale.first, 3, "rejected")

    assert kinds() == ["refund_without_sale", "rejected"]
