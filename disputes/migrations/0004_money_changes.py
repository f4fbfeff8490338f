import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models

import core.tenancy
import core.triggers

# A direct store's fee and its tax share one entry. The dispute has the tax while it stands lost.
# Otherwise it follows from the rate of the plan that was in force: fee + tax = fee * (1 + rate).
FROM_JOURNALS = """
    WITH posted AS (
        SELECT journal.source_id AS dispute_id, split_part(posting_key, ':', 3)::int AS sequence,
            min(occurred_at) AS changed_at,
            bool_or(account = 'acquirer_clearing') AS awaits_report,
            coalesce(sum(amount) FILTER (
                WHERE kind = 'chargeback' AND account = 'merchant_payable'), 0) AS debit,
            coalesce(sum(amount) FILTER (
                WHERE kind = 'chargeback_fee' AND account = 'merchant_payable'), 0) AS charged,
            -coalesce(sum(amount) FILTER (WHERE account = 'tax_payable'), 0) AS tax,
            bool_or(account = 'fees_withheld') AS is_direct
        FROM ledger_journal journal JOIN ledger_entry ON journal_id = journal.id
        WHERE kind IN ('chargeback', 'chargeback_fee')
            AND posting_key ~ ('^' || kind || ':[^:]+:[0-9]{1,9}$')
        GROUP BY 1, 2
    )
    INSERT INTO disputes_moneychange (
        merchant_id, dispute_id, sequence, debit, fee, fee_tax, awaits_report, changed_at
    )
    SELECT merchant_id, dispute_id, sequence, debit, charged - split.tax, split.tax, awaits_report,
        changed_at
    FROM posted JOIN disputes_dispute dispute ON dispute.id = dispute_id,
    LATERAL (
        SELECT CASE
            WHEN NOT is_direct THEN posted.tax
            WHEN abs(charged) = fee + fee_tax THEN sign(charged) * fee_tax
            ELSE charged - round(charged * 10000 / (10000 + coalesce((
                SELECT tax_basis_points FROM merchants_feeplan plan
                WHERE plan.merchant_id = dispute.merchant_id AND start_date <= charged_back_on
                ORDER BY start_date DESC LIMIT 1
            ), 0)))
        END AS tax
    ) split
    ORDER BY changed_at, sequence
"""


class Migration(migrations.Migration):
    dependencies = [
        ("disputes", "0003_connector_desks"),
        ("ledger", "0002_initial"),
        ("merchants", "0002_fee_plan_time"),
    ]

    operations = [
        migrations.CreateModel(
            name="MoneyChange",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "sequence",
                    models.PositiveIntegerField(
                        help_text="It ends the posting keys of its journals."
                    ),
                ),
                ("debit", models.BigIntegerField(help_text="Negative when money comes back.")),
                ("fee", models.BigIntegerField()),
                ("fee_tax", models.BigIntegerField()),
                (
                    "awaits_report",
                    models.BooleanField(
                        help_text="The debit stays in clearing until a payout report carries it into a deposit."
                    ),
                ),
                ("changed_at", models.DateTimeField()),
                (
                    "dispute",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="money_changes",
                        to="disputes.dispute",
                    ),
                ),
                (
                    "merchant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="merchants.merchant",
                        verbose_name="store",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        models.F("merchant"),
                        models.F("dispute"),
                        models.F("sequence"),
                        name="one_change_a_step",
                    ),
                    core.tenancy.TenantAccess(
                        column="merchant_id",
                        name="money_change_tenant",
                        privileges="SELECT, INSERT",
                        shared=False,
                    ),
                ],
            },
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="moneychange",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=core.triggers.GuardSql(
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are append-only';",
                    hash="0604044b1279c90e0d3e781ef27a61238dc5b62d",
                    level="STATEMENT",
                    operation="UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_append_only_6cb61",
                    table="disputes_moneychange",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.RunSQL(FROM_JOURNALS, migrations.RunSQL.noop),
    ]
