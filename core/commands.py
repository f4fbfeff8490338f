from pathlib import Path
from typing import IO, Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from core.refusals import Refusal


class Command(BaseCommand):
    """It says in one sentence why if it cannot do as asked."""

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except Refusal as error:
            raise CommandError(error) from None


class ImportCommand(Command):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> str:
        try:
            with file.open("rb") as content:
                return self.take(file.name, content, options)
        except OSError as error:
            raise CommandError(error) from None

    def take(self, name: str, file: IO[bytes], options: dict[str, Any]) -> str:
        raise NotImplementedError
