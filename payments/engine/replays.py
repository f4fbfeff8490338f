"""One bank reference is one payment, or one refund.

Bank keys are derived from the request, and attempts keep them. So Till knows a tap or a refund that
is repeated after its idempotency key has been pruned, and sends nothing. A checkout and a cancel
by key find the earlier payment through its `PrunedKey`. Should a bank be sent a key that it still
knows, it replays its approval and holds nothing more. That must be neither booked nor cancelled.

References are not claimed at an acquirer that knows a message by its trace. It is sent no key, so
it replays nothing, and its references may wrap or be shared by a sale and its refunds.
"""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from acquirers.models import Acquirer
from acquirers.protocol import Approved, CallType
from core.api import problems
from core.api.problems import Reply
from core.db.rows import Read
from payments.documents import payment_document
from payments.engine import attempts
from payments.engine.steps import Step
from payments.models import Attempt, BankReference, Payment, PrunedKey
from worklist.kinds import ExceptionKind

REPLAYED = "replayed_approval"
KEYS_KEPT_FOR = timedelta(days=35)

PRUNED = Read(PrunedKey, "merchant_id = %s AND key_digest = %s ORDER BY id DESC")

# The store's scope shows only its own.
OLD_TAPS = """
    SELECT payment.id, attempt.acquirer_id, attempt.bank_key
    FROM payments_payment payment JOIN payments_attempt attempt ON attempt.payment_id = payment.id
    WHERE token = %s AND payment.created_at < %s AND payment.amount = %s AND number = 1
"""

# Gives the attempt that has the reference, or no row if that attempt is another store's.
CLAIM = """
    WITH claimed AS (
        INSERT INTO payments_bankreference (merchant_id, attempt_id, acquirer_id, type, reference)
        VALUES (%s, %s, %s, %s, %s) ON CONFLICT DO NOTHING RETURNING attempt_id
    )
    TABLE claimed UNION ALL
    SELECT attempt_id FROM payments_bankreference
    WHERE acquirer_id = %s AND type = %s AND reference = %s
"""


def claim(step: Step, attempt: Attempt, approved: Approved) -> bool:
    """Take the approval's reference for this attempt. False means that another has it."""
    if attempt.type == CallType.REFUND and approved.provider_ref == step.payment.provider_ref:
        return True  # This bank gives a refund no reference of its own.
    owners = begin_to_claim(step, attempt.id, attempt.acquirer, attempt.type, approved)
    return owners is None or [owner for (owner,) in owners()] == [attempt.id]


def begin_to_claim(
    step: Step, attempt_id: str, acquirer: Acquirer, call_type: str, approved: Approved
) -> Callable[[], list[Any]] | None:
    """After the payment's lock has been queued. Other calls need no reference of their own."""
    if acquirer.is_traced or call_type not in (CallType.AUTHORIZE, CallType.REFUND):
        return None
    reference = (acquirer.id, str(call_type), approved.provider_ref)
    return step.queue_once(CLAIM, step.merchant.id, attempt_id, *reference, *reference)


def payment_of_pruned_key(step: Step) -> Payment | None:
    """The payment that this very request made before its key was pruned, if there is one."""
    assert step.request
    order = step.payment
    old_taps = step.queue_once(OLD_TAPS, order.token, step.now - KEYS_KEPT_FOR, order.amount)
    same = [
        payment_id
        for payment_id, acquirer_id, bank_key in old_taps()
        if bank_key == attempts.first_bank_key(step.request, CallType.AUTHORIZE, acquirer_id)
    ]
    return Payment.objects.get(pk=min(same)) if same else None


def pruned_uses(step: Step, key_digest: str) -> list[PrunedKey]:
    """The payments that this key has stood for, the latest first."""
    return PRUNED(step.merchant.id, key_digest)()


def repeated_checkout(step: Step) -> str | None:
    """The id of the checkout that this very request made before its key was pruned."""
    assert step.request
    uses = pruned_uses(step, step.request.key_digest)
    return next(
        (use.payment_id for use in uses if use.fingerprint == step.request.fingerprint), None
    )


def repeated_payment(hold: Attempt, approved: Approved) -> Payment | None:
    """The same, where only the bank's replay shows it.

    Never for a checkout, whose key and amount say nothing of which customer is at the counter.
    """
    if hold.reader:
        return None
    earlier = Payment.objects.exclude(pk=hold.payment_id).filter(
        provider_ref=approved.provider_ref,
        attempts__type=CallType.AUTHORIZE,
        attempts__bank_key=hold.bank_key,
    )
    return earlier.first()


def repeated_refund(step: Step) -> Attempt | None:
    """The attempt that gave this very request its final answer before its key was pruned."""
    assert step.request
    bank_key = attempts.first_bank_key(step.request, CallType.REFUND, step.payment.acquirer_id)
    ended = (each for each in step.attempts if each.refund_id and not each.never_left)
    return next((each for each in ended if each.bank_key == bank_key), None)


def outcome_of(step: Step, first: Payment) -> Reply:
    """Answer a request that repeats an earlier payment, which its key then stands for.

    A checkout is never answered as paid, since another customer may be at the counter now.
    """
    if first.kind == Payment.Kind.HOLD or first.is_checkout or not first.captured_at:
        reply = step.answer_with_problem(made_already(first))
    else:
        reply = step.answer(201, payment_document(first))
    if step.request:
        step.request.payment = first
    return reply


def made_already(first: Payment) -> problems.Problem:
    detail = f"This request made an earlier payment, which is now {first.state}."
    return problems.InvalidState(detail, payment_id=first.id)


def is_key_spent(step: Step, hold: Attempt) -> bool:
    """Whether another payment was authorized under this authorization's bank key. A cancel by that
    key would be aimed at that payment, so only the authorization's own answer can end it."""
    if hold.acquirer.is_traced:
        return False
    same_key = Attempt.objects.filter(bank_key=hold.bank_key, status=Attempt.Status.SUCCESS)
    if hold.reader:  # Either way, an index narrows the search.
        same_key = same_key.filter(reader__isnull=False)
    else:
        same_key = same_key.filter(payment__token=step.payment.token)
    return same_key.exclude(payment=hold.payment_id).exists()


def is_anothers_hold(hold: Attempt, reference: str) -> bool:
    taken = BankReference.objects.filter(
        acquirer=hold.acquirer_id, type=CallType.AUTHORIZE, reference=reference
    )
    return taken.exclude(attempt__payment=hold.payment_id).exists()


def report_replay(step: Step, attempt: Attempt, approved: Approved) -> None:
    """The bank may have acted on the call all the same, under a reference that is taken."""
    detail = (
        f"{attempt.acquirer_id} answered the {attempt.type} with key {attempt.bank_key} with "
        f"{approved.provider_ref}, which it had given to another. Till has neither booked nor "
        "cancelled it. Ask the acquirer whether it moved any money under that key."
    )
    step.raise_exception(ExceptionKind.REPLAYED_APPROVAL, attempt.id, detail)
