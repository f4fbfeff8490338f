import json
from typing import IO, Any

from django.core.management.base import CommandParser
from django.utils import timezone

from core.commands import ImportCommand
from funding.statements import formats
from funding.statements.imports import import_statement, preview


class Command(ImportCommand):
    help = "Imports a camt.053, BAI2 or MT940 statement. Importing one again changes nothing."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--dry-run", action="store_true", help="Only read it, and add it up.")
        parser.add_argument("--json", action="store_true", help="Print one JSON document.")
        parser.add_argument(
            "--despite-faults",
            action="store_true",
            help="Even if it disagrees with its own totals.",
        )

    def take(self, name: str, file: IO[bytes], options: dict[str, Any]) -> str:
        reading = formats.read(file)
        outcome = "Nothing was stored."
        if not options["dry_run"]:
            outcome = import_statement(
                name, file, despite_faults=options["despite_faults"], now=timezone.now()
            )
        if options["json"]:
            return json.dumps(reading.summary() | {"outcome": outcome})
        return f"{preview(reading)}\n{outcome}"
