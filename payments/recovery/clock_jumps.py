"""Brings back the times that were stored while Till's clock was fast.

Recovery would otherwise wait, once the clock is corrected, for as long as it had been wrong.
"""

from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Max

from acquirers.models import Acquirer
from merchants.models import Merchant
from payments.engine.attempts import LEASE_MARGIN
from payments.engine.steps import RECOVERY, Caller, Step
from payments.models import Attempt, Payment
from payments.models.payment import UNDECIDED
from payments.recovery.schedule import LONGEST_WAIT


def bring_back(*, now: datetime) -> None:
    """Opens transactions. A hold that only waits to expire keeps its time, which may be days."""
    delay = Acquirer.objects.aggregate(most=Max("longest_delay", default=timedelta(0)))["most"]
    waits = (settings.RECOVERY_DELAY * LONGEST_WAIT, settings.CHECKOUT_LIFE, settings.ABANDON_AFTER)
    too_far = Payment.objects.filter(recover_at__gt=now + max(waits) + _longest_lease(delay))
    unanswered = too_far.filter(pk__in=Attempt.objects.filter(processed_at=None).values("payment"))
    found = unanswered.union(too_far.filter(state__in=UNDECIDED)).values_list("pk", "merchant")
    for payment_id, merchant_id in list(found):
        caller = Caller(merchant=Merchant.objects.get(pk=merchant_id), name=RECOVERY)
        with Step.opened(caller, now) as step:
            _bring_back(step, step.lock(payment_id))


def _bring_back(step: Step, payment: Payment) -> None:
    """Each time becomes the latest that it can truly be, so no wait for a late send is cut."""
    now = step.now
    undecided_hold = [step.hold] if payment.state in UNDECIDED else []
    for attempt in step.unresolved + undecided_hold:
        attempt.sent_at = min(attempt.sent_at, now)
        attempt.sends_stopped_at = _at_latest(attempt.sends_stopped_at, now)
        lease = _longest_lease(attempt.acquirer.longest_delay)
        attempt.lease_ends_at = _at_latest(attempt.lease_ends_at, now + lease)
        step.write(attempt)
    if payment.state in UNDECIDED:
        payment.expires_at = _at_latest(payment.expires_at, now + settings.CHECKOUT_LIFE)
    payment.cancel_asked_at = _at_latest(payment.cancel_asked_at, now)
    step.write(payment)


def _longest_lease(longest_delay: timedelta) -> timedelta:
    return settings.BANK_DEADLINE + LEASE_MARGIN + longest_delay


def _at_latest(moment: datetime | None, latest: datetime) -> datetime | None:
    return moment and min(moment, latest)
