"""An operator asks for the night's work now."""

from datetime import date, datetime

from acquirers.models import Acquirer
from core.inputs import Key
from settlement import planning
from settlement.models import Inbox, Run


def request_run(
    key: Key, *, business_date: date, close_early: bool = False, now: datetime
) -> tuple[Run, bool]:
    """Opens a transaction. Gives the run, and whether this request made it."""
    run, is_new = Run.objects.get_or_create(
        key_digest=key.digest,
        defaults={
            "fingerprint": key.fingerprint,
            "business_date": business_date,
            "close_early": close_early,
            "created_at": now,
        },
    )
    key.require_same_request(run.fingerprint)
    if is_new:  # An acquirer that settles by itself takes no file, but may have a report ready.
        reporting = [each for each in Acquirer.objects.all() if not planning.takes_files(each)]
        Inbox.objects.filter(acquirer__in=reporting).update(due_at=now)
    return run, is_new
