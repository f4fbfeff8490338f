import getpass
from datetime import date
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.utils import timezone

from core.refusals import Refusal
from ledger.periods import lock_month


def month(text: str) -> date:
    return date.fromisoformat(f"{text}-01")


class Command(BaseCommand):
    help = "Locks a month, and all before it, against postings. This cannot be undone."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("month", type=month, help="Such as 2026-06.")

    def handle(self, *args: Any, **options: Any) -> str:
        try:
            return str(lock_month(options["month"], by=getpass.getuser(), now=timezone.now()))
        except Refusal as refusal:
            raise CommandError(refusal) from None
