"""Writes an approval onto its attempt, or refuses one that belongs to another attempt.

A `step` here has its payment locked.
"""

from acquirers.declines import Advice
from acquirers.protocol import Approved, CallType
from core.api.problems import Reply
from payments import releases
from payments.engine import failures, replays
from payments.engine.steps import Step
from payments.models import Attempt
from payments.problems import CardDeclined


def record(step: Step, attempt: Attempt, approved: Approved) -> None:
    """What follows from it is left to the caller."""
    attempt.provider_ref, attempt.raw_code = approved.provider_ref, approved.raw_code
    attempt.most_capturable = approved.most_capturable
    if attempt.type == CallType.AUTHORIZE:
        attempt.amount = approved.amount
    attempt.resolve(Attempt.Status.SUCCESS, now=step.now)
    step.write(attempt)


def refuse_replay(step: Step, attempt: Attempt, approved: Approved) -> Reply | None:
    """The approval is neither taken nor cancelled. That ends an authorization's payment. A refund
    gets no reply, and stays unresolved."""
    attempt.raw_code = replays.REPLAYED
    first = replays.repeated_payment(attempt, approved)
    if first is None:
        replays.report_replay(step, attempt, approved)
    if attempt.type == CallType.REFUND:
        # The bank may have made it all the same. If it failed here, a retry would refund twice.
        return None
    attempt.resolve(Attempt.Status.FAILED, now=step.now)
    if step.payment.release_began_at:
        return releases.close(step)
    failures.fail_hold(step, replays.REPLAYED)
    if first:
        return replays.outcome_of(step, first)
    detail = "The bank answered with the approval of another payment."
    return step.refuse(CardDeclined, detail, replays.REPLAYED, Advice.NEVER_RETRY)
