import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models

import core.ids
import core.tenancy
import core.triggers

# A journal has one account for its differences. If they cancel out, they were roundings.
NAME_THE_BEARERS = """
    UPDATE settlement_line line SET difference_to = coalesce((
        SELECT min(account) FROM ledger_entry WHERE journal_id = line.journal_id
            AND account NOT IN ('acquirer_receivable', 'acquirer_clearing')
    ), 'rounding')
    WHERE journal_id IS NOT NULL AND amount_posted <> amount;

    UPDATE settlement_line line SET difference_to = account
    FROM settlement_writeoff JOIN worklist_workexception raised ON raised.id = exception_id
    WHERE status = 'written_off' AND approved_at IS NOT NULL AND subject_id = source_id;

    UPDATE settlement_line SET awaits_report = false WHERE status = 'returned';

    UPDATE payments_payment sale SET amount_unposted = short FROM (
        SELECT coalesce(payment_id, source_id), sum(abs(line.amount - amount_posted))
        FROM settlement_line line LEFT JOIN payments_refund refund ON refund.id = source_id
        WHERE CASE kind WHEN 'sale' THEN amount_posted < line.amount
                ELSE amount_posted > line.amount END
            AND difference_to IS DISTINCT FROM 'rounding'
        GROUP BY 1
    ) AS lines (id, short)
    WHERE lines.id = sale.id;

    UPDATE payments_refund refund SET written_off_at = approved_at
    FROM ledger_journal failure, settlement_writeoff
    JOIN worklist_workexception raised ON raised.id = exception_id
    WHERE (failure.kind, source_id, occurred_at) = ('refund_failed', refund.id, approved_at)
        AND subject_id IN (refund.id, payment_id);

    SET CONSTRAINTS ALL IMMEDIATE
"""


