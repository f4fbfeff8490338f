from typing import Any

from django.db import migrations
from django.db.models import F
from django.utils import timezone


def return_differences(apps: Any, schema_editor: Any) -> None:
    """Stored format 1 took a failed refund back at the amount that was sent, even if the bank had
    posted another. A second journal returns the difference to whoever had borne it."""
    Journal, Entry = (apps.get_model("ledger", name) for name in ("Journal", "Entry"))
    returned = apps.get_model("settlement", "Line").objects.filter(kind="refund", status="returned")
    now = timezone.now()
    for line in returned.exclude(amount_posted=F("amount")):
        key = f"refund_returned:{line.source_id}"
        as_sent = Entry.objects.filter(
            journal__source_id=line.source_id,
            journal__posting_key=key,
            account="acquirer_receivable",
            amount=line.amount,
        )
        is_done = Journal.objects.filter(source_id=line.source_id, posting_key=f"{key}:difference")
        if (taken_back := as_sent.first()) and not is_done.exists():
            journal = Journal.objects.create(
                kind="refund_returned",
                posting_key=f"{key}:difference",
                source_id=line.source_id,
                merchant_id=line.merchant_id,
                acquirer_id=taken_back.journal.acquirer_id,
                occurred_at=now,
                book_date=now.date(),
                counts_in_deposit=True,
            )
            short = line.amount - line.amount_posted
            same = {"journal": journal, "merchant_id": line.merchant_id, "currency": line.currency}
            Entry.objects.bulk_create(
                Entry(account=account, amount=amount, **same)
                for account, amount in (
                    (line.difference_to, short),
                    ("acquirer_receivable", -short),
                )
            )


class Migration(migrations.Migration):
    dependencies = [
        ("ledger", "0004_reopening_and_reversals"),
        ("settlement", "0009_remakes"),
    ]

    operations = [migrations.RunPython(return_differences, migrations.RunPython.noop)]
