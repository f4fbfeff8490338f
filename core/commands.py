from pathlib import Path
from typing import IO, Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

import progress
from core.refusals import Refusal


class Command(BaseCommand):
    """It says in one sentence why if it cannot do as asked."""

    # Django's own options still work, but would crowd the command's out of its help.
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath", "--traceback"),
        *("--no-color", "--force-color"),
    }

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except Refusal as error:
            raise CommandError(error) from None


class ImportCommand(Command):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="The file, as the bank sent it.")

    def handle(self, *args: Any, file: Path, **options: Any) -> str:
        try:
            with file.open("rb") as content, progress.step(f"Importing {file.name}"):
                return self.take(file.name, content, options)
        except OSError as error:
            raise CommandError(error) from None

    def take(self, name: str, file: IO[bytes], options: dict[str, Any]) -> str:
        raise NotImplementedError
