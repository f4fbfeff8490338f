import shutil
import sys
from datetime import date
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.utils import timezone

import progress
from core import commands
from core.api.problems import Problem
from reports import catalogue


class Command(commands.Command):
    help = "Writes a report to standard output, as CSV."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", type=str.lower, choices=catalogue.REPORTS, help="Which report.")
        parser.add_argument("--store", help="A store's id. Default: all stores.")
        parser.add_argument(
            "--from",
            dest="start",
            type=date.fromisoformat,
            metavar="DATE",
            help="The first day, such as 2026-06-01. Default: as --to; for a statement, the 1st.",
        )
        parser.add_argument(
            "--to",
            dest="end",
            type=date.fromisoformat,
            metavar="DATE",
            help="The last day. Default: today.",
        )

    def handle(self, *args: Any, name: str, **options: Any) -> None:
        scope = {key: options[key] for key in ("store", "start", "end")}
        try:
            with progress.step(f"Making the {name} report"):
                file = catalogue.make(name, **scope, now=timezone.now())
        except Problem as problem:
            raise CommandError(problem.detail) from None
        with file:
            shutil.copyfileobj(file, sys.stdout.buffer)
