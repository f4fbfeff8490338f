import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models

import core.triggers


class Migration(migrations.Migration):
    dependencies = [
        ("acquirers", "0004_token_formats"),
        ("merchants", "0003_who_gave_access"),
        ("payments", "0008_pruned_keys"),
    ]

    operations = [
        pgtrigger.migrations.RemoveTrigger(
            model_name="attempt",
            name="outcome_is_final",
        ),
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
            name="revived_within_capture",
        ),
        migrations.AddField(
            model_name="attempt",
            name="amount_to_reverse",
            field=models.PositiveBigIntegerField(
                help_text="What the bank approved, where Till could not take that amount.",
                null=True,
            ),
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(
                condition=models.Q(("raw_code__in", ["captured_outside", "refund_remade"])),
                fields=["acquirer"],
                name="remakes",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="attempt",
            trigger=pgtrigger.compiler.Trigger(
                name="outcome_is_final",
                sql=core.triggers.GuardSql(
                    condition="WHEN ((OLD.processed_at IS NOT NULL) AND (OLD.status, OLD.amount, OLD.amount_to_reverse, OLD.tip, OLD.most_capturable, OLD.provider_ref) IS DISTINCT FROM (NEW.status, NEW.amount, NEW.amount_to_reverse, NEW.tip, NEW.most_capturable, NEW.provider_ref))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': status, amount, amount_to_reverse, tip, most_capturable, provider_ref cannot change';",
                    hash="6a7f0ceed55c90ecad3dabb9141239eac0348da9",
                    operation='UPDATE OF "status", "amount", "amount_to_reverse", "tip", "most_capturable", "provider_ref"',
                    pgid="pgtrigger_outcome_is_final_da5ac",
                    table="payments_attempt",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="payment",
            trigger=pgtrigger.compiler.Trigger(
                name="legal_moves",
                sql=core.triggers.GuardSql(
                    condition="WHEN (OLD.state <> NEW.state AND OLD.state || '>' || NEW.state <> ALL ('{authorized>cancelled, authorized>captured, authorized>expired, captured>refunded, captured>settled, captured>settling, captured>written_off, created>authorized, created>cancelled, created>failed, created>pending, pending>authorized, pending>cancelled, pending>expired, pending>failed, refunded>captured, refunded>settled, refunded>settling, settled>refunded, settled>settling, settled>written_off, settling>captured, settling>refunded, settling>settled, settling>written_off, written_off>captured, written_off>refunded, written_off>settled, written_off>settling}'::text[]))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': illegal move from ' || OLD.state || ' to ' || NEW.state || '';",
                    hash="1d1d5c8a3d50817b04c8af6f36c1b7e6dffdcec8",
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
                    condition="WHEN (OLD.state <> NEW.state AND OLD.state || '>' || NEW.state <> ALL ('{failed>settled, failed>succeeded, pending>failed, pending>succeeded, settled>failed, settled>settling, settling>failed, settling>settled, settling>succeeded, succeeded>failed, succeeded>settling}'::text[]))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': illegal move from ' || OLD.state || ' to ' || NEW.state || '';",
                    hash="038671ccea2a0fccd7075ebd1c175b9d145e02e6",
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
                name="revived_within_capture",
                sql=core.triggers.GuardSql(
                    condition="WHEN (OLD.state = 'failed' AND NEW.state <> 'failed')",
                    declare="DECLARE most bigint;",
                    func="\n            SELECT amount_captured + (SELECT coalesce(sum(amount), 0) FROM payments_attempt WHERE (payment_id, raw_code) = (NEW.payment_id, 'refund_remade')) INTO most FROM payments_payment\n            WHERE (id, merchant_id, currency) = (NEW.payment_id, NEW.merchant_id, NEW.currency)\n            FOR NO KEY UPDATE;\n            IF coalesce(most, 0) < (\n                SELECT sum(amount - amount_unposted) FROM payments_refund\n                WHERE payment_id = NEW.payment_id AND state <> 'failed'\n            ) THEN\n                RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': refunds exceed the capture';\n            END IF;\n            RETURN NULL;\n        ",
                    hash="1b8660909e72fab3675c56444fb388f5b7c5119a",
                    operation='UPDATE OF "state"',
                    pgid="pgtrigger_revived_within_capture_561a5",
                    table="payments_refund",
                    when="AFTER",
                ),
            ),
        ),
    ]
