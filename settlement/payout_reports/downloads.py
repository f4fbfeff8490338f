"""Gets the report of each payout from an acquirer that settles by itself.

An acquirer with `report_files` writes the file, and announces it. One with a `payout_listing` is
asked, and Till writes down what it says in its own CSV. Either file is then stored, checked and
applied as any result is. Each function forbids a transaction, and may raise TryLater.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from io import TextIOWrapper
from tempfile import TemporaryFile

from django.db.models import Min

from acquirers.capabilities.events import ReportReady
from acquirers.capabilities.payouts import FAILED, Movement, Payout, PayoutListing
from acquirers.models import Acquirer
from acquirers.services import connector_for
from payments.models import Payment, PaymentState
from payments.models.payment import UNDECIDED
from payments.queries import unsettled_sales
from settlement.formats import movements
from settlement.models import Inbox, ResultFile
from settlement.payout_reports import unlisted_payouts
from settlement.results import intake


def fetch_payout_report(acquirer: Acquirer, event: ReportReady, *, now: datetime) -> None:
    """Opens transactions. A payout that has come before changes nothing."""
    if files := connector_for(acquirer).report_files:
        with TemporaryFile() as file:
            files.download(event.location, file)
            intake.receive_result(acquirer, event.name, file, now=now)
    else:  # A listing is taken in order, so the event only says "look now".
        Inbox.objects.filter(acquirer=acquirer).update(due_at=now)


def collect_next(acquirer: Acquirer, listing: PayoutListing, *, now: datetime) -> bool:
    """Opens transactions. Takes in a payout's failure or else the oldest new payout, and says
    whether there was one. It compares the whole list with the reports that Till has."""
    listed = list(listing.payouts())
    reports = ResultFile.objects.filter(acquirer=acquirer, file_id__isnull=False)
    taken = set(reports.values_list("file_id", flat=True))
    stated = set(unlisted_payouts.stated_reports(acquirer).values_list("file_id", flat=True))
    for payout in listed:
        if payout.has_failed and payout.id in stated and payout.id + FAILED not in taken:
            write_report(
                acquirer, payout.id + FAILED, unlisted_payouts.failure_of(payout, now=now), now
            )
            return True
    new = _new_payouts(listed, taken, start=_start(acquirer))
    if not new or not (payout := new[-1]).is_itemized:
        return False
    rows = unlisted_payouts.rows_of(acquirer, listing, payout, listed[listed.index(payout) + 1 :])
    write_report(acquirer, payout.id, _whole(payout, rows), now)
    return True


def write_report(
    acquirer: Acquirer, name: str, rows: Iterable[Payout | Movement], now: datetime
) -> ResultFile:
    with TextIOWrapper(TemporaryFile(), encoding="utf-8", newline="") as text:
        movements.write(rows, text)
        text.flush()
        return intake.receive_result(acquirer, f"{name}.csv", text.buffer, now=now)


def _start(acquirer: Acquirer) -> datetime | None:
    """The account may have a past from before Till, which is left alone. A checkout that is still
    open may have been captured on the acquirer's own site, and so counts as a sale."""
    open_checkouts = Payment.objects.filter(
        is_checkout=True, recover_at__isnull=False, state__in=[*UNDECIDED, PaymentState.AUTHORIZED]
    )
    starts = [ResultFile.objects.filter(acquirer=acquirer).aggregate(it=Min("closed_at"))["it"]]
    for sales in (unsettled_sales(), open_checkouts):
        first = sales.filter(acquirer=acquirer).aggregate(it=Min("created_at"))["it"]
        starts.append(first and first + timedelta.resolution)
    return min(filter(None, starts), default=None)


def _new_payouts(
    listed: list[Payout], taken: set[str | None], *, start: datetime | None
) -> list[Payout]:
    """Newest first. A manual payout is past once Till has a later automatic one, which has settled
    all that the manual one could."""
    new, swept = [], set()
    for payout in listed:
        is_past = not start or payout.created_at < start
        if payout.id in taken:
            if not payout.is_manual:
                swept.add(payout.currency)
        elif not is_past and not (payout.is_manual and payout.currency in swept):
            new.append(payout)
    return new


def _whole(payout: Payout, rows: Iterable[Movement]) -> Iterator[Payout | Movement]:
    """Whatever the listing leaves unexplained becomes a row too, which goes to a person. Asking
    again would only get the same answer."""
    rest = payout.amount
    for movement in rows:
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
