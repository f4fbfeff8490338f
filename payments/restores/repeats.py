"""Knows a request whose first try a restore has forgotten, and has since rebuilt.

The request's idempotency key is lost, but two things may show it. A payment's id ends with a mark
that is made from its store and its key, and a bank key is made from the whole request. Where a
record has neither, Till refuses the first request that looks the same, rather than guess.
"""

from collections.abc import Callable, Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any

from acquirers.protocol import CallType
from core.api import problems
from core.api.problems import Reply
from core.db.rows import Read
from core.ids import mark_of, new_marked_id
from payments.engine import attempts
from payments.engine.replays import KEYS_KEPT_FOR
from payments.engine.steps import Step
from payments.models import AcquirerRecord, Payment

# A register repeats an unanswered request as soon as Till is back.
LOOK_ALIKES_WITHIN = timedelta(hours=1)
FROM_THE_ORDER = ("kind", "reference", "employee", "entry_mode", "application_id", "taken_at")
MAY_BE_THE_SAME = (
    "Till has been restored, and this may repeat {what}, which it has rebuilt from the acquirer's "
    "records. Nothing new was made. If you mean another, ask again with a new key."
)

REBUILT_TAPS = Read(
    AcquirerRecord,
    "began_payment AND (key_mark = %s OR token = %s OR bank_key = %s)"
    " AND merchant_id = %s AND occurred_at > %s",
)


def new_payment_id(step: Step) -> str:
    assert step.request
    return new_marked_id("pay", _mark(step, step.request.key_digest))


def begin_to_read(
    step: Step, *, token: str | None = None, bank_key: str | None = None
) -> Callable[[], list[AcquirerRecord]]:
    """Queue the read of the rebuilt payments that the step's request may repeat."""
    assert step.request
    mark = _mark(step, step.request.key_digest)
    return REBUILT_TAPS(mark, token, bank_key, step.merchant.id, step.now - KEYS_KEPT_FOR)


def same_tap(step: Step, records: list[AcquirerRecord]) -> Payment | None:
    """Gives the rebuilt payment that this request first made. The step holds the one that it would
    otherwise make. A key that came with another order is refused."""
    if not (record := _of_this_request(step, records)):
        return None
    first, asked = record.payment, step.payment
    assert first
    is_same_amount = asked.amount in (first.amount, first.amount_captured) or asked.allow_partial
    is_alike = is_same_amount and record.token in (None, asked.token)
    if not (is_alike or _has_its_bank_key(step, record)):
        raise problems.IdempotencyKeyReused("This key has already come with another request.")
    return first


def same_checkout(step: Step, acquirer_id: str) -> Payment | None:
    assert step.request
    bank_key = attempts.first_bank_key(step.request, CallType.AUTHORIZE, acquirer_id)
    record = _of_this_request(step, begin_to_read(step, bank_key=bank_key)())
    return record.payment if record else None


def payment_of_key(merchant_id: str, key_digest: str, now: datetime) -> Payment | None:
    mark = mark_of(merchant_id, key_digest)
    record = _foremost(REBUILT_TAPS(mark, None, None, merchant_id, now - KEYS_KEPT_FOR)())
    return record.payment if record else None


def refuse_tap_look_alike(step: Step, records: list[AcquirerRecord]) -> Reply | None:
    """An offline sale's goods have gone, so it is taken, and then goes before a person."""
    asked = step.payment
    for record in records:
        is_alike = (record.token, record.amount) == (asked.token, asked.amount)
        if is_alike and not (record.key_mark or asked.taken_at) and _awaits_a_repeat(step, record):
            assert record.payment_id
            del step.payment
            step.lock(record.payment_id)
            return _refuse(step, record, record.payment_id)
    return None


def refuse_refund_look_alike(step: Step, amount: int) -> Reply | None:
    """The step has locked the payment."""
    rebuilt = (each for each in step.attempts if each.was_rebuilt and not each.request_id)
    equal = [each for each in rebuilt if each.refund_id and each.amount == amount]
    if not equal:
        return None
    for record in step.payment.records.filter(attempt__in=equal, bank_key=None, repeated_at=None):
        assert record.attempt
        return _refuse(step, record, str(record.attempt.refund_id))
    return None


def has_lost_its_key(step: Step, payment: Payment) -> bool:
    """It was rebuilt, and its key would not yet have been pruned."""
    return payment.records.filter(
        began_payment=True, occurred_at__gt=step.now - KEYS_KEPT_FOR
    ).exists()


def was_repeated(payment: Payment) -> bool:
    return payment.records.filter(began_payment=True, repeated_at__isnull=False).exists()


def take_up(step: Step, order: Mapping[str, Any]) -> None:
    """The step's request is the one that made its locked payment, and brings back the order."""
    payment = step.payment
    for name in FROM_THE_ORDER:
        setattr(payment, name, order[name])
    payment.terminal_id = payment.terminal_id or step.caller.terminal_id
    step.write(payment)
    step.remember_request()
    payment.records.filter(began_payment=True).update(repeated_at=step.now)


def _of_this_request(step: Step, records: list[AcquirerRecord]) -> AcquirerRecord | None:
    assert step.request
    mark = _mark(step, step.request.key_digest)
    return _foremost(
        each for each in records if each.key_mark == mark or _has_its_bank_key(step, each)
    )


def _foremost(records: Iterable[AcquirerRecord]) -> AcquirerRecord | None:
    """One request may have placed two holds. The one with the first id stands for it."""
    return min(records, key=lambda each: each.payment_id != each.stated_payment_id, default=None)


def _has_its_bank_key(step: Step, record: AcquirerRecord) -> bool:
    assert step.request
    own = attempts.first_bank_key(step.request, CallType.AUTHORIZE, record.acquirer_id)
    return record.bank_key == own


def _awaits_a_repeat(step: Step, record: AcquirerRecord) -> bool:
    assert record.decided_at
    is_fresh = step.now < record.decided_at + LOOK_ALIKES_WITHIN
    return is_fresh and not (record.bank_key or record.repeated_at)


def _refuse(step: Step, record: AcquirerRecord, what: str) -> Reply:
    AcquirerRecord.objects.filter(pk=record.pk).update(repeated_at=step.now)
    refusal = step.problem(problems.InvalidState, MAY_BE_THE_SAME.format(what=what))
    return step.answer_with_problem(refusal)


def _mark(step: Step, key_digest: str) -> str:
    return mark_of(step.merchant.id, key_digest)
