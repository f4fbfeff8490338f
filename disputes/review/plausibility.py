"""Whether a sale can explain its chargebacks. One that it cannot explain waits for a person."""

from django.db.models import Sum

from core.money import Money, share
from disputes.models import Dispute
from payments.models import Payment
from worklist.exceptions import Finding
from worklist.kinds import ExceptionKind
from worklist.models import WorkException

# A foreign card is charged back at a later exchange rate than that of its sale.
EXCHANGE_MARGIN_BASIS_POINTS = 1000


def most_explained(sale: Payment) -> int:
    """For all of its chargebacks together. Its refunds do not count: issuers overlook them."""
    paid = _paid(sale)
    return paid + share(paid, EXCHANGE_MARGIN_BASIS_POINTS)


def is_plausible(dispute: Dispute, sale: Payment) -> bool:
    is_covered = dispute.amount + _other_debits(dispute) <= most_explained(sale)
    return is_covered and not dispute.foreign_currency


def needs_review(dispute: Dispute, sale: Payment) -> bool:
    """What is booked already, or what a person has decided, needs no second look."""
    is_new = bool(dispute.foreign_currency) or dispute.amount > dispute.amount_debited
    is_undecided = dispute.stands_charged_back and dispute.amount_agreed is None
    return is_undecided and is_new and not is_plausible(dispute, sale)


def finding(dispute: Dispute, sale: Payment) -> Finding:
    detail = (
        f"The bank charges back {dispute.as_stated} on {sale.id}, for which the customer paid "
        f"{Money(_paid(sale), sale.currency)}."
    )
    if others := _other_debits(dispute):
        detail += f" Its other cases have taken {Money(others, sale.currency)}."
    return Finding(
        kind=ExceptionKind.CHARGEBACK_IMPLAUSIBLE,
        severity=WorkException.Severity.HIGH,
        merchant_id=dispute.merchant_id,
        subject_id=dispute.id,
        occasion=str(dispute.last_sequence),
        detail=f"{detail} Ask the bank. Then open the dispute, and book it or leave it unbooked.",
    )


def _paid(sale: Payment) -> int:
    return 0 if sale.written_off_at else sale.amount_paid


def _other_debits(dispute: Dispute) -> int:
    others = Dispute.objects.filter(payment=dispute.payment_id).exclude(pk=dispute.pk)
    return int(others.aggregate(it=Sum("amount_debited", default=0))["it"])
