"""Takes events from the outbox to the endpoints, at least once each."""

import random
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from http import HTTPStatus

from django.conf import settings
from django.db import transaction
from django.utils.http import parse_http_date_safe
from standardwebhooks import Webhook

from core.db.locks import Lock
from core.db.rows import persist
from core.db.sql import execute, release_connection
from webhooks import client
from webhooks.models import Delivery, DeliveryAttempt, Endpoint

# The last delay repeats.
RETRY_DELAYS = tuple(timedelta(minutes=minutes) for minutes in (1, 5, 30, 120, 300))
JITTER = 0.1
GIVE_UP_AFTER = timedelta(hours=72)
# How long one Retry-After holds back an endpoint's other events.
LONGEST_PAUSE = timedelta(hours=1)

EVENTS_PER_ROUND = 2000
POSTS_PER_ROUND = 50
POSTS_PER_ENDPOINT = 25
SLOW_SECONDS = 2

FAN_OUT = """
    WITH new AS (
        SELECT id, row_number() OVER (PARTITION BY merchant_id ORDER BY id) + coalesce(
            (SELECT max(position) FROM webhooks_event WHERE merchant_id = waiting.merchant_id), 0
        ) AS place
        FROM (
            SELECT id, merchant_id FROM webhooks_event WHERE position IS NULL
            ORDER BY is_bulk, id LIMIT %(limit)s
        ) waiting
    ), event AS (
        UPDATE webhooks_event event SET position = place FROM new WHERE event.id = new.id
        RETURNING event.id, merchant_id, type, subject_id, is_bulk, created_at
    ), delivery AS (
        INSERT INTO webhooks_delivery
            (merchant_id, event_id, endpoint_id, is_bulk, state, tries, created_at, due_at)
        SELECT merchant_id, event.id, endpoint.id, is_bulk, 'pending', 0, %(now)s, %(now)s
        FROM event JOIN webhooks_endpoint endpoint USING (merchant_id)
        WHERE removed_at IS NULL AND disabled_at IS NULL AND CASE event.type
            WHEN 'test.ping' THEN subject_id = endpoint.id
            ELSE endpoint.created_at <= event.created_at
                AND (endpoint.events IS NULL OR event.type = ANY (endpoint.events))
        END
        ORDER BY event.id
    )
    SELECT count(*) FROM event
"""

Sender = Callable[[Sequence[client.Post]], list[client.Outcome]]


def dispatch(*, now: datetime, slow: bool = False, send: Sender = client.post_all) -> bool:
    """Do one bounded round, and say if there may be more. Any number may run at once.

    A round lasts as long as its slowest post, so slow endpoints have rounds of their own.
    """
    fanned_out = _fan_out(now)
    deliveries = _claim(now, slow)
    release_connection()
    outcomes = send([_signed(delivery, now) for delivery in deliveries]) if deliveries else []
    tried = list(zip(deliveries, outcomes, strict=True))
    if tried:
        _record(tried, now)
    late = {delivery.endpoint_id for delivery, outcome in tried if outcome.seconds > SLOW_SECONDS}
    moving = {delivery.endpoint_id for delivery in deliveries} - late if slow else late
    Endpoint.objects.filter(pk__in=moving).update(is_slow=not slow)
    return fanned_out == EVENTS_PER_ROUND or any(outcome.is_success for outcome in outcomes)


def _fan_out(now: datetime) -> int:
    """Give each new event its place in its store's stream, and its deliveries.

    One round does this at a time, so that a store which reads the stream in order misses nothing.
    """
    with transaction.atomic(durable=True):
        Lock.WEBHOOK_FAN_OUT.take()
        [(count,)] = execute(FAN_OUT, {"now": now, "limit": EVENTS_PER_ROUND})
    return int(count)


