"""Counts of what waits for staff. A figure and its link are made from one filter, so they cannot
disagree."""

from datetime import datetime
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.db.models import Model
from django.urls import reverse

from corrections.models import Correction, CorrectionState
from disputes.models import Dispute
from webhooks.models import Delivery
from worklist.models import WorkException


class Figure(NamedTuple):
    title: str
    number: int
    url: str
    unwritten: int = 0
    """How many of the number have no row yet."""


def list_page(model: type[Model]) -> str:
    return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")


def figure(title: str, model: type[Model], **where: Any) -> Figure:
    query = {
        name: ",".join(each) if isinstance(each, list) else each for name, each in where.items()
    }
    count = model._default_manager.filter(**where).count()
    return Figure(title, count, f"{list_page(model)}?{urlencode(query)}")


def open_exceptions(title: str, **where: datetime | str) -> Figure:
    return figure(title, WorkException, resolved_at__isnull=True, **where)


def corrections_to_approve() -> Figure:
    return figure("Corrections to approve", Correction, state__exact=CorrectionState.PROPOSED)


def open_disputes() -> Figure:
    return figure("Open disputes", Dispute, state__exact=Dispute.State.OPEN)


def dead_webhooks() -> Figure:
    return figure("Dead webhooks", Delivery, state__exact=Delivery.State.DEAD)
