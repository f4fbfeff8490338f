"""Payments as a store sees them. Each function requires a transaction with the store in scope."""

import json
from datetime import datetime
from typing import Any

from django.db.models import Q, QuerySet, Subquery, Sum

from core.api.problems import NotFound
from core.db.rows import Read
from core.encryption import digest
from payments.documents import attempt_document, payment_document, refund_document
from payments.engine.idempotency import find_request
from payments.models import Attempt, KeyedRequest, Payment, PaymentState, Refund
from payments.models.attempt import latest_change
from payments.restores import repeats

PAYMENT = Read(Payment, "id = %s")
ATTEMPTS = Read(Attempt, "payment_id = %s ORDER BY number")
REFUNDS = Read(Refund, "payment_id = %s ORDER BY id")


def payment_in_full(payment_id: str) -> dict[str, Any]:
    """The document that `PaymentInFullSerializer` declares, read in one round trip."""
    payments, attempts, refunds = PAYMENT(payment_id), ATTEMPTS(payment_id), REFUNDS(payment_id)
    if not (found := payments()):
        raise NotFound("There is no such payment.")
    return payment_document(found[0]) | {
        "attempts": list(map(attempt_document, attempts())),
        "refunds": list(map(refund_document, refunds())),
    }


def page_of_payments(
    *,
    limit: int,
    after: str | None = None,
    start: datetime | None = None,
    end: datetime | None = None,
    among: QuerySet[Payment] | None = None,
    **equal_to: object,
) -> tuple[list[Payment], str | None]:
    """The newest first, and the `after` of the next page if there is one."""
    payments = (
        (Payment.objects.all() if among is None else among)
        .filter(**equal_to)
        .order_by("-created_at", "-pk")
    )
    if start:
        payments = payments.filter(created_at__gte=start)
    if end:
        payments = payments.filter(created_at__lt=end)
    if after:
        moment = Subquery(Payment.objects.filter(pk=after).values("created_at"))
        payments = payments.filter(
            Q(created_at__lt=moment) | Q(pk__lt=after), created_at__lte=moment
        )
    page = list(payments[: limit + 1])
    return page[:limit], page[limit - 1].id if len(page) > limit else None


def totals_of_reference(merchant_id: str, reference: str) -> dict[str, int]:
    """What the tenders of one split sale come to."""
    is_held = Q(state=PaymentState.AUTHORIZED, release_began_at=None)
    return Payment.objects.filter(merchant_id=merchant_id, reference=reference).aggregate(
        held=Sum("amount_authorized", filter=is_held, default=0),
        captured=Sum("amount_captured", filter=Payment.charged(), default=0),
        tips=Sum("tip", filter=Payment.charged(), default=0),
        refunded=Sum("amount_refunded", default=0),
    )


def what_became_of(merchant_id: str, idempotency_key: str, *, now: datetime) -> dict[str, Any]:
    request = find_request(merchant_id, digest(idempotency_key))
    if request is None:
        return _what_was_rebuilt(repeats.payment_of_key(merchant_id, digest(idempotency_key), now))
    return {
        "outcome": _outcome(request),
        "status": request.status,
        "answer": json.loads(request.body) if request.body else None,
        "payment": payment_in_full(request.payment_id) if request.payment_id else None,
    }


def _what_was_rebuilt(payment: Payment | None) -> dict[str, Any]:
    """A restore has lost the saved answer, so a payment that is charged stands for it. One that is
    only held may be half of a sale, which goes on only if its request is repeated."""
    if payment is None:
        raise NotFound("No request with this key has arrived. One may still be on its way.")
    unanswered = "released" if payment.release_began_at else "not_sent"
    return {
        "outcome": "answered" if payment.is_charged else unanswered,
        "status": 201 if payment.is_charged else None,
        "answer": payment_document(payment) if payment.is_charged else None,
        "payment": payment_in_full(payment.id),
    }


def _outcome(request: KeyedRequest) -> str:
    if request.status:
        return "answered"
    payment = request.payment
    if payment is None or payment.release_began_at:
        return "released"
    return "pending" if _is_carried_on(request, payment) else "not_sent"


def _is_carried_on(request: KeyedRequest, payment: Payment) -> bool:
    """Whether Till will act on this unanswered request even if it is never repeated."""
    attempts = list(payment.attempts.order_by("number"))
    own = [each for each in attempts if each.request_id == request.pk]
    if any(not each.processed_at for each in own):
        return True
    if request.is_hold:
        return payment.kind == Payment.Kind.OFFLINE
    if payment.state != PaymentState.AUTHORIZED:
        return False
    if payment.cancel_asked_at:
        return not own  # A cancel's attempts belong to its hold.
    last = latest_change(attempts)
    return last is not None and last in own and last.leads_to_capture  # On expiry.
