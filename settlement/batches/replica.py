"""Where a filing reads its candidates: from the replica, if there is one, once it has caught up."""

from datetime import datetime

from django.db import DEFAULT_DB_ALIAS, connections

from core.db.sql import execute
from settlement.models import Filing

REPLICA = "replica"
PROGRESS = "SELECT pg_is_in_recovery(), pg_last_wal_replay_lsn() >= %s::pg_lsn"


def source_for(filing: Filing, *, now: datetime) -> str | None:
    """The database's alias, or None while the replica is behind.

    A filing exists only after its cutoff. So a replica that has replayed to where the primary was
    when we first looked has every line, and also the claim of the filing's previous part.
    """
    if REPLICA not in connections:
        return DEFAULT_DB_ALIAS
    if filing.primary_position is None:
        [(filing.primary_position,)] = execute("SELECT pg_current_wal_flush_lsn()::text")
        filing.waiting_since = now
        Filing.objects.filter(pk=filing.pk).update(
            primary_position=filing.primary_position, waiting_since=now
        )
    with connections[REPLICA].cursor() as cursor:
        cursor.execute(PROGRESS, [filing.primary_position])
        [(is_a_standby, has_caught_up)] = cursor.fetchall()
    if not is_a_standby:  # A failover has promoted it, and it will replay nothing more.
        return DEFAULT_DB_ALIAS
    return REPLICA if has_caught_up else None
