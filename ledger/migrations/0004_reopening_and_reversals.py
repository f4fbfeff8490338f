import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models

import core.ids
import core.tenancy
import core.triggers

# Those that the release's window of time had passed over are queued too.
QUEUE_UNFUNDED = """
    INSERT INTO ledger_unfundedjournal (journal_id)
    SELECT id FROM ledger_journal journal WHERE counts_in_deposit
        AND NOT EXISTS (SELECT FROM funding_deposititem WHERE journal_id = journal.id)
    ORDER BY posted_at;
    SET CONSTRAINTS ALL IMMEDIATE
"""


class Migration(migrations.Migration):
    dependencies = [
        ("funding", "0002_initial"),
        ("ledger", "0003_payout_reports"),
        ("merchants", "0002_fee_plan_time"),
    ]

    operations = [
        migrations.CreateModel(
            name="Reversal",
            fields=[
                (
                    "journal",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        serialize=False,
                        to="ledger.journal",
                    ),
                ),
                (
                    "cause_id",
                    core.ids.IdField(
                        db_index=True, help_text="A later result, an exception or a correction."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="UnfundedJournal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
            ],
        ),
        migrations.RemoveIndex(
            model_name="journal",
            name="journals_to_fund",
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="journal",
            trigger=pgtrigger.compiler.Trigger(
                name="queued_for_funding",
                sql=core.triggers.GuardSql(
                    condition="WHEN (NEW.counts_in_deposit)",
                    func="INSERT INTO ledger_unfundedjournal (journal_id) VALUES (NEW.id); RETURN NULL;",
                    hash="f10addadd0f8c7d3a5346987394b4f1a277ef6b7",
                    operation="INSERT",
                    pgid="pgtrigger_queued_for_funding_a6d78",
                    table="ledger_journal",
                    when="AFTER",
                ),
            ),
        ),
        migrations.AddField(
            model_name="reversal",
            name="merchant",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                to="merchants.merchant",
            ),
        ),
        migrations.AddField(
            model_name="reversal",
            name="original",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="reversed_by",
                to="ledger.journal",
            ),
        ),
        migrations.AddField(
            model_name="unfundedjournal",
            name="journal",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="unfunded",
                to="ledger.journal",
            ),
        ),
        migrations.AddConstraint(
            model_name="reversal",
            constraint=core.tenancy.TenantAccess(
                column="merchant_id", name="reversal_tenant", privileges="SELECT", shared=False
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="reversal",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=core.triggers.GuardSql(
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are append-only';",
                    hash="9ccb78f2ab29d8271ce2527a0fc49b315bfb972a",
                    level="STATEMENT",
                    operation="UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_append_only_99ff3",
                    table="ledger_reversal",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.RunSQL(QUEUE_UNFUNDED, migrations.RunSQL.noop),
    ]
