import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations

import core.triggers


class Migration(migrations.Migration):
    dependencies = [
        ("funding", "0008_final_dates"),
    ]

    operations = [
        pgtrigger.migrations.RemoveTrigger(
            model_name="payoutfile",
            name="legal_moves",
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="payoutfile",
            trigger=pgtrigger.compiler.Trigger(
                name="legal_moves",
                sql=core.triggers.GuardSql(
                    condition="WHEN (OLD.state <> NEW.state AND OLD.state || '>' || NEW.state <> ALL ('{ack_receipt>result_applied, ack_receipt>submitted, submitted>ack_receipt, submitted>result_applied, submitted>uploaded, submitted>withdrawn, uploaded>ack_receipt, uploaded>result_applied, uploaded>submitted, uploaded>withdrawn, writing>result_applied, writing>uploaded, writing>withdrawn}'::text[]))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': illegal move from ' || OLD.state || ' to ' || NEW.state || '';",
                    hash="74381306c24f58823ebbc68540218f7f86cb527f",
                    operation='UPDATE OF "state"',
                    pgid="pgtrigger_legal_moves_dd695",
                    table="funding_payoutfile",
                    when="AFTER",
                ),
            ),
        ),
    ]
