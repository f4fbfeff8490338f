from typing import IO, Any

from django.utils import timezone

from core.commands import ImportCommand
from funding.payouts.returns import import_returns


class Command(ImportCommand):
    help = "Applies NACHA returns (USD) or a pain.002 (EUR). Importing one again changes nothing."

    def take(self, name: str, file: IO[bytes], options: dict[str, Any]) -> str:
        return import_returns(name, file, now=timezone.now())
