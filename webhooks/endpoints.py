"""What a store does with its endpoints. Each function opens a transaction."""

import base64
import secrets
from contextlib import suppress
from datetime import datetime, timedelta

from django.core.exceptions import ValidationError
from django.core.validators import URLValidator
from django.db.models import F, Q
from yarl import URL

from core import tenancy
from core.api.problems import InvalidRequest, NotFound
from core.db.locks import Lock
from core.db.rows import persist
from webhooks import addresses, client
from webhooks.models import Delivery, Endpoint, Event, EventType
from webhooks.outbox import EventDraft, event_row

MAX_ENDPOINTS_PER_STORE = 16
SECRET_OVERLAP = timedelta(hours=24)


def add_endpoint(
    *, merchant_id: str, url: str, events: list[str] | None = None, now: datetime
) -> Endpoint:
    _check_url(url)
    with tenancy.scope(merchant_id):
        Lock.WEBHOOK_ENDPOINTS.take(merchant_id)
        if Endpoint.objects.filter(removed_at=None).count() >= MAX_ENDPOINTS_PER_STORE:
            fault = f"A store may have {MAX_ENDPOINTS_PER_STORE} endpoints; remove one first."
            raise InvalidRequest({"/url": fault})
        return Endpoint.objects.create(
            merchant_id=merchant_id,
            url=url,
            events=events,
            secret=_new_secret(),
            created_at=now,
        )


def remove_endpoint(*, merchant_ids: list[str], endpoint_id: str, now: datetime) -> None:
    """The endpoint's history stays."""
    with tenancy.scope(*merchant_ids):
        if not Endpoint.objects.filter(pk=endpoint_id, removed_at=None).update(removed_at=now):
            raise NotFound("There is no such endpoint.")
        unsent = [Delivery.State.PENDING, Delivery.State.DEAD]
        Delivery.objects.filter(endpoint_id=endpoint_id, state__in=unsent).update(
            state=Delivery.State.DROPPED
        )


def rotate_secret(endpoint: Endpoint, *, now: datetime) -> str:
    """For a while, events are signed with both the new secret and the one before it."""
    secret = _new_secret()
    with tenancy.scope(endpoint.merchant_id):
        Endpoint.objects.filter(pk=endpoint.pk).update(
            old_secret=F("secret"), old_secret_ends_at=now + SECRET_OVERLAP, secret=secret
        )
    return secret


def send_test(endpoint: Endpoint, *, now: datetime) -> None:
    with tenancy.scope(endpoint.merchant_id):
        _enable(endpoint)
        earlier = Event.objects.filter(merchant=endpoint.merchant_id, subject_id=endpoint.id)
        draft = EventDraft(
            type=EventType.TEST,
            merchant_id=endpoint.merchant_id,
            subject_id=endpoint.id,
            sequence=earlier.count() + 1,
            data={"endpoint_id": endpoint.id},
        )
        persist([event_row(draft, now=now)])


def replay(endpoint: Endpoint, *, delivery_id: int | None = None, now: datetime) -> int:
    """Send one delivery afresh or, with none named, all that have failed. Says how many."""
    with tenancy.scope(endpoint.merchant_id):
        _enable(endpoint)
        failed = Q(state=Delivery.State.DEAD) | Q(state=Delivery.State.PENDING, tries__gt=0)
        chosen = endpoint.deliveries.filter(Q(pk=delivery_id) if delivery_id else failed)
        return chosen.update(
            state=Delivery.State.PENDING, tries=0, created_at=now, due_at=now, is_reported=False
        )


def _enable(endpoint: Endpoint) -> None:
    """Whoever asks for something to be sent wants a disabled endpoint back. This locks its row."""
    kept = Endpoint.objects.filter(pk=endpoint.pk, removed_at=None)
    if not kept.update(disabled_at=None, paused_until=None):
        raise NotFound("That endpoint has been removed.")


def _new_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


def _check_url(url: str) -> None:
    """Catch at once what can never work. A name is judged each time that it is dialled."""
    try:
        URLValidator(schemes=["http", "https"])(url)
        parsed = URL(url)
    except (ValidationError, ValueError):
        raise InvalidRequest({"/url": "An http:// or https:// URL is required."}) from None
    if parsed.user or parsed.password:
        raise InvalidRequest({"/url": "Leave out the password; the signature proves the sender."})
    with suppress(ValueError):
        if not addresses.is_allowed(parsed.host or ""):
            raise InvalidRequest({"/url": client.REFUSED})
