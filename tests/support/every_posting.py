"""Books with a journal of every kind, and a value in every money column."""

from acquirers.capabilities.records import Record
from acquirers.protocol import CallType
from core.money import Money
from corrections.manual_journals import ManualJournal
from disputes.models import Dispute
from funding.deposits import assembly
from funding.models import BankEntry, Deposit, Expectation, Payout, Terms
from funding.payouts.returns import mark_returned
from funding.reconciliation import matching
from ledger import totals
from ledger.models import Account
from merchants.access.keys import issue_key
from operations.restores.reconciliation import rebuild_payments
from payments.models import Payment
from payments.services import keep_records
from settlement.adjustments import bookings
from settlement.exceptions import resolutions
from tests.support.decisions import decided, post_by_hand, raised, resolved, reverse, write_off
from tests.support.factories import StoreFactory
from tests.support.funding import on, open_account
from tests.support.payouts import PayingAcquirer, fail, remake, row
from tests.support.point_of_sale import Caller, PointOfSale, ok
from tests.support.results import bring, file_and_send, line, result
from tests.support.statements import mt940, take
from worklist.models import WorkException


def trade(banks, night, monkeypatch):
    platform, direct = (
        PointOfSale(StoreFactory(funding=funding, with_fees__tax_basis_points=1000))
        for funding in ("platform", "direct")
    )
    Terms.objects.create(merchant=platform.store, reserve_basis_points=600, reserve_days=1)
    open_account(banks, platform.store)
    _at_the_counter(platform)
    _in_a_gap(platform, night.clock.now())
    _with_a_sandbox_night(platform, direct, night)
    _with_results_that_go_wrong(platform, direct, night.clock)
    _at_the_operators_bank(platform, night)
    _with_payout_reports(platform, PayingAcquirer(monkeypatch), night)
    totals.roll_up()


def _at_the_counter(pos):
    pos.cancel(pos.held())
    tab = pos.held(1000)
    ok(pos.raise_hold(tab, 1500))
    ok(pos.capture(tab, amount=1700, tip=200), 200)
    pos.refund(tab, 300, tip=50)


def _in_a_gap(pos, now):
    payment = Payment.objects.get(pk=pos.held(600)["payment_id"])
    call = {"hold_ref": payment.provider_ref, "reference": payment.provider_ref, "amount": 600}
    cancel = Record(type=CallType.CANCEL, currency="USD", occurred_at=now, **call)
    keep_records(payment.acquirer, [cancel], source="Its own list")
    rebuild_payments([], now=now)


def _with_a_sandbox_night(platform, direct, night):
    platform.sold(9000)
    platform.sold(400, "tok_chargeback")
    direct.sold(2000)
    on(night, 4)
    dispute = Dispute.objects.get()
    ok(Caller(issue_key(platform.store)).post(f"/v1/disputes/{dispute.pk}/accept"))
    deposit = Deposit.objects.get(merchant=direct.store)
    assembly.confirm_received(deposit, deposit.amount - 5, by="clerk", now=night.clock.now())


def _with_results_that_go_wrong(platform, direct, clock):
    short, lost, undone, taken_back, garbled = (platform.sold(1000) for _ in range(5))
    refund, with_fee, rejected = platform.refund(short, 100).json(), *map(direct.sold, (800, 700))
    part = file_and_send(clock)
    answers = [line(short, 900), line(taken_back, 1000), line(refund, 100), line("garbled", 1000)]
    text = result(part.id, *answers, line(with_fee, 800), line(rejected, 700), line("other", 60))
    for amount in (800, 700, 60):
        text = text.replace(f"accepted,{amount},,,,", f"accepted,{amount},,,,9")
    bring(text.replace("closed_at", "fee_withheld").replace("final,,,,,", "final,,,,,3"))
    resolutions.accept_amount(raised("amount_mismatch"), decided())
    stray = WorkException.objects.get(subject_id="garbled")
    resolutions.match_by_hand(stray, garbled["payment_id"], decided())
    for sale in (lost, undone):
        write_off("missing_theirs", subject_id=sale["payment_id"])
    reverse(resolved("missing_theirs", subject_id=undone["payment_id"]))
    bring(result(part.id, line(rejected, 700, "rejected"), sequence=2))
    fail(taken_back)
    fail(refund)


def _at_the_operators_bank(platform, night):
    goodwill = {"debit": Account.SETTLEMENT_LOSS, "credit": Account.MERCHANT_PAYABLE}
    post_by_hand(ManualJournal(amount=Money(250, "USD"), store=platform.store, **goodwill))
    remittance = Expectation.objects.filter(kind="remittance").earliest("pk")
    take(mt940(4, remittance.amount - 20))
    matching.match_by_hand(BankEntry.objects.get(), [remittance.id], decided())
    mark_returned(Payout.objects.get(), decided())
    on(night, 10)


def _with_payout_reports(pos, payer, night):
    disputed, failed = pos.sold(5000), pos.sold(700)
    fail(failed)
    remade = pos.sold(800)
    fail(remade)
    remake(remade)
    payer.charge_back(disputed, 1000)
    payer.pay(
        *(row("sale", disputed, 5000, 90), row("chargeback", disputed, -600, 500)),
        row("sale", remade, 800, 12),
        *(row("fee", "invoice-1", 0, 7), row("reserve", "deposit-1", -200)),
        *(row("sale", "web-shop-1", 300, 4), row("other", "rent-1", -10)),
    )
    night.clock.advance(days=6)
    payer.pay()
    bookings.book(raised("payout_unexplained"), pos.store, decided())
    bookings.waive(raised("adjustment_missing", subject_id=disputed["payment_id"]), decided())
    night.funds()
