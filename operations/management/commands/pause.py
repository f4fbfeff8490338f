from getpass import getuser
from typing import Any

from django.core.management.base import CommandParser

from core import commands
from core.db import restores


class Command(commands.Command):
    help = "Pause as after a restore, for one that Till has not noticed."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("reason", help="What happened. It is kept, with your name.")

    def handle(self, *args: Any, reason: str, **options: Any) -> str:
        restores.pause(by=getuser(), reason=reason)
        return "Recovery, refunds, the night and payouts are paused until `till resume`."
