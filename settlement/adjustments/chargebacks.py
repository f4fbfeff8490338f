"""Compares the chargeback rows of a payment with its disputes.

A row that they do not explain is still the acquirer's word that the customer has had the money.
So it counts in the payment's `amount_disputed`, and cannot be refunded. That amount is the greater
of what the rows and the disputes say, since each may be telling of the same chargeback. What
staff accept beyond the disputes is kept as `amount_disputed_extra`, and is added to them.

Each function requires a transaction with the acquirer's answers locked.
"""

from collections.abc import Iterable
from datetime import datetime

from django.db.models import Q, QuerySet, Sum

from core.db.rows import persist
from core.money import Money
from disputes.models import Dispute
from disputes.queries import most_explained
from ledger import reversals
from ledger.kinds import JournalKind
from payments.models import Payment
from payments.queries import payments_by_reference
from payments.services import Caller, LockedPayment, payment_locked
from settlement import journals
from settlement.adjustments import format_1
from settlement.models import Adjustment, Waiver
from worklist.kinds import ExceptionKind

Kind = Adjustment.Kind
Status = Adjustment.Status
EXPLAINED = Q(status=Status.POSTED) | Q(explained_at__isnull=False)


def tie(row: Adjustment) -> None:
    """Point the row at its payment, if it has one, without saving it."""
    payments = payments_by_reference(row.result.acquirer, row.reference)
    row.payment = payments.filter(currency=row.currency).order_by("captured_at").first()


def match(row: Adjustment) -> bool:
    """Says whether its payment's disputes explain it."""
    if not row.payment or not (cases := _cases(row.payment)):
        return False
    early = format_1.moved_early([each.id for each in cases])
    cleared = _rows(row.payment).filter(EXPLAINED, earlier_journal=None)
    amounts = list(cleared.values_list("amount", flat=True))
    if not amounts and row.status != Status.BOOKED:
        row.earlier_journal_id = format_1.unclaimed(early, row)
    amounts += [row.amount, *(entry.amount for entry in early)]
    return (
        bool(row.earlier_journal_id)
        or _allow(cases, amounts, is_debit=row.amount < 0)
        or _is_partly_given_back(row, cases, amounts)
    )


def explain_booked(row: Adjustment, *, now: datetime) -> None:
    """A person has had the store bear this row. If its dispute has since done so too, the store
    gets one of the two back."""
    assert row.payment
    if match(row):
        row.explained_at = now
        row.save()
        persist(journals.adjustment_waived(row.payment, row.amount, cause_id=row.id, now=now))


def bar_refunds(rows: Iterable[Adjustment], *, now: datetime) -> None:
    """For the payments of those that are chargebacks, which must have been saved."""
    sales = {row.payment for row in rows if row.kind == Kind.CHARGEBACK and row.payment}
    for sale in sorted(sales, key=lambda each: each.id):
        recount_disputed(sale, now=now)


def recount_disputed(sale: Payment, *, is_decided_anew: bool = False, now: datetime) -> None:
    """Works the payment's `amount_disputed` out anew, from its disputes and its rows. What staff
    have accepted beyond the disputes changes only by their decision, or as rows give it back."""
    caller = Caller(merchant=sale.merchant, name=sale.acquirer_id)
    with payment_locked(sale.id, caller, now) as locked:
        disputed = sum(each.amount_barred for each in _cases(sale))
        reported = max(0, -_rows(sale).aggregate(net=Sum("amount", default=0))["net"])
        extra = min(locked.payment.amount_disputed_extra, reported)
        if is_decided_anew:
            extra = max(0, reported - disputed) if _have_staff_accepted_payouts(sale) else 0
        disputed += extra
        if _rows(sale).exclude(EXPLAINED).exists():
            disputed = max(disputed, reported)
        if (disputed, extra) != (
            locked.payment.amount_disputed,
            locked.payment.amount_disputed_extra,
        ):
            locked.set_disputed(disputed, extra=extra)
        if extra:
            _raise_if_refunded_too(locked, disputed)


def _raise_if_refunded_too(locked: LockedPayment, charged_back: int) -> None:
    """The store may have refunded the sale on the word of a win that no payout has carried."""
    sale = locked.payment
    if sale.amount_refunded > max(0, sale.amount_paid - charged_back):
        detail = (
            f"Payouts leave {Money(charged_back, sale.currency)} of {sale.id} charged back, and "
            f"{Money(sale.amount_refunded, sale.currency)} has been refunded too. The store bears "
            "both."
        )
        locked.raise_exception(
            ExceptionKind.REFUND_EXCESSIVE, f"charged back {charged_back}", detail
        )


def _have_staff_accepted_payouts(sale: Payment) -> bool:
    """Till posts journals of this kind by itself too, but only a person's has a `Waiver`."""
    waivers = Waiver.objects.filter(exception__subject_id=sale.id)
    journals = reversals.standing(sale.id, JournalKind.ADJUSTMENT_WAIVED)
    return any(journals.filter(posting_key__endswith=each.pk).exists() for each in waivers)


def _allow(cases: list[Dispute], amounts: list[int], *, is_debit: bool) -> bool:
    """No more can come back than has been taken. A debit must be one that a dispute has made,
    even if it has been won since, or must leave no more taken than the disputes now stand at.
    The latter is a second chargeback, if Till never heard that the first was reversed."""
    if not is_debit:
        return sum(amounts) <= 0
    taken = -sum(amount for amount in amounts if amount < 0)
    standing = sum(each.amount_debited for each in cases)
    return taken <= sum(map(_ever_debited, cases)) or -sum(amounts) <= standing


def _ever_debited(case: Dispute) -> int:
    """A case of which Till first heard when it was won was debited once, if that is plausible."""
    debits = case.money_changes.filter(debit__gt=0).aggregate(it=Sum("debit", default=0))["it"]
    was_won = not case.stands_charged_back and case.amount <= most_explained(case.payment)
    return max(case.amount * was_won, int(debits))


def _is_partly_given_back(row: Adjustment, cases: list[Dispute], amounts: list[int]) -> bool:
    """An acquirer may take a whole sale and then return the part that had been refunded. If Till
    first heard of the case after that, only the two rows together agree with it."""
    assert row.payment
    returns = _rows(row.payment).filter(status__in=[Status.NEW, Status.UNMATCHED], amount__gt=0)
    left = -sum(amounts) - returns.aggregate(it=Sum("amount", default=0))["it"]
    standing = sum(each.amount_debited for each in cases)
    return 0 < -row.amount <= most_explained(row.payment) and 0 < left == standing


def _cases(sale: Payment) -> list[Dispute]:
    return list(Dispute.objects.filter(payment=sale, charged_back_on__isnull=False))


def _rows(sale: Payment) -> QuerySet[Adjustment]:
    return Adjustment.objects.filter(payment=sale, kind=Kind.CHARGEBACK, original=None)
