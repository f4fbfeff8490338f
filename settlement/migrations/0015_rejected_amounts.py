import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models

import core.triggers


class Migration(migrations.Migration):
    dependencies = [
        ("settlement", "0014_lines_matched_anew"),
    ]

    operations = [
        pgtrigger.migrations.RemoveTrigger(
            model_name="strayline",
            name="stray_is_final",
        ),
        migrations.AddField(
            model_name="strayline",
            name="amount_rejected",
            field=models.PositiveBigIntegerField(
                help_text="What a rejection names. It tells which posting is taken back.", null=True
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="strayline",
            trigger=pgtrigger.compiler.Trigger(
                name="stray_is_final",
                sql=core.triggers.GuardSql(
                    condition="WHEN ((true) AND (OLD.result_id, OLD.kind, OLD.their_id, OLD.amount_posted, OLD.fee_posted, OLD.amount_rejected) IS DISTINCT FROM (NEW.result_id, NEW.kind, NEW.their_id, NEW.amount_posted, NEW.fee_posted, NEW.amount_rejected))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': result_id, kind, their_id, amount_posted, fee_posted, amount_rejected cannot change';",
                    hash="4ccfb412c9b4a49f4c1455f99f6f4c0cc84bbb73",
                    operation='UPDATE OF "result_id", "kind", "their_id", "amount_posted", "fee_posted", "amount_rejected"',
                    pgid="pgtrigger_stray_is_final_eda76",
                    table="settlement_strayline",
                    when="AFTER",
                ),
            ),
        ),
    ]
