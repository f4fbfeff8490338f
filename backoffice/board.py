"""The morning board."""

from collections import Counter
from datetime import date, datetime, timedelta
from typing import Any

from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from acquirers.models import Acquirer
from funding.admin.statements import deposited
from funding.models import Expectation
from merchants.models import Merchant
from payments.models import Attempt
from reports import charts
from reports.figures import (
    Figure,
    corrections_to_approve,
    dead_webhooks,
    figure,
    open_disputes,
    open_exceptions,
)
from settlement.models import Batch, FileState, Filing, Part
from settlement.queries import last_closed_days, unfiled_at
from worklist.isolation import Isolation
from worklist.kinds import Work
from worklist.models import Alert

RECEIVED = [FileState.ACK_RECEIPT, FileState.RESULT_APPLIED]
NIGHTS = 4
NOT_WITHDRAWN = [each for each in FileState.values if each != FileState.WITHDRAWN]


def add_to(request: HttpRequest, context: dict[str, Any]) -> dict[str, Any]:
    if not request.user.has_perm("payments.view_payment"):
        return context | {"title": "Morning board"}
    now = timezone.now()
    today = charts.latest_day(now)
    return context | {
        "title": "Morning board",
        "alerts": Alert.objects.filter(cleared_at=None).order_by("-pk")[:10],
        "figures": _waiting(now),
        "nights": _nights(now),
        "acquirers": [
            (each, each.skipped_until and each.skipped_until > now, _unanswered(acquirer=each.id))
            for each in Acquirer.objects.order_by("name")
        ],
        "charts": [*charts.sales(today), charts.approval_rate(today)],
    }


def _unanswered(**where: str) -> Figure:
    """A pending call is left out: the acquirer has said that it has it, and waits for someone."""
    silent = [Attempt.Status.INITIATED.value, Attempt.Status.RETRYING.value]
    return figure(
        "Unanswered calls", Attempt, processed_at__isnull=True, status__in=silent, **where
    )


def _waiting(now: datetime) -> list[Figure]:
    day, days = now - timedelta(days=1), now - timedelta(days=3)

    def exceptions(age: str, **raised: datetime) -> Figure:
        return open_exceptions(f"Exceptions, {age}", **raised)

    return [
        exceptions("under a day", raised_at__gte=day),
        exceptions("1 to 3 days", raised_at__lt=day, raised_at__gte=days),
        exceptions("older", raised_at__lt=days),
        corrections_to_approve(),
        _unanswered(),
        open_disputes(),
        dead_webhooks(),
    ]


def _unwritten(now: datetime) -> Counter[tuple[date, str]]:
    """Files that are due and do not exist, by date and acquirer. It needs no worker to be alive."""
    isolation = Isolation(Work.FILING, now)
    days = last_closed_days(isolation.stores(Merchant.objects.all()), now)
    planned = ("batch__business_date", "batch__acquirer", "batch__currency", "shard")
    files = {*Filing.objects.values_list(*planned)} | {
        (days[store], acquirer.id, store.currency, store.shard)
        for acquirer in isolation.readable(Acquirer.objects.all())
        for store in unfiled_at(acquirer, days)
    }
    return Counter((day, acquirer) for day, acquirer, *_ in files)


def _nights(now: datetime) -> list[tuple[str, date, list[Figure]]]:
    """The last few, and any older one that the bank has yet to answer."""
    recent = Batch.objects.filter(business_date__gte=now.date() - timedelta(days=NIGHTS))
    unanswered = Part.objects.filter(answered_at=None, state__in=NOT_WITHDRAWN)
    late, unwritten = Batch.objects.filter(pk__in=unanswered.values("batch")), _unwritten(now)
    keys = {*(recent | late).values_list("business_date", "acquirer"), *unwritten}
    names, nights = dict(Acquirer.objects.values_list("pk", "name")), []
    for day, acquirer in sorted(keys, key=lambda key: (-key[0].toordinal(), key[1])):
        own = {"batch__acquirer": acquirer, "batch__business_date": day}
        due, missing = figure("Due", Part, **own, state__in=NOT_WITHDRAWN), unwritten[day, acquirer]
        figures = [
            due._replace(number=due.number + missing, unwritten=missing),
            figure("Sent", Part, **own, state__in=[FileState.SUBMITTED, *RECEIVED]),
            figure("Received", Part, **own, state__in=RECEIVED),
            figure("Answered", Part, **own, state__exact=FileState.RESULT_APPLIED),
            Figure(
                "Deposited",
                Expectation.objects.filter(deposited(acquirer, day)).count(),
                reverse(
                    "admin:funding_expectation_changelist", query={"deposited": f"{acquirer} {day}"}
                ),
            ),
        ]
        nights.append((names[acquirer], day, figures))
    return nights
