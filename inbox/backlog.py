"""Tells a person of each stored event that stays unhandled."""

from datetime import datetime, timedelta

from inbox.models import InboundEvent
from worklist.exceptions import Decision, Finding, raise_exceptions, resolve_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException

STUCK_AFTER = timedelta(hours=1)


def report_unhandled(*, now: datetime) -> None:
    """Raise an exception for each event that is stuck, and resolve those that no longer are."""
    stuck = list(
        InboundEvent.objects.filter(due_at__isnull=False, created_at__lt=now - STUCK_AFTER)
    )
    raise_exceptions(
        (
            Finding(
                kind=ExceptionKind.EVENT_UNHANDLED,
                subject_id=event.id,
                detail=(
                    f"After an hour, Till has not handled {event.type} from {event.acquirer_id}: "
                    f"{event.last_error}"
                ),
            )
            for event in stuck
        ),
        now=now,
    )
    raised = WorkException.objects.filter(kind=ExceptionKind.EVENT_UNHANDLED, resolved_at=None)
    over = raised.exclude(subject_id__in=[event.id for event in stuck]).values("pk")
    resolve_exceptions(
        Decision.automatic(by="inbox", reason="It has been handled.", now=now), pk__in=over
    )
