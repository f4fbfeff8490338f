import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models

import core.triggers


class Migration(migrations.Migration):
    dependencies = [
        ("funding", "0003_payout_reports"),
    ]

    operations = [
        pgtrigger.migrations.RemoveTrigger(
            model_name="deposit",
            name="legal_moves",
        ),
        migrations.AddField(
            model_name="deposit",
            name="confirmed_by",
            field=models.CharField(help_text="Who said that the acquirer had paid it.", null=True),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="deposit",
            trigger=pgtrigger.compiler.Trigger(
                name="legal_moves",
                sql=core.triggers.GuardSql(
                    condition="WHEN (OLD.state <> NEW.state AND OLD.state || '>' || NEW.state <> ALL ('{due>carried, due>paid, due>sent, paid>due, paid>returned, sent>paid, sent>returned}'::text[]))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': illegal move from ' || OLD.state || ' to ' || NEW.state || '';",
                    hash="a158892eb6cc58d3d867399c692ace38e37fef02",
                    operation='UPDATE OF "state"',
                    pgid="pgtrigger_legal_moves_806d1",
                    table="funding_deposit",
                    when="AFTER",
                ),
            ),
        ),
    ]
