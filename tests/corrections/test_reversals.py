"""Each decision of the staff's can be reversed, and made anew. A sale of 1000 has a fee of 50."""

from datetime import UTC, date, datetime

import pytest
from django.db.models import Sum
from django.utils import timezone

from core.refusals import Refusal
from corrections import approvals
from corrections.reversals import is_reversible
from funding import rounds
from funding.deposits import assembly
from funding.models import BankEntry, Deposit, Expectation, StatementAccount
from funding.models.bank import account_digest
from funding.reconciliation import matching
from ledger.models import Entry, Journal
from payments.models import Payment
from reports import catalogue
from reports.story import story_of
from sandbox.demo.seed import seed_payout_banks
from settlement.adjustments import bookings, payout_rows
from settlement.exceptions import resolutions
from tests.support.books import balances, events, failed_checks
from tests.support.decisions import approve, clerk, decided, raised, resolved, reverse, write_off
from tests.support.factories import StoreFactory
from tests.support.funding import on, open_account
from tests.support.one_sale import FEE, UNSETTLED, funded, kinds
from tests.support.payouts import charge_back, row
from tests.support.point_of_sale import PointOfSale
from tests.support.results import bring, file_and_send, line, result
from tests.support.statements import mt940, take
from worklist.isolation import Isolation
from worklist.kinds import Work

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("the_audit_holds")]


@pytest.fixture
def sold(pos):
    return pos.sold(1000)


def test_an_accepted_amount_is_reversed_and_then_written_off_instead(pos, sold, clock):
    bring(result(file_and_send(clock).id, line(sold, 900)))
    resolutions.accept_amount(raised("amount_mismatch"), decided())
    assert funded() == 850

    reverse(resolved("amount_mismatch"))

    assert (pos.read(sold)["state"], balances()) == ("settling", UNSETTLED)
    assert (kinds(), funded()) == (["amount_mismatch"], 0)
    write_off("amount_mismatch")
    assert (funded(), balances()["settlement_loss"]) == (950, 100)


def test_a_write_off_is_reversed_and_made_again_at_the_stores_cost(pos, sold, clock):
    bring(result(file_and_send(clock).id))
    pos.refund(sold, 300)
    write_off("missing_theirs")

    reverse(resolved("missing_theirs"))

    payment = pos.read(sold)
    assert (payment["state"], payment["refunds"][0]["state"]) == ("settling", "succeeded")
    assert (kinds(), funded()) == (["missing_theirs"], 0)
    write_off("missing_theirs", "merchant_payable")
    assert (balances(), funded()) == ({"merchant_payable": 50, **FEE}, -50)


def test_a_written_off_refund_is_reversed_unless_it_has_been_given_anew(pos, sold, clock, wire):
    refund = pos.refund(sold, 1000).json()
    bring(result(file_and_send(clock).id, line(sold, 1000), line(refund, 1000, "rejected")))
    write_off("rejected")

    reverse(resolved("rejected"))

    assert (pos.read(sold)["state"], kinds()) == ("refunded", ["rejected"])
    write_off("rejected")
    wire.script("approved unseen")
    pos.refund(sold, 1)
    with pytest.raises(Refusal, match="no longer stands"):
        reverse(resolved("rejected"))


def test_sending_again_is_reversed_only_until_the_line_is_filed(sold, clock):
    bring(result(file_and_send(clock).id))
    resolutions.send_line_again(raised("missing_theirs"), decided())

    reverse(resolved("missing_theirs"))

    resolutions.send_line_again(raised("missing_theirs"), decided())
    file_and_send(clock)
    with pytest.raises(Refusal, match="no longer stands"):
        reverse(resolved("missing_theirs"))


@pytest.mark.parametrize("posted", [1000, 900])
def test_a_match_by_hand_is_reversed_and_both_lines_can_be_matched_again(sold, clock, posted):
    bring(result(file_and_send(clock).id, line("garbled", posted)))
    resolutions.match_by_hand(raised("extra_theirs"), sold["payment_id"], decided())
    matched = (balances(), kinds())

    reverse(resolved("extra_theirs"))

    assert (balances(), kinds()) == (UNSETTLED, ["extra_theirs", "missing_theirs"])
    resolutions.match_by_hand(raised("extra_theirs"), sold["payment_id"], decided())
    assert (balances(), kinds()) == matched


