"""Asks each acquirer, from time to time, for its results or its payouts.

An `Inbox` here is that chore. The `inbox` app is another thing: it stores the acquirers' webhooks.
"""

from datetime import datetime
from functools import partial

from django.conf import settings

from acquirers.capabilities.payouts import reports_payouts
from acquirers.models import Acquirer
from acquirers.services import connector_for
from settlement import transports
from settlement.adjustments import payout_rows
from settlement.models import Channel, Inbox, Part, Run
from settlement.payout_reports import downloads
from settlement.results import intake, stray_retries
from worklist.isolation import isolating
from worklist.kinds import Work

# A bank that owes no result is asked this many times less often.
IDLE_POLLS = 20


def collect_next_inbox(*, now: datetime) -> bool:
    """Opens transactions. Says whether an acquirer was due to be asked."""
    return Inbox.work_on_next(_collect, now)


def _collect(inbox: Inbox, now: datetime) -> None:
    acquirer, channel = inbox.acquirer, Channel.of(inbox.acquirer)
    idle_wait = settings.NIGHT_POLL * IDLE_POLLS
    owed = Part.objects.filter(batch__acquirer=acquirer, answered_at=None).exists()
    if channel.settles_itself:
        _retry_rows(acquirer, now)
    if reports_payouts(acquirer):
        listing = connector_for(acquirer).payout_listing
        owed = bool(listing and downloads.collect_next(acquirer, listing, now=now))
    elif acquirer.url or channel.uses_sftp:
        with transports.connect(channel) as transport:
            receive = partial(intake.receive_result, acquirer, now=now)
            transports.collect_results(transport, receive)
    if channel.settles_itself:  # Whoever has asked for a run is waiting for its next report.
        owed |= Run.objects.filter(created_at__gt=now - idle_wait).exists()
    inbox.look_again(now + (settings.NIGHT_POLL if owed else idle_wait))


def _retry_rows(acquirer: Acquirer, now: datetime) -> None:
    """A row of an old report that fails must not keep new reports from being fetched."""
    with isolating(Work.ROWS, acquirer_id=acquirer.id, now=now) as isolation:
        with isolation.of(acquirer.id):
            stray_retries.retry(acquirer, now=now)
        payout_rows.retry_unmatched(acquirer, isolation)
