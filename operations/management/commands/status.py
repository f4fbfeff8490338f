import json
from typing import Any

from django.utils import timezone

from core import commands
from operations import status


class Command(commands.Command):
    """`till status` runs this once it has looked at the machine, and lays out the answer."""

    help = "Print what is late and what needs a person, as JSON."

    def handle(self, *args: Any, **options: Any) -> str:
        return json.dumps(status.read(now=timezone.now()))
