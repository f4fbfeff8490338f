"""Gets the report of each payout from an acquirer that settles by itself.

An acquirer with `report_files` writes the file, and announces it. One with a `payout_listing` is
asked, and Till writes down what it says in its own CSV. Either file is then stored, checked and
applied as any result is. Each function forbids a transaction, and may raise TryLater.
"""

from collections.abc import Iterator
from datetime import datetime
from io import TextIOWrapper
from tempfile import TemporaryFile

from acquirers.connectors import connector_for
from acquirers.events import ReportReady
from acquirers.models import Acquirer
from acquirers.payouts import Movement, Payout, PayoutListing, settles_within
from payments.models import Payment
from settlement import receiving
from settlement.formats import movements
from settlement.models import Inbox, ResultFile


def fetch(acquirer: Acquirer, event: ReportReady, *, now: datetime) -> None:
    """Opens transactions. A payout that has come before changes nothing."""
    if files := connector_for(acquirer).report_files:
        with TemporaryFile() as file:
            files.download(event.location, file)
            receiving.receive_result(acquirer, event.name, file, now=now)
    else:  # A listing is taken in order, so the event only says "look now".
        Inbox.objects.filter(acquirer=acquirer).update(due_at=now)


def collect_next(acquirer: Acquirer, listing: PayoutListing, *, now: datetime) -> bool:
    """Opens transactions. Takes in the oldest new payout, and says whether there was one."""
    new = list(_new_payouts(acquirer, listing))
    if not new or not (payout := new[-1]).is_itemized:
        return False
    with TextIOWrapper(TemporaryFile(), encoding="utf-8", newline="") as text:
        movements.write(_whole(payout, listing), text)
        text.flush()
        receiving.receive_result(acquirer, f"{payout.id}.csv", text.buffer, now=now)
    return True


def _new_payouts(acquirer: Acquirer, listing: PayoutListing) -> Iterator[Payout]:
    """Newest first. The account may have a past from before Till, which is left alone.

    The search goes on for a while past the latest report, which staff may have uploaded ahead of
    earlier ones.
    """
    taken = ResultFile.objects.filter(acquirer=acquirer, file_id__isnull=False)
    first = taken.order_by("pk").first()
    latest = taken.exclude(closed_at=None).order_by("closed_at").last()
    within = settles_within(acquirer)
    horizon = latest.closed_at - within if latest and latest.closed_at and within else None
    sales = Payment.objects.filter(acquirer=acquirer)
    for payout in listing.payouts():
        if first is None and not sales.filter(created_at__lt=payout.created_at).exists():
            return
        if (first and payout.id == first.file_id) or (horizon and payout.created_at < horizon):
            return
        if not taken.filter(file_id=payout.id).exists():
            yield payout


def _whole(payout: Payout, listing: PayoutListing) -> Iterator[Payout | Movement]:
    """Whatever the listing leaves unexplained becomes a row too, which goes to a person. Asking
    again would only get the same answer."""
    rest = payout.amount
    for movement in listing.movements(payout):
        rest -= movement.amount - movement.fee
        yield movement
    if rest:
        yield Movement(
            kind=Movement.Kind.OTHER,
            reference=payout.id,
            amount=rest,
            fee=0,
            created_at=payout.created_at,
            description="The payout less its rows",
        )
    yield payout
