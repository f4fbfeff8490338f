from getpass import getuser
from typing import Any

from django.core.management.base import CommandParser
from django.utils import timezone

from core import commands
from core.db.restores import is_paused
from operations import restores


class Command(commands.Command):
    help = "End the pause that follows a restore."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("reason", help="What the banks have confirmed.")

    def handle(self, *args: Any, reason: str, **options: Any) -> str:
        if not is_paused():
            return "Till is not paused."
        restores.resume(by=getuser(), reason=reason, now=timezone.now())
        return "Recovery, refunds, the night and payouts are running again."