@pytest.mark.parametrize("funding", ["platform", "direct"])
@pytest.mark.parametrize(
    ("kind", "exception"), [("other", "payout_unexplained"), ("sale", "extra_theirs")]
)
def test_a_row_that_was_given_to_a_store_is_taken_back(payer, funding, kind, exception):
    store = StoreFactory(funding=funding)
    payer.pay(row(kind, "web-shop-1", 300))
    bookings.book(raised(exception), store, decided())
    assert funded() == 300

    reverse(resolved(exception))

    assert (balances(), funded(), kinds()) == ({}, 0, [exception])
    bookings.book(raised(exception), None, decided())
    assert balances().get("unallocated") == (-300 if funding == "platform" else None)


def test_a_waiver_is_reversed_and_can_be_made_again(payer, pos, sold, clock):
    payer.pay(row("sale", sold, 1000))
    payer.charge_back(sold, 400)
    clock.advance(days=6)
    payer.pay()
    before = balances()
    bookings.waive(raised("adjustment_missing"), decided())
    waived = balances()

    reverse(resolved("adjustment_missing"))

    assert (balances(), kinds()) == (before, ["adjustment_missing"])
    bookings.waive(raised("adjustment_missing"), decided())
    assert balances() == waived != before


@pytest.fixture
def direct_deposit(night):
    store = StoreFactory(funding="direct")
    account = StatementAccount.objects.create(
        name="Theirs", digest=account_digest("77"), currency="USD"
    )
    account.stores.set([store])
    PointOfSale(store).sold(1000)
    on(night, 4)
    return Deposit.objects.get()


def confirm(deposit, amount):
    assembly.confirm_received(deposit, amount, by="clerk", now=timezone.now())
    return Deposit.objects.get()


def test_a_wrong_confirmation_is_undone_and_the_deposit_confirmed_anew(direct_deposit):
    before = balances()

    reverse(confirm(direct_deposit, 900))

    deposit = Deposit.objects.get()
    assert (deposit.state, deposit.amount_received, balances()) == ("due", None, before)
    assert "deposit.reopened" in events()
    assert (confirm(deposit, 950).amount_received, balances()) == (950, {})


def test_an_undone_confirmation_gives_way_to_the_statement_that_has_come_since(direct_deposit):
    confirmed = confirm(direct_deposit, 950)
    take(mt940(4, (950, direct_deposit.id), account="77"))

    reverse(confirmed)

    deposit = Deposit.objects.get()
    assert (deposit.state, deposit.amount_received, balances()) == ("paid", 950, {})
    with pytest.raises(Refusal, match="none to reverse"):
        reverse(deposit)


def test_a_direct_deposit_is_owed_again_once_its_entry_is_unmatched(direct_deposit):
    take(mt940(4, 930, account="77"))
    matching.match_by_hand(BankEntry.objects.get(), [Expectation.objects.get().id], decided())

    reverse(BankEntry.objects.get())

    assert (Deposit.objects.get().state, kinds()) == ("due", ["deposit_unexpected"])


@pytest.mark.sweep
@pytest.mark.parametrize(("kind", "amount"), [("remittance", 970), ("payout", -950)])
def test_an_entry_of_the_operators_is_unmatched_and_matched_again(
    pos, sold, night, banks, kind, amount
):
    open_account(banks, pos.store)
    on(night, 4)
    take(mt940(25, amount))
    before, movement = balances(), [Expectation.objects.get(kind=kind).id]
    matching.match_by_hand(BankEntry.objects.get(), movement, decided())
    matched = balances()

    reverse(BankEntry.objects.get())

    assert (balances(), Deposit.objects.get().state) == (before, "sent")
    matching.match_by_hand(BankEntry.objects.get(), movement, decided())
    assert balances() == matched != before


def test_what_the_bank_decided_is_not_reversed(sold, night):
    part = file_and_send(night.clock)
    bring(result(part.id))
    bring(result(part.id, line(sold, 1000), sequence=2))

    with pytest.raises(Refusal, match="none to reverse"):
        reverse(resolved("missing_theirs"))


