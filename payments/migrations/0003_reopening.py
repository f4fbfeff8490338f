import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models

import core.triggers


class Migration(migrations.Migration):
    dependencies = [
        ("payments", "0002_checkouts"),
    ]

    operations = [
        pgtrigger.migrations.RemoveTrigger(
            model_name="payment",
            name="legal_moves",
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="refund",
            name="legal_moves",
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="refund",
            name="within_capture",
        ),
        migrations.AddField(
            model_name="payment",
            name="amount_unposted",
            field=models.PositiveBigIntegerField(
                db_default=0, default=0, help_text="Of the capture, what the bank did not post."
            ),
        ),
        migrations.AddField(
            model_name="payment",
            name="network_transaction_id",
            field=models.CharField(help_text="The card network's.", null=True),
        ),
        migrations.AddField(
            model_name="refund",
            name="written_off_at",
            field=models.DateTimeField(
                help_text="It failed because a person gave it up, or gave up its sale.", null=True
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="payment",
            trigger=pgtrigger.compiler.Trigger(
                name="legal_moves",
                sql=core.triggers.GuardSql(
                    condition="WHEN (OLD.state <> NEW.state AND OLD.state || '>' || NEW.state <> ALL ('{authorized>cancelled, authorized>captured, authorized>expired, captured>refunded, captured>settled, captured>settling, captured>written_off, created>authorized, created>cancelled, created>failed, created>pending, pending>authorized, pending>cancelled, pending>expired, pending>failed, refunded>captured, refunded>settled, refunded>settling, settled>refunded, settled>settling, settled>written_off, settling>captured, settling>refunded, settling>settled, settling>written_off, written_off>settling}'::text[]))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': illegal move from ' || OLD.state || ' to ' || NEW.state || '';",
                    hash="6d5e3168289e333d1f26350b4f2fd750ec0087f9",
                    operation='UPDATE OF "state"',
                    pgid="pgtrigger_legal_moves_64595",
                    table="payments_payment",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="refund",
            trigger=pgtrigger.compiler.Trigger(
                name="legal_moves",
                sql=core.triggers.GuardSql(
                    condition="WHEN (OLD.state <> NEW.state AND OLD.state || '>' || NEW.state <> ALL ('{failed>succeeded, pending>failed, pending>succeeded, settled>failed, settled>settling, settling>failed, settling>settled, settling>succeeded, succeeded>failed, succeeded>settling}'::text[]))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': illegal move from ' || OLD.state || ' to ' || NEW.state || '';",
                    hash="733c5c8bcc5fa69cecada8d9e495164cb51857d2",
                    operation='UPDATE OF "state"',
                    pgid="pgtrigger_legal_moves_ff9bf",
                    table="payments_refund",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="refund",
            trigger=pgtrigger.compiler.Trigger(
                name="within_capture",
                sql=core.triggers.GuardSql(
                    declare="DECLARE most bigint;",
                    func="\n            SELECT amount_captured - amount_disputed - amount_unposted INTO most FROM payments_payment\n            WHERE (id, merchant_id, currency) = (NEW.payment_id, NEW.merchant_id, NEW.currency)\n            FOR NO KEY UPDATE;\n            IF coalesce(most, 0) < (\n                SELECT sum(amount) FROM payments_refund\n                WHERE payment_id = NEW.payment_id AND state <> 'failed'\n            ) THEN\n                RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': refunds exceed the capture';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="ac96a33279a228f6471e932ddde703edbe851f5d",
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
                    func="\n            SELECT amount_captured INTO most FROM payments_payment\n            WHERE (id, merchant_id, currency) = (NEW.payment_id, NEW.merchant_id, NEW.currency)\n            FOR NO KEY UPDATE;\n            IF coalesce(most, 0) < (\n                SELECT sum(amount) FROM payments_refund\n                WHERE payment_id = NEW.payment_id AND state <> 'failed'\n            ) THEN\n                RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': refunds exceed the capture';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="fdc7ce3ce287762f4ec8e24ae0e562e0b75026f6",
                    operation='UPDATE OF "state"',
                    pgid="pgtrigger_revived_within_capture_561a5",
                    table="payments_refund",
                    when="AFTER",
                ),
            ),
        ),
    ]
