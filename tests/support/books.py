from contextlib import contextmanager

import pytest
from django.db import DatabaseError, transaction
from django.db.models import Sum

from core.db.sql import execute
from ledger.models import Entry
from reports.audit import audit
from webhooks.models import Event
from worklist.models import WorkException


def balances(**where):
    """Debits are positive. Accounts at zero are left out."""
    sums = Entry.objects.filter(**where).values_list("account").annotate(Sum("amount"))
    return {account: total for account, total in sums if total}


def events():
    return list(Event.objects.order_by("subject_id", "sequence").values_list("type", flat=True))


def open_exceptions():
    return sorted(WorkException.objects.filter(resolved_at=None).values_list("kind", "subject_id"))


def failed_checks():
    return {verdict.name for verdict in audit() if not verdict.ok}


def assert_refused(sql, message):
    with pytest.raises(DatabaseError, match=message), transaction.atomic():
        execute(sql)


@contextmanager
def guards_off():
    """As only a superuser can, to plant a fault."""
    with transaction.atomic():
        execute("SET LOCAL session_replication_role = replica")
        yield
