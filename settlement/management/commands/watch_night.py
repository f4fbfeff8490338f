from typing import Any

from django.core.management.base import CommandError
from django.utils import timezone

from core import commands
from settlement.alerts import watch


class Command(commands.Command):
    help = "Raises and emails the night's alerts, without beat. The status is 1 if any is open."

    def handle(self, *args: Any, **options: Any) -> None:
        if alert_causes := watch(now=timezone.now()):
            raise CommandError("\n".join(cause.detail for cause in alert_causes))
