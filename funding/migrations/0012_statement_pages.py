import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models

import core.triggers


class Migration(migrations.Migration):
    dependencies = [
        ("funding", "0011_disputed_movements_and_reserves"),
    ]

    operations = [
        migrations.CreateModel(
            name="StatementPage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("closed_on", models.DateField()),
                ("opening", models.BigIntegerField()),
                ("closing", models.BigIntegerField()),
            ],
        ),
        migrations.AddField(
            model_name="expectation",
            name="cleared_at",
            field=models.DateTimeField(
                help_text="When its fee was booked with no entry, as it left nothing to pay.",
                null=True,
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="expectation",
            trigger=pgtrigger.compiler.Trigger(
                name="cleared_once",
                sql=core.triggers.GuardSql(
                    condition="WHEN ((OLD.cleared_at IS NOT NULL) AND (OLD.cleared_at, OLD.entry_id, OLD.amount, OLD.fee) IS DISTINCT FROM (NEW.cleared_at, NEW.entry_id, NEW.amount, NEW.fee))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': cleared_at, entry_id, amount, fee cannot change';",
                    hash="aaef74b56906e8e2065d0381f8ce6f0aaf6fa242",
                    operation='UPDATE OF "cleared_at", "entry_id", "amount", "fee"',
                    pgid="pgtrigger_cleared_once_d244e",
                    table="funding_expectation",
                    when="AFTER",
                ),
            ),
        ),
        migrations.AddField(
            model_name="statementpage",
            name="account",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="pages",
                to="funding.statementaccount",
            ),
        ),
        migrations.AddField(
            model_name="statementpage",
            name="file",
            field=models.ForeignKey(
                help_text="The first to show it.",
                on_delete=django.db.models.deletion.PROTECT,
                related_name="pages",
                to="funding.statementfile",
            ),
        ),
        migrations.AddConstraint(
            model_name="statementpage",
            constraint=models.UniqueConstraint(
                fields=("account", "closed_on", "opening", "closing"), name="page_kept_once"
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="statementpage",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=core.triggers.GuardSql(
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are append-only';",
                    hash="f8a68f9f559cfe83a645afc7b86ff6453a2a739e",
                    level="STATEMENT",
                    operation="UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_append_only_1081b",
                    table="funding_statementpage",
                    when="BEFORE",
                ),
            ),
        ),
    ]
