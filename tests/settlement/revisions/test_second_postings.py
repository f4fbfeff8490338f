"""A second posting counts the same at a bank that takes files and at one that settles by itself."""

from contextlib import suppress
from datetime import timedelta
from random import Random

import pytest

from core.money import Money
from core.refusals import Refusal
from corrections.manual_journals import ManualJournal
from ledger.models import Account
from settlement.exceptions import resolutions
from settlement.models import Channel, Line
from settlement.revisions import standing_postings
from tests.support.decisions import decided, post_by_hand, raised, reverse, write_off
from tests.support.one_sale import funded, kinds
from tests.support.payouts import record
from tests.support.point_of_sale import ok, problem
from tests.support.results import bring, file_and_send, line, result
from worklist.models import WorkException

pytestmark = pytest.mark.slow

TOO_LARGE = (422, "amount_too_large")


class BankWithFiles:
    def __init__(self, night):
        self.clock, self.number, self.part = night.clock, 0, None

    def says(self, *answers, number=None):
        self.number = number or self.number + 1
        self.part = self.part or file_and_send(self.clock)
        bring(result(self.part.id, *(line(*each) for each in answers), sequence=self.number))


class BankWithReports:
    def __init__(self, night):
        self.night, self.clock, self.number = night, night.clock, 0
        self.start = self.clock.now() + timedelta(hours=1)
        Channel.objects.update_or_create(acquirer_id="harbor", defaults={"settles_itself": True})

    def reports(self, *answers, number=None):
        self.number = number or self.number + 1
        closed_at = self.start + timedelta(minutes=self.number)
        self.clock.advance(days=1)
        lines = [
            (line(*each)[0], record(each[0]).provider_ref, *line(*each)[2:]) for each in answers
        ]
        bring(result(f"batch-{self.number}", *lines, report=f"USD,{closed_at.isoformat()}"))

    def says(self, *answers, number=None):
        self.reports(*answers, number=number)
        self.night.work(ticks=1)


@pytest.fixture(params=[BankWithFiles, BankWithReports])
def bank(request, night):
    return request.param(night)


def close_all():
    for each in WorkException.objects.filter(resolved_at=None, kind="extra_theirs"):
        resolutions.close_exception(each, decided())


def pass_on(sold, amount):
    """A positive amount is a sale's, and a negative one a refund's."""
    accounts = [Account.ACQUIRER_RECEIVABLE, Account.MERCHANT_PAYABLE]
    debit, credit = accounts if amount > 0 else reversed(accounts)
    money = Money(abs(amount), "USD")
    return post_by_hand(
        ManualJournal(amount=money, debit=debit, credit=credit, payment=record(sold))
    )


@pytest.mark.parametrize("is_journal_first", [False, True])
def test_a_refund_that_is_posted_again_counts_against_its_sale(pos, sold, bank, is_journal_first):
    refund = ok(pos.refund(sold, 500), 201)
    bank.says((sold, 1000), (refund, 500))
    if is_journal_first:
        pass_on(sold, -500)
    bank.says((refund, 500))
    assert problem(pos.refund(sold, 1)) == TOO_LARGE

    if not is_journal_first:
        pass_on(sold, -500)
    close_all()

    assert problem(pos.refund(sold, 1)) == TOO_LARGE


def test_the_rest_of_a_short_refund_counts_once_it_is_passed_on(pos, sold, bank):
    refund = ok(pos.refund(sold, 500), 201)
    bank.says((sold, 1000), (refund, 300))
    write_off("amount_mismatch", "merchant_payable")
    bank.says((refund, 200))

    pass_on(sold, -200)

    assert pos.read(sold)["amount_refunded"] == 500


def test_a_sale_in_two_pieces_can_be_refunded_in_full(pos, sold, bank):
    bank.says((sold, 600))
    resolutions.accept_amount(raised("amount_mismatch"), decided())
    bank.says((sold, 400))

    pass_on(sold, 400)

    ok(pos.refund(sold, 1000), 201)


def test_a_sale_that_is_posted_twice_and_rejected_once_still_settles(sold, bank):
    bank.says((sold, 1000), (sold, 1000))
    close_all()

    bank.says((sold, 1000, "rejected"))
    if isinstance(bank, BankWithFiles):
        resolutions.match_by_hand(raised("extra_theirs"), sold["payment_id"], decided())

    assert (funded(), kinds()) == (950, [])


