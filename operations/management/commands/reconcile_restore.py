from argparse import ArgumentTypeError
from contextlib import suppress
from datetime import datetime
from typing import Any

from django.core.management.base import CommandParser
from django.db.models import Count
from django.utils import timezone

import progress
from core import commands
from core.db.restores import is_paused
from operations import restores
from operations.restores import reconciliation, reports
from payments.models import AcquirerRecord

NOT_PAUSED = (
    "Till is not paused, and has found nothing lost. If you know of a restore that it has not "
    "noticed, run `till pause` first."
)


class Command(commands.Command):
    help = "After a restore, rebuild what the acquirers and the stored files have, and Till lacks."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--since",
            type=_moment,
            metavar="TIME",
            help="When the gap began, if Till has run since without noticing it.",
        )

    def handle(self, *args: Any, since: datetime | None, **options: Any) -> str:
        if not is_paused():
            restores.start(now=timezone.now())
        if not is_paused():
            return NOT_PAUSED
        with progress.step("Comparing the banks' records and the stored files with the database"):
            done = restores.reconcile(now=timezone.now(), since=since)
        rebuilt = AcquirerRecord.objects.filter(
            outcome=AcquirerRecord.Outcome.REBUILT, decided_at__gte=done.gap.noticed_at
        )
        counts = dict(rebuilt.values_list("type").annotate(Count("pk")))
        calls = ", ".join(
            f"{counts.get(each, 0)} {name}"
            for each, name in (("authorize", "holds"), ("capture", "sales"), ("refund", "refunds"))
        )
        needed = reports.requests(done.gap).filter(resolved_at=None).order_by("number")
        return "\n".join(
            [
                *(f"Rebuilt the records of {path}" for path in done.files),
                f"{len(done.files)} files rebuilt. Since the restore, Till has rebuilt {calls}.",
                *needed.values_list("detail", flat=True),
                *(
                    reconciliation.obstacles(done.gap)
                    or ["Nothing is in the way of `till resume`."]
                ),
            ]
        )


def _moment(text: str) -> datetime:
    with suppress(ValueError):
        if (moment := datetime.fromisoformat(text)).tzinfo:
            return moment
    raise ArgumentTypeError("give a time with its zone, such as 2026-06-02T20:00Z")
