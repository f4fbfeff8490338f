"""Stripe may fail a refund that it had taken on, before or after that refund has settled."""

from datetime import datetime

from django.db import transaction

from acquirers.models import Acquirer
from acquirers.stripe import office_of
from acquirers.stripe.records import FailedRefund, TryLater
from core.db import lock_name
from core.money import Money
from payments import corrections, references
from payments.models import Refund, RefundState
from payments.steps import Caller, Step
from settlement import postings
from settlement.matching import LINE_KINDS
from settlement.models import Line, ResultFile
from worklist.exceptions import Decision, Finding, raise_exceptions, resolve_exceptions


def check_refund(acquirer: Acquirer, refund_id: str, *, now: datetime) -> None:
    """Opens a transaction, if Stripe says that this refund has failed."""
    if failed := office_of(acquirer).failed_refund(refund_id):
        take_back(acquirer, failed, now=now)


def take_back(acquirer: Acquirer, failed: FailedRefund, *, now: datetime) -> bool:
    """Opens a transaction, and is safe to repeat. Says whether the refund had settled."""
    with transaction.atomic(durable=True):
        lock_name(f"answers to {acquirer.id}")
        refunds = Refund.objects.filter(
            payment__in=references.payments_of(acquirer, failed.intent_id)
        )
        # In this order, a refund that gets its answer meanwhile is seen by one or the other.
        has_unanswered = refunds.filter(state=RefundState.PENDING).exists()
        refund = refunds.filter(provider_ref=failed.id).first()
        if refund is None:
            if has_unanswered:
                raise TryLater(f"{failed.id} may be a refund whose answer Till still awaits.")
            return False
        if ResultFile.objects.filter(acquirer=acquirer, refusal=None, applied_at=None).exists():
            raise TryLater(f"{failed.id} may be in a payout that Till has yet to post.")
        lines = Line.objects.filter(merchant=refund.merchant, source_id=refund.id, retired_at=None)
        line = lines.select_for_update(no_key=True).first()
        with Step.within(Caller(merchant=refund.merchant, name=acquirer.id), now) as step:
            step.lock(refund.payment_id)
            refund = Refund.objects.get(pk=refund.pk)
            if refund.state != RefundState.FAILED:
                _fail(step, refund, line)
        return line is not None and line.status == Line.Status.RETURNED


def _fail(step: Step, refund: Refund, line: Line | None) -> None:
    if line and line.status == Line.Status.SETTLED:
        line.status = Line.Status.RETURNED
        step.write(line, *postings.refund_returned(step.payment, refund, now=step.now))
    elif line and line.amount_posted is not None:
        raise TryLater(f"{refund.id} has failed, but its exception must be resolved first.")
    elif line:
        line.status, line.retired_at = Line.Status.RETIRED, step.now
        step.write(line)
        decision = Decision(by=step.caller.name, reason="The refund has failed.", now=step.now)
        resolve_exceptions(decision, subject_id=refund.id, kind__in=LINE_KINDS)
    corrections.fail_refund(step, refund)
    amount = Money(refund.amount, refund.currency)
    finding = Finding(
        kind="refund_failed",
        merchant_id=refund.merchant_id,
        subject_id=refund.id,
        detail=f"The customer of {refund.payment_id} never got {amount} back.",
    )
    raise_exceptions([finding], now=step.now)
