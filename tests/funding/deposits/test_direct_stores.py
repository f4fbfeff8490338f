"""A direct store's books follow what its acquirer pays, whenever staff decide."""

from datetime import UTC, datetime

import pytest
from django.db.models import Sum
from django.utils import timezone

from funding import rounds
from funding.models import BankEntry, Expectation, StatementAccount
from funding.models.bank import account_digest
from funding.reconciliation import matching
from ledger.models import Journal
from settlement.exceptions import resolutions
from tests.support.books import balances
from tests.support.decisions import decided, raised, resolved, reverse
from tests.support.factories import StoreFactory
from tests.support.one_sale import kinds
from tests.support.payouts import row
from tests.support.point_of_sale import PointOfSale, ok
from tests.support.results import bring, file_and_send, line, result
from tests.support.statements import mt940, take

pytestmark = pytest.mark.usefixtures("the_audit_holds")


def funds(night, day):
    night.clock.set(datetime(2026, 6, day, 20, tzinfo=UTC))
    rounds.work_out(now=timezone.now())


def direct():
    pos = PointOfSale(StoreFactory(funding="direct"))
    account = StatementAccount.objects.create(
        name="Shop", digest=account_digest("777"), currency="USD"
    )
    account.stores.add(pos.store)
    return pos


@pytest.mark.sweep
@pytest.mark.parametrize("is_late", [False, True])
def test_a_refund_accepted_late_keeps_its_day_through_a_negative_deposit(night, is_late):
    pos = direct()
    sold = pos.sold(5000)
    refund = ok(pos.refund(sold, 1000), 201)
    first = file_and_send(night.clock)
    bring(result(first.id, line(sold, 5000), line(refund, 950)))
    if is_late:
        funds(night, 4)
    resolutions.accept_amount(raised("amount_mismatch"), decided())
    funds(night, 4)
    funds(night, 5)
    later = pos.sold(2000)
    second = file_and_send(night.clock)
    bring(result(second.id, line(later, 2000)))
    funds(night, 9)
    take(mt940(4, (5000 - 130 - 950, first.batch_id), account="777"))
    take(mt940(9, (1930, second.batch_id), account="777", opening=3920))
    assert (kinds(), balances()) == ([], {})


@pytest.mark.sweep
@pytest.mark.parametrize("is_late", [False, True])
def test_a_sale_accepted_late_takes_its_days_carried_refund_with_it(night, is_late):
    pos = direct()
    old = pos.sold(1000)
    zero = file_and_send(night.clock)
    bring(result(zero.id, line(old, 1000)))
    sold, refund = pos.sold(2000), ok(pos.refund(old, 500), 201)
    first = file_and_send(night.clock)
    bring(result(first.id, line(sold, 1900), line(refund, 500)))
    funds(night, 4)
    later = pos.sold(2000)
    second = file_and_send(night.clock)
    bring(result(second.id, line(later, 2000)))
    if is_late:
        funds(night, 5)
    resolutions.accept_amount(raised("amount_mismatch"), decided())
    funds(night, 5)
    funds(night, 8)
    take(mt940(4, (950, zero.batch_id), account="777"))
    take(mt940(5, (1330, first.batch_id), account="777", opening=950))
    take(mt940(8, (1930, second.batch_id), account="777", opening=2280))
    assert (kinds(), balances()) == ([], {})


def one_night(night, *lines):
    part = file_and_send(night.clock)
    bring(result(part.id, *lines))
    return part.batch_id


def expected_by_day():
    days = Expectation.objects.values_list("expected_on__day").annotate(Sum("amount"))
    return {day: amount for day, amount in days if amount}


@pytest.mark.slow
@pytest.mark.parametrize("is_late", [False, True])
@pytest.mark.parametrize("refunded", [500, 3000])
def test_a_negative_day_is_carried_although_a_late_sale_joins_its_deposit(night, refunded, is_late):
    pos = direct()
    old, short = pos.sold(5000), pos.sold(2000)
    first = one_night(night, line(old, 5000), line(short, 1900))
    one_night(night, line(ok(pos.refund(old, refunded), 201), refunded))
    if is_late:
        funds(night, 4)
    resolutions.accept_amount(raised("amount_mismatch"), decided())
    funds(night, 4)
    funds(night, 5)
    assert expected_by_day() == {4: 6700}

    third = one_night(night, line(pos.sold(5000), 5000))
    funds(night, 9)

    take(mt940(4, (6700, first), account="777"))
    take(mt940(9, (4870 - refunded, third), account="777", opening=6700))
    assert (expected_by_day(), kinds(), balances()) == ({4: 6700, 9: 4870 - refunded}, [], {})


