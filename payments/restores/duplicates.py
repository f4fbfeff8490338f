"""Rebuilt payments whose registers came back before they were rebuilt.

The stores trade while Till is paused. A register that then repeats a forgotten request may be given
a second payment, and one that cancels by key is told that nothing is held. Where a payment's mark
proves that, Till gives the rebuilt one back. Where it only seems so, a person decides.
"""

from contextlib import suppress
from datetime import datetime, timedelta

from django.db import transaction

from core.db.sql import execute
from core.ids import mark_of
from core.money import Money
from payments import refunds
from payments.engine.steps import Caller, Step
from payments.models import AcquirerRecord, KeyedRequest, Payment
from payments.problems import AmountTooLarge
from payments.refunds import RefundOrder
from payments.restores.bookings import AUTHOR
from payments.restores.repeats import LOOK_ALIKES_WITHIN
from worklist.exceptions import Finding, raise_exceptions
from worklist.kinds import ExceptionKind
from worklist.losses import RESTORE
from worklist.models import WorkException

REASON = "Its register was given another answer after a restore."
# As long as a terminal keeps an offline sale by default.
REPEATS_COME_WITHIN = timedelta(days=3)

LOOK_ALIKES = """
    SELECT record.payment_id, later.id
    FROM payments_acquirerrecord record
    JOIN payments_payment lost ON lost.id = record.payment_id
    JOIN payments_payment later ON coalesce(nullif(later.amount_captured, 0), later.amount)
        = lost.amount_captured AND later.merchant_id = lost.merchant_id
    WHERE began_payment AND repeated_at IS NULL AND decided_at > %(rebuilt_since)s
        AND lost.state IN ('captured', 'settling', 'settled')
        AND later.state IN ('captured', 'settling', 'settled')
        AND later.created_at > %(since)s AND later.created_at > lost.created_at
        AND NOT EXISTS (SELECT FROM payments_acquirerrecord WHERE payment_id = later.id)
        AND coalesce(later.token = record.token, later.card_last4 = record.card_last4, true)
        AND CASE WHEN later.kind = 'offline' THEN later.taken_at < lost.created_at
            ELSE key_mark IS NULL AND later.created_at < decided_at + %(within)s END
"""


def reverse_duplicates(*, since: datetime, now: datetime) -> None:
    """Opens transactions. `since` is when the gap began. Recovery makes the calls."""
    rebuilt = AcquirerRecord.objects.filter(
        began_payment=True, key_mark__isnull=False, repeated_at=None, decided_at__gte=since
    )
    if by_mark := {(each.merchant_id, each.key_mark): each for each in rebuilt}:
        keys = KeyedRequest.objects.filter(is_hold=True, created_at__gte=since)
        for request in keys.iterator():
            mark = mark_of(request.merchant_id, request.key_digest)
            record = by_mark.get((request.merchant_id, mark))
            if record and request.payment_id != record.payment_id:
                _give_back(record, request, now)


def raise_look_alikes(*, since: datetime, now: datetime) -> None:
    """Opens transactions. A person must see each sale since then that may repeat a rebuilt one."""
    times = {"since": since, "rebuilt_since": now - REPEATS_COME_WITHIN}
    pairs = execute(LOOK_ALIKES, times | {"within": LOOK_ALIKES_WITHIN})
    raise_exceptions((_finding(*pair) for pair in pairs), now=now)


def _give_back(record: AcquirerRecord, request: KeyedRequest, now: datetime) -> None:
    """The key stands for another payment or for none, which is what its register has been told."""
    assert record.merchant
    assert record.payment_id
    caller = Caller(merchant=record.merchant, name=RESTORE, is_restore=True)
    with transaction.atomic(durable=True), Step.within(caller, now) as step:
        lost = step.lock(record.payment_id)
        if not AcquirerRecord.objects.filter(pk=record.pk, repeated_at=None).update(
            repeated_at=now
        ):
            return
        if lost.is_open:
            lost.cancel_asked_at = lost.cancel_asked_at or now
            step.write(lost)
        elif lost.is_charged and lost.amount_refunded < lost.amount_captured:
            _refund(step, request)


def _refund(step: Step, request: KeyedRequest) -> None:
    lost, second = step.payment, request.payment
    amount = lost.amount_captured - lost.amount_refunded
    told = f"was given {second.id}, which is {second.state}" if second else "cancelled its key"
    done = "Ask the store whether the customer has paid twice, and refund it if so."
    if second is None or second.is_charged:
        order = RefundOrder(amount=amount, reason=REASON, author=AUTHOR)
        with suppress(AmountTooLarge):
            refunds.new_attempt(step, order, tip=refunds.tip_share(step, order))
            done = "Till refunds it once it has resumed. See that the refund succeeds."
    detail = (
        f"This sale of {Money(amount, lost.currency)} was lost in a restore. Before it was "
        f"rebuilt, its register {told}. {done}"
    )
    step.raise_exception(ExceptionKind.MAYBE_CHARGED_TWICE, request.id, detail)


def _finding(lost_id: str, later_id: str) -> Finding:
    lost = Payment.objects.get(pk=lost_id)
    return Finding(
        kind=ExceptionKind.MAYBE_CHARGED_TWICE,
        severity=WorkException.Severity.HIGH,
        merchant_id=lost.merchant_id,
        subject_id=lost_id,
        occasion=later_id,
        detail=(
            f"This sale of {Money(lost.amount_captured, lost.currency)} was rebuilt after a "
            f"restore, and {later_id} looks the same. Ask the store. If they are one sale, refund "
            "this one."
        ),
    )
