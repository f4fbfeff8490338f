"""Hands each stored event to the app that it concerns. Every handler is safe to repeat."""

from datetime import datetime, timedelta

from django.conf import settings

from acquirers.capabilities.events import (
    CallEnded,
    DisputeChanged,
    Event,
    IssuerApproved,
    ReaderChanged,
    ReportReady,
)
from acquirers.models import Acquirer
from acquirers.protocol import Approved, CallType, Declined, TryLater
from acquirers.services import connector_for
from disputes.services import hear_of_dispute
from inbox.models import InboundEvent
from payments.services import ask_reader, end_call, hear_issuer
from pci.card_numbers import masked
from settlement.services import book_remake, fail_call, fetch_payout_report, take_over_booked_rows

LONGEST_WAIT = timedelta(minutes=30)


def handle_next(*, now: datetime) -> bool:
    """Opens transactions. Says whether an event was due."""
    return InboundEvent.work_on_next(handle, now)


def handle(stored: InboundEvent, now: datetime, *, is_in_request: bool = False) -> None:
    """Opens transactions."""
    events = connector_for(stored.acquirer).events
    try:
        event = events and events.read(stored.document)
        if is_in_request and isinstance(event, ReportReady):
            stored.look_again(now)  # It may take minutes, so a worker fetches it.
            return
        if event:
            _dispatch(stored.acquirer, event, now)
    except TryLater as reason:
        # Most often it has only overtaken an answer, so the first waits are short.
        wait = min(max(settings.RECOVERY_DELAY, (now - stored.created_at) / 2), LONGEST_WAIT)
        stored.look_again(now + wait, error=masked(str(reason))[:500])
        return
    unhandled = InboundEvent.objects.filter(pk=stored.pk, handled_at=None)
    unhandled.update(handled_at=now, due_at=None, failures=0, last_error="")


def _dispatch(acquirer: Acquirer, event: Event, now: datetime) -> None:
    match event:
        case ReaderChanged():
            ask_reader(acquirer, event.reader, now=now)
        case IssuerApproved():
            hear_issuer(acquirer, event, now=now)
        case CallEnded():
            _end_call(acquirer, event, now)
        case DisputeChanged():
            hear_of_dispute(acquirer, event, now=now)
        case ReportReady():
            fetch_payout_report(acquirer, event, now=now)


def _end_call(acquirer: Acquirer, event: CallEnded, now: datetime) -> None:
    if not (call := end_call(acquirer, event, now=now)):
        if event.type == CallType.REFUND and isinstance(event.answer, Approved):
            take_over_booked_rows(acquirer, event.answer.provider_ref, now=now)
        return
    if isinstance(event.answer, Declined):
        fail_call(call, event.provider_ref, reason=event.answer.raw_code, now=now)
    else:
        book_remake(call, event.answer, is_outside=not event.is_remade, now=now)
