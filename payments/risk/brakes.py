"""What stops a call before it reaches a bank: a revoked key or terminal, a suspended store, a
blocked card, or one of the store's limits.

`attempts.send` asks before every send, whoever wants it, and the brakes are read afresh each time.
They stop only an attempt of which the bank cannot have heard. Any other is driven to its end, since
refusing it here would not undo it there. A cancel is never stopped. A limit on a sum over time is
read only as a refund or an offline sale comes in, so that later traffic cannot stop it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from acquirers.declines import Advice
from acquirers.protocol import CallType
from core.api import problems
from core.api.problems import Reply
from core.db.locks import Lock
from core.db.sql import execute
from core.money import Money
from ledger.totals import TOTALS
from merchants.models import Merchant
from payments.engine import failures
from payments.engine.steps import Step
from payments.models import Attempt, Payment
from payments.models.attempt import STOPPED
from payments.risk import limits
from payments.risk.limits import Breach
from payments.risk.rules import RiskRule

REVOKED = Breach(RiskRule.KEY_REVOKED, "The key or the terminal has been revoked.")
SUSPENDED = Breach(RiskRule.STORE_SUSPENDED, "This store is suspended.", Advice.TRY_LATER)
ONLY_AS_HELD = Breach(
    RiskRule.STORE_SUSPENDED,
    "This store is suspended, and captures only what it holds.",
    Advice.TRY_LESS,
)
BLOCKED = Breach(RiskRule.BLOCKED_TOKEN, "This card is blocked.")

# Keys are closed to a store's role, so a function answers this one question about them.
BRAKE_STATE = """
    SELECT
        is_key_revoked(%s)
            OR EXISTS (SELECT FROM merchants_terminal WHERE id = %s AND revoked_at IS NOT NULL),
        status <> 'active',
        EXISTS (
            SELECT FROM payments_blockedtoken
            WHERE token = ANY (ARRAY[%s, (SELECT token FROM payments_payment WHERE id = %s)])
                AND coalesce(merchant_id, store.id) = store.id
        )
    FROM merchants_merchant store WHERE id = %s
"""
# One statement, so that a refund which finishes meanwhile is counted exactly once.
BALANCE = f"""
    SELECT (
        SELECT -coalesce(sum(amount), 0) FROM {TOTALS} total
        WHERE merchant_id = %(store)s AND account = 'merchant_payable'
    ) - (
        SELECT coalesce(sum(amount), 0) FROM payments_refund
        WHERE merchant_id = %(store)s AND state = 'pending' AND id <> %(refund)s
    )
"""


class BrakeState(NamedTuple):
    is_revoked: bool
    is_suspended: bool
    is_card_blocked: bool


def check(step: Step, attempt: Attempt) -> Breach | None:
    if not _can_be_stopped(step, attempt):
        return None
    state = _state_for(step, attempt)
    if state.is_revoked:
        return REVOKED
    if attempt.refund:
        return _check_refund(step, attempt, state)
    if state.is_card_blocked:
        return BLOCKED
    if attempt.amount <= step.payment.amount_authorized:
        return None  # It captures what the bank already holds.
    if state.is_suspended:
        return ONLY_AS_HELD if attempt.leads_to_capture else SUSPENDED
    if breach := limits.screen_amount(step, attempt.amount):
        return breach
    return limits.screen_tap(step) if attempt.purpose == Attempt.Purpose.HOLD else None


def stop(step: Step, attempt: Attempt, breach: Breach) -> Reply:
    """End the attempt as a decline would, and give its request that final answer."""
    attempt.raw_code = STOPPED
    attempt.resolve(Attempt.Status.FAILED, now=step.now)
    step.flush()  # Every payment and refund enters its table in its first state.
    if attempt.refund:
        failures.fail_refund(step, attempt, breach.rule, was_promised=attempt.sends > 0)
    elif attempt.type == CallType.AUTHORIZE:
        failures.fail_hold(step, breach.rule)
    else:
        failures.fail_capture(step, breach.rule)
    if attempt.leads_to_capture and breach not in (REVOKED, BLOCKED):
        step.save_no_answer_unless_heard()
    return limits.refuse(step, breach)


def check_approval(step: Step, *, total: int, tip: int) -> Breach | None:
    """For a checkout, whose card and tip are known only once the bank has approved it."""
    payment = step.payment
    if step.caller.is_restore:
        return None
    [row] = _begin_to_read(step, payment.id, token=payment.token, terminal_id=payment.terminal_id)()
    state = BrakeState(*row)
    if state.is_revoked:
        return REVOKED
    if state.is_card_blocked:
        return BLOCKED
    return limits.screen_amount(step, total) if tip else None


def require_active(merchant: Merchant) -> None:
    """A store that is known to be suspended is turned away before it has made a payment."""
    if merchant.status != Merchant.Status.ACTIVE:
        raise problems.Forbidden("This store is suspended, and takes no new holds.")


def begin_to_read_for_tap(step: Step) -> None:
    """Queue what `check` will read, so that it shares a round trip with the caller's next read."""
    payment = step.payment
    _begin_to_read(step, payment.id, token=payment.token, terminal_id=payment.terminal_id)
    if not payment.taken_at:
        limits.begin_to_count_taps(step)


