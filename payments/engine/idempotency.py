"""A request's idempotency key: who claims it, and the answer that is saved under it."""

from dataclasses import dataclass, field
from datetime import datetime

from core.api import problems
from core.api.inputs import Key
from core.api.problems import Reply
from core.db.rows import Read
from payments.engine.steps import Caller, Step
from payments.models import KeyedRequest

REQUEST = Read(KeyedRequest, "merchant_id = %s AND key_digest = %s")


@dataclass(frozen=True, kw_only=True)
class IdempotentRequest:
    """A request that came with an idempotency key."""

    caller: Caller
    key: Key
    now: datetime
    chip_data: str | None = field(default=None, repr=False)
    """It passes to the bank and back in `calls`, and never enters a step."""


def find_request(merchant_id: str, key_digest: str) -> KeyedRequest | None:
    return REQUEST.first(merchant_id, key_digest)


def claim(step: Step, key: Key) -> Reply | None:
    """Set the step's request, and give its saved answer if it has one. The key is locked."""
    request = step.request = find_request(step.merchant.id, key.digest)
    if request is None:
        step.request = KeyedRequest(
            merchant=step.merchant,
            key_digest=key.digest,
            fingerprint=key.fingerprint,
            created_at=step.now,
        )
        return None
    if request.fingerprint is None:
        raise problems.InvalidState("This key was cancelled before its hold arrived.")
    key.require_same_request(request.fingerprint)
    if request.payment_id and not request.saved_reply:
        step.lock(request.payment_id)
        # It may have finished while we waited for the lock.
        step.request = request = find_request(step.merchant.id, key.digest) or request
        _follow_api_key(step, request)
    return request.saved_reply


def _follow_api_key(step: Step, request: KeyedRequest) -> None:
    """A register may repeat a request with the API key that has replaced its old one. Recovery then
    carries the request on under the new key."""
    own = [each for each in step.attempts if each.request_id == request.pk]
    if own and step.caller.key and own[-1].api_key_id != step.caller.key.id:
        own[-1].api_key_id = step.caller.key.id
        step.write(own[-1])
