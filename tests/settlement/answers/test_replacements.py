"""A refund that the store gives anew does not reach the bank on top of the one it replaces."""

import pytest

from core.problems import Refusal
from settlement import departures, interventions, resolving, sending
from tests.support.decisions import decided, raised, write_off
from tests.support.one_sale import kinds
from tests.support.payouts import record
from tests.support.reader import ok
from tests.support.results import bring, file_and_send, file_only, line, result


class WrittenOff:
    """A refund of 1000 that the bank left out of its result, and that staff gave up."""

    def __init__(self, reader, clock, wire, sale=1000):
        self.reader, self.wire, self.sale = reader, wire, reader.sold(sale)
        self.refund, self.part = ok(reader.refund(self.sale, 1000), 201), file_and_send(clock)
        bring(result(self.part.id, line(self.sale, sale)))
        write_off("missing_theirs", "merchant_payable")

    def refund_anew(self):
        self.wire.script("approved unseen")
        return ok(self.reader.refund(self.sale, 1000), 201)

    def post_late(self, under=None, amount=1000):
        posting = ("refund", under or self.refund["refund_id"], "accepted", amount)
        bring(result(self.part.id, posting, sequence=2))

    def match(self):
        resolving.match_by_hand(raised("extra_theirs"), self.refund["refund_id"], decided())


def is_stopped(part, clock):
    sending.send_next_part(now=clock.now())
    part.refresh_from_db()
    return (part.may_have_left, part.stopped_by) == (False, "posted_already")


@pytest.mark.parametrize("sale", [1000, 5000])
def test_a_filed_replacement_does_not_leave_once_the_bank_has_posted_the_first(
    reader, clock, wire, sale
):
    it = WrittenOff(reader, clock, wire, sale)
    second, part = it.refund_anew(), file_only(clock)

    it.post_late()

    assert is_stopped(part, clock)
    with pytest.raises(Refusal, match="Withdraw it"):
        departures.download(part, by="clerk", now=clock.now())
    interventions.withdraw(part, decided())
    if "extra_theirs" in kinds():  # The sale had no room for both.
        it.match()
    assert (record(it.refund).state, record(second).state) == ("settled", "failed")
