"""An acquirer may tell of a failure or a remake that its payouts then never carry.

When staff accept the payouts' word, the sale or refund follows it, and the store is told. Each
function requires a transaction with the acquirer's answers locked.
"""

from datetime import datetime

from django.db.models import QuerySet

from acquirers.protocol import Approved, CallType
from payments.models import Attempt, Payment
from settlement import late_failures, remakes
from settlement.models import Adjustment, Line
from worklist.exceptions import Decision


def follow_payouts(payment: Payment, cause_id: str, decision: Decision) -> None:
    """For its sale and refunds that a payout has settled, and that have failed since."""
    for call in _calls(payment):
        source = call.refund or payment
        lines = Line.objects.filter(merchant=payment.merchant, source_id=source.id, retired_at=None)
        if not (line := lines.first()):
            continue
        rows = Adjustment.objects.filter(
            payment=payment, refund=call.refund, status=Adjustment.Status.POSTED
        )
        taken_back = rows.filter(kind=remakes.FAILURE_OF[line.kind]).count()
        stands_paid = taken_back <= rows.filter(kind=line.kind).count()
        if stands_paid and line.status == Line.Status.RETURNED and line.awaits_report:
            _remake(call, cause_id, decision.now)
        elif not stands_paid and line.status == Line.Status.SETTLED:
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


def _remake(call: Attempt, cause_id: str, now: datetime) -> None:
    remakes.book_within(
        call, Approved(provider_ref=f"{cause_id} {call.id}", amount=call.amount), now=now
    )


def _fail(call: Attempt, reason: str, now: datetime) -> None:
    if call.refund:
        late_failures.fail_refund(call.refund, reason=reason, now=now)
    else:
        late_failures.fail_capture(call.payment, reason=reason, now=now)
