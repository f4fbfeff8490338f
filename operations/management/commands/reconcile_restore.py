from argparse import ArgumentTypeError
from contextlib import suppress
from datetime import datetime
from typing import Any

from django.core.management.base import CommandParser
from django.utils import timezone

import progress
from acquirers.protocol import CallType
from core import commands
from core.db.restores import is_paused
from operations import restores

COUNTED = {CallType.AUTHORIZE: "holds", CallType.CAPTURE: "sales", CallType.REFUND: "refunds"}
UNSTATED_TIPS = (
    "No record states the tips of {} of those sales, so Till took whatever exceeded each hold. "
    "Tell the stores to go by their own receipts for the tips of the gap."
)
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
        calls = ", ".join(f"{done.calls[each]} {name}" for each, name in COUNTED.items())
        return "\n".join(
            [
                *(f"Rebuilt the records of {path}" for path in done.files),
                f"{len(done.files)} files rebuilt. Since the restore, Till has rebuilt {calls}.",
                *([UNSTATED_TIPS.format(done.unstated_tips)] if done.unstated_tips else []),
                *done.records_needed,
                *(done.obstacles or ["Nothing is in the way of `till resume`."]),
            ]
        )


def _moment(text: str) -> datetime:
    with suppress(ValueError):
        if (moment := datetime.fromisoformat(text)).tzinfo:
            return moment
    raise ArgumentTypeError("give a time with its zone, such as 2026-06-02T20:00Z")
