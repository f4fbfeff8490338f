"""Journals a second from one process: three entries each, and one durable commit each."""

import os
import subprocess
import time
from importlib.util import find_spec

from django.db import transaction
from django.utils import timezone

from core.db.rows import persist
from core.ids import new_id
from ledger.journals import journal_rows
from ledger.kinds import JournalKind
from ledger.models import Account
from stack.supervisor import python

JOURNALS = 1000
LEGS = [(Account.BANK, 575), (Account.ROUNDING, -533), (Account.ACQUIRER_FEES, -42)]


def per_second() -> dict[str, float]:
    """These journals have no source, so the books fail any audit from now on."""
    started = time.monotonic()
    for _ in range(JOURNALS):
        with transaction.atomic():
            rows = journal_rows(
                kind=JournalKind.HOLD,
                posting_key=(key := new_id("bench")),
                source_id=key,
                store=None,
                acquirer_id=None,
                currency="USD",
                legs=LEGS,
                occurred_at=timezone.now(),
            )
            persist(rows)
    figures = {"journals_per_second": JOURNALS / (time.monotonic() - started)}
    if find_spec("hordak"):
        own = {
            name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"
        }
        theirs = subprocess.check_output(
            python("benchmarks.hordak_journals", str(JOURNALS)), env=own
        )
        figures["hordak_journals_per_second"] = float(theirs)
    return figures
