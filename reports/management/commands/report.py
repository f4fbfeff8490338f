import shutil
import sys
from datetime import date
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.utils import timezone

from core.api.problems import Problem
from reports import catalogue


class Command(BaseCommand):
    help = "Writes a report to standard output, as CSV."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", type=str.lower, choices=catalogue.REPORTS)
        parser.add_argument("--store", help="Its id. Default: all.")
        parser.add_argument("--from", dest="start", type=date.fromisoformat, metavar="DATE")
        parser.add_argument(
            "--to", dest="end", type=date.fromisoformat, metavar="DATE", help="Inclusive."
        )

    def handle(self, *args: Any, name: str, **options: Any) -> None:
        scope = {key: options[key] for key in ("store", "start", "end")}
        try:
            with catalogue.make(name, **scope, now=timezone.now()) as file:
                shutil.copyfileobj(file, sys.stdout.buffer)
        except Problem as problem:
            raise CommandError(problem.detail) from None
