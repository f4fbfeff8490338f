"""What the operator's statement shows of payouts, their files and their returns."""

from datetime import date, time
from importlib import import_module
from threading import Event

import pytest
from django.db import transaction
from django.utils import timezone

from core.db.locks import Lock
from core.db.sql import execute
from core.money import Money
from core.refusals import Refusal
from corrections.manual_journals import ManualJournal
from funding import rounds
from funding.models import BankEntry, Deposit, Expectation, Payout, PayoutBank, PayoutFile
from funding.payouts import bank_accounts, returns, withdrawals
from funding.reconciliation import matching
from ledger.models import Account, Journal
from payments.models import Payment
from reports.story import story_of
from sandbox.client import wait_for
from sandbox.demo.history import fetch_statement
from settlement.delivery import interventions
from settlement.models import Batch
from tests.support.books import balances
from tests.support.decisions import decided, post_by_hand, reverse
from tests.support.factories import StoreFactory
from tests.support.faults import together
from tests.support.files import Clerk
from tests.support.funding import on, open_account
from tests.support.one_sale import kinds
from tests.support.point_of_sale import PointOfSale
from tests.support.statements import matches, mt940, take

pytestmark = pytest.mark.slow


def test_a_sale_is_traced_through_the_sandboxs_statement_to_the_stores_payout(pos, night, banks):
    open_account(banks, pos.store)
    sold = pos.sold(1000)
    pos.sold(300, "tok_chargeback")
    on(night, 4)

    take(fetch_statement(banks.sandbox_url, "USD", date(2026, 6, 4)))

    story = story_of(Payment.objects.get(pk=sold["payment_id"]))
    assert [entry.amount for entry in story.bank_entries] == [1300, -914]
    assert (Deposit.objects.get().state, kinds()) == ("paid", [])
    assert balances() == {"bank": 86, "fee_revenue": -86}


def test_a_payout_that_comes_back_leaves_the_bank_and_returns_to_it(pos, night, banks):
    open_account(banks, pos.store, number="000123450002")
    pos.sold(1000)
    on(night, 4)

    take(fetch_statement(banks.sandbox_url, "USD", date(2026, 6, 4)))

    assert matches() == ["reference"] * 3
    assert balances() == {"bank": 1000, "merchant_payable": -950, "fee_revenue": -50}


@pytest.mark.sweep
@pytest.mark.parametrize(("text", "state"), [("Rent", "sent"), ("ACH CARD SALES", "paid")])
def test_a_debit_confirms_a_payout_only_if_it_looks_like_one(pos, night, banks, text, state):
    open_account(banks, pos.store)
    pos.sold(1000)
    on(night, 4)

    take(mt940(4, (-950, text)))

    assert (Deposit.objects.get().state, kinds()) == (
        state,
        ["deposit_unexpected"] * (state == "sent"),
    )


@pytest.fixture
def unsent(pos, night, banks):
    """A payout of 950, in a file that staff are to deliver by hand."""
    open_account(banks, pos.store)
    pos.sold(1000)
    PayoutBank.objects.update(sftp_url="")
    on(night, 4)
    return PayoutFile.objects.get()


def test_an_unrelated_credit_is_not_taken_for_the_return_of_a_withdrawn_file(unsent):
    withdrawals.withdraw(unsent, decided())

    take(mt940(4, (950, "Refund from the landlord")))

    assert (matches(), kinds()) == ([None], ["deposit_unexpected"])


def test_a_withdrawal_that_waits_for_funding_leaves_the_file_for_funding_to_lock(unsent):
    is_waiting = "SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
    funding_has_begun = Event()

    def fund():
        with transaction.atomic():
            Lock.FUNDING.take()
            execute("SELECT")
            funding_has_begun.set()
            wait_for(lambda: execute(is_waiting), "the withdrawal to wait")
            return PayoutFile.objects.select_for_update(nowait=True).get().state

    def withdraw():
        funding_has_begun.wait()
        withdrawals.withdraw(unsent, decided())

    seen, _ = together(fund, withdraw)

    assert (seen, PayoutFile.objects.get().state) == ("uploaded", "withdrawn")


def test_a_file_whose_debit_is_on_the_statement_cannot_be_withdrawn(unsent):
    take(mt940(4, (-950, unsent.id)))

    with pytest.raises(Refusal, match="already"):
        withdrawals.withdraw(PayoutFile.objects.get(), decided(), bank_agrees=True)


def test_a_withdrawn_file_that_the_bank_pays_anyway_is_not_paid_again(unsent, night):
    withdrawals.withdraw(unsent, decided())

    take(mt940(4, (-950, unsent.id)))
    on(night, 5)

    assert (kinds(), PayoutFile.objects.count()) == (["payout_notice"], 1)


