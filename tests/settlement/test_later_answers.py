"""The books follow a bank that changes its answer. A sale of 1000 has a fee of 50."""

from importlib import import_module
from itertools import count, permutations

import pytest
from django.utils import timezone

from core.db import execute
from core.problems import Refusal
from funding import gathering
from funding.models import DepositItem
from settlement import resolving
from settlement.models import Channel, Line
from tests.support.books import balances, events, failed_checks, guards_off, open_exceptions
from tests.support.decisions import decided, raised, resolved, reverse, write_off
from tests.support.factories import StoreFactory
from tests.support.funding import deposits, on, open_account
from tests.support.payouts import charge_back
from tests.support.reader import Reader, ok, problem
from tests.support.results import bring, file_and_send, line, result
from worklist.models import Alert

FEE = {"fee_revenue": -50}
UNSETTLED = {"acquirer_clearing": 1000, "merchant_payable": -950, **FEE}
SETTLED = {"acquirer_receivable": 1000, "merchant_payable": -950, **FEE}


@pytest.fixture(autouse=True)
def the_audit_holds(database):
    yield
    gathering.gather(now=timezone.now())
    assert not failed_checks()


@pytest.fixture
def sold(reader):
    return reader.sold(1000)


def kinds():
    return [kind for kind, _ in open_exceptions()]


def funded():
    gathering.gather(now=timezone.now())
    return sum(item.net for item in DepositItem.objects.exclude(journal=None))


def test_a_sale_that_is_rejected_after_it_settled_reopens_and_can_be_sent_again(
    reader, sold, clock
):
    part = file_and_send(clock)
    bring(result(part.id, line(sold, 1000), status="partial"))

    bring(result(part.id, line(sold, 1000, "rejected"), sequence=2))

    assert (reader.read(sold)["state"], events()[-1]) == ("settling", "payment.reopened")
    assert (balances(), funded(), kinds()) == (UNSETTLED, 0, ["rejected"])
    resolving.send_again(raised("rejected"), decided())
    bring(result(file_and_send(clock).id, line(sold, 1000)))
    assert (balances(), funded(), kinds()) == (SETTLED, 950, [])


def test_the_next_deposit_bears_a_sale_that_was_paid_out_and_then_rejected(
    reader, sold, night, banks
):
    open_account(banks, reader.store)
    on(night, 4)
    reader.sold(3000)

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


def test_a_rejection_replaces_a_short_posting(reader, sold, clock):
    part = file_and_send(clock)
    bring(result(part.id, line(sold, 900)))

    bring(result(part.id, line(sold, 1000, "rejected"), sequence=2))

    assert (kinds(), Line.objects.get().amount_posted) == (["rejected"], None)


def test_a_refund_that_is_rejected_after_it_settled_reopens(reader, sold, clock):
    refund, part = reader.refund(sold, 300).json(), file_and_send(clock)
    bring(result(part.id, line(sold, 1000), line(refund, 300)))

    bring(result(part.id, line(refund, 300, "rejected"), sequence=2))

    assert reader.read(sold)["refunds"][0]["state"] == "settling"
    assert (balances()["acquirer_receivable"], funded(), kinds()) == (1000, 950, ["rejected"])


def test_a_direct_store_gets_its_real_fee_back_with_a_rejected_sale(banks, clock):
    sold = Reader(StoreFactory(funding="direct")).sold(1000)
    part = file_and_send(clock)
    with_fee = result(part.id, line(sold, 1000)).replace("closed_at", "fee_withheld")
    bring(with_fee.replace("accepted,1000,,,,", "accepted,1000,,,,70"))
    assert funded() == 930

    bring(result(part.id, line(sold, 1000, "rejected"), sequence=2))

    assert (funded(), "acquirer_receivable" in balances()) == (0, False)


@pytest.mark.parametrize("account", ["settlement_loss", "merchant_payable"])
def test_a_late_posting_reverses_a_write_off_and_the_sale_can_be_refunded(
    reader, sold, clock, account
):
    part = file_and_send(clock)
    bring(result(part.id))
    write_off("missing_theirs", account)
    funded()

    bring(result(part.id, line(sold, 1000), sequence=2))

    assert (reader.read(sold)["state"], balances(), funded()) == ("settled", SETTLED, 950)
    assert (kinds(), reader.refund(sold, 1000).status_code) == ([], 201)