@pytest.mark.parametrize(("postings", "may_match"), [(2, False), (3, True)])
def test_each_rejection_in_a_result_takes_back_one_posting(sold, night, postings, may_match):
    bank = BankWithFiles(night)
    bank.says(*[(sold, 1000)] * postings)
    last = WorkException.objects.latest("number")

    bank.says(*[(sold, 1000, "rejected")] * 2)

    if may_match:
        resolutions.match_by_hand(last, sold["payment_id"], decided())
    else:
        with pytest.raises(Refusal, match="has rejected that line"):
            resolutions.match_by_hand(last, sold["payment_id"], decided())
    assert funded() == (950 if may_match else 0)


def test_a_second_posting_that_the_bank_has_rejected_does_not_settle_by_itself(sold, night):
    bank = BankWithReports(night)
    bank.says((sold, 1000))
    bank.says((sold, 1000))

    bank.reports((sold, 1000, "rejected"))
    bank.says((sold, 1000, "rejected"))

    assert (record(sold).state, funded()) == ("settling", 0)


def test_a_posting_that_was_rejected_before_its_call_was_answered_does_not_settle(
    pos, night, wire, recover
):
    bank, held = BankWithReports(night), pos.held(1000)
    wire.script("reply lost")
    assert pos.capture(held).status_code == 504
    bank.says((held, 1000))
    bank.says((held, 1000, "rejected"))

    recover(minutes=5)
    night.work()

    assert (record(held).state, funded(), "missing_theirs" in kinds()) == ("settling", 0, True)


def test_a_journal_is_named_once_its_posting_has_settled_the_sale(sold, night):
    bank = BankWithReports(night)
    bank.says((sold, 1000))
    bank.says((sold, 1000))
    journal = pass_on(sold, 1000)
    close_all()

    bank.says((sold, 1000, "rejected"))

    assert journal.id in raised("posting_taken_back").detail
    reverse(journal)
    assert funded() == 950


def test_a_refund_waits_while_a_doubled_one_may_have_left_no_room_for_it(pos, sold, clock):
    first, part = ok(pos.refund(sold, 500), 201), file_and_send(clock)
    second = ok(pos.refund(sold, 500), 201)
    bring(result(part.id, line(sold, 1000), line(first, 500), line(first, 500)))
    assert file_and_send(clock) == part

    close_all()

    assert file_and_send(clock).lines.get().source_id == second["refund_id"]


def test_a_larger_excess_of_refunds_is_raised_again(pos, sold, clock):
    first = file_and_send(clock)
    refund = ok(pos.refund(sold, 1000), 201)
    bring(result(file_and_send(clock).id, line(refund, 1000)))
    bring(result(first.id, line(sold, 990)))
    resolutions.accept_amount(raised("amount_mismatch"), decided())
    resolutions.close_exception(raised("refund_excessive"), decided())

    bring(result(first.id, line(sold, 100), sequence=2))
    resolutions.accept_amount(raised("amount_mismatch"), decided())

    assert "refund_excessive" in kinds()


@pytest.mark.parametrize("step", [1, -1], ids=["rejection first", "posting first"])
def test_a_rejection_takes_back_an_earlier_posting_wherever_it_is_in_its_result(sold, night, step):
    bank = BankWithFiles(night)
    bank.says((sold, 600))
    resolutions.accept_amount(raised("amount_mismatch"), decided())

    bank.says(*[(sold, 600, "rejected"), (sold, 400)][::step])

    assert standing_postings.posted_in_all(Line.objects.get()) == 400


@pytest.mark.parametrize("step", [1, -1], ids=["rejection first", "posting first"])
def test_a_rejection_beside_a_posting_is_kept_for_the_result_that_comes_late(sold, night, step):
    bank = BankWithFiles(night)
    bank.says(*[(sold, 1000, "rejected"), (sold, 1000)][::step], number=2)

    bank.says((sold, 1000), number=1)

    assert standing_postings.posted_in_all(Line.objects.get()) == 1000


def shuffled_story(seed):
    random = Random(seed)
    results = [
        random.choice(["P", "P", "R", "R", "PP", "RR", "PR", "RP"])
        for _ in range(random.randint(3, 5))
    ]
    return " ".join(
        f"{rows}{n}" for n, rows in random.sample([*enumerate(results, 1)], len(results))
    )


