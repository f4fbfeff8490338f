"""Funding's work, in order, and what a person should hear about it."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta

from django.db.models import F, Q

from core.db import restores
from core.money import Money
from funding.deposits import assembly, deposit_items
from funding.models import Deposit, DepositItem, PayoutBank, PayoutFile, StatementAccount
from funding.models.payout import brakes
from funding.payouts import bank_accounts, payout_banks, payout_files
from funding.reconciliation import matching
from settlement.models.outgoing import UNRECEIVED
from settlement.queries import delays_of_file
from worklist.alerts import AlertCause, failing, set_alerts
from worklist.isolation import isolating
from worklist.kinds import AlertKind, Watcher, Work

RECEIPT_WITHIN = timedelta(hours=4)
DEBT_WITHIN = timedelta(days=14)
PAID_OUT_WITHIN = timedelta(hours=1)


def work_out(*, now: datetime) -> None:
    """Opens transactions. Rows decide what is due, so it may run twice, late or at once."""
    if restores.is_paused():
        return
    deposit_items.gather(now=now)
    assembly.release_reserves(now=now)
    assembly.make_deposits(now=now)
    payout_files.make_files(now=now)


def reconcile(*, now: datetime) -> None:
    """An entry may have come before the result or the return that explains it."""
    with isolating(Work.RECONCILIATION, now=now) as isolation:
        for account in isolation.readable(StatementAccount.objects.all()):
            with isolation.of(str(account.pk)):
                matching.reconcile(account, now=now)


def watch(*, now: datetime) -> None:
    set_alerts(
        [*funding_alert_causes(now), *payout_banks.alert_causes(now)],
        watcher=Watcher.FUNDING,
        now=now,
    )


def funding_alert_causes(now: datetime) -> list[AlertCause]:
    return [*_late(now), *_unpaid(now), *failing(PayoutBank)]


def _late(now: datetime) -> Iterator[AlertCause]:
    for file in PayoutFile.objects.filter(state__in=UNRECEIVED):
        yield from delays_of_file(file, RECEIPT_WITHIN, None, now=now)
    debts = DepositItem.objects.filter(deposit=None, brought_forward__lt=0)
    for debt in debts.annotate(store=F("merchant__name")):
        if _is_in_debt_since(debt, now.date() - DEBT_WITHIN):
            owed = Money(-debt.net, debt.currency)
            detail = f"{debt.store} owes {owed}, a debt over {DEBT_WITHIN.days} days old."
            yield AlertCause(AlertKind.STORE_IN_DEBT, debt.merchant_id, detail)


def _is_in_debt_since(debt: DepositItem, day: date) -> bool:
    """Each negative deposit takes in the debt before it, and leaves a new one."""
    while debt.due_date >= day:
        earlier = DepositItem.objects.filter(deposit=debt.source_id, brought_forward__lt=0)
        if not (oldest := earlier.order_by("due_date").first()):
            return False
        debt = oldest
    return True


def _unpaid(now: datetime) -> Iterator[AlertCause]:
    due = Deposit.objects.filter(state=Deposit.State.DUE, acquirer=None)
    late = due.filter(Q(brought_forward__gt=0, number=0) | Q(created_at__lt=now - PAID_OUT_WITHIN))
    for merchant_id, store, currency in late.values_list("merchant", "merchant__name", "currency"):
        account = bank_accounts.in_use().filter(merchant=merchant_id)
        held = (f"It {reason}." for reason, applies in brakes().items() if account.filter(applies))
        cause = next(held, f"Check its bank account, and the payout bank for {currency}.")
        detail = f"{store} is owed a payout that cannot be made. {cause}"
        yield AlertCause(AlertKind.PAYOUT_BLOCKED, merchant_id, detail)
