import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models

import core.triggers

# Until now, only the text had the amount.
AMOUNTS = """
    UPDATE worklist_workexception SET amount_posted = nullif(nullif(regexp_replace(
        substring(detail FROM 'the bank posted (.*?)[.] See '), '[^0-9]', '', 'g'
    ), '')::bigint, 0)
    WHERE kind = 'amount_mismatch'
"""


class Migration(migrations.Migration):
    dependencies = [
        ("worklist", "0002_exception_rounds"),
    ]

    operations = [
        migrations.AddField(
            model_name="workexception",
            name="amount_posted",
            field=models.PositiveBigIntegerField(
                help_text="For a mismatch: the bank's amount, which it may have corrected since.",
                null=True,
            ),
        ),
        migrations.RunSQL(AMOUNTS, migrations.RunSQL.noop),
        pgtrigger.migrations.AddTrigger(
            model_name="workexception",
            trigger=pgtrigger.compiler.Trigger(
                name="finding_is_final",
                sql=core.triggers.GuardSql(
                    condition="WHEN ((true) AND (OLD.merchant_id, OLD.amount_posted) IS DISTINCT FROM (NEW.merchant_id, NEW.amount_posted))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': merchant_id, amount_posted cannot change';",
                    hash="ddea28708a00bc9aac5ef44724438e723a728082",
                    operation='UPDATE OF "merchant_id", "amount_posted"',
                    pgid="pgtrigger_finding_is_final_34d06",
                    table="worklist_workexception",
                    when="AFTER",
                ),
            ),
        ),
    ]
