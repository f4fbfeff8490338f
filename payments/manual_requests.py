"""A refund or a cancel that a person asks for on a page. It takes a register's own steps.

Refusal means that nothing happened. OutcomeUnknown means that it has begun, and recovery ends it.
"""

import json
from datetime import datetime

from acquirers.problems import AcquirerUnavailable
from core.api.inputs import Key
from core.api.problems import OutcomeUnknown, Reply, ServiceUnavailable
from core.encryption import digest
from core.money import Money, typed_amount
from core.refusals import Refusal
from payments import money_calls
from payments.engine.idempotency import IdempotentRequest
from payments.engine.steps import Caller
from payments.models import Payment
from payments.problems import AmountTooLarge
from payments.refunds import Author, RefundOrder

UNANSWERED = "The bank has not answered yet. Till will finish this by itself; do not repeat it."
NOT_REFUNDED = "Nothing was refunded."


def refundable(payment: Payment) -> int:
    left = payment.amount_paid - payment.amount_refunded - payment.amount_disputed
    return 0 if payment.written_off_at else max(0, left)


def refund_by_hand(
    payment: Payment, typed: str, *, reason: str, author: Author, token: str, now: datetime
) -> None:
    """Opens transactions. With no amount typed, it is all that is left."""
    amount = typed_amount(typed, payment.currency) if typed else refundable(payment)
    if not amount:
        raise Refusal(
            f"Type an amount such as {Money(500, payment.currency)}."
            if typed
            else "Nothing is left to refund."
        )
    order = RefundOrder(amount=amount, reason=reason[:255], employee=author.name, author=author)
    keyed = _keyed_request(payment, author.name, token, now)
    try:
        reply = money_calls.refund(keyed, payment_id=payment.id, order=order)
    except OutcomeUnknown:
        raise OutcomeUnknown(UNANSWERED) from None
    except ServiceUnavailable as pause:
        raise Refusal(f"{NOT_REFUNDED} {pause}") from None
    except AmountTooLarge:
        most = Money(refundable(payment), payment.currency)
        raise Refusal(
            f"At most {most} can be refunded, less any refund that is under way."
        ) from None
    if reply.status == AcquirerUnavailable.status:
        raise Refusal(f"{NOT_REFUNDED} The bank is down or busy. Try again later.")
    _require_success(reply)


def cancel_by_hand(payment: Payment, *, by: str, token: str, now: datetime) -> None:
    """Opens transactions. A release that has begun goes on, even if the bank is down."""
    try:
        reply = money_calls.cancel(_keyed_request(payment, by, token, now), payment_id=payment.id)
    except OutcomeUnknown:
        raise OutcomeUnknown(UNANSWERED) from None
    _require_success(reply)


def _keyed_request(payment: Payment, by: str, token: str, now: datetime) -> IdempotentRequest:
    key = Key(digest(f"{token} {payment.id}"), "by hand")
    return IdempotentRequest(caller=Caller(merchant=payment.merchant, name=by), key=key, now=now)


def _require_success(reply: Reply) -> None:
    if reply.is_worth_repeating:
        raise OutcomeUnknown(UNANSWERED)
    if reply.status >= 400:
        raise Refusal(json.loads(reply.body)["detail"])
