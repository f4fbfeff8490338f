import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations

import core.triggers


class Migration(migrations.Migration):
    dependencies = [
        ("settlement", "0008_short_refunds_and_unbooked_rows"),
    ]

    operations = [
        pgtrigger.migrations.RemoveTrigger(
            model_name="adjustment",
            name="posted_once",
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="line",
            name="stays_settled",
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="adjustment",
            trigger=pgtrigger.compiler.Trigger(
                name="posted_once",
                sql=core.triggers.GuardSql(
                    condition="WHEN ((OLD.status = 'posted' OR OLD.status = 'booked' AND NEW.status NOT IN ('unmatched', 'unbooked')) AND (OLD.status, OLD.payment_id, OLD.refund_id, OLD.earlier_journal_id, OLD.booked_to_id) IS DISTINCT FROM (NEW.status, NEW.payment_id, NEW.refund_id, NEW.earlier_journal_id, NEW.booked_to_id))",
                    func="IF NEW.status = 'unbooked' AND EXISTS (\n    SELECT FROM ledger_journal JOIN ledger_reversal ON original_id = ledger_journal.id\n    WHERE source_id = OLD.id AND kind = 'adjustment_cleared'\n) THEN RETURN NULL; END IF; RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': status, payment_id, refund_id, earlier_journal_id, booked_to_id cannot change';",
                    hash="e5915c65fc99f6579d1e91dfee58a170392540c6",
                    operation='UPDATE OF "status", "payment_id", "refund_id", "earlier_journal_id", "booked_to_id"',
                    pgid="pgtrigger_posted_once_3f346",
                    table="settlement_adjustment",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="line",
            trigger=pgtrigger.compiler.Trigger(
                name="stays_settled",
                sql=core.triggers.GuardSql(
                    condition="WHEN ((OLD.journal_id IS NOT NULL AND (OLD.status, NEW.status) <> ('settled', 'returned')) AND (OLD.status) IS DISTINCT FROM (NEW.status))",
                    func="IF NEW.status = 'exception' AND NEW.journal_id IS NULL AND EXISTS (\n    SELECT FROM settlement_reopening WHERE (line_id, journal_id) = (OLD.id, OLD.journal_id)\n) OR (OLD.status, NEW.status) = ('returned', 'settled') AND EXISTS (\n    SELECT FROM ledger_journal JOIN ledger_reversal ON original_id = ledger_journal.id\n    WHERE source_id = OLD.source_id AND kind IN ('capture_failed', 'refund_failed')\n) THEN RETURN NULL; END IF; RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': status cannot change';",
                    hash="4c03788469c8a5801be4ef48bd89a23f6b1fc7f8",
                    operation='UPDATE OF "status"',
                    pgid="pgtrigger_stays_settled_a565e",
                    table="settlement_line",
                    when="AFTER",
                ),
            ),
        ),
    ]
