"""Whether a row of a payout is, or may yet turn out to be, money that the books already have.

Booking such a row would count it twice. Each function requires a transaction with the acquirer's
answers locked, and raises Refusal.
"""

from django.db.models import Q

from acquirers.protocol import CallType
from core.refusals import Refusal
from merchants.models import Merchant
from payments.models import Attempt, Payment, PaymentState, Refund, RefundState
from settlement.adjustments import payout_rows, reversed_checkouts
from settlement.models import Adjustment, Line

Kind = Adjustment.Kind


def require_bookable(row: Adjustment, store: Merchant | None) -> None:
    """Calls are looked at first, so that one which is answered meanwhile is seen either way."""
    _require_answers(row)
    if store and row.original and row.kind not in (Kind.FEE, Kind.RESERVE, Kind.OTHER):
        raise Refusal("An earlier report had this row, so it can be booked only to no store.")
    if store and (named := row.payment or payout_rows.failed_by(row)) and store != named.merchant:
        raise Refusal(f"This row is about {named.id}, which is {named.merchant}'s.")
    checkout = reversed_checkouts.payment_of(row)
    if checkout and (store or reversed_checkouts.is_due(row, checkout)):
        raise Refusal(f"This row is about {checkout.id}, which Till has reversed.")
    if not (own := _own_source(row)):
        return
    lines = Line.objects.filter(merchant=own.merchant_id, source_id=own.id)
    posted = Adjustment.objects.filter(
        result__acquirer=row.result.acquirer_id,
        kind=row.kind,
        reference=own.provider_ref or "",
        status=Adjustment.Status.POSTED,
    )
    has_failed = own.written_off_at if isinstance(own, Payment) else own.state == RefundState.FAILED
    if lines.filter(amount_posted__isnull=False).exists() or posted.exists():
        if store:
            raise Refusal(
                f"This {row.kind} is Till's own {own.id}, which a payout has carried already. "
                "The second row can be booked only to no store."
            )
    elif not has_failed:
        raise Refusal(f"This {row.kind} is Till's own {own.id}, and will settle it by itself.")


def owner(row: Adjustment) -> Payment | Refund | None:
    """The sale that this row charges back, or the sale or refund that it fails. It only reads."""
    if row.kind == Kind.CHARGEBACK and not row.original_id:
        return row.payment
    return payout_rows.failed_by(row)


def _require_answers(row: Adjustment) -> None:
    """Until it is answered, a refund or a checkout has no reference by which to tell. A call
    that began after the report had come cannot be in it."""
    acquirer_id = row.result.acquirer_id
    unanswered = Attempt.objects.filter(
        pk__in=row.result.unanswered_calls, processed_at=None, payment__currency=row.currency
    )
    if row.kind in (Kind.REFUND, Kind.REFUND_FAILURE):
        calls = unanswered.filter(
            Q(type=CallType.REFUND, amount=abs(row.amount)) | Q(type=CallType.CANCEL)
        )
    elif row.kind in (Kind.SALE, Kind.CAPTURE_FAILURE, Kind.CHARGEBACK):
        calls = unanswered.filter(
            Q(payment__provider_ref=row.reference)
            | Q(type=CallType.AUTHORIZE, reader__isnull=False, amount__lte=abs(row.amount))
        )
    else:
        return
    if call := calls.first():
        raise Refusal(
            f"This row may be about {call.payment_id}, whose {call.type} has no answer yet."
        )
    holds = Payment.objects.filter(acquirer=acquirer_id, state=PaymentState.AUTHORIZED)
    if hold := holds.filter(provider_ref=row.reference).first():
        raise Refusal(f"This row is about {hold.id}, which is on hold. Capture or cancel it first.")


def _own_source(row: Adjustment) -> Payment | Refund | None:
    """A line that comes twice in one report is kept under Till's own id."""
    named, acquirer_id = Q(provider_ref=row.reference) | Q(pk=row.reference), row.result.acquirer_id
    if row.kind == Kind.SALE:
        sales = Payment.objects.filter(named, acquirer=acquirer_id, captured_at__isnull=False)
        return sales.filter(currency=row.currency).first()
    if row.kind == Kind.REFUND:
        refunds = Refund.objects.filter(named, payment__acquirer=acquirer_id)
        return refunds.filter(currency=row.currency).first()
    return None
