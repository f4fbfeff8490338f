"""What a manual journal passes between an acquirer and a store is expected at the bank."""

from collections import Counter

import pytest
from django.utils import timezone

from core.money import Money
from corrections.manual_journals import ManualJournal
from funding import rounds
from funding.models import BankEntry, Expectation, StatementAccount
from funding.models.bank import account_digest
from funding.reconciliation import matching
from ledger.models import Account
from payments.models import Payment
from sandbox.demo.seed import seed_payout_banks
from settlement.exceptions import resolutions
from settlement.models import Channel
from tests.settlement.revisions.test_copies import SentTwice
from tests.support.books import balances
from tests.support.decisions import decided, post_by_hand, raised, reverse
from tests.support.factories import StoreFactory
from tests.support.one_sale import kinds
from tests.support.payouts import record
from tests.support.point_of_sale import PointOfSale, ok
from tests.support.results import bring, file_and_send, line, result
from tests.support.statements import mt940, take

pytestmark = pytest.mark.usefixtures("the_audit_holds")
PAYABLE, RECEIVABLE = Account.MERCHANT_PAYABLE, Account.ACQUIRER_RECEIVABLE


@pytest.fixture
def doubled(pos, clock, banks):
    """A sale of 1000 that the bank has posted twice, beside one of 20000, and their batch."""
    seed_payout_banks(banks)
    big, small = pos.sold(20000), pos.sold(1000, "tok_mastercard")
    part = file_and_send(clock)
    bring(result(part.id, line(big, 20000), line(small, 1000), line(small, 1000)))
    resolutions.close_exception(raised("extra_theirs"), decided())
    return record(small), part.batch_id


def pass_on(debit=RECEIVABLE, credit=PAYABLE, **about):
    journal = ManualJournal(amount=Money(1000, "USD"), debit=debit, credit=credit, **about)
    correction = post_by_hand(journal)
    rounds.work_out(now=timezone.now())
    return correction


def expected():
    rounds.work_out(now=timezone.now())
    movements = Expectation.objects.filter(kind="remittance").order_by("pk")
    return list(movements.values_list("reference", "amount"))


def by_batch():
    amounts = Counter()
    for batch, amount in expected():
        amounts[batch] += amount
    return amounts


def left_over():
    return kinds(), balances().get("acquirer_receivable", 0), balances().get("acquirer_fees", 0)


@pytest.mark.parametrize(("basis_points", "fee"), [(0, 0), (100, 220)])
def test_a_sale_posted_twice_is_expected_with_its_batch(doubled, basis_points, fee):
    sale, batch = doubled
    Channel.objects.update_or_create(
        acquirer_id="harbor", defaults={"fee_basis_points": basis_points}
    )

    correction = pass_on(payment=sale)
    take(mt940(3, (22000 - fee, batch)))

    assert left_over() == ([], 0, fee)
    assert "is expected to pay that much more" in correction.summary


def test_the_journal_explains_a_credit_that_came_before_it(doubled, clock):
    sale, batch = doubled
    clock.advance(days=5)
    take(mt940(3, (22000, batch)))
    assert kinds() == ["deposit_mismatch"]

    pass_on(payment=sale)
    rounds.reconcile(now=clock.now())

    assert left_over() == ([], 0, 0)


def test_a_surplus_that_was_taken_for_a_fee_is_missing_until_it_is_matched_anew(doubled):
    sale, batch = doubled
    take(mt940(3, (22000, batch)))
    matching.match_by_hand(BankEntry.objects.get(), [], decided())
    pass_on(payment=sale)
    take(mt940(12, opening=22000))
    assert kinds() == ["deposit_missing"]

    reverse(BankEntry.objects.get())
    matching.match_by_hand(BankEntry.objects.get(), [], decided())

    assert left_over() == ([], 0, 0)


@pytest.mark.parametrize(("is_paid", "amounts"), [(False, [21000]), (True, [22000, -1000])])
def test_a_reversal_takes_back_what_its_journal_expected(doubled, is_paid, amounts):
    sale, batch = doubled
    correction = pass_on(payment=sale)
    if is_paid:
        take(mt940(3, (22000, batch)))

    reverse(correction)

    assert expected() == [(batch, amount) for amount in amounts]


