"""A checkout that the acquirer captured by itself, and that Till reversed, is in its payouts."""

import pytest
from django.db import transaction

from acquirers.capabilities.events import CallEnded
from acquirers.models import Acquirer
from acquirers.protocol import Approved, CallType
from core.db.sql import execute
from core.refusals import Refusal
from funding.models import DepositItem
from payments.models import Attempt
from reports.audit import CHECKS
from settlement.adjustments import bookings
from settlement.exceptions import resolutions
from settlement.results import stray_retries
from tests.support.books import balances, failed_checks, guards_off, open_exceptions
from tests.support.decisions import decided, raised
from tests.support.factories import StoreFactory
from tests.support.night import Night
from tests.support.payouts import PayingAcquirer, row
from tests.support.scripted import Register, tapped, work_the_inbox
from worklist.exceptions import Decision
from worklist.models import WorkException

SALE, REFUND = row("sale", "hold1", 475, 9), row("refund", "back1", -475, 2)
GIVEN_BACK = Approved(provider_ref="back1", amount=475)


@pytest.fixture
def payer(script, clock, monkeypatch):
    acquirer = Acquirer.objects.create(id="bank", name="Bank", connector="scripted")
    yield PayingAcquirer(monkeypatch, acquirer)
    assert not failed_checks()


def reversed_checkout(script, funding="platform"):
    register = Register(StoreFactory(with_route__primary_id="bank", funding=funding))
    script.will(tapped(is_captured=True), GIVEN_BACK)
    shown = register.rung_up()
    assert register.read(shown)["state"] == "cancelled"
    return register.store, shown["payment_id"]


def deposited(clock):
    Night(clock).funds()
    return [item.net for item in DepositItem.objects.order_by("pk")]


@pytest.mark.parametrize("funding", ["platform", "direct"])
@pytest.mark.parametrize("payouts", [[(SALE, REFUND)], [(SALE,), (REFUND,)], [(REFUND,), (SALE,)]])
def test_a_sale_and_its_reversal_leave_only_their_fees(payer, script, clock, funding, payouts):
    reversed_checkout(script, funding)

    for rows in payouts:
        payer.pay(*rows)
    clock.advance(days=6)
    payer.pay()

    bearer = "merchant_payable" if funding == "direct" else "acquirer_fees"
    assert (balances(), open_exceptions()) == ({bearer: 11, "acquirer_receivable": -11}, [])
    # A direct store's deposits follow the payouts. The operator pays a store none of it.
    assert sorted(deposited(clock)) == ([-475, -9, -2, 475] if funding == "direct" else [])


@pytest.mark.parametrize("funding", ["platform", "direct"])
@pytest.mark.parametrize("refund", ["missing", "failed"])
def test_a_customer_who_is_still_charged_goes_to_a_person(payer, script, clock, funding, refund):
    store, payment_id = reversed_checkout(script, funding)

    if refund == "failed":
        payer.pay(SALE, row("refund", "back1", -475), row("refund_failure", "back1", 475))
    else:
        payer.pay(SALE)
        clock.advance(days=6)
        payer.pay()

    exception = WorkException.objects.get()
    assert (exception.merchant, exception.subject_id) == (store, payment_id)
    assert (exception.severity, "still charged $4.75" in exception.detail) == ("high", True)
    resolutions.accept_amount(exception, Decision(by="clerk", reason="Paid.", now=clock.now()))
    owed = 475 - 9 * (funding == "direct")
    assert (balances()["merchant_payable"], sum(deposited(clock))) == (-owed, owed)


@pytest.mark.parametrize("funding", ["platform", "direct"])
def test_the_store_bears_a_chargeback_of_a_capture_that_it_has_kept(payer, script, clock, funding):
    store, _ = reversed_checkout(script, funding)
    payer.pay(row("sale", "hold1", 475))
    clock.advance(days=6)
    payer.pay(row("chargeback", "hold1", -475))

    resolutions.accept_amount(raised("adjustment_missing"), decided())
    bookings.book(raised("payout_unexplained"), store, decided())

    assert (balances(), open_exceptions(), sum(deposited(clock))) == ({}, [], 0)


def test_an_approval_that_came_after_its_checkout_ended_is_tied_by_its_cancel(payer, script, clock):
    register = Register()
    register.cancel(register.rung_up())
    key = Attempt.objects.get(type="authorize").bank_key
    script.will(GIVEN_BACK)
    payer.pay(SALE, REFUND)
    script.tell(CallEnded(type=CallType.AUTHORIZE, key=key, answer=tapped(is_captured=True)))
    work_the_inbox(clock)
    assert Attempt.objects.get(provider_ref="back1").undoes_ref == "hold1"
    decision = Decision(by="clerk", reason="Looked up.", now=clock.now())
    with pytest.raises(Refusal, match="Till has reversed"):
        bookings.book(WorkException.objects.get(subject_id="hold1"), register.store, decision)

    stray_retries.retry(payer.acquirer, now=clock.now())

    assert balances() == {"acquirer_fees": 11, "acquirer_receivable": -11}
    assert "extra_theirs" not in dict(open_exceptions())


def test_the_audit_finds_a_reversed_checkouts_row_without_its_payment(payer, script, clock):
    reversed_checkout(script)
    clock.advance(hours=1)
    payer.pay(SALE, REFUND)

    [check] = [each for each in CHECKS if each.name == "rows_name_payments"]
    with guards_off():
        execute("UPDATE settlement_adjustment SET payment_id = NULL")
        assert sorted(check.find_faults()) == ["back1", "hold1"]
        transaction.set_rollback(True)
