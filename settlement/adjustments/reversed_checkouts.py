"""The rows of a checkout that Till released, but that was captured by the acquirer or on its site.

Till has no sale for it, but a payout lists a sale and, if Till reversed it, a refund. Each is an
adjustment of that payment, which passes through `acquirer_clearing`. So the two cancel out, in
whichever payouts they come, and if they do not, `clearing_balances` tells a person.
These functions only read.
"""

from collections.abc import Iterable

from django.db.models import Q

from acquirers.protocol import CallType
from payments.models import Attempt, Payment, PaymentState
from payments.models.payment import UNDECIDED
from settlement.models import Adjustment, ResultFile

Kind = Adjustment.Kind
ABOUT_THE_SALE = (Kind.SALE, Kind.CAPTURE_FAILURE)
ABOUT_THE_REFUND = (Kind.REFUND, Kind.REFUND_FAILURE)
SIGNS = {Kind.SALE: 1, Kind.CAPTURE_FAILURE: -1, Kind.REFUND: -1, Kind.REFUND_FAILURE: 1}
RELEASED = (PaymentState.CANCELLED, PaymentState.EXPIRED, PaymentState.FAILED)


def payment_ids(report: ResultFile, rows: Iterable[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """For those of these kinds and references that are about such a checkout."""
    rows = list(rows)
    cancels = Attempt.objects.filter(
        acquirer=report.acquirer, type=CallType.CANCEL, payment__currency=report.currency
    )
    # A cancel names either its payment's own approval, or a stray one.
    of_own = cancels.filter(undoes_ref=None, payment__is_checkout=True, payment__state__in=RELEASED)
    of_stray = cancels.filter(
        ~Q(payment__state__in=[*UNDECIDED, PaymentState.AUTHORIZED]), undoes_ref__isnull=False
    )
    found: dict[tuple[str, str], str] = {}
    for kinds, calls, field in (
        (ABOUT_THE_SALE, of_own, "payment__provider_ref"),
        (ABOUT_THE_SALE, of_stray, "undoes_ref"),
        (ABOUT_THE_REFUND, of_own, "provider_ref"),
        (ABOUT_THE_REFUND, of_stray, "provider_ref"),
    ):
        references = [reference for kind, reference in rows if kind in kinds]
        named = calls.filter(**{f"{field}__in": references}).values_list(field, "payment")
        found |= {(kind.value, ref): payment for ref, payment in named for kind in kinds}
    return found


def payment_of(row: Adjustment) -> Payment | None:
    key = (row.kind, row.reference)
    payment_id = payment_ids(row.result, [key]).get(key)
    return Payment.objects.get(pk=payment_id) if payment_id else None


def is_due(row: Adjustment, payment: Payment) -> bool:
    """The sale, its refund and the failure of either each come at most once."""
    same = payment.adjustments.filter(
        kind=row.kind, reference=row.reference, status=Adjustment.Status.POSTED
    )
    return row.amount * SIGNS[Kind(row.kind)] > 0 and not same.exists()