@pytest.mark.parametrize("refunded", [300, 1000])
def test_the_refunds_that_failed_with_a_written_off_sale_go_out_when_it_is_posted(
    reader, sold, clock, refunded
):
    part = file_and_send(clock)
    bring(result(part.id))
    refund = reader.refund(sold, refunded).json()
    write_off("missing_theirs")

    bring(result(part.id, line(sold, 1000), sequence=2))
    bring(result(file_and_send(clock).id, line(refund, refunded)))

    assert reader.read(sold)["refunds"][0]["state"] == "settled"
    assert (funded(), "settlement_loss" in balances()) == (950 - refunded, False)


@pytest.mark.parametrize("is_refunded_anew", [False, True])
def test_a_written_off_refund_that_is_posted_late_counts_again_and_its_replacement_stays(
    reader, sold, clock, wire, is_refunded_anew
):
    refund, part = reader.refund(sold, 1000).json(), file_and_send(clock)
    bring(result(part.id, line(sold, 1000)))
    write_off("missing_theirs")
    if is_refunded_anew:
        wire.script("approved unseen")
        reader.refund(sold, 1000)

    bring(result(part.id, line(refund, 1000), sequence=2))

    assert (kinds(), file_and_send(clock)) == (["refund_failed"] * is_refunded_anew, part)
    assert (reader.read(sold)["amount_refunded"], funded()) == (1000, -50)
    assert problem(reader.refund(sold, 1)) == (422, "amount_too_large")


def test_a_late_posting_under_another_id_is_matched_to_its_written_off_sale(reader, sold, clock):
    part = file_and_send(clock)
    bring(result(part.id))
    write_off("missing_theirs")
    bring(result(part.id, line("garbled", 1000), sequence=2))

    resolving.match_by_hand(raised("extra_theirs"), sold["payment_id"], decided())

    assert (reader.read(sold)["state"], balances(), kinds()) == ("settled", SETTLED, [])


@pytest.mark.parametrize("is_accepted", [False, True])
def test_no_more_is_refunded_than_the_customer_paid(reader, clock, is_accepted):
    sold = reader.sold(575)
    bring(result(file_and_send(clock).id, line(sold, 475)))
    if is_accepted:
        resolving.accept_amount(raised("amount_mismatch"), decided())

    assert problem(reader.refund(sold, 575)) == (422, "amount_too_large")
    assert reader.refund(sold, 475).status_code == 201


def test_a_refund_that_waited_for_a_short_sale_does_not_go_out_beyond_it(reader, clock):
    sold = reader.sold(575)
    part = file_and_send(clock)
    reader.refund(sold, 575)
    bring(result(part.id, line(sold, 475)))

    resolving.accept_amount(raised("amount_mismatch"), decided())

    assert (reader.read(sold)["amount_refunded"], kinds()) == (0, ["refund_failed"])


def test_a_refund_that_went_out_with_a_short_sale_is_put_before_a_person(reader, clock):
    sold = reader.sold(575)
    refund = reader.refund(sold, 575).json()
    bring(result(file_and_send(clock).id, line(sold, 475), line(refund, 575)))

    resolving.accept_amount(raised("amount_mismatch"), decided())

    assert kinds() == ["refund_excessive"]


def test_a_direct_stores_rounding_leaves_nothing_in_its_balance(night):
    sold = Reader(StoreFactory(funding="direct")).sold(1000)
    Channel.objects.update_or_create(acquirer_id="harbor", defaults={"allows_rounding": True})

    bring(result(file_and_send(night.clock).id, line(sold, 999)))

    assert -balances()["merchant_payable"] == funded() == 949


@pytest.fixture
def reported(sold, reader, clock):
    """Brings the next report of an acquirer that settles by itself, with that sale in it."""
    Channel.objects.update_or_create(acquirer_id="harbor", defaults={"settles_itself": True})
    reference = reader.read(sold)["attempts"][0]["provider_ref"]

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


