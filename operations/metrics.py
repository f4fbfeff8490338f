"""What Prometheus reads: all web workers' counts, and the state of the books as of now."""

import os
from collections.abc import Iterator
from datetime import datetime

from django.db.models import Count, Min
from django.utils import timezone
from prometheus_client import CollectorRegistry, Histogram, generate_latest, multiprocess
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from acquirers.models import Acquirer
from core.db import restores
from operations import archive, backlog, heartbeats
from payments.queries import unsettled_sales
from settlement.models import Part
from worklist.models import Alert, WorkException

REQUESTS = Histogram(
    "till_request_seconds",
    "Time to answer, the bank's included.",
    ["route", "status"],
    buckets=(0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 30),
    registry=None,
)


def exposition() -> bytes:
    registry = CollectorRegistry()
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(REQUESTS)
    registry.register(Books())
    registry.register(Archive())
    return generate_latest(registry)


class Books(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        now = timezone.now()

        def age(*moments: datetime | None) -> float:
            return (now - min(filter(None, (now, *moments)))).total_seconds()

        sale = unsettled_sales().aggregate(at=Min("captured_at"))["at"]
        waiting = backlog.untried_webhooks(due_by=now)
        for name, text, value in (
            ("unknown_attempts", "Calls whose outcome is unknown.", backlog.unknown_attempts()),
            ("oldest_unsettled_sale_seconds", "Since its capture.", age(sale)),
            ("webhook_backlog", "Events and deliveries that are due and untried.", waiting),
            (
                "unanswered_parts",
                "Parts with no result.",
                Part.objects.filter(answered_at=None).count(),
            ),
            ("paused", "1 after a restore, until it is reconciled.", restores.is_paused()),
        ):
            yield GaugeMetricFamily(f"till_{name}", text, float(value))
        ticks = {queue: at.timestamp() for queue, at in heartbeats.last_ticks().items()}
        skipped = {
            a.id: float(bool(a.skipped_until)) for a in Acquirer.objects.only("skipped_until")
        }
        alerts = Alert.objects.filter(cleared_at=None).values_list("kind")
        exceptions = WorkException.objects.filter(resolved_at=None).values_list("kind")
        for name, label, text, values in (
            ("last_tick_timestamp_seconds", "queue", "Beat's last tick to arrive.", ticks),
            ("acquirer_skipped", "acquirer", "1 while it gets no new holds.", skipped),
            ("open_alerts", "kind", "Open alerts.", dict(alerts.annotate(Count("pk")))),
            ("open_exceptions", "kind", "Open exceptions.", dict(exceptions.annotate(Count("pk")))),
        ):
            family = GaugeMetricFamily(f"till_{name}", text, labels=[label])
            for key, each in values.items():
                family.add_metric([key], each)
            yield family


class Archive(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        if not (health := archive.health()):
            return
        lag = (timezone.now() - health.shipped_at).total_seconds()
        base_at = health.base_at.timestamp() if health.base_at else 0
        is_failing = bool(health.log_error or health.base_error)
        for name, text, value in (
            ("lag_seconds", "Since the archive last had all that was due.", lag),
            ("base_timestamp_seconds", "The last base backup, or 0.", base_at),
            ("failing", "1 while the archiver's last try has failed.", is_failing),
        ):
            yield GaugeMetricFamily(f"till_archive_{name}", text, float(value))
