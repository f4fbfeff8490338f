"""Closing the books. Whatever would be dated in a locked month goes to the first open day."""

from calendar import monthrange
from datetime import date, datetime, timedelta

from django.db import OperationalError, transaction

from core.db.sql import execute
from core.refusals import Refusal
from ledger.models import PeriodLock


def month_end(month: date) -> date:
    return month.replace(day=monthrange(month.year, month.month)[1])


def lock_month(month: date, *, by: str, now: datetime) -> PeriodLock:
    """Opens a transaction. It locks every earlier month too, and cannot be undone."""
    through = month_end(month)
    if now.date() <= through + timedelta(days=1):
        raise Refusal("That month has not yet ended for every store.")
    try:
        with transaction.atomic(durable=True):
            # So that no journal that is being written can land in the month after it is locked.
            execute("SET LOCAL lock_timeout = '1s'; SELECT pause_ledger_writers()")
            details = {"locked_by": by, "locked_at": now}
            return PeriodLock.objects.get_or_create(through=through, defaults=details)[0]
    except OperationalError:
        raise Refusal("The ledger is busy. Try again in a moment.") from None
