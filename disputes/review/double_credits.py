"""A customer who has had the same money back twice: by a refund, and by a chargeback.

Either may come first, since a refund that is under way when the chargeback arrives cannot be
called back. Both stay in the books, because the bank has made both. The store's remedy is to
contest the chargeback, with the refund as its evidence.
"""

from django.db.models import CharField, Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Cast

from core.money import Money
from disputes.models import Dispute
from payments.models import Refund, RefundState
from payments.services import LockedPayment
from worklist.exceptions import Finding, raise_while_true
from worklist.kinds import ExceptionKind
from worklist.models import WorkException

# So that the text fits in an answer, with room for the store's own words.
MOST_REFUNDS_NAMED = 5

EXCESSIVE = (Q(amount_debited__gt=0) | Q(awaits_review=True)) & Q(
    payment__amount_disputed__gt=F("payment__amount_captured")
    - F("payment__amount_unposted")
    - F("payment__amount_refunded")
)


def flag(locked: LockedPayment, dispute: Dispute) -> None:
    """Part of the step that has locked its payment. Sets the evidence, and tells a person."""
    sale, dispute.suggested_evidence = locked.payment, ""
    gone_back = sale.amount_disputed + sale.amount_refunded
    is_excessive = dispute.amount_barred and gone_back > sale.amount_paid
    if not (is_excessive and sale.amount_refunded):
        return
    made = sale.refunds.exclude(state__in=[RefundState.PENDING, RefundState.FAILED])
    named = "; ".join(map(_in_words, made.order_by("-amount", "pk")[:MOST_REFUNDS_NAMED]))
    dispute.suggested_evidence = (
        f"The cardholder has already been refunded {Money(sale.amount_refunded, sale.currency)} "
        f"of this sale, to the same card: {named}."
    )
    finding = Finding(
        kind=ExceptionKind.CHARGEBACK_EXCESSIVE,
        merchant_id=dispute.merchant_id,
        subject_id=dispute.id,
        occasion=str(sale.amount_refunded),
        detail=(
            f"More has gone back than {sale.id} was for. The store should contest the chargeback, "
            f"with this evidence. {dispute.suggested_evidence}"
        ),
    )
    raise_while_true([finding], now=locked.now)


def out_of_date() -> QuerySet[Dispute]:
    """Those whose payment's refunds have changed since `flag` last saw them."""
    raised = WorkException.objects.filter(
        kind=ExceptionKind.CHARGEBACK_EXCESSIVE,
        subject_id=OuterRef("pk"),
        occasion=Cast(OuterRef("payment__amount_refunded"), CharField()),
        is_resolved_by_till=False,
    )
    is_double = EXCESSIVE & Q(payment__amount_refunded__gt=0)
    has_evidence = ~Q(suggested_evidence="")
    return Dispute.objects.filter(
        (is_double & (~Exists(raised) | ~has_evidence)) | (~is_double & has_evidence)
    )


def _in_words(refund: Refund) -> str:
    amount = Money(refund.amount - refund.amount_unposted, refund.currency)
    reference = refund.provider_ref or refund.id
    return f"{amount} on {refund.business_date}, reference {reference}"
