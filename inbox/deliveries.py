"""One request from an acquirer. Its events are committed before it is acknowledged."""

import logging
from collections.abc import Mapping
from datetime import datetime

from django.conf import settings

from acquirers.models import Acquirer
from acquirers.services import connector_for
from core.api import problems
from inbox import handlers
from inbox.models import InboundEvent

logger = logging.getLogger(__name__)


def receive(
    connector: str, acquirer_id: str, *, body: bytes, headers: Mapping[str, str], now: datetime
) -> str:
    """Opens transactions, and raises Unverified. Gives the text of the acknowledgement."""
    acquirer = Acquirer.objects.filter(pk=acquirer_id, connector=connector).first()
    events = acquirer and connector_for(acquirer).events
    if not acquirer or not events:
        raise problems.NotFound("There is no such path.")
    stored = [
        InboundEvent.objects.get_or_create(
            acquirer=acquirer,
            reference=message.id,
            defaults={
                "type": message.type,
                "document": message.document,
                "created_at": now,
                # If this process dies, or cannot handle it, a worker does.
                "due_at": now + settings.RECOVERY_DELAY,
            },
        )[0]
        for message in events.receive(body, headers)
    ]
    # A customer may be waiting at the counter, so the first try does not wait for a worker.
    for event in stored:
        if not event.handled_at:
            try:
                handlers.handle(event, now, is_in_request=True)
            except Exception:
                logger.exception("The first try of %s failed.", event.pk)
    return events.acknowledgement
