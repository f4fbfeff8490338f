from typing import Any

import progress
from core import commands
from ledger import totals


class Command(commands.Command):
    help = "Works out the ledger's daily totals again from its entries."

    def handle(self, *args: Any, **options: Any) -> None:
        with progress.step("Adding up the ledger"):
            totals.rebuild()
