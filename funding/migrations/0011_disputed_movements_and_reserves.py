import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models

import core.triggers


class Migration(migrations.Migration):
    dependencies = [
        ("funding", "0010_reserve_terms"),
    ]

    operations = [
        pgtrigger.migrations.RemoveTrigger(
            model_name="reserve",
            name="amount_is_final",
        ),
        migrations.AddField(
            model_name="bankentry",
            name="disputed",
            field=models.JSONField(
                editable=False,
                help_text="What its last mismatch named: each movement's amount.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="reserve",
            name="sales_held_before",
            field=models.PositiveBigIntegerField(
                help_text="Sales that bear none of it, as they replace others that bore one.",
                null=True,
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="reserve",
            trigger=pgtrigger.compiler.Trigger(
                name="amount_is_final",
                sql=core.triggers.GuardSql(
                    condition="WHEN ((true) AND (OLD.amount, OLD.basis_points, OLD.sales_held_before, OLD.release_date) IS DISTINCT FROM (NEW.amount, NEW.basis_points, NEW.sales_held_before, NEW.release_date))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': amount, basis_points, sales_held_before, release_date cannot change';",
                    hash="15216e0c60833479729403b627e58f4a0e48fb85",
                    operation='UPDATE OF "amount", "basis_points", "sales_held_before", "release_date"',
                    pgid="pgtrigger_amount_is_final_34576",
                    table="funding_reserve",
                    when="AFTER",
                ),
            ),
        ),
    ]
