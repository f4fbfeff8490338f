from typing import Any

from django.db import migrations
from django.utils import timezone


def keep_unbooked_fees(apps: Any, schema_editor: Any) -> None:
    """Stored format 1 put a header's fees on the first journal that settled any of its lines. A
    report that has none gets an adjustment instead, and is due for the night to post that."""
    Journal = apps.get_model("ledger", "Journal")
    Adjustment, Report = (apps.get_model("settlement", n) for n in ("Adjustment", "ResultFile"))
    for report in Report.objects.filter(refusal=None, adjustments=None).exclude(other_fees=0):
        if not Journal.objects.filter(source_id=report.id, kind="result").exists():
            Adjustment.objects.create(
                result=report,
                position=0,
                kind="fee",
                reference=report.file_id,
                currency=report.currency,
                amount=0,
                fee=report.other_fees,
            )
            Report.objects.filter(pk=report.pk).update(due_at=timezone.now())


class Migration(migrations.Migration):
    dependencies = [("settlement", "0010_returned_differences")]

    operations = [migrations.RunPython(keep_unbooked_fees, migrations.RunPython.noop)]