@pytest.mark.sweep
@pytest.mark.parametrize("is_late", [False, True])
def test_a_late_sale_on_a_negative_day_is_expected_when_the_debt_was_met(night, is_late):
    pos = direct()
    old = pos.sold(5000)
    first = one_night(night, line(old, 5000))
    short, refund = pos.sold(1000), ok(pos.refund(old, 3000), 201)
    one_night(night, line(short, 900), line(refund, 3000))
    funds(night, 4)
    third = one_night(night, line(pos.sold(5000), 5000))
    if is_late:
        funds(night, 5)
        funds(night, 8)
    resolutions.accept_amount(raised("amount_mismatch"), decided())
    funds(night, 8)
    funds(night, 9)

    take(mt940(4, (4870, first), account="777"))
    take(mt940(8, (2720, third), account="777", opening=4870))
    assert (expected_by_day(), kinds(), balances()) == ({4: 4870, 8: 2720}, [], {})


def test_a_day_that_a_late_refund_cancels_out_is_no_longer_missing(night):
    pos = direct()
    sold = pos.sold(1000)
    one_night(night, line(sold, 1000), line(ok(pos.refund(sold, 1000), 201), 950))
    funds(night, 4)
    funds(night, 9)
    take(mt940(4, account="777"))
    take(mt940(9, account="777"))
    assert kinds() == ["amount_mismatch", "deposit_missing"]

    resolutions.accept_amount(raised("amount_mismatch"), decided())
    later = one_night(night, line(pos.sold(2000), 2000))
    funds(night, 11)

    assert kinds() == []
    take(mt940(11, (1930, later), account="777"))
    assert (kinds(), balances()) == ([], {})


def test_a_direct_stores_deposits_stay_while_a_hand_match_is_made_anew(night):
    pos = direct()
    a, b = pos.sold(1000), pos.sold(1000)
    first = file_and_send(night.clock)
    bring(result(first.id, line("garbled", 1000)))
    resolutions.match_by_hand(raised("extra_theirs"), a["payment_id"], decided())
    later = pos.sold(2000)
    second = file_and_send(night.clock)
    bring(result(second.id, line(later, 2000)))
    funds(night, 4)
    reverse(resolved("extra_theirs"))
    funds(night, 5)
    resolutions.match_by_hand(raised("extra_theirs"), b["payment_id"], decided())
    funds(night, 8)
    take(mt940(4, (950, first.batch_id), account="777"))
    take(mt940(5, (1930, second.batch_id), account="777", opening=950))
    assert kinds() == ["missing_theirs"]


def test_a_returned_payout_goes_back_to_its_own_store(payer, night):
    a, b = (PointOfSale(StoreFactory(id=name, funding="direct")) for name in ("store_a", "store_b"))
    payer.pay(row("sale", a.sold(5000), 5000), row("reserve", "r1", -1000))
    night.funds()
    night.clock.advance(days=1)
    payer.pay(row("sale", b.sold(1000), 1000))
    night.funds()
    night.clock.advance(days=1)
    text = payer.report(row("payout_return", "row-1", 1000))
    payer.upload(text)
    night.funds()
    held = [balances(merchant=each.store).get("merchant_reserve", 0) for each in (a, b)]
    assert held == [-1000, 0]


def test_a_deposit_is_booked_on_the_banks_day_and_no_sooner_than_a_reversal(night):
    def booked_on():
        paid = Journal.objects.filter(kind__in=["deposit_paid", "fees_withheld"], reversed_by=None)
        return [each.book_date.day for each in paid]

    sold = direct().sold(1000)
    part = file_and_send(night.clock)
    bring(result(part.id, line(sold, 1000)))
    funds(night, 4)
    funds(night, 20)

    take(mt940(4, (950, part.batch_id), account="777"))
    assert booked_on() == [4, 4]

    reverse(BankEntry.objects.get())
    take(mt940(5, (950, part.batch_id), account="777", opening=950))
    assert booked_on() == [20, 20]


def test_movements_that_cancel_out_after_a_match_are_no_longer_missing(night):
    pos = direct()
    sold, short = pos.sold(1000), pos.sold(600)
    refund = ok(pos.refund(sold, 1000), 201)
    one_night(night, line(sold, 1000), line(refund, 950), line(short, 500))
    funds(night, 4)
    funds(night, 9)
    resolutions.accept_amount(raised("amount_mismatch", subject_id=short["payment_id"]), decided())
    funds(night, 10)
    resolutions.accept_amount(raised("amount_mismatch"), decided())
    one_night(night, line(pos.sold(2000), 2000))
    funds(night, 12)
    take(mt940(4, account="777"))
    # The short sale brings what the bank posted, less the fee on all of it: 2% of 600, and 30.
    late = Expectation.objects.get(amount=500 - 42)
    take(mt940(11, (late.amount, "HARBOR"), account="777"))
    rest = Expectation.objects.filter(expected_on=late.expected_on).exclude(pk=late.pk)
    assert sorted(each.amount for each in rest) == [-950, 950]
    assert all(raised("deposit_missing", subject_id=each.id) for each in rest)

    matching.match_by_hand(BankEntry.objects.get(), [late.id], decided())

    assert kinds() == []