class Migration(migrations.Migration):
    dependencies = [
        ("merchants", "0002_fee_plan_time"),
        ("payments", "0003_reopening"),
        ("settlement", "0003_repeated_rows"),
    ]

    operations = [
        migrations.CreateModel(
            name="Reopening",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("filed", "Filed"),
                            ("settled", "Settled"),
                            ("exception", "Exception"),
                            ("written_off", "Written Off"),
                            ("returned", "Returned: it failed after it settled"),
                            ("retired", "Retired: sent again, or given up"),
                        ]
                    ),
                ),
                ("amount_posted", models.PositiveBigIntegerField(null=True)),
                ("fee_posted", models.BigIntegerField(null=True)),
                (
                    "difference_to",
                    models.CharField(
                        choices=[
                            ("customer_hold", "Customer Hold"),
                            ("merchant_receivable", "Merchant Receivable"),
                            ("acquirer_clearing", "Acquirer Clearing"),
                            ("acquirer_receivable", "Acquirer Receivable"),
                            ("merchant_payable", "Merchant Payable"),
                            ("fee_revenue", "Fee Revenue"),
                            ("tax_payable", "Tax Payable"),
                            ("fees_withheld", "Fees Withheld"),
                            ("settlement_loss", "Settlement Loss"),
                            ("rounding", "Rounding"),
                            ("merchant_reserve", "Merchant Reserve"),
                            ("payout_in_transit", "Payout In Transit"),
                            ("bank", "Bank"),
                            ("acquirer_fees", "Acquirer Fees"),
                            ("acquirer_reserve", "Acquirer Reserve"),
                            ("unallocated", "Unallocated"),
                        ],
                        null=True,
                    ),
                ),
                (
                    "result_id",
                    core.ids.IdField(help_text="The result file that had answered it.", null=True),
                ),
                (
                    "journal_id",
                    core.ids.IdField(db_index=True, help_text="The journal that had posted it."),
                ),
                (
                    "reversal_id",
                    core.ids.IdField(
                        help_text="The journal that takes that posting back.", unique=True
                    ),
                ),
                (
                    "cause_id",
                    core.ids.IdField(help_text="A later result, an exception or a correction."),
                ),
                ("reopened_by", models.CharField()),
                ("reopened_at", models.DateTimeField()),
                ("reason", models.TextField()),
            ],
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="adjustment",
            name="posted_once",
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="line",
            name="settled_once",
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="line",
            name="stays_settled",
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="strayline",
            name="matched_once",
        ),
        migrations.AddField(
            model_name="adjustment",
            name="booked_to",
            field=models.ForeignKey(
                db_index=False,
                help_text="The store to which a person gave it.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="merchants.merchant",
            ),
        ),
        migrations.AddField(
            model_name="line",
            name="difference_to",
            field=models.CharField(
                choices=[
                    ("customer_hold", "Customer Hold"),
                    ("merchant_receivable", "Merchant Receivable"),
                    ("acquirer_clearing", "Acquirer Clearing"),
                    ("acquirer_receivable", "Acquirer Receivable"),
                    ("merchant_payable", "Merchant Payable"),
                    ("fee_revenue", "Fee Revenue"),
                    ("tax_payable", "Tax Payable"),
                    ("fees_withheld", "Fees Withheld"),
                    ("settlement_loss", "Settlement Loss"),
                    ("rounding", "Rounding"),
                    ("merchant_reserve", "Merchant Reserve"),
                    ("payout_in_transit", "Payout In Transit"),
                    ("bank", "Bank"),
                    ("acquirer_fees", "Acquirer Fees"),
                    ("acquirer_reserve", "Acquirer Reserve"),
                    ("unallocated", "Unallocated"),
                ],
                help_text="The account that took what the bank did not post.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="line",
            name="awaits_report",
            field=models.BooleanField(
                help_text="If it is returned: a payout report is to carry the money back.",
                null=True,
            ),
        ),
        migrations.RunSQL(NAME_THE_BEARERS, migrations.RunSQL.noop),
        pgtrigger.migrations.AddTrigger(
            model_name="adjustment",
            trigger=pgtrigger.compiler.Trigger(
                name="posted_once",
                sql=core.triggers.GuardSql(
                    condition="WHEN ((OLD.status = 'posted' OR OLD.status = 'booked' AND NEW.status <> 'unmatched') AND (OLD.status, OLD.payment_id, OLD.refund_id, OLD.earlier_journal_id, OLD.booked_to_id) IS DISTINCT FROM (NEW.status, NEW.payment_id, NEW.refund_id, NEW.earlier_journal_id, NEW.booked_to_id))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': status, payment_id, refund_id, earlier_journal_id, booked_to_id cannot change';",
                    hash="bd5bd851c8c076ecae945770b622ab00f4b45ac9",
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
                name="settled_once",
                sql=core.triggers.GuardSql(
                    condition="WHEN ((OLD.journal_id IS NOT NULL) AND (OLD.amount_posted, OLD.fee_posted, OLD.difference_to, OLD.journal_id) IS DISTINCT FROM (NEW.amount_posted, NEW.fee_posted, NEW.difference_to, NEW.journal_id))",
                    func="IF NEW.status = 'exception' AND NEW.journal_id IS NULL AND EXISTS (\n    SELECT FROM settlement_reopening WHERE (line_id, journal_id) = (OLD.id, OLD.journal_id)\n) THEN RETURN NULL; END IF; RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': amount_posted, fee_posted, difference_to, journal_id cannot change';",
                    hash="b16945ef9c7b672e62681cd68a9cf703ce1c1c5b",
                    operation='UPDATE OF "amount_posted", "fee_posted", "difference_to", "journal_id"',
                    pgid="pgtrigger_settled_once_d9c8d",
                    table="settlement_line",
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
                    func="IF NEW.status = 'exception' AND NEW.journal_id IS NULL AND EXISTS (\n    SELECT FROM settlement_reopening WHERE (line_id, journal_id) = (OLD.id, OLD.journal_id)\n) THEN RETURN NULL; END IF; RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': status cannot change';",
                    hash="3fb1f84268d753b91a142a7c6550baca30567ee6",
                    operation='UPDATE OF "status"',
                    pgid="pgtrigger_stays_settled_a565e",
                    table="settlement_line",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="strayline",
            trigger=pgtrigger.compiler.Trigger(
                name="matched_once",
                sql=core.triggers.GuardSql(
                    condition="WHEN ((OLD.matched_line_id IS NOT NULL AND NEW.matched_line_id IS NOT NULL) AND (OLD.matched_line_id) IS DISTINCT FROM (NEW.matched_line_id))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': matched_line_id cannot change';",
                    hash="ccd82d6ecdc901dfc1b85612a8a54d4719f87016",
                    operation='UPDATE OF "matched_line_id"',
                    pgid="pgtrigger_matched_once_d4024",
                    table="settlement_strayline",
                    when="AFTER",
                ),
            ),
        ),
        migrations.AddField(
            model_name="reopening",
            name="line",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="reopenings",
                to="settlement.line",
            ),
        ),
        migrations.AddField(
            model_name="reopening",
            name="merchant",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                to="merchants.merchant",
                verbose_name="store",
            ),
        ),
        migrations.AddConstraint(
            model_name="reopening",
            constraint=models.UniqueConstraint(
                models.F("line"), models.F("journal_id"), name="posting_taken_back_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="reopening",
            constraint=core.tenancy.TenantAccess(
                column="merchant_id", name="reopening_tenant", privileges="SELECT", shared=False
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="reopening",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=core.triggers.GuardSql(
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are append-only';",
                    hash="f5add3a74532a8550c1ac0d78940cb292d759cfa",
                    level="STATEMENT",
                    operation="UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_append_only_d6e26",
                    table="settlement_reopening",
                    when="BEFORE",
                ),
            ),
        ),
    ]
