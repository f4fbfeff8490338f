import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models

import core.triggers

# A refund that had settled short counts only for what the bank posted.
SHORT_REFUNDS = """
    UPDATE payments_refund refund SET amount_unposted = line.amount - amount_posted
    FROM settlement_line line
    WHERE source_id = refund.id AND journal_id IS NOT NULL AND amount_posted < line.amount AND (
        line.amount - amount_posted > 1 OR EXISTS (
            SELECT FROM worklist_workexception
            WHERE (kind, subject_id) = ('amount_mismatch', source_id)
                AND starts_with(occasion, result_id)
        )
    );

    UPDATE payments_payment sale SET amount_refunded = amount_refunded - short, state = CASE
        WHEN state <> 'refunded' THEN state
        WHEN settled_at IS NOT NULL THEN 'settled'
        WHEN batch_part_id IS NOT NULL THEN 'settling'
        ELSE 'captured'
    END FROM (
        SELECT payment_id, sum(amount_unposted) AS short FROM payments_refund
        WHERE amount_unposted > 0 AND state <> 'failed' GROUP BY payment_id
    ) refunds WHERE payment_id = sale.id;

    UPDATE payments_payment SET state = 'written_off'
    WHERE written_off_at IS NOT NULL AND state IN ('captured', 'settling', 'settled');
"""


class Migration(migrations.Migration):
    dependencies = [
        ("payments", "0007_short_refunds"),
        ("settlement", "0007_final_amounts"),
    ]

    operations = [
        pgtrigger.migrations.RemoveTrigger(
            model_name="adjustment",
            name="posted_once",
        ),
        migrations.AlterField(
            model_name="adjustment",
            name="status",
            field=models.CharField(
                choices=[
                    ("new", "New"),
                    ("posted", "Posted"),
                    ("unmatched", "Unmatched"),
                    ("booked", "Booked by a person"),
                    ("unbooked", "Its booking is reversed, so it is an unknown line again"),
                ],
                default="new",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="adjustment",
            trigger=pgtrigger.compiler.Trigger(
                name="posted_once",
                sql=core.triggers.GuardSql(
                    condition="WHEN ((OLD.status = 'posted' OR OLD.status = 'booked' AND NEW.status NOT IN ('unmatched', 'unbooked')) AND (OLD.status, OLD.payment_id, OLD.refund_id, OLD.earlier_journal_id, OLD.booked_to_id) IS DISTINCT FROM (NEW.status, NEW.payment_id, NEW.refund_id, NEW.earlier_journal_id, NEW.booked_to_id))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': status, payment_id, refund_id, earlier_journal_id, booked_to_id cannot change';",
                    hash="8c01b4aa4986dbe0346b78cea34377f57ae6af05",
                    operation='UPDATE OF "status", "payment_id", "refund_id", "earlier_journal_id", "booked_to_id"',
                    pgid="pgtrigger_posted_once_3f346",
                    table="settlement_adjustment",
                    when="AFTER",
                ),
            ),
        ),
        migrations.RunSQL(SHORT_REFUNDS, migrations.RunSQL.noop),
    ]
