import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models

import core.triggers


class Migration(migrations.Migration):
    dependencies = [
        ("funding", "0004_confirmed_by"),
    ]

    operations = [
        pgtrigger.migrations.RemoveTrigger(
            model_name="bankentry",
            name="matched_once",
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="expectation",
            name="met_once",
        ),
        migrations.AddField(
            model_name="bankentry",
            name="examined_at",
            field=models.DateTimeField(help_text="When Till first tried to match it.", null=True),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="bankentry",
            trigger=pgtrigger.compiler.Trigger(
                name="matched_once",
                sql=core.triggers.GuardSql(
                    condition="WHEN ((OLD.matched_by IS NOT NULL AND NEW.matched_by IS NOT NULL) AND (OLD.matched_by, OLD.difference) IS DISTINCT FROM (NEW.matched_by, NEW.difference))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': matched_by, difference cannot change';",
                    hash="1aa3a015585ce92d01250f02c18e3dbfae9c27b8",
                    operation='UPDATE OF "matched_by", "difference"',
                    pgid="pgtrigger_matched_once_6ae3b",
                    table="funding_bankentry",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="expectation",
            trigger=pgtrigger.compiler.Trigger(
                name="met_once",
                sql=core.triggers.GuardSql(
                    condition="WHEN ((OLD.entry_id IS NOT NULL AND NEW.entry_id IS NOT NULL) AND (OLD.entry_id, OLD.amount, OLD.fee) IS DISTINCT FROM (NEW.entry_id, NEW.amount, NEW.fee))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': entry_id, amount, fee cannot change';",
                    hash="d7cf6a60269e1eca41013642c312f2b8828eed34",
                    operation='UPDATE OF "entry_id", "amount", "fee"',
                    pgid="pgtrigger_met_once_bc576",
                    table="funding_expectation",
                    when="AFTER",
                ),
            ),
        ),
    ]
