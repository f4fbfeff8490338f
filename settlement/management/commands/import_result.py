from typing import IO, Any

from django.core.management.base import CommandError, CommandParser
from django.utils import timezone

from acquirers.models import Acquirer
from core.commands import ImportCommand
from settlement.results.imports import import_result


class Command(ImportCommand):
    help = "Applies an acquirer's result file or report. Importing one again changes nothing."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("acquirer", help="The id of the acquirer that sent it.")
        super().add_arguments(parser)
        parser.add_argument("--dry-run", action="store_true", help="Only say what it would do.")

    def take(self, name: str, file: IO[bytes], options: dict[str, Any]) -> str:
        acquirers = Acquirer.objects.in_bulk()
        if not (acquirer := acquirers.get(options["acquirer"])):
            raise CommandError(f"The acquirer must be one of: {', '.join(sorted(acquirers))}.")
        return import_result(acquirer, name, file, dry_run=options["dry_run"], now=timezone.now())