@pytest.fixture
def two_payouts(night, banks):
    """They come to 2880, on 4 June."""
    for amount in (1000, 2000):
        pos = PointOfSale(StoreFactory())
        pos.sold(amount)
        open_account(banks, pos.store)


@pytest.mark.sweep
@pytest.mark.parametrize(("day", "text"), [(5, "ACH SETTLEMENT"), (22, "ACH CARD SALES")])
def test_a_payout_file_that_the_bank_debits_twice_is_put_before_a_person(
    two_payouts, night, day, text
):
    on(night, 4)
    take(mt940(4, (3000, Batch.objects.get().id), (-2880, "ACH CARD SALES")))
    assert kinds() == []

    take(mt940(day, (-2880, text), opening=120))

    assert kinds() == ["deposit_unexpected"]


def test_a_withdrawn_file_that_the_bank_pays_without_naming_it_is_noticed(
    two_payouts, night, client
):
    PayoutBank.objects.update(sftp_url="")
    on(night, 4)
    file, staff = PayoutFile.objects.get(), Clerk(client)
    staff.downloads(file)
    staff.does("withdraw", file, bank_agrees="on")
    on(night, 5)
    staff.does("mark_delivered", PayoutFile.objects.latest("pk"))

    take(mt940(4, (3000, Batch.objects.get().id), (-2880, "ACH CARD SALES")))
    take(mt940(5, (-2880, "ACH CARD SALES"), opening=120))

    assert (kinds(), balances()["bank"]) == (["payout_notice"] * 2, -2760)


@pytest.mark.sweep
@pytest.mark.parametrize("cause", ["withdrawn", "marked returned"])
@pytest.mark.parametrize("day", [5, 6], ids=["on a funding day", "on a Saturday"])
def test_a_payout_that_a_journal_took_back_is_not_paid_again_on_resuming(unsent, night, cause, day):
    payout = Payout.objects.get()
    if cause == "withdrawn":
        withdrawals.withdraw(unsent, decided())
    else:
        interventions.mark_delivered(unsent, decided())
        returns.mark_returned(Payout.objects.get(), decided())
    take(mt940(4, (1000, Batch.objects.get().id), (-950, payout.reference)))
    for each in range(5, day + 1):
        on(night, each)

    post_by_hand(
        ManualJournal(
            amount=Money(950, "USD"),
            debit=Account.MERCHANT_PAYABLE,
            credit=Account.PAYOUT_IN_TRANSIT,
            store=payout.merchant,
        )
    )
    bank_accounts.resume(payout.account, decided())
    night.funds()
    on(night, 8)

    assert (Payout.objects.count(), balances()) == (1, {"bank": 50, "fee_revenue": -50})


@pytest.mark.sweep
@pytest.mark.parametrize("is_upgraded", [False, True])
def test_a_file_is_not_received_once_the_only_match_that_said_so_is_reversed(unsent, is_upgraded):
    take(mt940(4, (-950, "CARD SALES")))
    if is_upgraded:
        PayoutFile.objects.update(receipt="The bank's statement shows its debit.")
        execute(import_module("funding.migrations.0014_debits_as_receipts").NAME_THE_DEBITS)

    reverse(BankEntry.objects.get())
    assert (PayoutFile.objects.get().state, "file_unconfirmed" in kinds()) == ("submitted", True)
    matching.match_by_hand(BankEntry.objects.get(), [], decided())

    assert (PayoutFile.objects.get().state, kinds()) == ("ack_receipt", [])


def test_a_payouts_debit_is_booked_on_the_banks_day_whatever_the_stores_cutoff(night, banks):
    pos = PointOfSale(StoreFactory(cutoff=time(6)))
    open_account(banks, pos.store)
    pos.sold(1000)
    on(night, 4)

    take(mt940(4, (-950, "CARD SALES")))

    assert Journal.objects.get(kind="statement").book_date == date(2026, 6, 4)


def test_a_payout_that_is_matched_anew_is_booked_on_the_day_of_the_reversal(pos, night, banks):
    open_account(banks, pos.store)
    pos.sold(1000)
    on(night, 4)
    take(mt940(4, (-950, "Window cleaner")))
    wrong = BankEntry.objects.get()
    matching.match_by_hand(wrong, [Expectation.objects.get(kind="payout").id], decided())
    take(mt940(5, (-950, "ACH CARD SALES"), opening=-950))
    on(night, 10)

    reverse(BankEntry.objects.get(pk=wrong.pk))
    rounds.reconcile(now=timezone.now())

    booked = Journal.objects.filter(kind="statement").order_by("pk")
    assert [each.book_date.day for each in booked] == [4, 10]
