"""Whatever sends a line again, or settles it by a match, goes by the postings that stand."""

from io import BytesIO

import pytest

from core.files.storage import fetched, store_once
from core.money import Money
from core.refusals import Refusal
from corrections.manual_journals import ManualJournal
from ledger.models import Account
from settlement.delivery import departures, interventions, restores, transmission
from settlement.exceptions import resolutions
from settlement.models import Line
from tests.support.decisions import decided, post_by_hand, raised, resolved, reverse, write_off
from tests.support.one_sale import funded, kinds
from tests.support.payouts import record
from tests.support.point_of_sale import ok
from tests.support.results import bring, file_and_send, file_only, line, result
from tests.support.sent_twice import SentTwice, close


@pytest.fixture(params=["sale", "refund"])
def it(request, pos, clock):
    return SentTwice(pos, clock, request.param)


def withdraw(part):
    interventions.withdraw(part, decided(), bank_agrees=True)


def is_filed_again(source_id, clock):
    file_and_send(clock)
    return Line.objects.filter(source_id=source_id, status="filed").exists()


@pytest.mark.sweep
@pytest.mark.parametrize("is_closed", [False, True])
@pytest.mark.parametrize("kind", ["sale", "refund"])
def test_a_withdrawn_part_does_not_refile_what_the_bank_has_posted(pos, clock, kind, is_closed):
    it = SentTwice(pos, clock, kind, then=file_only)
    it.say(it.first, 2)
    if is_closed:
        close()

    withdraw(it.second)

    assert (is_filed_again(it.id, clock), kinds()) == (False, ["extra_theirs", "missing_theirs"])
    it.match()
    assert (it.posted(), kinds()) == (1000, [])


@pytest.mark.parametrize("kind", ["sale", "refund"])
def test_a_part_does_not_leave_once_the_bank_has_posted_one_of_its_lines(pos, clock, kind):
    it = SentTwice(pos, clock, kind, then=file_only)
    it.say(it.first, 2)

    transmission.send_next_part(now=clock.now())

    it.second.refresh_from_db()
    assert (it.second.sending_at, kinds()) == (None, ["extra_theirs", "posted_already"])
    with pytest.raises(Refusal, match="Withdraw it"):
        departures.download(it.second, by="clerk", now=clock.now())
    interventions.withdraw(it.second, decided())
    it.match()
    assert (it.posted(), kinds()) == (1000, [])


def test_a_line_goes_out_again_once_staff_have_closed_its_posting(pos, clock):
    it = SentTwice(pos, clock, then=file_only)
    it.say(it.first, 2)
    close()

    transmission.send_next_part(now=clock.now())

    it.second.refresh_from_db()
    assert it.second.received_at


def test_a_withdrawn_part_refiles_a_line_whose_posting_was_rejected(pos, clock):
    it = SentTwice(pos, clock, then=file_only)
    it.say(it.first, 2)
    it.say(it.first, 3, "rejected")

    withdraw(it.second)

    assert is_filed_again(it.id, clock)


def test_a_part_that_a_restore_withdraws_does_not_refile_what_the_bank_has_posted(pos, clock):
    it = SentTwice(pos, clock, then=file_only)
    it.say(it.first, 2)
    with fetched(it.first.path) as file:
        forgotten = file.read().decode()
    for ours in (it.first.id, it.id, record(it.sale).provider_ref):
        forgotten = forgotten.replace(ours, ours[:-4] + "zzzz")
    store_once(it.first.path.replace("part_1", "part_2"), BytesIO(forgotten.encode()))

    restores.rebuild_parts(it.first.batch.acquirer, now=clock.now())

    assert not is_filed_again(it.id, clock)
    it.match()
    assert it.posted() == 1000


