import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models

import core.ids
import core.triggers


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("acquirers", "0003_readers"),
    ]

    operations = [
        migrations.CreateModel(
            name="InboundEvent",
            fields=[
                (
                    "due_at",
                    models.DateTimeField(help_text="When a worker next looks at it.", null=True),
                ),
                ("failures", models.PositiveIntegerField(default=0, help_text="In a row.")),
                ("last_error", models.CharField(blank=True)),
                ("id", core.ids.IdField(prefix="inb", primary_key=True, serialize=False)),
                ("reference", models.CharField(help_text="The acquirer's id for it.")),
                ("type", models.CharField(help_text="In the acquirer's words.")),
                ("document", models.JSONField(help_text="Only what Till needs of it.")),
                ("created_at", models.DateTimeField(verbose_name="received at")),
                ("handled_at", models.DateTimeField(null=True)),
                (
                    "acquirer",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="acquirers.acquirer",
                    ),
                ),
            ],
            options={
                "verbose_name": "acquirer's event",
                "verbose_name_plural": "acquirers' events",
                "indexes": [
                    models.Index(
                        condition=models.Q(("due_at__isnull", False)),
                        fields=["due_at"],
                        name="inbound_events_due",
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(
                        models.F("acquirer"), models.F("reference"), name="event_stored_once"
                    )
                ],
            },
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="inboundevent",
            trigger=pgtrigger.compiler.Trigger(
                name="event_is_final",
                sql=core.triggers.GuardSql(
                    condition="WHEN ((true) AND (OLD.acquirer_id, OLD.reference, OLD.document) IS DISTINCT FROM (NEW.acquirer_id, NEW.reference, NEW.document))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': acquirer_id, reference, document cannot change';",
                    hash="dd07a9195d21cb5aa7f8cc4945a3a9cedbc9ab74",
                    operation='UPDATE OF "acquirer_id", "reference", "document"',
                    pgid="pgtrigger_event_is_final_36902",
                    table="inbox_inboundevent",
                    when="AFTER",
                ),
            ),
        ),
    ]
