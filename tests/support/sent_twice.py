"""A line that is in two files."""

from settlement.exceptions import resolutions
from tests.support.books import balances
from tests.support.decisions import decided, raised
from tests.support.results import bring, file_and_send, line, result


class SentTwice:
    """A sale or refund of 1000 that was missing from the first file, and is in the second too."""

    def __init__(self, pos, clock, kind="sale", then=file_and_send):
        self.clock, self.record = clock, pos.sold(1000)
        self.sale, answers, self.sign = self.record, [], 1
        if kind == "refund":
            answers, self.sign = [line(self.record, 1000)], -1
            self.record = pos.refund(self.record, 1000).json()
        self.id = line(self.record, 1000)[1]
        self.first = file_and_send(clock)
        bring(result(self.first.id, *answers))
        self.before = balances().get("acquirer_receivable", 0)
        resolutions.send_line_again(raised("missing_theirs"), decided())
        self.second = then(clock)

    def say(self, part, sequence, status="accepted", amount=1000, under=None):
        """Each result closes later than the one that came before it."""
        self.clock.advance(minutes=1)
        kind, source_id, *rest = line(self.record, amount, status)
        closed = f"USD,{self.clock.now().isoformat()}"
        answer = (kind, under or source_id, *rest)
        return bring(result(part.id, answer, sequence=sequence, report=closed))

    def match(self):
        resolutions.match_by_hand(raised("extra_theirs"), self.id, decided())

    def match_the_first_copy(self, **posting):
        self.say(self.first, 2, **posting)
        bring(result(self.second.id))
        self.match()

    def posted(self):
        return self.sign * (balances().get("acquirer_receivable", 0) - self.before)


def close():
    resolutions.close_exception(raised("extra_theirs"), decided())
