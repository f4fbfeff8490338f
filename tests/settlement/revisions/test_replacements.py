"""A refund that the store gives anew does not reach the bank on top of the one it replaces."""

import pytest

from core.refusals import Refusal
from settlement.delivery import departures, interventions, transmission
from settlement.exceptions import resolutions
from settlement.models import Channel
from tests.support.decisions import decided, raised, resolved, reverse, write_off
from tests.support.one_sale import kinds
from tests.support.payouts import record
from tests.support.point_of_sale import ok, problem
from tests.support.results import bring, file_and_send, file_only, line, result
from tests.support.sent_twice import close


class WrittenOff:
    """A refund of 1000 that the bank left out of its result, and that staff gave up."""

    def __init__(self, pos, clock, wire, sale=1000):
        self.pos, self.wire, self.sale = pos, wire, pos.sold(sale)
        self.refund, self.part = ok(pos.refund(self.sale, 1000), 201), file_and_send(clock)
        bring(result(self.part.id, line(self.sale, sale)))
        write_off("missing_theirs", "merchant_payable")

    def refund_anew(self):
        self.wire.script("approved unseen")
        return ok(self.pos.refund(self.sale, 1000), 201)

    def post_late(self, under=None, amount=1000):
        posting = ("refund", under or self.refund["refund_id"], "accepted", amount)
        bring(result(self.part.id, posting, sequence=2))

    def match(self):
        resolutions.match_by_hand(raised("extra_theirs"), self.refund["refund_id"], decided())


def is_stopped(part, clock):
    transmission.send_next_part(now=clock.now())
    part.refresh_from_db()
    return (part.may_have_left, part.stopped_by) == (False, "posted_already")


@pytest.mark.parametrize("sale", [1000, 5000])
def test_a_filed_replacement_does_not_leave_once_the_bank_has_posted_the_first(
    pos, clock, wire, sale
):
    it = WrittenOff(pos, clock, wire, sale)
    second, part = it.refund_anew(), file_only(clock)

    it.post_late()

    assert is_stopped(part, clock)
    with pytest.raises(Refusal, match="Withdraw it"):
        departures.download(part, by="clerk", now=clock.now())
    interventions.withdraw(part, decided())
    if "extra_theirs" in kinds():  # The sale had no room for both.
        it.match()
    assert (record(it.refund).state, record(second).state) == ("settled", "failed")


@pytest.fixture
def it(pos, clock, wire):
    return WrittenOff(pos, clock, wire)


@pytest.fixture
def waiting(it, clock):
    """Its late posting found no room beside a replacement, which has failed since."""
    it.refund_anew()
    part = file_only(clock)
    it.post_late()
    interventions.withdraw(part, decided())
    return it


def test_a_late_posting_cannot_be_refunded_again_until_staff_close_it(pos, waiting):
    assert problem(pos.refund(waiting.sale, 1)) == (422, "amount_too_large")

    close()

    assert record(waiting.refund_anew()).state == "succeeded"


def test_a_late_posting_cannot_be_refunded_again_where_no_file_could_hold_it_back(
    pos, sold, clock, wire
):
    Channel.objects.update_or_create(acquirer_id="harbor", defaults={"settles_itself": True})

    def report(name, *posted):
        clock.advance(days=1)
        rows = [(kind, record(each).provider_ref, "accepted", 1000) for kind, each in posted]
        bring(result(name, *rows, report=f"USD,{clock.now().isoformat()}"))

    first = ok(pos.refund(sold, 1000), 201)
    report("first", ("sale", sold))
    write_off("missing_theirs", "merchant_payable")
    wire.script("approved unseen")
    ok(pos.refund(sold, 1000), 201)
    report("second", ("refund", first))
    write_off("missing_theirs", "merchant_payable")

    assert problem(pos.refund(sold, 1000)) == (422, "amount_too_large")


def test_a_replacement_is_not_filed_while_a_posting_is_undecided_anew(waiting, clock):
    close()
    third = waiting.refund_anew()
    reverse(resolved("extra_theirs"))

    file_and_send(clock)

    assert record(third).state == "succeeded"
    waiting.match()
    assert (record(waiting.refund).state, record(third).state) == ("settled", "failed")


@pytest.mark.parametrize(("amount", "state"), [(1000, "succeeded"), (700, "settling")])
def test_a_replacement_waits_for_an_unknown_posting_of_the_same_amount(it, clock, amount, state):
    it.post_late(under="garbled", amount=amount)
    second = it.refund_anew()

    file_and_send(clock)

    assert record(second).state == state
    close()
    file_and_send(clock)
    assert record(second).state == "settling"


def test_a_filed_replacement_does_not_leave_while_an_unknown_posting_is_undecided(it, clock):
    second, part = it.refund_anew(), file_only(clock)

    it.post_late(under="garbled")

    assert is_stopped(part, clock)
    interventions.withdraw(part, decided())
    it.match()
    assert (record(it.refund).state, record(second).state) == ("settled", "failed")


def test_the_rest_of_a_short_refund_is_not_filed_while_more_of_it_is_undecided(pos, clock, wire):
    sold = pos.sold(2000)
    refund, part = ok(pos.refund(sold, 1000), 201), file_and_send(clock)
    bring(result(part.id, line(sold, 2000), line(refund, 600)))
    write_off("amount_mismatch", "merchant_payable")
    bring(result(part.id, line(refund, 400), sequence=2))
    wire.script("approved unseen")
    rest = ok(pos.refund(sold, 400), 201)

    file_and_send(clock)

    assert record(rest).state == "succeeded"
