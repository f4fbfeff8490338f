"""A capture or refund that the acquirer has made anew, in place of one that failed or will fail.

Adyen retries a technical failure by itself, and an owner may capture a hold on its site. Till keeps
each as a record among the payment's attempts. The record is an inquiry, since the sale or refund
that it stands for is in the books already, or settlement puts it back there.
"""

from django.db.models import QuerySet

from acquirers.protocol import Approved
from payments.engine import attempts
from payments.engine.steps import Step
from payments.models import Attempt, Payment, Refund
from payments.models.attempt import CAPTURE_REMADE, CAPTURED_OUTSIDE, REFUND_REMADE, REMAKES


def all_remakes() -> QuerySet[Attempt]:
    return Attempt.objects.filter(raw_code__in=REMAKES).order_by("number")


def remakes_of(source: Payment | Refund) -> list[Attempt]:
    """Oldest first."""
    if isinstance(source, Refund):
        return list(all_remakes().filter(payment=source.payment_id, refund=source))
    return list(all_remakes().filter(payment=source, refund=None))


def record(
    step: Step, approval: Approved, refund: Refund | None = None, *, is_outside: bool = False
) -> Attempt | None:
    """Gives nothing if the payment has this record already. A capture on the acquirer's own site
    may itself be remade, under the same reference."""
    code = CAPTURED_OUTSIDE if is_outside else REFUND_REMADE if refund else CAPTURE_REMADE
    if any((it.raw_code, it.provider_ref) == (code, approval.provider_ref) for it in step.attempts):
        return None
    made = attempts.new(
        step,
        Attempt.Purpose.INQUIRY,
        amount=approval.amount,
        refund=refund,
        raw_code=code,
        provider_ref=approval.provider_ref,
    )
    made.resolve(Attempt.Status.SUCCESS, now=step.now)
    return made


def outlasts_failure(call: Attempt, failed_ref: str | None) -> bool:
    """Whether this word of a failure is about something that has since been made anew. It is,
    unless it names the latest remake by a reference that is that remake's alone."""
    if not (made := remakes_of(call.refund or call.payment)):
        return False
    *earlier, latest = (each.provider_ref for each in (call, *made))
    return failed_ref != latest or failed_ref in earlier