def test_a_part_with_a_posted_line_is_withdrawn_and_not_sent_again(pos, clock):
    it = SentTwice(pos, clock, then=file_only)
    store_once(it.second.path, BytesIO(b"Its upload has vanished."))
    restores.take_as_sent(it.second, now=clock.now())
    it.say(it.first, 2)

    with pytest.raises(Refusal, match="Withdraw it"):
        interventions.send_again(it.second, decided())

    withdraw(it.second)
    it.match()
    assert (it.posted(), kinds()) == (1000, [])


@pytest.mark.sweep
def test_a_posting_that_was_corrected_and_then_rejected_is_not_raised_again(it):
    it.say(it.first, 2)
    close()
    it.say(it.first, 3, amount=900)
    bring(result(it.second.id))
    it.match()
    resolutions.accept_amount(raised("amount_mismatch"), decided())

    it.say(it.first, 4, "rejected", amount=900)

    assert (it.posted(), kinds()) == (0, ["rejected"])
    resolutions.send_line_again(raised("rejected"), decided())


def test_the_highest_numbered_rejection_ends_a_posting_that_only_seemed_a_second(sold, clock):
    part = file_and_send(clock)

    for number, said in [(1, "accepted"), (3, "accepted"), (2, "rejected"), (4, "rejected")]:
        bring(result(part.id, line(sold, 1000, said), sequence=number))

    with pytest.raises(Refusal, match="rejected that line"):
        resolutions.match_by_hand(raised("extra_theirs"), sold["payment_id"], decided())
    resolutions.send_line_again(raised("rejected"), decided())


@pytest.mark.sweep
@pytest.mark.parametrize("under", [None, "garbled"])
def test_a_corrected_posting_is_matched_only_at_its_new_amount(it, under):
    it.say(it.first, 2, under=under)
    old = raised("extra_theirs")
    it.say(it.first, 3, amount=600, under=under)
    bring(result(it.second.id))

    with pytest.raises(Refusal, match="corrected its amount"):
        resolutions.match_by_hand(old, it.id, decided())

    resolutions.close_exception(old, decided())
    it.match()
    write_off("amount_mismatch", "merchant_payable")
    assert (it.posted(), kinds()) == (600, [])


@pytest.mark.parametrize("amount", [1000, 900])
def test_what_one_result_posts_twice_takes_two_rejections(sold, clock, amount):
    part = file_and_send(clock)
    bring(result(part.id, line(sold, amount), line(sold, amount)))
    bring(result(part.id, line(sold, amount, "rejected"), sequence=2))
    with pytest.raises(Refusal, match="line of its own"):
        resolutions.send_line_again(raised("rejected"), decided())

    bring(result(part.id, line(sold, amount, "rejected"), sequence=3))

    resolutions.send_line_again(raised("rejected"), decided())


@pytest.mark.sweep
def test_a_closed_posting_is_raised_again_when_the_match_of_another_is_reversed(it):
    it.match_the_first_copy()
    match = resolved("extra_theirs")
    it.say(it.second, 2)
    close()

    reverse(match)

    assert kinds() == ["extra_theirs", "extra_theirs", "missing_theirs"]


@pytest.mark.sweep
def test_a_posting_that_a_journal_passed_on_is_matched_only_once_that_is_reversed(it):
    it.say(it.first, 2)
    it.say(it.second, 1)
    close()
    once = funded()
    journal = pass_on(it.sale, it.sign)
    if it.sign < 0:  # The customer has had a full refund twice.
        resolutions.close_exception(raised("refund_excessive"), decided())

    it.say(it.second, 2, "rejected")

    assert journal.id in raised("extra_theirs").detail
    with pytest.raises(Refusal, match=f"Reverse {journal.id}"):
        it.match()
    reverse(journal)
    it.match()
    assert (it.posted(), funded(), kinds()) == (1000, once, [])


def pass_on(sale, sign=1):
    debit, credit = [Account.ACQUIRER_RECEIVABLE, Account.MERCHANT_PAYABLE][::sign]
    amount = Money(1000, "USD")
    return post_by_hand(
        ManualJournal(amount=amount, debit=debit, credit=credit, payment=record(sale))
    )


