"""One store's fortnight in each funding mode, with every account checked to the cent.

The fee is 2% + 30, a lost chargeback costs 1500, fees bear 10% tax, and 10% of sales is held for
7 days. 2 June 2026 is a Tuesday.
"""

import pytest
from django.utils import timezone

from disputes import cases
from disputes.models import Dispute
from funding import rounds
from funding.deposits.assembly import confirm_received
from funding.models import Deposit, Terms
from payments.engine.steps import Caller
from settlement.exceptions import resolutions
from tests.support.books import balances, failed_checks
from tests.support.factories import StoreFactory, UserFactory
from tests.support.funding import deposits, on, open_account
from tests.support.point_of_sale import PointOfSale
from worklist.models import WorkException

# Tuesday's two settled sales: 11000 with its tip (fee 250, tax 25) and 5000 (130 and 13).
THURSDAY = {"sales": 16_000, "refunds": -2000, "fees": -380, "tax": -38, "reserve_held": -1600}


def trade(night, banks, funding):
    store = StoreFactory(funding=funding, with_fees__tax_basis_points=1000)
    Terms.objects.create(merchant=store, reserve_basis_points=1000, reserve_days=7)
    open_account(banks, store)
    pos = PointOfSale(store)
    pos.refund(pos.sold(10_000, tip=1000), 2000)
    pos.sold(5000, "tok_chargeback")
    pos.sold(1000, "tok_settle_rejected")  # Its fee is 50, and its tax 5.
    night.passes()
    night.clock.advance(days=1)
    rounds_only(night)  # Thursday's deposit is made before the chargeback is heard of.
    on(night, 4)

    cases.accept_dispute(
        Caller(merchant=store, name="owner"), Dispute.objects.get().id, now=timezone.now()
    )
    proposal = resolutions.propose_write_off(
        WorkException.objects.get(),
        account="merchant_payable",
        reason="r",
        by=UserFactory(),
        now=timezone.now(),
    )
    resolutions.approve_write_off(proposal, by=UserFactory(is_superuser=True), now=timezone.now())
    on(night, 5)
    pos.sold(20_000)  # On Friday, with a fee of 430 and tax of 43.
    for day in (6, 8, 9, 11, 16):
        on(night, day)


def rounds_only(night):
    rounds.work_out(now=night.clock.now())


@pytest.mark.slow
def test_the_platform_pays_the_store_exactly_what_it_is_owed(night, banks):
    trade(night, banks, "platform")

    written_off = {"sales": 1000, "adjustments": -1000}
    assert deposits() == [
        (4, "sent", 11_982, THURSDAY),
        (5, "carried", -6705, {"fees": -1550, "tax": -155, "chargebacks": -5000, **written_off}),
        (
            9,
            "sent",
            10_822,
            {
                "sales": 20_000,
                "fees": -430,
                "tax": -43,
                "reserve_held": -2000,
                "brought_forward": -6705,
            },
        ),
        (11, "sent", 1600, {"reserve_released": 1600}),
        (16, "sent", 2000, {"reserve_released": 2000}),
    ]
    assert banks.payouts() == [11_982, 10_822, 1600, 2000]
    assert balances() == {
        "acquirer_receivable": 29_000,
        "payout_in_transit": -26_404,
        "fee_revenue": -2360,
        "tax_payable": -236,
    }
    assert not failed_checks()


@pytest.mark.slow
def test_till_predicts_exactly_what_the_acquirer_pays_the_store(night, banks):
    trade(night, banks, "direct")
    assert balances() == {
        "acquirer_receivable": 27_350,
        "merchant_payable": -26_459,
        "fees_withheld": -891,
    }

    for deposit in Deposit.objects.filter(state="due"):
        confirm_received(deposit, deposit.amount, now=timezone.now())

    assert deposits() == [
        (4, "paid", 11_982, THURSDAY),
        (5, "carried", -6650, {"fees": -1650, "chargebacks": -5000}),
        (
            9,
            "paid",
            10_877,
            {
                "sales": 20_000,
                "fees": -430,
                "tax": -43,
                "reserve_held": -2000,
                "brought_forward": -6650,
            },
        ),
        (11, "paid", 1600, {"reserve_released": 1600}),
        (16, "paid", 2000, {"reserve_released": 2000}),
    ]
    assert (balances(), banks.payouts()) == ({}, [])
    assert not failed_checks()
