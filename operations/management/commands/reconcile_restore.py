from typing import Any

from django.utils import timezone

import progress
from core import commands
from operations import restores
from payments.models import Payment


class Command(commands.Command):
    help = "After a restore, rebuild the records of stored files that the database lacks."

    def handle(self, *args: Any, **options: Any) -> str:
        with progress.step("Comparing the stored files with the database"):
            rebuilt = restores.reconcile(now=timezone.now())
        waiting = Payment.objects.filter(recover_at__isnull=False).count()
        return "\n".join(
            [
                *(f"Rebuilt the records of {path}" for path in rebuilt),
                f"{len(rebuilt)} files rebuilt. {waiting} payments have an open hold or call.",
                "Check with each bank that it has nothing else, and then run `till resume`.",
            ]
        )
