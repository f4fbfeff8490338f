"""How a person ends a difference between a payout report and the books.

Each function opens a transaction, and raises Refusal if it cannot do what is asked.
"""

from django.db import transaction

from core.db.locks import Lock
from core.db.rows import persist
from core.refusals import Refusal
from merchants.models import Merchant
from payments.models import Payment
from settlement import journals
from settlement.adjustments import attribution, chargebacks, clearing_balances
from settlement.late_failures import payout_omissions
from settlement.models import Adjustment, StrayLine, Waiver
from settlement.payout_reports import payees
from worklist.exceptions import Decision, resolve_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException


def unexplained_row(exception: WorkException) -> Adjustment | None:
    """The row of a payout that this exception is about, if it is about one. It only reads."""
    if exception.kind == ExceptionKind.PAYOUT_UNEXPLAINED:
        return Adjustment.objects.filter(pk=exception.subject_id).first()
    if exception.kind != ExceptionKind.EXTRA_THEIRS:
        return None
    stray = StrayLine.raised_as(exception)
    return None if stray.result.payout is None else Adjustment.of(stray)


def book(exception: WorkException, store: Merchant | None, decision: Decision) -> None:
    """The row, less its fee, is this store's to have or to bear. With no store, it is money that
    only shares the account, such as a web shop's sale. Booking a failure's row also fails the sale
    or refund that it names."""
    if not (row := unexplained_row(exception)):
        raise Refusal("This exception is not about a row of a payout.")
    if store and (obstacle := _obstacle(row, store)):
        raise Refusal(obstacle)
    if not store and (owner := attribution.owner(row)) and not _obstacle(row, owner.merchant):
        raise Refusal(f"This row is about {owner.id}, so book it to {owner.merchant}.")
    with transaction.atomic(durable=True):
        _resolve(exception, row.result.acquirer_id, decision)
        payout_omissions.follow_booked_failure(row, exception, decision)
        attribution.require_bookable(row, store)
        row.status, row.booked_to = Adjustment.Status.BOOKED, store
        row.save()
        # A direct store's bank account is not in the books, so neither is others' money in it.
        if store or not row.result.paid_store:
            persist(journals.adjustment_booked(row, now=decision.now))


def waive(exception: WorkException, decision: Decision) -> None:
    """The payouts are right about this payment. Its sale and refunds follow them, and any other
    difference is the store's."""
    payment = Payment.objects.get(pk=exception.subject_id)
    with transaction.atomic(durable=True):
        _resolve(exception, payment.acquirer_id, decision)
        payout_omissions.follow_payouts(payment, exception, decision)
        if left := clearing_balances.uncleared(payment.acquirer_id).get(payment.id):
            Waiver.objects.create(exception=exception, currency=left.currency, amount=left.amount)
            persist(
                journals.adjustment_waived(
                    payment, left.amount, cause_id=exception.id, now=decision.now
                )
            )
            chargebacks.recount_disputed(payment, is_decided_anew=True, now=decision.now)


def _obstacle(row: Adjustment, store: Merchant) -> str | None:
    """Why one person cannot give this row to this store."""
    report, is_direct = row.result, store.funding == Merchant.Funding.DIRECT
    if (store.currency, is_direct) != (report.currency, bool(report.paid_store)) or (
        is_direct and store not in (*payees.sales_by_store(report), *payees.routed_stores(report))
    ):
        return f"{store} is not paid from the bank account that this payout goes to."
    if not is_direct and row.net > store.limit("max_amount"):
        return (
            "This is more than the store's largest sale, so it takes two people. Book it to no "
            "store, and propose a manual journal from `unallocated`."
        )
    return None


def _resolve(exception: WorkException, acquirer_id: str, decision: Decision) -> None:
    """Under the lock with which the night posts a row that has been explained meanwhile."""
    Lock.ANSWERS.take(acquirer_id)
    if not resolve_exceptions(decision, pk=exception.pk):
        raise Refusal("This exception has been resolved already.")
