"""No money goes unseen behind a match, a closed exception or the start of an account."""

from datetime import UTC, date, datetime

import pytest
from django.utils import timezone

from acquirers.capabilities.disputes import Notice
from disputes import cases
from funding import rounds
from funding.models import BankEntry, Expectation
from funding.reconciliation import matching
from sandbox.demo.seed import seed_payout_banks
from settlement.exceptions import resolutions
from tests.support.books import balances, failed_checks
from tests.support.decisions import decided, raised
from tests.support.one_sale import kinds
from tests.support.payouts import record
from tests.support.results import bring, file_and_send, line, result
from tests.support.statement_pages import bai2
from tests.support.statements import OPERATOR, mt940, take
from worklist.models import WorkException


@pytest.fixture(autouse=True)
def the_audit_holds(banks):
    seed_payout_banks(banks)
    yield
    assert not failed_checks()


def at(clock, day, month=6):
    clock.set(datetime(2026, month, day, 20, tzinfo=UTC))
    rounds.work_out(now=timezone.now())
    rounds.reconcile(now=timezone.now())


def settle(clock, sold):
    part = file_and_send(clock)
    bring(result(part.id, line(sold, sold["amount_captured"])))
    rounds.work_out(now=timezone.now())
    return part.batch_id


def tell(sold, status, sequence):
    facts = {"kind": "chargeback", "reason_code": "10.4", "currency": "USD", "respond_by": None}
    case = {"case": "CB-778899", "payment_id": sold["payment_id"], "amount": 5000}
    notice = Notice(status=status, sequence=sequence, **case, **facts)
    cases.take_notice(notice, record(sold), now=timezone.now())


def match_by_hand(entry):
    matching.match_by_hand(entry, [Expectation.objects.get().id], decided())


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("sales", "credit", "debit", "day"),
    [
        pytest.param([1000, 2000], 3000, 3000, date(2026, 6, 5), id="two batches"),
        pytest.param([1000, 2000], 3000, 2000, date(2026, 6, 5), id="one batch of two"),
        pytest.param([1000], 980, 980, date(2026, 6, 5), id="matched with a fee"),
        pytest.param([1000], 1000, 1000, date(2026, 12, 1), id="months later"),
    ],
)
def test_a_credit_that_is_taken_back_is_put_before_a_person(pos, clock, sales, credit, debit, day):
    for amount in sales:
        settle(clock, pos.sold(amount))
    take(mt940(4, (credit, "HARBOR")))
    if credit != sum(sales):
        match_by_hand(BankEntry.objects.get())
    assert kinds() == []

    take(mt940(day, (-debit, "REVERSAL"), (-70, "Rent"), opening=credit))

    assert kinds() == ["deposit_unexpected"]


def test_a_debit_is_raised_once_the_credit_that_it_took_back_is_matched(pos, clock):
    settle(clock, pos.sold(1000))
    take(mt940(2, (-980, "Rent")))
    take(mt940(3, (980, "HARBOR"), (-980, "REVERSAL"), opening=-980))

    match_by_hand(BankEntry.objects.get(amount=980))
    rounds.reconcile(now=timezone.now())

    assert raised("deposit_unexpected").subject_id == BankEntry.objects.latest("pk").id


def close_all():
    for each in WorkException.objects.filter(resolved_at=None):
        resolutions.close_exception(each, decided())


@pytest.mark.parametrize("is_closed", [True, False])
def test_a_debit_that_was_raised_before_its_credit_was_matched_is_raised_again(
    pos, clock, is_closed
):
    sold = pos.sold(1000)
    part = file_and_send(clock)
    at(clock, 5)
    take(mt940(4, (1000, f"HARBOR {part.batch_id}"), (-1000, "HARBOR REVERSAL")))
    if is_closed:
        close_all()

    bring(result(part.id, line(sold, 1000)))
    at(clock, 5)

    assert Expectation.objects.get().id in raised("deposit_unexpected").detail
    close_all()
    at(clock, 8)
    assert kinds() == []


