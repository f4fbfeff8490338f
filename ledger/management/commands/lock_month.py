import getpass
from datetime import date
from typing import Any

from django.core.management.base import CommandParser
from django.utils import timezone

from core import commands
from ledger.periods import lock_month


def month(text: str) -> date:
    return date.fromisoformat(f"{text}-01")


class Command(commands.Command):
    help = "Locks a month, and all before it, against postings. This cannot be undone."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("month", type=month, help="Such as 2026-06.")

    def handle(self, *args: Any, **options: Any) -> str:
        return str(lock_month(options["month"], by=getpass.getuser(), now=timezone.now()))
