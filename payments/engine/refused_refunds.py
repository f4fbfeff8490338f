"""Keeps a refund's refusal true while a delayed copy of its request may still arrive.

What can be refunded grows again when a dispute is won or another refund fails. A copy that came
after that would be made, although its register had been told that nothing happened.

A refusal is not saved under its key, which stays free for a corrected request. It is noted under a
name that is made of the key and the request.
"""

from datetime import timedelta

from core.api import problems
from core.api.problems import Reply
from core.encryption import digest
from payments.engine.idempotency import find_request
from payments.engine.steps import Step
from payments.models import KeyedRequest

# Linux gives up resending an unacknowledged request after about a quarter of an hour.
COPIES_ARRIVE_WITHIN = timedelta(minutes=20)


def refuse(step: Step, refusal: problems.Problem) -> Reply:
    """The refusal is returned, since to raise it would roll back the note."""
    if not step.caller.key:  # A page's form, which a person corrects and sends again.
        raise refusal
    note = _find_note(step) or KeyedRequest(
        merchant=step.merchant, key_digest=_name(step), payment=step.payment
    )
    note.created_at = step.now
    step.write(note)
    return refusal.reply()


def require_not_refused(step: Step) -> None:
    note = _find_note(step)
    if note and step.now < note.created_at + COPIES_ARRIVE_WITHIN:
        detail = "This refund was refused when it first came. Ask for it again with a new key."
        raise step.problem(problems.InvalidState, detail)


def _find_note(step: Step) -> KeyedRequest | None:
    return find_request(step.merchant.id, _name(step))


def _name(step: Step) -> str:
    assert step.request
    return digest(f"refused {step.request.key_digest} {step.request.fingerprint}")