def test_tills_own_match_is_reversed_and_left_to_staff(direct_deposit):
    take(mt940(4, (950, direct_deposit.id), account="77"))

    reverse(BankEntry.objects.get())
    rounds.reconcile(now=timezone.now())

    assert (Deposit.objects.get().state, kinds()) == ("due", ["deposit_unexpected"])


def test_a_written_off_refund_does_not_come_back_on_top_of_a_chargeback(pos, sold, night):
    refund = pos.refund(sold, 1000).json()
    bring(result(file_and_send(night.clock).id, line(sold, 1000), line(refund, 1000, "rejected")))
    write_off("rejected")
    charge_back(sold, 1000)

    with pytest.raises(Refusal, match="no longer stands"):
        reverse(resolved("rejected"))


def test_a_chargebacks_fee_is_borne_alike_whether_its_row_or_its_notice_comes_first(
    payer, pos, sold, night
):
    payer.pay(row("sale", sold, 1000), row("chargeback", sold, -1000, 1500))
    bookings.book(raised("payout_unexplained"), pos.store, decided())
    reverse(resolved("payout_unexplained"))
    bookings.book(raised("payout_unexplained"), pos.store, decided())

    payer.charge_back(sold, 1000)
    payout_rows.retry_unmatched(payer.acquirer, Isolation(Work.ROWS, timezone.now()))

    assert (balances()["merchant_payable"], balances()["acquirer_fees"]) == (50, 1500)


def test_stores_that_share_a_payout_share_its_difference_and_nobody_has_confirmed_it(payer, night):
    stores = StoreFactory.create_batch(2, funding="direct")
    shared = StatementAccount.objects.create(name="A", digest=account_digest("77"), currency="USD")
    shared.stores.set(stores)
    sales = [
        PointOfSale(store).sold(amount) for store, amount in zip(stores, (1000, 9000), strict=True)
    ]
    payer.pay(*(row("sale", sale, sale["amount"]) for sale in sales))
    on(night, 4)
    take(mt940(4, 9500, account="77"))

    matching.match_by_hand(BankEntry.objects.get(), [Expectation.objects.get().id], decided())

    paid = list(Deposit.objects.order_by("amount"))
    assert [each.amount_received for each in paid] == [950, 8550]
    assert not any(map(is_reversible, paid))


def test_a_reversal_is_refused_if_the_bank_has_answered_since_it_was_proposed(sold, clock):
    part = file_and_send(clock)
    bring(result(part.id))
    write_off("missing_theirs")
    proposal = approvals.propose_reversal(
        resolved("missing_theirs"), reason="r", by=clerk(), now=clock.now()
    )
    bring(result(part.id, line(sold, 1000), sequence=2))

    with pytest.raises(Refusal, match="no longer stands"):
        approve(proposal)


def test_a_reversal_edits_no_journal_and_shows_in_the_story_the_deposit_and_the_reports(
    pos, sold, night
):
    bring(result(file_and_send(night.clock).id))
    write_off("missing_theirs")
    journals = list(Journal.objects.order_by("pk").values())

    correction = reverse(resolved("missing_theirs"))
    on(night, 8)

    assert list(Journal.objects.order_by("pk").values())[:-1] == journals
    story = story_of(Payment.objects.get())
    assert (story.corrections, [item.net for item in story.items]) == ([correction], [950, -950])
    june = {"start": date(2026, 6, 1), "end": date(2026, 6, 30), "now": timezone.now()}
    for name, word in [("fdr", "sale_reversed"), ("journal", "reversal"), ("corrections", "slip")]:
        with catalogue.make(name, **june) as file:
            assert word in file.read().decode()


def test_one_person_cannot_give_a_store_a_row_beyond_its_largest_sale(payer, store):
    payer.pay(row("other", "web-shop-1", 2_000_000))

    with pytest.raises(Refusal, match="two people"):
        bookings.book(raised("payout_unexplained"), store, decided())


