"""Statements have the last word on a direct store's deposit that staff have confirmed."""

import pytest
from django.utils import timezone

from funding import rounds
from funding.deposits import assembly
from funding.models import BankEntry, Deposit, Expectation, StatementAccount
from funding.models.bank import account_digest
from funding.reconciliation import matching
from tests.support.books import balances
from tests.support.decisions import decided, reverse
from tests.support.factories import StoreFactory
from tests.support.funding import on
from tests.support.one_sale import kinds
from tests.support.payouts import row
from tests.support.point_of_sale import PointOfSale
from tests.support.statements import mt940, take


@pytest.fixture(params=["takes files", "reports payouts"])
def deposit(request, night):
    payer = request.getfixturevalue("payer") if request.param == "reports payouts" else None
    store = StoreFactory(funding="direct")
    account = StatementAccount.objects.create(name="A", digest=account_digest("77"), currency="USD")
    account.stores.add(store)
    sold = PointOfSale(store).sold(1000)
    if payer:
        payer.pay(row("sale", sold, 1000))
    on(night, 4)
    return Deposit.objects.get()


def confirm(deposit):
    assembly.confirm_received(deposit, deposit.amount, by="clerk", now=timezone.now())


def show_nothing():
    for day in (1, 12):
        take(mt940(day, account="77"))


@pytest.mark.sweep
def test_a_confirmed_deposit_that_statements_do_not_show_is_missing(deposit):
    confirm(deposit)

    show_nothing()

    assert kinds() == ["deposit_missing"]


@pytest.mark.sweep
def test_a_deposit_that_is_confirmed_once_it_is_missing_is_not_raised_again(deposit):
    show_nothing()
    assert kinds() == ["deposit_missing"]

    confirm(deposit)
    rounds.reconcile(now=timezone.now())

    assert kinds() == []


@pytest.mark.sweep
def test_the_statements_amount_replaces_the_confirmed_one(deposit):
    confirm(deposit)
    take(mt940(4, deposit.amount - 50, account="77"))

    matching.match_by_hand(BankEntry.objects.get(), [Expectation.objects.get().id], decided())

    paid = Deposit.objects.values_list("state", "amount_received", "confirmed_by")
    assert (paid.get(), kinds(), balances()) == (("paid", deposit.amount - 50, None), [], {})
    reverse(BankEntry.objects.get())
    assert paid.get() == ("due", None, None)


def test_a_shared_payout_is_missing_until_each_stores_deposit_is_confirmed(payer, night):
    stores = StoreFactory.create_batch(2, funding="direct")
    account = StatementAccount.objects.create(name="A", digest=account_digest("77"), currency="USD")
    account.stores.set(stores)
    payer.pay(*(row("sale", PointOfSale(store).sold(1000), 1000) for store in stores))
    on(night, 4)
    first, second = Deposit.objects.order_by("pk")
    show_nothing()

    def missing():
        at_once = kinds()
        rounds.reconcile(now=timezone.now())
        assert kinds() == at_once
        return at_once.count("deposit_missing")

    assert missing() == 1
    confirm(first)
    assert missing() == 1
    confirm(second)
    assert missing() == 0
    reverse(Deposit.objects.get(pk=first.pk))
    assert missing() == 1