def test_a_store_with_an_unknown_time_zone_does_not_stop_a_result(reader, sold, clock):
    other = Reader(StoreFactory()).sold(1000)
    part = file_and_send(clock)
    execute(
        "UPDATE merchants_merchant SET time_zone = 'Mars/Base' WHERE id = %s", [reader.store.id]
    )

    bring(result(part.id, line(sold, 1000), line(other, 1000)))

    assert (balances()["acquirer_receivable"], funded()) == (2000, 950)
    assert Alert.objects.get().kind == "gathering_stopped"
    execute("UPDATE merchants_merchant SET time_zone = 'UTC'")
    assert funded() == 1900


def test_funding_finds_a_journal_whatever_the_databases_clock_said(reader, sold, clock):
    other = Reader(StoreFactory()).sold(1000)
    part = file_and_send(clock)
    bring(result(part.id, line(sold, 1000), status="partial"))
    with guards_off():
        execute("UPDATE ledger_journal SET posted_at = posted_at + interval '2 hours'")
    assert funded() == 950

    bring(result(part.id, line(other, 1000), sequence=2))

    assert funded() == 1900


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


def test_a_refund_that_was_posted_before_its_written_off_sale_is_not_filed_again(
    reader, sold, clock
):
    refund, part = reader.refund(sold, 400).json(), file_and_send(clock)
    bring(result(part.id))
    write_off("missing_theirs", subject_id=sold["payment_id"])
    bring(result(part.id, line(refund, 400), sequence=2))

    bring(result(part.id, line(sold, 1000), sequence=3))

    assert file_and_send(clock) == part
    with pytest.raises(Refusal, match="line of its own"):
        resolving.send_again(raised("missing_theirs"), decided())
    resolving.match_by_hand(raised("extra_theirs"), refund["refund_id"], decided())
    assert (funded(), kinds()) == (550, [])


def test_a_late_posting_under_another_id_is_matched_to_its_written_off_refund(reader, sold, clock):
    refund, part = reader.refund(sold, 400).json(), file_and_send(clock)
    bring(result(part.id, line(sold, 1000)))
    write_off("missing_theirs")
    bring(result(part.id, ("refund", "garbled", "accepted", 400), sequence=2))

    resolving.match_by_hand(raised("extra_theirs"), refund["refund_id"], decided())

    assert (reader.read(sold)["amount_refunded"], funded(), kinds()) == (400, 550, [])


def test_staff_decide_on_the_live_line_even_if_it_is_the_older_of_two(sold, clock):
    first = file_and_send(clock)
    bring(result(first.id))
    resolving.send_again(raised("missing_theirs"), decided())
    bring(result(file_and_send(clock).id, line(sold, 1000, "rejected")))
    resolving.send_again(raised("rejected"), decided())
    bring(result(first.id, line(sold, 900), sequence=2))

    resolving.accept_amount(raised("amount_mismatch"), decided())

    assert (funded(), kinds()) == (850, [])


def test_a_rejected_refund_is_not_sent_again_beyond_what_the_customer_paid(reader, sold, clock):
    refund = reader.refund(sold, 1000).json()
    bring(result(file_and_send(clock).id, line(sold, 600), line(refund, 1000, "rejected")))
    resolving.accept_amount(raised("amount_mismatch"), decided())

    with pytest.raises(Refusal, match="more than they paid"):
        resolving.send_again(raised("rejected"), decided())


def test_a_refund_that_the_bank_posted_over_counts_against_later_ones(reader, sold, clock):
    refund = reader.refund(sold, 100).json()
    bring(result(file_and_send(clock).id, line(sold, 1000), line(refund, 700)))
    resolving.accept_amount(raised("amount_mismatch"), decided())

    assert problem(reader.refund(sold, 301)) == (422, "amount_too_large")
    assert reader.refund(sold, 300).status_code == 201


