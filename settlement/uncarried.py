"""An acquirer may tell of a failure or a remake that its payouts then never carry.

When staff accept the payouts' word, the sale or refund follows it, and the store is told. Each
function requires a transaction with the acquirer's answers locked.
"""

from datetime import datetime, timedelta

from django.db.models import Q, QuerySet

from acquirers.payouts import settles_within
from acquirers.protocol import Approved, CallType
from core.problems import Refusal
from ledger import reversals
from ledger.models import Journal
from payments.models import Attempt, Payment
from settlement import late_failures, remakes
from settlement.models import Adjustment, Line
from worklist.exceptions import Decision
from worklist.models import WorkException


def follow_payouts(payment: Payment, exception: WorkException, decision: Decision) -> None:
    """For its sale and each of its refunds. Raises Refusal."""
    for call in _calls(payment):
        has_failed = reversals.standing(_source_id(call), *remakes.FAILURES).exists()
        carried = _times_carried(call)
        if carried is None or (carried > 0) != has_failed:
            continue
        _require_overdue(call, exception, decision.now)
        if has_failed:
            _remake(call, exception.id, decision.now)
        else:
            _fail(call, "no payout has carried it again", decision.now)


def undo_remakes(payment: Payment, cause_id: str, decision: Decision) -> bool:
    """Fails again what `follow_payouts` has remade for this cause. Says whether there was any."""
    records = payment.attempts.filter(provider_ref__startswith=cause_id)
    remade = set(records.values_list("refund", flat=True))
    for call in _calls(payment):
        if call.refund_id in remade:
            _fail(call, "staff have reversed their decision", decision.now)
    return bool(remade)


def _calls(payment: Payment) -> QuerySet[Attempt]:
    made = payment.attempts.filter(status=Attempt.Status.SUCCESS)
    return made.filter(type__in=[CallType.CAPTURE, CallType.REFUND]).order_by("number")


def _source_id(call: Attempt) -> str:
    return call.refund_id or call.payment_id


def _times_carried(call: Attempt) -> int | None:
    """How often payouts have had it, less how often they have taken it back. None if they have
    done neither."""
    kind = Line.Kind.REFUND if call.refund_id else Line.Kind.SALE
    lines = Line.objects.filter(merchant=call.merchant_id, source_id=_source_id(call))
    rows = Adjustment.objects.filter(
        payment=call.payment_id, refund=call.refund_id, status=Adjustment.Status.POSTED
    )
    made = lines.filter(amount_posted__isnull=False).count() + rows.filter(kind=kind).count()
    return made - rows.filter(kind=remakes.FAILURE_OF[kind]).count() if made else None


def _require_overdue(call: Attempt, exception: WorkException, now: datetime) -> None:
    """What has failed or been remade since the exception was raised may still be carried."""
    wait = settles_within(call.payment.acquirer) or timedelta()
    since = max(exception.raised_at, now - wait)
    failures = Journal.objects.filter(source_id=_source_id(call), kind__in=remakes.FAILURES)
    is_recent = Q(occurred_at__gt=since) | Q(reversed_by__journal__occurred_at__gt=since)
    if failures.filter(is_recent).exists():
        raise Refusal(
            f"{_source_id(call)} has failed or been remade since, and a payout may yet carry that. "
            "Wait for the next payouts."
        )


def _remake(call: Attempt, cause_id: str, now: datetime) -> None:
    remakes.book_within(
        call, Approved(provider_ref=f"{cause_id} {call.id}", amount=call.amount), now=now
    )


def _fail(call: Attempt, reason: str, now: datetime) -> None:
    if call.refund:
        late_failures.fail_refund(call.refund, reason=reason, now=now)
    else:
        late_failures.fail_capture(call.payment, reason=reason, now=now)