def begin_to_read_for_capture(step: Step, payment_id: str) -> None:
    _begin_to_read(step, payment_id)


def _can_be_stopped(step: Step, attempt: Attempt) -> bool:
    is_at_bank = attempt.sends_in_doubt > 0 or step.caller.is_restore
    is_undoing = attempt.type == CallType.CANCEL or step.payment.release_began_at is not None
    return not (is_at_bank or is_undoing or _is_asked_for_anew(step, attempt))


def _is_asked_for_anew(step: Step, attempt: Attempt) -> bool:
    """The bank may once have made it, and Till took it back only to get a clear answer."""
    if attempt.type == CallType.AUTHORIZE and step.payment.kind == Payment.Kind.OFFLINE:
        return any(each.sends_in_doubt for each in step.attempts)
    return step.was_reversed(attempt)


def _state_for(step: Step, attempt: Attempt) -> BrakeState:
    payment, is_tap = step.payment, attempt.type == CallType.AUTHORIZE
    is_capture_on_expiry = attempt.request_id is None
    [row] = _begin_to_read(
        step,
        payment.id,
        token=payment.token if is_tap else payment.card_token,
        key_id=attempt.api_key_id,
        terminal_id=payment.terminal_id if is_tap or is_capture_on_expiry else None,
    )()
    return BrakeState(*row)


def _begin_to_read(
    step: Step,
    payment_id: str,
    *,
    token: str | None = None,
    key_id: str | None = None,
    terminal_id: str | None = None,
) -> Callable[[], list[Any]]:
    """`token` is checked besides the payment's stored one. The caller's own key comes before
    `key_id`, so that a register can repeat a request with the key that has replaced its old one."""
    key_id = step.caller.key.id if step.caller.key else key_id
    return step.queue_once(BRAKE_STATE, key_id, terminal_id, token, payment_id, step.merchant.id)


def _check_refund(step: Step, attempt: Attempt, state: BrakeState) -> Breach | None:
    """A blocked card may still have its money back."""
    refund = attempt.refund
    assert refund
    if state.is_suspended and not refund.is_by_staff:
        Lock.STORE_BALANCE.take(step.merchant.id)
        [(balance,)] = execute(BALANCE, {"store": step.merchant.id, "refund": refund.id})
        if refund.amount > balance:
            most = Money(max(0, int(balance)), refund.currency)
            detail = (
                f"This store is suspended. Only staff can refund more than its balance, {most}."
            )
            return Breach(RiskRule.REFUND_BALANCE, detail, Advice.TRY_LESS)
    return None if attempt.sends else limits.screen_refund(step, refund)
