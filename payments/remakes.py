"""A capture or refund that the acquirer has made anew, in place of one that failed or will fail.

Adyen retries a technical failure by itself, and an owner may capture a hold on its site. Till keeps
each as a record among the payment's attempts. The record is an inquiry, since the sale or refund
that it stands for is in the books already, or is put back there (`settlement/remakes.py`).
"""

from django.db.models import QuerySet

from acquirers.protocol import Approved
from payments import attempts
from payments.models import Attempt, Payment, Refund
from payments.models.attempt import CAPTURE_REMADE, REFUND_REMADE, REMAKES
from payments.steps import Step


def records() -> QuerySet[Attempt]:
    return Attempt.objects.filter(raw_code__in=REMAKES).order_by("number")


def of(source: Payment | Refund) -> list[Attempt]:
    """Oldest first."""
    if isinstance(source, Refund):
        return list(records().filter(payment=source.payment_id, refund=source))
    return list(records().filter(payment=source, refund=None))


def record(step: Step, approval: Approved, refund: Refund | None = None) -> Attempt | None:
    """Gives nothing if the payment has this record already."""
    known = (each.provider_ref for each in step.attempts if each.raw_code in REMAKES)
    if approval.provider_ref in known:
        return None
    made = attempts.new(
        step,
        Attempt.Purpose.INQUIRY,
        amount=approval.amount,
        refund=refund,
        raw_code=REFUND_REMADE if refund else CAPTURE_REMADE,
        provider_ref=approval.provider_ref,
    )
    made.resolve(Attempt.Status.SUCCESS, now=step.now)
    return made


def outlasts_failure(call: Attempt, failed_ref: str | None) -> bool:
    """Whether this word of a failure is about something that has since been made anew. It is,
    unless it names the latest remake by a reference that is that remake's alone."""
    if not (made := of(call.refund or call.payment)):
        return False
    names_only_the_remake = failed_ref == made[-1].provider_ref and failed_ref != call.provider_ref
    return not names_only_the_remake
