import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models

import core.triggers


class Migration(migrations.Migration):
    dependencies = [
        ("payments", "0006_stopped_sends"),
    ]

    operations = [
        pgtrigger.migrations.RemoveTrigger(
            model_name="refund",
            name="within_capture",
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="refund",
            name="revived_within_capture",
        ),
        migrations.AddField(
            model_name="refund",
            name="amount_unposted",
            field=models.PositiveBigIntegerField(
                db_default=0,
                default=0,
                help_text="It has settled short by this much, which can be refunded anew.",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="refund",
            trigger=pgtrigger.compiler.Trigger(
                name="within_capture",
                sql=core.triggers.GuardSql(
                    declare="DECLARE most bigint;",
                    func="\n            SELECT amount_captured - amount_disputed - amount_unposted INTO most FROM payments_payment\n            WHERE (id, merchant_id, currency) = (NEW.payment_id, NEW.merchant_id, NEW.currency)\n            FOR NO KEY UPDATE;\n            IF coalesce(most, 0) < (\n                SELECT sum(amount - amount_unposted) FROM payments_refund\n                WHERE payment_id = NEW.payment_id AND state <> 'failed'\n            ) THEN\n                RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': refunds exceed the capture';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="26f204eb438effecc159c04ba17d56754d779bef",
                    operation="INSERT",
                    pgid="pgtrigger_within_capture_8fabd",
                    table="payments_refund",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="refund",
            trigger=pgtrigger.compiler.Trigger(
                name="revived_within_capture",
                sql=core.triggers.GuardSql(
                    condition="WHEN (OLD.state = 'failed' AND NEW.state <> 'failed')",
                    declare="DECLARE most bigint;",
                    func="\n            SELECT amount_captured INTO most FROM payments_payment\n            WHERE (id, merchant_id, currency) = (NEW.payment_id, NEW.merchant_id, NEW.currency)\n            FOR NO KEY UPDATE;\n            IF coalesce(most, 0) < (\n                SELECT sum(amount - amount_unposted) FROM payments_refund\n                WHERE payment_id = NEW.payment_id AND state <> 'failed'\n            ) THEN\n                RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': refunds exceed the capture';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="dfa2a9cf8455f495e6049960af6e263643b531dc",
                    operation='UPDATE OF "state"',
                    pgid="pgtrigger_revived_within_capture_561a5",
                    table="payments_refund",
                    when="AFTER",
                ),
            ),
        ),
    ]
