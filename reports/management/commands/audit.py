import json
import sys
from dataclasses import asdict
from typing import Any

from django.core.management.base import CommandParser

import progress
from core import commands
from reports.audit import CHECKS, audit


class Command(commands.Command):
    help = "Proves the books. The status is 1 if any check fails."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--json", action="store_true", help="Print one JSON document.")

    def handle(self, *args: Any, **options: Any) -> None:
        with progress.step("Auditing", total=len(CHECKS)) as advance:
            verdicts = audit(after_each_check=advance)
        ok = all(verdict.ok for verdict in verdicts)
        if options["json"]:
            self.stdout.write(json.dumps({"ok": ok, "checks": list(map(asdict, verdicts))}))
        else:
            for verdict in verdicts:
                self.stdout.write(f"{'ok' if verdict.ok else 'FAILED':6}  {verdict.detail}")
        if not ok:
            sys.exit(1)
