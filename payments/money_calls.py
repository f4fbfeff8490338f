"""What a register can ask for. Each function opens transactions, and may call the bank."""

from dataclasses import replace

from core import tenancy
from core.api import problems
from core.api.problems import Reply, to_json
from core.encryption import digest
from payments import captures, checkouts, holds, refunds, releases
from payments.checkouts import CheckoutOrder
from payments.engine import calls
from payments.engine.idempotency import IdempotentRequest, find_request
from payments.holds import HoldOrder
from payments.refunds import RefundOrder


def place_hold(keyed: IdempotentRequest, order: HoldOrder, *, tip: int = 0) -> Reply:
    """`tip` is a sale's: the tip's share of the amount."""
    return calls.run(keyed, lambda step: holds.begin(step, order, tip))


def start_checkout(keyed: IdempotentRequest, order: CheckoutOrder) -> Reply:
    """A checkout is known by its order, terminal included, since no token tells two apart. The
    store's API key may repeat a terminal's request, whether or not it names that terminal."""
    order = replace(order, terminal_id=order.terminal_id or _terminal_of_first_try(keyed))
    key = replace(keyed.key, fingerprint=digest(to_json(["checkout", vars(order)])))
    return calls.run(replace(keyed, key=key), lambda step: checkouts.begin(step, order))


def _terminal_of_first_try(keyed: IdempotentRequest) -> str | None:
    with tenancy.scope(keyed.caller.merchant.id):
        request = find_request(keyed.caller.merchant.id, keyed.key.digest)
        return request.payment.terminal_id if request and request.payment else None


def raise_hold(keyed: IdempotentRequest, *, payment_id: str, amount: int) -> Reply:
    """The tab has grown to this amount, which becomes the base that tips count from."""
    return calls.run(keyed, lambda step: captures.begin_raise(step, payment_id, amount))


def capture(
    keyed: IdempotentRequest, *, payment_id: str, amount: int | None = None, tip: int | None = None
) -> Reply:
    return calls.run(
        keyed, lambda step: captures.begin(step, payment_id, amount, tip), payment_id=payment_id
    )


def cancel(keyed: IdempotentRequest, *, payment_id: str) -> Reply:
    return calls.run(keyed, lambda step: releases.begin(step, payment_id))


def cancel_by_key(keyed: IdempotentRequest, *, hold_key: str) -> Reply:
    """For a register that got no answer: make sure that this key holds nothing, now or later."""
    key_digest = digest(hold_key)
    if key_digest == keyed.key.digest:
        raise problems.InvalidRequest({"/hold_key": "A cancel needs a key of its own."})
    return calls.run(
        keyed, lambda step: releases.begin_by_key(step, key_digest), other_key=key_digest
    )


def refund(keyed: IdempotentRequest, *, payment_id: str, order: RefundOrder) -> Reply:
    return calls.run(keyed, lambda step: refunds.begin(step, payment_id, order))