def _claim(now: datetime, slow: bool) -> list[Delivery]:
    """Lease a few: live before bulk, and stores in turn. If we die, they fall due again."""
    claimed = execute(
        """
        UPDATE webhooks_delivery SET tries = tries + 1, due_at = %(lease_end)s
        WHERE id = ANY (ARRAY(
            SELECT due.id FROM webhooks_endpoint endpoint, LATERAL (
                SELECT id, is_bulk, due_at FROM webhooks_delivery
                WHERE endpoint_id = endpoint.id AND state = 'pending' AND due_at <= %(now)s
                ORDER BY is_bulk, due_at LIMIT %(each)s FOR NO KEY UPDATE SKIP LOCKED
            ) due
            WHERE removed_at IS NULL AND disabled_at IS NULL AND endpoint.is_slow = %(slow)s
                AND (paused_until IS NULL OR paused_until <= %(now)s)
            ORDER BY due.is_bulk,
                row_number() OVER (PARTITION BY merchant_id ORDER BY due.is_bulk, due.due_at),
                due.due_at
            LIMIT %(all)s
        ))
        RETURNING id
        """,
        {
            "now": now,
            "lease_end": now + 3 * settings.WEBHOOK_DEADLINE,
            "slow": slow,
            "each": POSTS_PER_ENDPOINT,
            "all": POSTS_PER_ROUND,
        },
    )
    deliveries = Delivery.objects.filter(pk__in=[pk for (pk,) in claimed])
    return list(deliveries.select_related("event", "endpoint").order_by("pk"))


def _signed(delivery: Delivery, now: datetime) -> client.Post:
    event, endpoint = delivery.event, delivery.endpoint
    overlaps = endpoint.old_secret_ends_at and now < endpoint.old_secret_ends_at
    secrets = [endpoint.secret, endpoint.old_secret] if overlaps else [endpoint.secret]
    headers = {
        "content-type": "application/json",
        "user-agent": "Till",
        "webhook-id": event.id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(
            Webhook(each).sign(event.id, now, event.body) for each in secrets
        ),
    }
    return client.Post(endpoint.url, headers, event.body)


def _record(tried: list[tuple[Delivery, client.Outcome]], now: datetime) -> None:
    with transaction.atomic(durable=True):
        heard = [delivery.pk for delivery, outcome in tried if outcome.is_success]
        pending = Delivery.objects.filter(pk__in=heard, state=Delivery.State.PENDING)
        pending.update(state=Delivery.State.DELIVERED)
        for delivery, outcome in tried:
            if not outcome.is_success:
                _record_failure(delivery, outcome, now)
        persist(
            DeliveryAttempt(
                merchant_id=delivery.merchant_id,
                delivery=delivery,
                attempted_at=now,
                status=outcome.status,
                error=outcome.error,
            )
            for delivery, outcome in tried
        )


def _record_failure(delivery: Delivery, outcome: client.Outcome, now: datetime) -> None:
    still_pending = Delivery.objects.filter(pk=delivery.pk, state=Delivery.State.PENDING)
    if outcome.status == HTTPStatus.GONE:
        Endpoint.objects.filter(pk=delivery.endpoint_id).update(disabled_at=now)
        waiting = Delivery.objects.filter(
            endpoint=delivery.endpoint_id, state=Delivery.State.PENDING
        )
        waiting.update(state=Delivery.State.DEAD)
    elif now - delivery.created_at >= GIVE_UP_AFTER:
        still_pending.update(state=Delivery.State.DEAD)
    else:
        delay = RETRY_DELAYS[min(max(1, delivery.tries), len(RETRY_DELAYS)) - 1]
        asked = _retry_after(outcome, now)
        due_at = max(now + delay * random.uniform(1, 1 + JITTER), asked)
        still_pending.update(due_at=min(due_at, delivery.created_at + GIVE_UP_AFTER))
        if asked > now:
            endpoint = Endpoint.objects.filter(pk=delivery.endpoint_id)
            endpoint.update(paused_until=min(asked, now + LONGEST_PAUSE))


def _retry_after(outcome: client.Outcome, now: datetime) -> datetime:
    """The header gives either seconds or a date."""
    asked = outcome.retry_after.strip()
    if asked.isascii() and asked.isdecimal():
        return now + timedelta(seconds=int(asked[:8]))
    return datetime.fromtimestamp(min(parse_http_date_safe(asked) or 0, 2**33), UTC)
