from typing import Any

from django.core.management.base import CommandError, CommandParser

from core import commands
from merchants.access import second_factor
from merchants.models import User


class Command(commands.Command):
    help = "Remove a user's lost second factor, and log them out everywhere."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username", help="The name that they log in with.")

    def handle(self, *args: Any, username: str, **options: Any) -> str:
        if not (user := User.objects.filter(username=username).first()):
            raise CommandError("There is no such user.")
        second_factor.reset(user)
        return f"{username} can log in with their password, and set up a new second factor."
