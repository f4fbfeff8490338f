from typing import Any

from django.apps import apps
from django.db import transaction

import progress
from core import commands
from core.db.sql import execute
from core.encryption import encrypted_fields


class Command(commands.Command):
    help = "Encrypt every stored secret with the first of TILL_ENCRYPTION_KEYS. It needs the owner."

    def handle(self, *args: Any, **options: Any) -> str:
        count = 0
        for model in progress.track(apps.get_models(), "Encrypting, table by table"):
            names = encrypted_fields(model)
            if not names:
                continue
            table, rows = model._meta.db_table, model._default_manager
            with transaction.atomic(durable=True):
                # Some are frozen. Until this commits, nobody else can write to the table.
                execute(f"ALTER TABLE {table} DISABLE TRIGGER USER")
                for row in rows.values("pk", *names):
                    count += rows.filter(pk=row.pop("pk")).update(**row)
                execute(f"SET CONSTRAINTS ALL IMMEDIATE; ALTER TABLE {table} ENABLE TRIGGER USER")
        return f"{count} rows now need only the first key. Older backups still need the others."
