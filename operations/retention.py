"""Deletes what is of no more use. Each step does one bounded round, and says if there is more."""

from datetime import datetime, timedelta

from django.contrib.sessions.models import Session
from django.db.models import Max

from acquirers.models import Acquirer
from core.db.sql import execute
from core.models import SentForm
from payments.queries import KEYS_KEPT_FOR

KEPT_FOR = timedelta(days=35)
ROWS_PER_ROUND = 5000

# Ids rise with time, so the first young row bounds the search, and no index on time is needed.
_OLD = """
    SELECT id FROM {table} old WHERE created_at < %(before)s AND {is_done} AND id < coalesce((
        SELECT id FROM {table} WHERE created_at >= %(before)s AND {is_done} ORDER BY id LIMIT 1
    ), {last}) ORDER BY id LIMIT {rows}
"""


def prune_keys(*, now: datetime) -> bool:
    """Never one that a bank still knows: used again, it would get the old payment's answer."""
    at_banks = Acquirer.objects.aggregate(most=Max("key_retention", default=KEYS_KEPT_FOR))["most"]
    is_done = "(SELECT recover_at FROM payments_payment WHERE id = payment_id) IS NULL"
    old = _OLD.format(
        table="payments_keyedrequest", is_done=is_done, last="'~'", rows=ROWS_PER_ROUND
    )
    gone = execute(
        f"DELETE FROM payments_keyedrequest WHERE id = ANY (ARRAY({old})) RETURNING 1",
        {"before": now - max(KEYS_KEPT_FOR, at_banks)},
    )
    return len(gone) == ROWS_PER_ROUND


def prune_deliveries(*, now: datetime) -> bool:
    """The events stay."""
    old = _OLD.format(
        table="webhooks_delivery", is_done="state <> 'pending'", last=2**63 - 1, rows=ROWS_PER_ROUND
    )
    gone = execute(
        f"""
        WITH gone AS (DELETE FROM webhooks_delivery WHERE id = ANY (ARRAY({old})) RETURNING id),
        log AS (DELETE FROM webhooks_deliveryattempt WHERE delivery_id IN (TABLE gone))
        TABLE gone
        """,
        {"before": now - KEPT_FOR},
    )
    return len(gone) == ROWS_PER_ROUND


def prune_inbox(*, now: datetime) -> bool:
    """By now, no acquirer delivers the event again."""
    old = _OLD.format(
        table="inbox_inboundevent", is_done="due_at IS NULL", last="'~'", rows=ROWS_PER_ROUND
    )
    gone = execute(
        f"DELETE FROM inbox_inboundevent WHERE id = ANY (ARRAY({old})) RETURNING 1",
        {"before": now - KEPT_FOR},
    )
    return len(gone) == ROWS_PER_ROUND


def prune_sessions(*, now: datetime) -> bool:
    Session.objects.filter(expire_date__lt=now).delete()
    SentForm.objects.filter(sent_at__lt=now - KEPT_FOR).delete()
    return False


STEPS = (prune_keys, prune_deliveries, prune_inbox, prune_sessions)