@pytest.mark.sweep
@pytest.mark.parametrize("order", [("first", "second"), ("second", "first")])
def test_a_journal_is_named_once_the_bank_rejects_the_copy_that_it_passed_on(it, order):
    it.say(it.first, 2)
    it.say(it.second, 1)
    close()
    journal = pass_on(it.sale, it.sign)

    for file in order:
        it.say(getattr(it, file), 3, "rejected")
        assert ("posting_taken_back" in kinds()) == ("first" in (file, order[0]))

    assert f"Reverse {journal.id}" in raised("posting_taken_back").detail
    reverse(journal)
    resolutions.close_exception(raised("posting_taken_back"), decided())
    assert it.posted() == 0


def test_a_journal_is_named_once_the_bank_rejects_both_postings_of_one_result(sold, clock):
    part = file_and_send(clock)
    bring(result(part.id, line(sold, 1000), line(sold, 1000)))
    close()
    journal = pass_on(sold)

    for number in (2, 3):
        bring(result(part.id, line(sold, 1000, "rejected"), sequence=number))

    assert journal.id in raised("posting_taken_back").detail


@pytest.mark.sweep
def test_a_journal_is_named_once_the_bank_lowers_the_posting_that_it_passed_on(it):
    it.say(it.first, 2)
    it.say(it.second, 1)
    journal = pass_on(it.sale, it.sign)

    it.say(it.first, 3, amount=600)

    assert journal.id in raised("posting_taken_back").detail


@pytest.mark.sweep
@pytest.mark.parametrize("sale", [1000, 5000])
@pytest.mark.parametrize("fate", ["rejected", "withdrawn"])
def test_a_replacement_does_not_go_out_again_once_the_bank_has_posted_the_first(
    pos, clock, wire, sale, fate
):
    sold = pos.sold(sale)
    one, first = ok(pos.refund(sold, 1000), 201), file_and_send(clock)
    bring(result(first.id, line(sold, sale)))
    write_off("missing_theirs", "merchant_payable")
    wire.script("approved unseen")
    two = ok(pos.refund(sold, 1000), 201)
    second = (file_and_send if fate == "rejected" else file_only)(clock)
    bring(result(first.id, line(one, 1000), sequence=2))
    has_no_room = sale == 1000
    if has_no_room:
        close()
    resolutions.close_exception(raised("refund_excessive"), decided())

    if fate == "rejected":
        bring(result(second.id, line(two, 1000, "rejected")))
        with pytest.raises(Refusal, match="may have replaced"):
            resolutions.send_line_again(raised("rejected"), decided())
        write_off("rejected", "merchant_payable")
    else:
        withdraw(second)

    assert not is_filed_again(two["refund_id"], clock)
    if has_no_room:
        resolutions.match_by_hand(raised("extra_theirs"), one["refund_id"], decided())
    assert (record(one).state, record(two).state) == ("settled", "failed")


@pytest.mark.sweep
@pytest.mark.parametrize(("file", "amount"), [("second", 600), ("first", 1000), ("first", 300)])
def test_more_of_a_short_refund_in_any_file_holds_back_its_rest(pos, clock, wire, file, amount):
    it = SentTwice(pos, clock, "refund")
    it.say(it.second, 1, amount=600)
    write_off("amount_mismatch", "merchant_payable")
    wire.script("approved unseen")
    rest = ok(pos.refund(it.sale, 400), 201)

    it.say(getattr(it, file), 2, amount=amount)

    assert record(rest).state == "failed"


def test_a_refund_does_not_settle_short_while_another_posting_of_it_is_undecided(pos, clock):
    it = SentTwice(pos, clock, "refund")
    it.say(it.first, 2)
    close()

    it.say(it.second, 1, amount=900)

    with pytest.raises(Refusal, match="line of its own"):
        resolutions.accept_amount(raised("amount_mismatch"), decided())
    close()
    resolutions.accept_amount(raised("amount_mismatch"), decided())
    assert it.posted() == 900
