import pgtrigger.compiler
import pgtrigger.migrations
from django.conf import settings
from django.db import migrations, models

import core.triggers


class Migration(migrations.Migration):
    dependencies = [
        ("settlement", "0006_waivers"),
        ("worklist", "0002_exception_rounds"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        pgtrigger.migrations.RemoveTrigger(
            model_name="resultfile",
            name="payout_is_final",
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="resultfile",
            trigger=pgtrigger.compiler.Trigger(
                name="payout_is_final",
                sql=core.triggers.GuardSql(
                    condition="WHEN ((true) AND (OLD.payout, OLD.other_fees) IS DISTINCT FROM (NEW.payout, NEW.other_fees))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': payout, other_fees cannot change';",
                    hash="2747b12bf7715ab25bc44429c9b8a9a037521209",
                    operation='UPDATE OF "payout", "other_fees"',
                    pgid="pgtrigger_payout_is_final_45f9f",
                    table="settlement_resultfile",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="strayline",
            trigger=pgtrigger.compiler.Trigger(
                name="never_deleted",
                sql=core.triggers.GuardSql(
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are never deleted';",
                    hash="ed4ff0feea4a4b5bf9af734a55947a875d1bb817",
                    level="STATEMENT",
                    operation="DELETE OR TRUNCATE",
                    pgid="pgtrigger_never_deleted_3ed8e",
                    table="settlement_strayline",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="strayline",
            trigger=pgtrigger.compiler.Trigger(
                name="stray_is_final",
                sql=core.triggers.GuardSql(
                    condition="WHEN ((true) AND (OLD.result_id, OLD.kind, OLD.their_id, OLD.amount_posted, OLD.fee_posted) IS DISTINCT FROM (NEW.result_id, NEW.kind, NEW.their_id, NEW.amount_posted, NEW.fee_posted))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': result_id, kind, their_id, amount_posted, fee_posted cannot change';",
                    hash="8162fab47aa2037cfea42c297823b95c348a3083",
                    operation='UPDATE OF "result_id", "kind", "their_id", "amount_posted", "fee_posted"',
                    pgid="pgtrigger_stray_is_final_eda76",
                    table="settlement_strayline",
                    when="AFTER",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="writeoff",
            constraint=models.UniqueConstraint(
                condition=models.Q(("approved_at__isnull", False)),
                fields=("exception",),
                name="approved_once",
            ),
        ),
    ]
