"""The one door to the banks."""

import logging
from datetime import datetime, timedelta

from django.conf import settings
from django.core.exceptions import ValidationError

from acquirers import registry
from acquirers.gateway import health
from acquirers.gateway.concurrency import slot
from acquirers.models import Acquirer
from acquirers.protocol import (
    NEVER_SEEN,
    READER_BUSY,
    READER_OFFLINE,
    READER_SILENT,
    Answer,
    Approved,
    Call,
    Connector,
    NotSent,
    Unknown,
    plain,
)
from core.db import timeouts
from core.db.sql import release_connection
from core.money import MAX_AMOUNT

logger = logging.getLogger(__name__)

# A bank that is slower than this is not yet fit for a customer to wait on.
PROBE_DEADLINE = timedelta(seconds=2)
PROBES_IN_A_ROW = 3
# These settle nothing, but show that the acquirer itself is working.
HEALTHY_ANSWERS = (NEVER_SEEN, READER_BUSY, READER_OFFLINE, READER_SILENT)


def connector_for(acquirer: Acquirer) -> Connector:
    connector: Connector = registry.connector_class(acquirer.connector)(acquirer)
    return connector


def call_bank(acquirer: Acquirer, call: Call, *, for_register: bool, now: datetime) -> Answer:
    """Forbids a transaction, and holds no database connection while it waits."""
    release_connection()
    if timeouts.is_past_deadline():
        return NotSent("past_deadline")
    with slot(acquirer, for_register=for_register) as has_room:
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
        answer = connector_for(acquirer).send(call, deadline=settings.BANK_DEADLINE)
    except Exception:
        logger.exception("The connector for %s failed during a %s.", acquirer.id, call.type)
        return Unknown("connector_error")
    if isinstance(answer, Approved) and not _is_sound(answer):
        return Unknown("unreadable_answer")
    return answer


def _is_sound(approved: Approved) -> bool:
    """An approval's reference and amounts go into the books, whichever connector read them."""
    most = 0 if approved.most_capturable is None else approved.most_capturable
    return (
        all(type(each) is int and each >= 0 for each in (approved.amount, approved.tip, most))
        and approved.tip <= approved.amount <= MAX_AMOUNT
        and most <= 2 * MAX_AMOUNT
        and plain(approved.provider_ref, "[ -~]{1,255}") is not None
        and (approved.currency is None or plain(approved.currency, "[A-Z]{3}") is not None)
    )
