from typing import Any

from django.utils import timezone

from core import commands
from core.db.restores import is_paused
from operations import restores
from operations.restores.watcher import PAUSED


class Command(commands.Command):
    help = "Look for a restore, and rebuild its latest payments. Till does this as it starts."

    def handle(self, *args: Any, **options: Any) -> str | None:
        restores.start(now=timezone.now())
        return PAUSED if is_paused() else None