@pytest.mark.sweep
@pytest.mark.parametrize(
    "story",
    ["P1 P2 R3", "P1 P3 R2 R4", "PP1 R3 R2", "R2 PP1", "P1 R3 P2", "P3 P1 R4", "R3 P2 P1"]
    + [shuffled_story(seed) for seed in range(20)],
)
def test_as_many_postings_stand_as_the_bank_has_left_in_whatever_order_its_results_come(
    sold, bank, story
):
    """P is a posting and R a rejection, with the number of their result. A result's rejections
    speak of earlier results."""
    results = {int(each[-1]): each[:-1] for each in story.split()}
    left = 0
    for row in "".join(
        "".join(sorted(results[number], reverse=True)) for number in sorted(results)
    ):
        left = left + 1 if row == "P" else max(0, left - 1)

    for number, rows in results.items():
        close_all()
        verdicts = ({"P": "accepted", "R": "rejected"}[row] for row in rows)
        bank.says(*((sold, 1000, each) for each in verdicts), number=number)

    ours = Line.objects.get()
    assert standing_postings.posted_in_all(ours) == 1000 * left
    if left and not ours.amount_posted:
        with pytest.raises(Refusal, match="line of its own"):
            resolutions.send_line_again(raised("rejected"), decided())


@pytest.mark.sweep
@pytest.mark.parametrize("order", ["123", "213", "132", "231", "312", "321"])
@pytest.mark.parametrize(("first", "second"), [(900, 1000), (1000, 900)])
@pytest.mark.parametrize("rejected", [900, 1000])
def test_a_rejection_takes_back_the_posting_whose_amount_it_names(
    sold, night, order, first, second, rejected
):
    bank = BankWithReports(night)
    said = {"1": (sold, first), "2": (sold, second), "3": (sold, rejected, "rejected")}

    for number in order:
        bank.says(said[number], number=int(number))

    ours = Line.objects.get()
    assert standing_postings.posted_in_all(ours) == first + second - rejected
    assert ours.amount_posted or standing_postings.any_undecided(standing_postings.unmatched(ours))


def test_a_rejection_of_the_rest_leaves_the_first_piece_settled(sold, bank):
    bank.says((sold, 900))
    resolutions.accept_amount(raised("amount_mismatch"), decided())
    bank.says((sold, 100))

    bank.says((sold, 100, "rejected"))

    assert (record(sold).state, standing_postings.posted_in_all(Line.objects.get())) == (
        "settled",
        900,
    )


@pytest.mark.sweep
@pytest.mark.parametrize("order", ["1243", "1234", "1324", "4321", "1432"])
@pytest.mark.parametrize(("last", "left"), [((1000, "rejected"), 0), ((700,), 700)])
def test_a_correction_that_is_itself_overtaken_settles_nothing(sold, night, order, last, left):
    bank = BankWithFiles(night)
    said = {"1": (600,), "2": (400,), "3": (1000,), "4": last}

    for number in order:
        bank.says((sold, *said[number]), number=int(number))
        for posting in WorkException.objects.filter(kind="extra_theirs", resolved_at=None):
            with suppress(Refusal):
                resolutions.match_by_hand(posting, sold["payment_id"], decided())

    assert (standing_postings.posted_in_all(Line.objects.get()), funded()) == (left, 0)


@pytest.mark.parametrize("is_accepted", [True, False])
def test_a_posting_that_was_given_up_for_anothers_rejection_stands_again(sold, bank, is_accepted):
    bank.says((sold, 600), number=1)
    if is_accepted:
        resolutions.accept_amount(raised("amount_mismatch"), decided())
    bank.says((sold, 400, "rejected"), number=3)
    bank.says((sold, 400), number=2)

    assert standing_postings.posted_in_all(Line.objects.get()) == 600
    if isinstance(bank, BankWithFiles):
        with pytest.raises(Refusal, match="Match or close that first"):
            resolutions.send_line_again(raised("rejected"), decided())
        resolutions.match_by_hand(raised("extra_theirs"), sold["payment_id"], decided())
    resolutions.accept_amount(raised("amount_mismatch"), decided())
    assert (standing_postings.posted_in_all(Line.objects.get()), funded(), kinds()) == (
        600,
        550,
        [],
    )


def test_a_matched_posting_that_was_given_up_stands_again(sold, night):
    bank = BankWithFiles(night)
    bank.says((sold, 1000), (sold, 600), number=1)
    bank.says((sold, 1000, "rejected"), number=2)
    resolutions.match_by_hand(raised("extra_theirs"), sold["payment_id"], decided())
    resolutions.accept_amount(raised("amount_mismatch"), decided())
    bank.says((sold, 400, "rejected"), number=4)
    bank.says((sold, 400), number=3)

    assert "$6.00" in raised("extra_theirs").detail
    resolutions.match_by_hand(raised("extra_theirs"), sold["payment_id"], decided())
    assert standing_postings.posted_in_all(Line.objects.get()) == 600


def test_an_import_counts_a_rejection_of_another_amount_as_its_dry_run_does(sold, night):
    text = result(file_and_send(night.clock).id, line(sold, 900, "rejected"))

    assert "would give: 1 rejected." in bring(text, dry_run=True)
    assert bring(text).endswith(": 1 rejected.")
