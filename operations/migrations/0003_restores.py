import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models

import core.triggers


class Migration(migrations.Migration):
    dependencies = [
        ("payments", "0017_restores"),
        ("acquirers", "0004_token_formats"),
        ("operations", "0002_audit_runs"),
    ]

    operations = [
        migrations.CreateModel(
            name="Gap",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "copy",
                    models.CharField(
                        help_text="The copy of the database that has it.", unique=True
                    ),
                ),
                (
                    "began_at",
                    models.DateTimeField(
                        help_text="Empty if the books were empty then.", null=True
                    ),
                ),
                ("noticed_at", models.DateTimeField()),
                ("cause", models.TextField()),
                ("resumed_at", models.DateTimeField(null=True)),
            ],
            options={
                "verbose_name": "restore",
            },
        ),
        migrations.CreateModel(
            name="GapReport",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField()),
                (
                    "covers_from",
                    models.DateTimeField(help_text="The gap's start, as it was then.", null=True),
                ),
                (
                    "records",
                    models.PositiveIntegerField(help_text="With those that the books had already."),
                ),
                ("received_at", models.DateTimeField()),
                ("uploaded_by", models.CharField(null=True)),
            ],
            options={
                "verbose_name": "acquirer's report",
            },
        ),
        migrations.CreateModel(
            name="Pulse",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "number",
                    models.PositiveBigIntegerField(help_text="The witness is told each one."),
                ),
                ("beat_at", models.DateTimeField()),
                (
                    "silences",
                    models.JSONField(
                        default=dict,
                        help_text="For each bank that has yet to be asked about a silence, when that began.",
                    ),
                ),
            ],
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="gap",
            trigger=pgtrigger.compiler.Trigger(
                name="never_deleted",
                sql=core.triggers.GuardSql(
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are never deleted';",
                    hash="315e27c8954207593e18ba90f68ff878a808f4c2",
                    level="STATEMENT",
                    operation="DELETE OR TRUNCATE",
                    pgid="pgtrigger_never_deleted_fdd64",
                    table="operations_gap",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.AddField(
            model_name="gapreport",
            name="acquirer",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="acquirers.acquirer",
            ),
        ),
        migrations.AddField(
            model_name="gapreport",
            name="gap",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="reports",
                to="operations.gap",
                verbose_name="restore",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="gapreport",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=core.triggers.GuardSql(
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are append-only';",
                    hash="9634b1410d59775b6bcd7064be4739638fbfd72b",
                    level="STATEMENT",
                    operation="UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_append_only_0a556",
                    table="operations_gapreport",
                    when="BEFORE",
                ),
            ),
        ),
        # Books that are restored from an earlier release's backup have had no pulse.
        migrations.RunSQL(
            "INSERT INTO operations_pulse (id, number, beat_at, silences)"
            " SELECT 1, 0, max(created_at), '{}' FROM payments_payment HAVING count(*) > 0",
            migrations.RunSQL.noop,
        ),
    ]