@pytest.mark.parametrize("is_matched_first", [False, True])
def test_a_line_that_is_rejected_under_the_banks_own_id_does_not_stay_settled(
    sold, clock, is_matched_first
):
    part = file_and_send(clock)
    bring(result(part.id, line("garbled", 1000)))
    stray = raised("extra_theirs")
    if is_matched_first:
        resolving.match_by_hand(stray, sold["payment_id"], decided())

    bring(result(part.id, line("garbled", 1000, "rejected"), sequence=2))

    with pytest.raises(Refusal, match=r"resolved already|rejected that line"):
        resolving.match_by_hand(stray, sold["payment_id"], decided())
    assert balances() == UNSETTLED


def test_a_sale_that_the_bank_has_posted_from_an_earlier_file_is_not_sent_or_given_up(sold, clock):
    first = file_and_send(clock)
    bring(result(first.id))
    resolving.send_again(raised("missing_theirs"), decided())
    second = file_and_send(clock)
    bring(result(first.id, line(sold, 1000), sequence=2))
    bring(result(second.id, line(sold, 1000, "rejected")))

    with pytest.raises(Refusal, match="line of its own"):
        resolving.send_again(raised("rejected"), decided())
    with pytest.raises(Refusal, match="line of its own"):
        write_off("rejected")
    resolving.match_by_hand(raised("extra_theirs"), sold["payment_id"], decided())
    assert (balances(), kinds()) == (SETTLED, [])


def test_it_takes_two_to_give_a_store_far_more_than_its_sale(sold, clock):
    bring(result(file_and_send(clock).id, line(sold, 100_000)))

    with pytest.raises(Refusal, match="two people"):
        resolving.accept_amount(raised("amount_mismatch"), decided())
    write_off("amount_mismatch", "merchant_payable")

    assert funded() == 99_950


def test_a_chargeback_of_a_sale_that_is_written_off_is_put_before_a_person(sold, clock):
    bring(result(file_and_send(clock).id))
    charge_back(sold, 1000)

    write_off("missing_theirs")

    assert kinds() == ["chargeback_excessive"]


@pytest.mark.parametrize("is_accepted_first", [False, True])
def test_the_books_follow_a_bank_that_corrects_its_amount(reader, sold, clock, is_accepted_first):
    part = file_and_send(clock)
    bring(result(part.id, line(sold, 100)))
    if is_accepted_first:
        resolving.accept_amount(raised("amount_mismatch"), decided())

    bring(result(part.id, line(sold, 1000), sequence=2))

    assert (balances(), funded(), kinds()) == (SETTLED, 950, [])
    assert reader.refund(sold, 1000).status_code == 201


def test_a_corrected_amount_counts_even_if_it_comes_first(sold, clock):
    part = file_and_send(clock)

    bring(result(part.id, line(sold, 1000), sequence=2))
    bring(result(part.id, line(sold, 100), status="partial"))

    assert (balances(), kinds()) == (SETTLED, [])


def test_a_settled_sale_that_is_corrected_to_another_amount_goes_to_a_person(reader, sold, clock):
    part = file_and_send(clock)
    bring(result(part.id, line(sold, 1000)))

    bring(result(part.id, line(sold, 700), sequence=2))

    assert (balances(), funded(), kinds()) == (UNSETTLED, 0, ["amount_mismatch"])
    assert problem(reader.refund(sold, 701)) == (422, "amount_too_large")


@pytest.mark.parametrize("again", [100, 900])
def test_the_same_amount_again_or_just_the_rest_is_no_correction(sold, clock, again):
    part = file_and_send(clock)
    bring(result(part.id, line(sold, 100)))

    bring(result(part.id, line(sold, again), sequence=2))

    assert (Line.objects.get().amount_posted, kinds()) == (100, ["amount_mismatch", "extra_theirs"])


@pytest.mark.parametrize(("batch", "posted"), [("first", 1000), ("second", 100)])
def test_a_bank_that_settles_by_itself_corrects_an_amount_only_in_the_same_batch(
    reader, sold, clock, batch, posted
):
    Channel.objects.update_or_create(acquirer_id="harbor", defaults={"settles_itself": True})
    reference = reader.read(sold)["attempts"][0]["provider_ref"]
    closed = f"USD,{clock.now().isoformat()}"
    bring(result("first", line(reference, 100), report=closed))
    resolving.accept_amount(raised("amount_mismatch"), decided())

    bring(result(batch, line(reference, 1000), sequence=2, report=closed))

    assert balances()["acquirer_receivable"] == posted


