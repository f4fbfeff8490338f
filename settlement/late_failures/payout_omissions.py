"""An acquirer may tell of a failure or a remake that its payouts then never carry.

When staff accept the payouts' word, the sale or refund follows it, and the store is told. A
`Realignment` records each such change. Each function requires a transaction with the acquirer's
answers locked, and raises Refusal if it cannot do what is asked.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from acquirers.capabilities.payouts import settles_within
from acquirers.protocol import Approved, TryLater
from core.refusals import Refusal
from ledger import reversals
from payments.models import Attempt, Payment
from payments.queries import remakes_of
from settlement.adjustments import payout_rows
from settlement.late_failures import failed_calls, remade_calls
from settlement.late_failures.remade_rows import (
    FAILURE_OF,
    net_times_carried,
    payment_id_and_refund,
)
from settlement.models import Adjustment, Realignment
from worklist.exceptions import Decision, Finding, raise_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException


class Position(NamedTuple):
    """How a sale or refund stands in the books. Each failure or remake gives it a new position."""

    has_failed: bool
    times_remade: int


def follow_payouts(payment: Payment, exception: WorkException, decision: Decision) -> None:
    """Remakes each failed sale or refund that payouts still count, and fails each one that they
    took back and never carried again."""
    for call in remade_calls.first_calls(payment.id):
        if _disagrees_with_payouts(call):
            if _may_yet_be_carried(call, decision.now):
                raise Refusal(
                    f"{call.source_id} has lately failed or been remade, and a payout may yet "
                    "carry that. Wait for the next payouts."
                )
            _remake_or_fail(
                call, exception, decision, failure_reason="no payout has carried it again"
            )
        if (times := net_times_carried(call.refund or payment) or 0) > 1:
            _raise_carried_twice(call, times, decision.now)


def overdue_after_bookings(acquirer_id: str, now: datetime) -> Iterator[Attempt]:
    """The calls whose failure staff have booked, and whose remake no payout has carried in time. A
    booked row does not pass through `acquirer_clearing`, so no balance there shows these."""
    booked = Adjustment.objects.filter(
        result__acquirer=acquirer_id, kind__in=FAILURE_OF.values(), status=Adjustment.Status.BOOKED
    )
    for payment_id in set(booked.exclude(payment=None).values_list("payment", flat=True)):
        for call in remade_calls.first_calls(payment_id):
            if _disagrees_with_payouts(call) and not _may_yet_be_carried(call, now):
                yield call


def follow_booked_failure(row: Adjustment, exception: WorkException, decision: Decision) -> None:
    """A person books a row that takes back one of Till's sales or refunds, at another amount than
    Till's. The sale or refund has then failed, and the unsaved row is tied to it.

    A refund fails only if most of it has come back, since its store will give it again in full.
    """
    source = payout_rows.failed_by(row)
    if source is None or net_times_carried(source) == 0:  # An earlier row has taken it back.
        return
    payment_id, refund = payment_id_and_refund(source)
    if refund and 2 * row.amount <= refund.amount:
        return
    call = remade_calls.first_calls(payment_id).filter(refund=refund)[0]
    row.payment, row.refund = call.payment, refund
    if not _position(call).has_failed:
        _remake_or_fail(call, exception, decision, failure_reason=payout_rows.REASON)


def undo(exception: WorkException, decision: Decision) -> bool:
    """Takes back each realignment for this exception. Says whether there was any."""
    changes = list(exception.realignments.select_related("call").order_by("pk"))
    for change in changes:
        if _position(change.call) != (change.has_failed, change.times_remade):
            raise Refusal(
                f"{change.call.source_id} has failed or been remade since, so that decision no "
                "longer stands."
            )
        _remake_or_fail(
            change.call, exception, decision, failure_reason="staff have reversed their decision"
        )
    return bool(changes)


def _position(call: Attempt) -> Position:
    return Position(
        has_failed=reversals.standing(call.source_id, *remade_calls.FAILURES).exists(),
        times_remade=len(remakes_of(call.refund or call.payment)),
    )


def _disagrees_with_payouts(call: Attempt) -> bool:
    carried = net_times_carried(call.refund or call.payment)
    if carried is None:
        return False
    stands_in_books, stands_in_payouts = not _position(call).has_failed, carried > 0
    return stands_in_books != stands_in_payouts


def _may_yet_be_carried(call: Attempt, now: datetime) -> bool:
    """Whether a payout may still carry the acquirer's latest failure or remake. No payout is
    awaited for one that staff have made."""
    position = _position(call)
    if Realignment.objects.filter(call=call, **position._asdict()).exists():
        return False
    if position.has_failed:
        failures = reversals.standing(call.source_id, *remade_calls.FAILURES)
        times = [each.occurred_at for each in failures]
    else:
        times = [each.created_at for each in remakes_of(call.refund or call.payment)]
    wait = settles_within(call.payment.acquirer) or timedelta()
    return any(each > now - wait for each in times)


def _raise_carried_twice(call: Attempt, times: int, now: datetime) -> None:
    finding = Finding(
        kind=ExceptionKind.REMADE,
        severity=WorkException.Severity.HIGH,
        merchant_id=call.merchant_id,
        subject_id=call.payment_id,
        occasion=f"{call.source_id} {times}",
        detail=(
            f"Payouts have carried {call.source_id} {times} times, and have taken back no failure "
            "for that. Ask the acquirer whether the customer has had it more than once."
        ),
    )
    raise_exceptions([finding], now=now)


def _remake_or_fail(
    call: Attempt, exception: WorkException, decision: Decision, *, failure_reason: str
) -> None:
    """Remakes it if it has failed, and otherwise fails it."""
    before = _position(call)
    try:
        if before.has_failed:
            # The acquirer gave no reference, and a repeated one would pass for a repeated webhook.
            reference = f"{exception.id} {call.id} {before.times_remade}"
            approval = Approved(provider_ref=reference, amount=call.amount)
            remade_calls.book_within(call, approval, decision)
        else:
            failed_calls.fail(call.refund or call.payment, reason=failure_reason, now=decision.now)
    except TryLater as error:
        raise Refusal(f"{error} Try again later.") from None
    Realignment.objects.create(exception=exception, call=call, **_position(call)._asdict())
