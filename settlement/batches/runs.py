"""An operator asks for the night's work now."""

from datetime import date, datetime

from acquirers.models import Acquirer
from core.api.inputs import Key
from settlement.batches import planner
from settlement.models import Inbox, Run
from worklist.isolation import Isolation
from worklist.kinds import Work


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
        isolation = Isolation(Work.FILING, now)  # The planner's passes clear its alerts.
        for acquirer in isolation.readable(Acquirer.objects.all()):
            with isolation.of(acquirer.id):
                if not planner.takes_files(acquirer):
                    Inbox.objects.filter(acquirer=acquirer).update(due_at=now)
    return run, is_new
