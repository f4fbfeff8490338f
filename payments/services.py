"""What a register can ask for. Each function opens transactions, and may call the bank."""

from dataclasses import replace

from core import tenancy
from core.api import problems
from core.api.problems import Reply, to_json
from core.encryption import digest
from payments import captures, checkouts, holds, refunds, releases
from payments.checkouts import CheckoutOrder
from payments.engine import calls
from payments.engine.idempotency import Ask, find_request
from payments.holds import Order
from payments.refunds import RefundOrder


def place_hold(ask: Ask, order: Order, *, tip: int = 0) -> Reply:
    """`tip` is a sale's: the tip's share of the amount."""
    return calls.run(ask, lambda step: holds.begin(step, order, tip))


def start_checkout(ask: Ask, order: CheckoutOrder) -> Reply:
    """A checkout is known by its order, terminal included, since no token tells two apart. The
    store's API key may repeat a terminal's request, whether or not it names that terminal."""
    order = replace(order, terminal_id=order.terminal_id or _terminal_of_first_try(ask))
    key = replace(ask.key, fingerprint=digest(to_json(["checkout", vars(order)])))
    return calls.run(replace(ask, key=key), lambda step: checkouts.begin(step, order))


def _terminal_of_first_try(ask: Ask) -> str | None:
    with tenancy.scope(ask.caller.merchant.id):
        request = find_request(ask.caller.merchant.id, ask.key.digest)
        return request.payment.terminal_id if request and request.payment else None


def raise_hold(ask: Ask, *, payment_id: str, amount: int) -> Reply:
    """The tab has grown to this amount, which becomes the base that tips count from."""
    return calls.run(ask, lambda step: captures.begin_raise(step, payment_id, amount))


def capture(
    ask: Ask, *, payment_id: str, amount: int | None = None, tip: int | None = None
) -> Reply:
    return calls.run(
        ask, lambda step: captures.begin(step, payment_id, amount, tip), payment_id=payment_id
    )


def cancel(ask: Ask, *, payment_id: str) -> Reply:
    return calls.run(ask, lambda step: releases.begin(step, payment_id))


def cancel_by_key(ask: Ask, *, hold_key: str) -> Reply:
    """For a reader that got no answer: make sure that this key holds nothing, now or later."""
    key_digest = digest(hold_key)
    if key_digest == ask.key.digest:
        raise problems.InvalidRequest({"/hold_key": "A cancel needs a key of its own."})
    return calls.run(
        ask, lambda step: releases.begin_by_key(step, key_digest), other_key=key_digest
    )


def refund(ask: Ask, *, payment_id: str, order: RefundOrder) -> Reply:
    return calls.run(ask, lambda step: refunds.begin(step, payment_id, order))