@pytest.fixture
def short_refund(reader, sold, clock, wire):
    """The whole sale is refunded, and the bank posts 600 of that. Gives its later answer."""
    refund, part = reader.refund(sold, 1000).json(), file_and_send(clock)
    bring(result(part.id, line(sold, 1000), line(refund, 600)))
    wire.script("approved unseen")
    numbers = count(2)
    return lambda said: bring(result(part.id, line(refund, 1000, said), sequence=next(numbers)))


def refund_the_rest(reader, sold):
    write_off("amount_mismatch", "merchant_payable")
    return ok(reader.refund(sold, 400), 201)


def test_the_rest_of_a_short_refund_can_be_refunded_once_it_has_settled(
    reader, sold, clock, short_refund
):
    assert problem(reader.refund(sold, 1)) == (422, "amount_too_large")
    with pytest.raises(Refusal, match="owes its customer"):
        write_off("amount_mismatch", "settlement_loss")

    write_off("amount_mismatch", "merchant_payable")

    payment = reader.read(sold)
    assert (payment["state"], payment["amount_refunded"]) == ("settled", 600)
    assert events()[-1] == "payment.refund_short"
    assert not failed_checks()
    assert problem(reader.refund(sold, 401)) == (422, "amount_too_large")
    rest = ok(reader.refund(sold, 400), 201)
    bring(result(file_and_send(clock).id, line(rest, 400)))
    assert (reader.read(sold)["state"], funded(), kinds()) == ("refunded", -50, [])


def test_a_short_refund_is_reopened_by_staff_only_until_its_rest_is_given(
    reader, sold, short_refund
):
    write_off("amount_mismatch", "merchant_payable")
    reverse(resolved("amount_mismatch"))
    assert reader.read(sold)["state"] == "refunded"

    refund_the_rest(reader, sold)

    with pytest.raises(Refusal, match="newer refund"):
        reverse(resolved("amount_mismatch"))


@pytest.mark.parametrize(
    ("is_filed", "told"), [(False, "refund_failed"), (True, "refund_excessive")]
)
def test_the_rest_of_a_short_refund_is_held_back_if_the_bank_posts_it_after_all(
    reader, sold, clock, short_refund, is_filed, told
):
    refund_the_rest(reader, sold)
    if is_filed:
        file_and_send(clock)

    short_refund("accepted")

    payment = reader.read(sold)
    assert (payment["state"], payment["amount_refunded"], kinds()) == ("refunded", 1000, [told])


def test_a_short_refund_that_is_rejected_is_not_sent_again_on_top_of_its_rest(
    reader, sold, short_refund
):
    refund_the_rest(reader, sold)

    short_refund("rejected")

    with pytest.raises(Refusal, match="more than they paid"):
        resolving.send_again(raised("rejected"), decided())
    write_off("rejected")
    assert reader.read(sold)["amount_refunded"] == 400


def test_the_rest_of_a_short_refund_is_held_back_if_it_is_rejected_and_then_posted_whole(
    reader, sold, short_refund
):
    refund_the_rest(reader, sold)
    short_refund("rejected")

    short_refund("accepted")

    assert [each["state"] for each in reader.read(sold)["refunds"]] == ["settled", "failed"]


def test_an_upgrade_frees_the_rest_of_a_refund_that_had_settled_short(reader, sold, short_refund):
    write_off("amount_mismatch", "merchant_payable")
    with guards_off():
        execute("UPDATE payments_refund SET amount_unposted = 0")
        execute("UPDATE payments_payment SET amount_refunded = 1000, state = 'refunded'")

    migration = import_module("settlement.migrations.0008_short_refunds_and_unbooked_rows")
    for statement in migration.SHORT_REFUNDS.split(";")[:-1]:
        execute(statement)

    assert reader.refund(sold, 400).status_code == 201
