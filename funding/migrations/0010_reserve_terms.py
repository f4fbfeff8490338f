import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models

import core.triggers


class Migration(migrations.Migration):
    dependencies = [
        ("funding", "0009_doubted_receipts"),
    ]

    operations = [
        pgtrigger.migrations.RemoveTrigger(
            model_name="reserve",
            name="amount_is_final",
        ),
        migrations.AddField(
            model_name="reserve",
            name="basis_points",
            field=models.PositiveIntegerField(
                help_text="The store's terms at the time. Stored format 1 did not keep them.",
                null=True,
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="reserve",
            trigger=pgtrigger.compiler.Trigger(
                name="amount_is_final",
                sql=core.triggers.GuardSql(
                    condition="WHEN ((true) AND (OLD.amount, OLD.basis_points, OLD.release_date) IS DISTINCT FROM (NEW.amount, NEW.basis_points, NEW.release_date))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': amount, basis_points, release_date cannot change';",
                    hash="393fb001b18feb3ea3c07eb84053223a270b507b",
                    operation='UPDATE OF "amount", "basis_points", "release_date"',
                    pgid="pgtrigger_amount_is_final_34576",
                    table="funding_reserve",
                    when="AFTER",
                ),
            ),
        ),
    ]
