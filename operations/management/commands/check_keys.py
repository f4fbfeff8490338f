from typing import Any

from django.apps import apps
from django.db.models import Model

from core import commands
from core.db.sql import execute
from core.encryption import can_decrypt, encrypted_fields
from core.refusals import Refusal

COLUMNS = "SELECT attname FROM pg_attribute WHERE attrelid = to_regclass(%s)"


class Command(commands.Command):
    help = "Check that TILL_ENCRYPTION_KEYS can read every stored secret. It changes nothing."

    def handle(self, *args: Any, **options: Any) -> str:
        places = [
            f"{count} in {model._meta.verbose_name_plural}"
            for model in apps.get_models()
            if (count := _count_unreadable(model))
        ]
        if places:
            raise Refusal(f"These keys cannot read some stored secrets: {', '.join(places)}.")
        return "These keys can read every stored secret."


def _count_unreadable(model: type[Model]) -> int:
    """A backup comes before an upgrade, so the database may lack a column that the model has."""
    table, names = model._meta.db_table, encrypted_fields(model)
    stored = {name for (name,) in execute(COLUMNS, [table])} if names else set()
    return sum(
        not can_decrypt(value)
        for name in stored.intersection(names)
        for (value,) in execute(f"SELECT {name} FROM {table} WHERE {name} <> ''")
    )
