"""An acquirer may tell of a failure or a remake that its payouts then never carry.

When staff accept the payouts' word, the sale or refund follows it, and the store is told. A
`Realignment` records each such change. Each function requires a transaction with the acquirer's
answers locked, and raises Refusal if it cannot do what is asked.
"""

from datetime import datetime, timedelta
from typing import NamedTuple

from acquirers.payouts import settles_within
from acquirers.protocol import Approved, TryLater
from core.problems import Refusal
from ledger import reversals
from payments import remakes as remake_records
from payments.models import Attempt, Payment, Refund
from settlement import adjustments, late_failures, remakes
from settlement.models import Adjustment, Line, Realignment
from worklist.exceptions import Decision
from worklist.models import WorkException


class Position(NamedTuple):
    """How a sale or refund stands in the books. Each failure or remake gives it a new position."""

    has_failed: bool
    times_remade: int


def follow_payouts(payment: Payment, exception: WorkException, decision: Decision) -> None:
    """Remakes each failed sale or refund that payouts still count, and fails each one that they
    took back and never carried again."""
    for call in remakes.first_calls(payment.id):
        carried, position = _net_times_carried(call), _position(call)
        if carried is None:
            continue
        stands_in_books, stands_in_payouts = not position.has_failed, carried > 0
        if stands_in_books != stands_in_payouts:
            _require_overdue(call, position, decision.now)
            _realign(call, exception, decision, reason="no payout has carried it again")


def follow_booked_failure(row: Adjustment, exception: WorkException, decision: Decision) -> None:
    """A person books a row that takes back one of Till's sales or refunds, at another amount than
    Till's. If that is most of it, the sale or refund has failed, and the unsaved row is tied to it.
    """
    source = adjustments.source_of(row) if row.kind in remakes.FAILURE_OF.values() else None
    if source is None or row.original_id or 2 * abs(row.amount) <= _amount_of(source):
        return
    refund = source if isinstance(source, Refund) else None
    call = remakes.first_calls(refund.payment_id if refund else source.id).filter(refund=refund)[0]
    if _net_times_carried(call) == 0:  # An earlier row has taken it back.
        return
    row.payment, row.refund = call.payment, refund
    if not _position(call).has_failed:
        _realign(call, exception, decision, reason=adjustments.REASON)


def undo(exception: WorkException, decision: Decision) -> bool:
    """Takes back each realignment for this exception. Says whether there was any."""
    changes = list(exception.realignments.select_related("call").order_by("pk"))
    for change in changes:
        if _position(change.call) != (change.has_failed, change.times_remade):
            raise Refusal(
                f"{change.call.source_id} has failed or been remade since, so that decision no "
                "longer stands."
            )
        _realign(change.call, exception, decision, reason="staff have reversed their decision")
    return bool(changes)


def _amount_of(source: Payment | Refund) -> int:
    return source.amount if isinstance(source, Refund) else source.amount_captured


def _position(call: Attempt) -> Position:
    return Position(
        has_failed=reversals.standing(call.source_id, *remakes.FAILURES).exists(),
        times_remade=len(remake_records.of(call.refund or call.payment)),
    )


def _net_times_carried(call: Attempt) -> int | None:
    """How often payouts have had the sale or refund, less how often they have taken it back. None
    if no payout has had the sale or refund itself."""
    kind = Line.Kind.REFUND if call.refund_id else Line.Kind.SALE
    lines = Line.objects.filter(merchant=call.merchant_id, source_id=call.source_id)
    rows = Adjustment.objects.filter(
        payment=call.payment_id,
        refund=call.refund_id,
        status__in=[Adjustment.Status.POSTED, Adjustment.Status.BOOKED],
    )
    made = lines.filter(amount_posted__isnull=False).count() + rows.filter(kind=kind).count()
    return made - rows.filter(kind=remakes.FAILURE_OF[kind]).count() if made else None


def _require_overdue(call: Attempt, position: Position, now: datetime) -> None:
    """Refuses while a payout may still carry the acquirer's latest failure or remake. No payout is
    awaited for one that staff have made."""
    if Realignment.objects.filter(call=call, **position._asdict()).exists():
        return
    if position.has_failed:
        failures = reversals.standing(call.source_id, *remakes.FAILURES)
        times = [each.occurred_at for each in failures]
    else:
        times = [each.created_at for each in remake_records.of(call.refund or call.payment)]
    wait = settles_within(call.payment.acquirer) or timedelta()
    if any(each > now - wait for each in times):
        raise Refusal(
            f"{call.source_id} has lately failed or been remade, and a payout may yet carry that. "
            "Wait for the next payouts."
        )


def _realign(call: Attempt, exception: WorkException, decision: Decision, *, reason: str) -> None:
    """Remakes it if it has failed, and otherwise fails it for this reason."""
    before = _position(call)
    try:
        if before.has_failed:
            # The acquirer gave no reference, and a repeated one would pass for a repeated webhook.
            reference = f"{exception.id} {call.id} {before.times_remade}"
            approval = Approved(provider_ref=reference, amount=call.amount)
            remakes.book_within(call, approval, decision)
        else:
            late_failures.fail(call.refund or call.payment, reason=reason, now=decision.now)
    except TryLater as error:
        raise Refusal(f"{error} Try again later.") from None
    Realignment.objects.create(exception=exception, call=call, **_position(call)._asdict())
