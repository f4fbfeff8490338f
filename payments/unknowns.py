"""Calls that stay unanswered: how a person hears of them, and what that person can do."""

from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial

from django.db.models import Q, QuerySet

from acquirers.declines import GENERIC
from acquirers.protocol import Answer, Approved, CallType, Declined
from core import problems
from payments import answers, calls, recovery
from payments.attempts import NOTHING_TO_SAY, Outcome
from payments.models import Attempt, Payment, PaymentState
from payments.steps import RECOVERY, Caller, Step
from worklist.exceptions import Decision, Finding, raise_exceptions, resolve_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException

KIND = ExceptionKind.UNKNOWN_OUTCOME
STUCK_AFTER = timedelta(hours=1)


def tell_people(*, now: datetime) -> None:
    """Raise an exception for each call that is stuck, and resolve those that no longer are."""
    stuck = list(_stuck(now))
    raise_exceptions(
        (
            Finding(
                kind=KIND,
                merchant_id=attempt.merchant_id,
                subject_id=attempt.payment_id,
                occasion=attempt.id,
                detail=(
                    f"After an hour, {attempt.acquirer_id} has not confirmed the {attempt.type} "
                    f"with key {attempt.bank_key} ({attempt.raw_code})."
                ),
            )
            for attempt in stuck
        ),
        now=now,
    )
    raised = WorkException.objects.filter(kind=KIND, resolved_at=None)
    over = raised.exclude(occasion__in=[attempt.id for attempt in stuck]).values("pk")
    resolve_exceptions(Decision(by=RECOVERY, reason="It has its answer.", now=now), pk__in=over)


def check_with_bank(payment: Payment, *, actor: str, now: datetime) -> None:
    """Opens transactions. Ask what became of each unanswered call, and finish those that the
    bank knows. A hold's authorization is left out: only its reader may finish that."""
    caller = Caller(merchant=payment.merchant, name=actor)
    for attempt in payment.attempts.filter(processed_at=None).exclude(purpose=Attempt.Purpose.HOLD):
        with suppress(problems.RequestInProgress):
            calls.drive(caller, partial(_ask_about, attempt), now=now)


def confirm_nothing_happened(payment: Payment, *, actor: str, now: datetime) -> None:
    """Opens transactions. The bank has told a person that it neither acted on the stuck calls nor
    holds money for them. They end as if it had declined them."""
    stuck = list(_stuck(now).filter(payment=payment, processed_at=None).order_by("-number"))
    if not stuck:
        raise problems.Refusal("None of its calls has been unanswered for an hour.")
    _decide(payment, stuck, approved_as=None, actor=actor, now=now)


def confirm_capture(payment: Payment, *, actor: str, now: datetime) -> None:
    """Opens transactions. The bank has told a person that it took the stuck capture, in full."""
    stuck = list(_stuck(now).filter(payment=payment, processed_at=None, type=CallType.CAPTURE))
    if not stuck:
        raise problems.Refusal("It has no capture that has been unanswered for an hour.")
    _decide(payment, stuck, approved_as=payment.provider_ref or "", actor=actor, now=now)


def confirm_refund(
    payment: Payment, *, amount: int, reference: str, actor: str, now: datetime
) -> None:
    """Opens transactions. The bank has told a person that it made a stuck refund of this amount,
    and under which reference."""
    refunds = _stuck(now).filter(payment=payment, processed_at=None, type=CallType.REFUND)
    if not (stuck := refunds.filter(amount=amount).order_by("number").first()):
        raise problems.Refusal("It has no refund of that amount that has been stuck for an hour.")
    _decide(payment, [stuck], approved_as=reference, actor=actor, now=now)
    if refunds.filter(pk=stuck.pk).exists():
        raise problems.Refusal("That reference belongs to another refund.")


def _decide(
    payment: Payment, stuck: list[Attempt], *, approved_as: str | None, actor: str, now: datetime
) -> None:
    """`approved_as` is the bank's reference, if it has acted."""
    try:
        for seen in stuck:
            with Step.opened(Caller(merchant=payment.merchant, name=actor), now) as step:
                _end_by_hand(seen, step, approved_as=approved_as)
    except problems.RequestInProgress:
        raise problems.Refusal(
            "Till is asking the bank right now. Try again in a moment."
        ) from None


def _end_by_hand(seen: Attempt, step: Step, *, approved_as: str | None) -> None:
    step.lock(seen.payment_id)
    attempt, raw_code = step.attempt(seen.id), f"confirmed by {step.caller.name}"
    if attempt.processed_at:
        return
    step.take_over(attempt)
    answer: Answer = Declined(code=GENERIC, raw_code=raw_code)
    if approved_as is not None:
        answer = Approved(provider_ref=approved_as, amount=attempt.amount, raw_code=raw_code)
    elif attempt.type == CallType.CANCEL:  # Nothing is held, which is all that a cancel asks for.
        answer = Approved(provider_ref="", amount=0, raw_code=raw_code)
    answers.apply(step, attempt, answer, is_certain=True)


def _ask_about(seen: Attempt, step: Step) -> Outcome:
    step.lock(seen.payment_id)
    attempt = step.attempt(seen.id)
    return NOTHING_TO_SAY if attempt.processed_at else recovery.resend(step, attempt, only_ask=True)


def _stuck(now: datetime) -> QuerySet[Attempt]:
    # An offline sale that reaches no bank is stuck too, though each of its attempts has ended.
    never_sent = Q(payment__state=PaymentState.CREATED, number=1)
    return Attempt.objects.filter(
        Q(processed_at=None, sends__gt=0) | never_sent,
        payment__recover_at__isnull=False,
        created_at__lt=now - STUCK_AFTER,
    )