@pytest.mark.parametrize("day_of_reversal", [3, 4])
def test_a_direct_stores_deposits_foretell_what_the_bank_posted_while_staff_think_again(
    night, day_of_reversal
):
    pos = PointOfSale(StoreFactory(funding="direct"))
    sold = pos.sold(1000)
    answer = result(file_and_send(night.clock).id, line(sold, 900))
    bring(answer.replace("closed_at", "fee_withheld").replace("ted,900,,,,", "ted,900,,,,70"))
    resolutions.accept_amount(raised("amount_mismatch"), decided())

    def funds_on(day):
        night.clock.set(datetime(2026, 6, day, 20, tzinfo=UTC))
        rounds.work_out(now=timezone.now())

    funds_on(day_of_reversal)
    reverse(resolved("amount_mismatch"))
    funds_on(5)
    assert funded() == 830

    resolutions.accept_amount(raised("amount_mismatch"), decided())
    funds_on(8)
    assert list(Deposit.objects.order_by("pk").values_list("amount", flat=True)) == [830, 0]


def test_a_direct_store_bears_a_reopened_sale_once_the_bank_rejects_it(banks, clock):
    sold = PointOfSale(StoreFactory(funding="direct")).sold(1000)
    part = file_and_send(clock)
    bring(result(part.id, line(sold, 900)))
    resolutions.accept_amount(raised("amount_mismatch"), decided())
    reverse(resolved("amount_mismatch"))

    bring(result(part.id, line(sold, 1000, "rejected"), sequence=2))

    assert funded() == 0


@pytest.mark.parametrize("is_the_stores", [True, False])
def test_a_row_whose_booking_is_reversed_can_be_matched_by_hand(
    payer, pos, sold, clock, is_the_stores
):
    clock.advance(days=6)
    payer.pay(row("sale", "garbled", 1000))
    bookings.book(raised("extra_theirs"), pos.store if is_the_stores else None, decided())
    reverse(resolved("extra_theirs"))
    assert not failed_checks()

    resolutions.match_by_hand(raised("extra_theirs"), sold["payment_id"], decided())

    assert (pos.read(sold)["state"], funded(), kinds()) == ("settled", 950, [])
    reverse(resolved("extra_theirs"))
    assert (balances(), kinds()) == (UNSETTLED, ["extra_theirs", "missing_theirs"])


JULY = datetime(2026, 7, 2, 19, tzinfo=UTC)


def at_the_end_of_june():
    entries = Entry.objects.filter(journal__book_date__lte=date(2026, 6, 30))
    return dict(entries.values_list("account").annotate(Sum("amount")))


def test_a_match_that_is_made_anew_in_july_leaves_june_as_it_was(sold, night, banks):
    seed_payout_banks(banks)
    on(night, 3)
    take(mt940(3, 1000))
    june = at_the_end_of_june()
    night.clock.set(JULY)

    reverse(BankEntry.objects.get())
    matching.match_by_hand(BankEntry.objects.get(), [], decided())

    assert (at_the_end_of_june(), june["bank"]) == (june, 1000)


@pytest.mark.parametrize("verdict", ["accepted", "rejected"])
def test_a_line_that_is_decided_anew_in_july_leaves_june_as_it_was(sold, clock, verdict):
    part, kind = file_and_send(clock), "amount_mismatch" if verdict == "accepted" else "rejected"
    bring(result(part.id, line(sold, 900, verdict), line("unknown", 1000)))
    write_off(kind)
    june = at_the_end_of_june()
    clock.set(JULY)

    if verdict == "accepted":
        reverse(resolved(kind))
        resolutions.accept_amount(raised(kind), decided())
    else:
        resolutions.match_by_hand(raised("extra_theirs"), sold["payment_id"], decided())

    assert at_the_end_of_june() == june


@pytest.mark.parametrize("funding", ["platform", "direct"])
def test_a_real_fee_stays_once_in_june_when_its_line_is_accepted_anew(payer, clock, funding):
    payer.pay(row("sale", PointOfSale(StoreFactory(funding=funding)).sold(1000), 900, 40))
    resolutions.accept_amount(raised("amount_mismatch"), decided())
    june = at_the_end_of_june()
    clock.set(JULY)

    reverse(resolved("amount_mismatch"))
    resolutions.accept_amount(raised("amount_mismatch"), decided())

    assert at_the_end_of_june() == june
