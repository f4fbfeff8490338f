"""Calls that stay unanswered: how a person hears of them, and has Till ask again."""

from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial

from django.db.models import Q, QuerySet

from core.api import problems
from payments.engine import calls
from payments.engine.attempts import NOTHING_TO_SAY, Outcome
from payments.engine.steps import RECOVERY, Caller, Step
from payments.models import Attempt, Payment, PaymentState
from payments.recovery import worker
from worklist.exceptions import Decision, Finding, raise_exceptions, resolve_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException

KIND = ExceptionKind.UNKNOWN_OUTCOME
STUCK_AFTER = timedelta(hours=1)


def report_stuck(*, now: datetime) -> None:
    """Raise an exception for each call that is stuck, and resolve those that no longer are."""
    stuck = list(stuck_calls(now))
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
    resolve_exceptions(
        Decision.automatic(by=RECOVERY, reason="It has its answer.", now=now), pk__in=over
    )


def check_with_bank(payment: Payment, *, actor: str, now: datetime) -> None:
    """Opens transactions. Ask what became of each unanswered call, and finish those that the
    bank knows. A hold's authorization is left out: only its register may finish that."""
    caller = Caller(merchant=payment.merchant, name=actor)
    for attempt in payment.attempts.filter(processed_at=None).exclude(purpose=Attempt.Purpose.HOLD):
        with suppress(problems.RequestInProgress):
            calls.drive(caller, partial(_ask_about, attempt), now=now)


def _ask_about(seen: Attempt, step: Step) -> Outcome:
    step.lock(seen.payment_id)
    attempt = step.attempt(seen.id)
    return NOTHING_TO_SAY if attempt.processed_at else worker.resend(step, attempt, only_ask=True)


def stuck_calls(now: datetime) -> QuerySet[Attempt]:
    # An offline sale that reaches no bank is stuck too, though each of its attempts has ended.
    never_sent = Q(payment__state=PaymentState.CREATED, number=1)
    return Attempt.objects.filter(
        Q(processed_at=None, sends__gt=0) | never_sent,
        payment__recover_at__isnull=False,
        created_at__lt=now - STUCK_AFTER,
    )
