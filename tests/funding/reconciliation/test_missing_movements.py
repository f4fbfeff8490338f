"""A movement that no statement shows goes before a person."""

from io import BytesIO
from unittest.mock import patch

import pytest
from django.utils import timezone

from funding.models import Expectation, Payout, PayoutBank, PayoutFile, StatementAccount
from funding.models.bank import account_digest
from funding.payouts import returns, withdrawals
from sandbox.accounts import OPERATOR_ACCOUNTS
from sandbox.demo.seed import seed_payout_banks
from settlement.exceptions import resolutions
from settlement.models import Batch
from tests.support.books import open_exceptions
from tests.support.decisions import decided, raised, resolved, reverse
from tests.support.factories import StoreFactory
from tests.support.funding import on, open_account
from tests.support.one_sale import kinds
from tests.support.payouts import charge_back
from tests.support.point_of_sale import PointOfSale
from tests.support.results import bring, file_and_send, line, result
from tests.support.statements import mt940, take

pytestmark = pytest.mark.slow


def test_a_missing_deposit_is_raised_once_statements_have_passed_it_and_clears_if_it_comes(batches):
    [batch] = batches(1000)
    take(mt940(3, (-70, "Rent")))
    assert kinds() == []

    take(mt940(5, opening=-70))
    assert kinds() == ["deposit_missing"]
    take(mt940(8, (1000, batch), opening=-70))

    assert kinds() == []


def test_a_movement_is_missing_only_while_it_has_an_amount(pos, night, banks):
    def missing_after(decide):
        decide()
        night.funds()
        return kinds().count("deposit_missing")

    def accept():
        resolutions.accept_amount(raised("amount_mismatch"), decided())

    seed_payout_banks(banks)
    sold = pos.sold(1000)
    part = file_and_send(night.clock)
    bring(result(part.id, line(sold, 900)))
    assert missing_after(accept) == 0
    take(mt940(3, (900, part.batch_id)))
    night.clock.advance(days=1)
    assert missing_after(lambda: reverse(resolved("amount_mismatch"))) == 0
    night.clock.advance(days=5)
    assert missing_after(lambda: take(mt940(9, opening=900))) == 1

    assert missing_after(accept) == 0

    Expectation.objects.filter(kind="remittance", amount=0).update(amount=-900)
    assert missing_after(lambda: None) == 1
    Expectation.objects.filter(amount=-900).update(amount=0)
    resolutions.close_exception(raised("deposit_missing"), decided())


def missing_after_a_gap(*first_day, opening=0, **account):
    """The statements between 3 and 12 June never come, and the balance is the same after them."""
    take(mt940(3, *first_day, **account))
    take(mt940(12, opening=opening, **account))
    ids = [subject for kind, subject in open_exceptions() if kind == "deposit_missing"]
    assert "statement_missing" not in kinds()
    return sorted(Expectation.objects.filter(pk__in=ids).values_list("kind", "amount"))


def test_a_credit_and_an_equal_payout_on_a_lost_statement_are_both_missing(pos, batches, banks):
    open_account(banks, pos.store)
    first, _ = batches(1000, 950)

    missing = missing_after_a_gap((1000, first), opening=1000)

    assert missing == [("payout", -950), ("remittance", 950)]


def test_a_credit_and_its_chargeback_on_a_lost_statement_are_both_missing(pos, night):
    sold = pos.sold(1000)
    on(night, 3)
    charge_back(sold, 1000)
    on(night, 4)

    assert missing_after_a_gap() == [("remittance", -1000), ("remittance", 1000)]


def test_a_deposit_that_its_store_swept_away_on_a_lost_statement_is_missing(night):
    store = StoreFactory(funding="direct")
    PointOfSale(store).sold(1000)
    on(night, 4)
    StatementAccount.objects.create(digest=account_digest("42"), currency="USD").stores.add(store)

    assert missing_after_a_gap(account="42") == [("deposit", 950)]


@pytest.mark.sweep
@pytest.mark.parametrize("staff_hear_first", [False, True])
def test_an_ach_payout_and_its_return_on_a_lost_statement_are_missing_until_it_comes(
    pos, night, banks, staff_hear_first
):
    open_account(banks, pos.store, number="000123450002")
    pos.sold(1000)
    notice = BytesIO()

    def put_aside(_, file, now):
        file.seek(0)
        notice.write(file.read())

    with patch.object(returns, "receive", put_aside):
        on(night, 4)
    if staff_hear_first:
        returns.mark_returned(Payout.objects.get(), decided())
    returns.import_returns("returns", notice, now=timezone.now())

    missing = missing_after_a_gap((1000, Batch.objects.get().id), opening=1000)
    assert missing == [("payout", -950), ("return", 950)]

    reference = Payout.objects.get().reference
    take(mt940(4, (-950, reference), (950, reference), opening=1000))
    assert kinds() == ["payout_returned"]


def test_a_rejected_sepa_payout_goes_before_a_person_but_need_not_show(night, banks):
    pos = PointOfSale(StoreFactory(currency="EUR"))
    open_account(banks, pos.store, number="DE69512108001245120002")
    pos.sold(1000)
    on(night, 4)
    account = {"account": OPERATOR_ACCOUNTS["EUR"]["number"], "currency": "EUR"}

    missing = missing_after_a_gap((1000, Batch.objects.get().id), opening=1000, **account)

    assert (missing, kinds()) == ([], ["payout_returned"])


def test_a_withdrawn_payout_need_not_show(pos, batches, night, banks):
    open_account(banks, pos.store)
    PayoutBank.objects.update(sftp_url="")
    [batch] = batches(1000)
    on(night, 4)
    withdrawals.withdraw(PayoutFile.objects.get(), decided())

    assert missing_after_a_gap((1000, batch), opening=1000) == []
