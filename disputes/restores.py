"""After a restore: takes again the notices that an acquirer will not bring a second time."""

from contextlib import suppress
from datetime import datetime

from urllib3.exceptions import HTTPError

from acquirers.models import Acquirer
from acquirers.services import HttpDesk
from disputes import correspondence, desks, stored_notices


def take_notices_again(acquirer: Acquirer, *, since: datetime, now: datetime) -> None:
    """Opens transactions. A notice that the books have changes nothing. A desk that can be asked
    for its cases needs none of this, since Till asks it anyway."""
    notices = stored_notices.since(acquirer, since.date())
    has_own_desk = desks.own_desk(acquirer) is not None
    if acquirer.url and not has_own_desk:
        with suppress(OSError, HTTPError, ValueError, LookupError):
            notices += filter(None, HttpDesk(acquirer).all_notices(since=since).values())
    for notice in sorted(set(notices), key=lambda each: (each.case, each.sequence)):
        correspondence.take_again(acquirer, notice, is_by_reference=has_own_desk, now=now)