@pytest.mark.parametrize("is_correction_first", [True, False])
def test_a_credit_that_a_correction_has_removed_pays_nothing(pos, clock, is_correction_first):
    sold = pos.sold(1000)
    part = file_and_send(clock)
    at(clock, 5)
    files = [
        bai2(3, 1000, reference=f"{part.batch_id} ", opening=0, closing=1000),
        bai2(3, status=3, opening=0, closing=0),
    ]
    for file in reversed(files) if is_correction_first else files:
        take(file.replace("ACCOUNT", OPERATOR))
    close_all()

    bring(result(part.id, line(sold, 1000)))
    at(clock, 12)
    take(bai2(12, opening=0, closing=0).replace("ACCOUNT", OPERATOR))

    assert "bank" not in balances()
    assert "deposit_missing" in kinds()


def test_an_accounts_first_statement_covers_the_days_since_its_opening_balance(pos, clock):
    settle(clock, pos.sold(1000))

    take(f":20:X\n:25:{OPERATOR}\n:60F:C260531USD1,00\n:62F:C260630USD1,00")

    assert kinds() == ["deposit_missing"]


@pytest.mark.sweep
@pytest.mark.parametrize("state", ["open", "closed", "closed in stored format 1"])
def test_a_mismatch_speaks_only_for_the_movements_that_it_named(pos, clock, state):
    sold = pos.sold(5000)
    take(mt940(3, (5000, settle(clock, sold))))
    tell(sold, "open", 1)
    at(clock, 5)
    take(mt940(5, (-6500, "HARBOR CB-778899"), opening=5000))
    if state != "open":
        resolutions.close_exception(raised("deposit_mismatch"), decided())
    if state == "closed in stored format 1":
        BankEntry.objects.update(disputed=None)
    at(clock, 15)
    tell(sold, "won", 2)
    at(clock, 30)

    take(mt940(30, opening=-1500))

    assert kinds() == ["deposit_mismatch"] * (state == "open") + ["deposit_missing"]
    assert Expectation.objects.get(pk=raised("deposit_missing").subject_id).amount == 5000


def test_a_closed_entry_is_raised_again_for_each_new_fact_and_no_more(pos, clock):
    def close(kind):
        at(clock, 30)
        assert kinds() == [kind]
        resolutions.close_exception(raised(kind), decided())
        at(clock, 30)
        assert kinds() == []

    sold = pos.sold(1000)
    part = file_and_send(clock)
    take(mt940(3, (600, part.batch_id)))
    close("deposit_unexpected")
    bring(result(part.id, line(sold, 1000)))
    take(mt940(30, opening=600))
    close("deposit_mismatch")
    take(mt940(30, (1000, part.batch_id), opening=600))
    close("deposit_doubled")


@pytest.mark.sweep
@pytest.mark.parametrize("amount", [-25, 25, -5000])
def test_a_bank_charge_that_quotes_a_batch_does_not_hide_that_it_never_came(pos, clock, amount):
    take(mt940(3, (amount, f"CHARGE {settle(clock, pos.sold(5000))}")))
    resolutions.close_exception(raised("deposit_mismatch"), decided())

    take(mt940(30, opening=amount))

    assert kinds() == ["deposit_missing"]


def test_a_debit_that_names_an_acquirer_is_never_ignored(pos, clock):
    sold = pos.sold(5000)
    settle(clock, sold)
    at(clock, 4)
    tell(sold, "open", 1)
    at(clock, 5)
    take(mt940(5, (-5000, "HARBOR CHARGEBACK")))

    take(mt940(8, (-5000, "HARBOR CHARGEBACK"), (-12, "Harbor dues"), (-70, "Rent"), opening=-5000))

    told = WorkException.objects.filter(kind="deposit_unexpected", resolved_at=None)
    assert ["CB-778899" in each.detail for each in told.order_by("pk")] == [True, False]
