from typing import Any

from django.utils import timezone

from core import commands
from operations import restores
from payments.models import Payment


class Command(commands.Command):
    help = "After a restore, adopt the stored files that the database has forgotten."

    def handle(self, *args: Any, **options: Any) -> str:
        adopted = restores.reconcile(now=timezone.now())
        waiting = Payment.objects.filter(recover_at__isnull=False).count()
        return "\n".join(
            [
                *(f"Adopted {path}" for path in adopted),
                f"{len(adopted)} files adopted. {waiting} payments have an open hold or call.",
                "Check with each bank that it has nothing else, and then run `till resume`.",
            ]
        )