def test_a_journal_that_names_no_payment_is_expected_by_itself(doubled):
    sale, batch = doubled

    correction = pass_on(store=sale.merchant, acquirer=sale.acquirer)

    assert expected() == [(batch, 21000), (correction.id, 1000)]


def test_a_refund_posted_twice_is_expected_with_the_refunds_batch(pos, clock):
    sold = pos.sold(5000)
    first = file_and_send(clock)
    bring(result(first.id, line(sold, 5000)))
    refund = ok(pos.refund(sold, 1000), 201)
    second = file_and_send(clock)
    bring(result(second.id, line(refund, 1000), line(refund, 1000)))

    pass_on(debit=PAYABLE, credit=RECEIVABLE, payment=record(sold))

    assert expected() == [(first.batch_id, 5000), (second.batch_id, -2000)]


@pytest.mark.sweep
@pytest.mark.parametrize("kind", ["sale", "refund"])
def test_a_first_copy_that_is_passed_on_is_expected_with_its_own_batch(pos, clock, kind):
    it = SentTwice(pos, clock, kind)
    it.say(it.second, 1)
    it.say(it.first, 2)
    before = by_batch()

    accounts = (RECEIVABLE, PAYABLE)[:: it.sign]
    pass_on(*accounts, payment=Payment.objects.get())

    before[it.first.batch_id] += it.sign * 1000
    assert by_batch() == before


@pytest.mark.sweep
@pytest.mark.parametrize("is_rejected", [False, True])
def test_each_extra_posting_that_stands_is_passed_on_once(pos, clock, is_rejected):
    it = SentTwice(pos, clock)
    bring(result(it.second.id, line(it.record, 1000), line(it.record, 1000)))
    it.say(it.first, 2)
    if is_rejected:
        it.say(it.first, 3, "rejected")
    else:
        pass_on(payment=record(it.record))

    pass_on(payment=record(it.record))

    assert by_batch() == Counter(
        {it.first.batch_id: 1000 * (not is_rejected), it.second.batch_id: 2000}
    )


@pytest.fixture
def direct(banks):
    pos = PointOfSale(StoreFactory(funding="direct"))
    account = StatementAccount.objects.create(name="A", digest=account_digest("77"), currency="USD")
    account.stores.add(pos.store)
    return pos


def days_pass(clock, days):
    for _ in range(days):
        clock.advance(days=1)
        rounds.work_out(now=clock.now())


@pytest.mark.sweep
@pytest.mark.parametrize(("days_late", "is_named"), [(0, True), (0, False), (2, True), (6, True)])
def test_a_direct_stores_doubled_sale_is_expected_on_its_batchs_day(
    direct, clock, days_late, is_named
):
    big, small = direct.sold(20000), direct.sold(1000, "tok_mastercard")
    part = file_and_send(clock)
    extra = line(small if is_named else "garbled", 1000)
    bring(result(part.id, line(big, 20000), line(small, 1000), extra))
    resolutions.close_exception(raised("extra_theirs"), decided())
    days_pass(clock, days_late)

    pass_on(payment=record(small))
    days_pass(clock, 3)
    take(mt940(3, account="77"))
    take(mt940(4, (22000 - 480, part.batch_id), account="77"))
    take(mt940(12, account="77", opening=22000 - 480))

    assert {each.expected_on.day for each in Expectation.objects.all()} == {4}
    assert (kinds(), balances()) == ([], {})


def test_a_direct_stores_late_journal_and_its_reversal_change_no_days_movement(direct, clock):
    sold = direct.sold(1000)
    bring(result(file_and_send(clock).id, line(sold, 1000), line(sold, 1000)))
    days_pass(clock, 2)
    later = direct.sold(2000)
    bring(result(file_and_send(clock).id, line(later, 2000)))

    journal = ManualJournal(
        amount=Money(1000, "USD"), debit=RECEIVABLE, credit=PAYABLE, payment=record(sold)
    )
    reverse(post_by_hand(journal))
    days_pass(clock, 5)

    assert [each.amount for each in Expectation.objects.order_by("pk")] == [950, 1930]
