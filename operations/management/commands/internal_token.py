from typing import Any

from django.core.management.base import CommandParser

from core import commands
from merchants.access.authentication import INTERNAL_SCOPES, scoped_token


class Command(commands.Command):
    help = "Print a token that works for one part of /internal/ only."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("scope", choices=INTERNAL_SCOPES, help="The part that it opens.")

    def handle(self, *args: Any, scope: str, **options: Any) -> str:
        return scoped_token(scope)
