"""The one door to the banks."""

import logging
from datetime import datetime, timedelta

from django.conf import settings
from django.core.exceptions import ValidationError

from acquirers import health, registry
from acquirers.models import Acquirer
from acquirers.protocol import (
    NEVER_SEEN,
    READER_BUSY,
    READER_OFFLINE,
    READER_SILENT,
    Answer,
    Call,
    Connector,
    NotSent,
    Unknown,
)
from acquirers.slots import slot
from core.db import release_connection

logger = logging.getLogger(__name__)

# A bank that is slower than this is not yet fit for a customer to wait on.
PROBE_DEADLINE = timedelta(seconds=2)
PROBES_IN_A_ROW = 3
# These settle nothing, but show that the acquirer itself is working.
HEALTHY_ANSWERS = (NEVER_SEEN, READER_BUSY, READER_OFFLINE, READER_SILENT)


def connector_for(acquirer: Acquirer) -> Connector:
    connector: Connector = registry.connector_class(acquirer.connector)(acquirer)
    return connector


def call_bank(acquirer: Acquirer, call: Call, *, for_reader: bool, now: datetime) -> Answer:
    """Forbids a transaction, and holds no database connection while it waits."""
    release_connection()
    with slot(acquirer, for_reader=for_reader) as has_room:
        if not has_room:
            return NotSent("busy")
        answer = _send(acquirer, call)
    has_failed = isinstance(answer, NotSent | Unknown) and answer not in HEALTHY_ANSWERS
    health.record(acquirer.id, has_failed=has_failed, now=now)
    return answer


def probe_skipped(*, now: datetime) -> None:
    health.forget_old_tallies(now=now)
    for acquirer in list(Acquirer.objects.filter(skipped_until__isnull=False)):
        release_connection()
        if any(find_fault(acquirer, deadline=PROBE_DEADLINE) for _ in range(PROBES_IN_A_ROW)):
            health.keep_skipping(acquirer.id, now=now)
        else:
            health.take_back(acquirer.id)


def find_fault(acquirer: Acquirer, *, deadline: timedelta) -> str | None:
    """Check its settings and try it, moving no money."""
    try:
        acquirer.clean()
    except ValidationError as error:
        return " ".join(error.messages)
    return connector_for(acquirer).find_fault(deadline=deadline)


def _send(acquirer: Acquirer, call: Call) -> Answer:
    try:
        return connector_for(acquirer).send(call, deadline=settings.BANK_DEADLINE)
    except Exception:
        logger.exception("The connector for %s failed during a %s.", acquirer.id, call.type)
        return Unknown("connector_error")
