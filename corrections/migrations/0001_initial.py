import django.db.models.deletion
import django_fsm
import pgtrigger.compiler
import pgtrigger.migrations
from django.conf import settings
from django.db import migrations, models

import core.ids
import core.tenancy
import core.triggers


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("acquirers", "0003_readers"),
        ("funding", "0005_reopening_and_reversals"),
        ("merchants", "0002_fee_plan_time"),
        ("payments", "0003_reopening"),
        ("worklist", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Correction",
            fields=[
                ("id", core.ids.IdField(prefix="cor", primary_key=True, serialize=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[("manual_journal", "Manual Journal"), ("reversal", "Reversal")]
                    ),
                ),
                (
                    "state",
                    django_fsm.FSMField(
                        choices=[
                            ("proposed", "Awaiting approval"),
                            ("approved", "Approved"),
                            ("declined", "Declined"),
                        ],
                        default="proposed",
                        max_length=50,
                        protected=True,
                    ),
                ),
                ("summary", models.TextField(verbose_name="what it does")),
                ("reason", models.TextField()),
                ("currency", models.CharField(max_length=3, null=True)),
                ("amount", models.PositiveBigIntegerField(null=True)),
                (
                    "debit",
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
                    "credit",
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
                ("proposed_at", models.DateTimeField()),
                ("decided_at", models.DateTimeField(null=True)),
                (
                    "acquirer",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="acquirers.acquirer",
                    ),
                ),
                (
                    "bank_entry",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="funding.bankentry",
                    ),
                ),
                (
                    "decided_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "deposit",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="corrections",
                        to="funding.deposit",
                    ),
                ),
                (
                    "exception",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="worklist.workexception",
                    ),
                ),
                (
                    "manual_journal",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="corrections.correction",
                    ),
                ),
                (
                    "merchant",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="merchants.merchant",
                        verbose_name="store",
                    ),
                ),
                (
                    "payment",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="corrections",
                        to="payments.payment",
                    ),
                ),
                (
                    "proposed_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "permissions": [("approve_correction", "Can approve another's correction")],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(
                                ("amount__gt", 0),
                                ("kind", "manual_journal"),
                                ("amount__isnull", False),
                                ("credit__isnull", False),
                                ("currency__isnull", False),
                                ("debit__isnull", False),
                                ("bank_entry__isnull", True),
                                ("deposit__isnull", True),
                                ("exception__isnull", True),
                                ("manual_journal__isnull", True),
                            ),
                            models.Q(
                                ("kind", "reversal"),
                                ("amount__isnull", True),
                                ("credit__isnull", True),
                                ("currency__isnull", True),
                                ("debit__isnull", True),
                                models.Q(
                                    models.Q(
                                        models.Q(("exception__isnull", True), _negated=True),
                                        ("bank_entry__isnull", True),
                                        ("deposit__isnull", True),
                                        ("manual_journal__isnull", True),
                                    ),
                                    models.Q(
                                        models.Q(("deposit__isnull", True), _negated=True),
                                        ("bank_entry__isnull", True),
                                        ("exception__isnull", True),
                                        ("manual_journal__isnull", True),
                                    ),
                                    models.Q(
                                        models.Q(("bank_entry__isnull", True), _negated=True),
                                        ("deposit__isnull", True),
                                        ("exception__isnull", True),
                                        ("manual_journal__isnull", True),
                                    ),
                                    models.Q(
                                        models.Q(("manual_journal__isnull", True), _negated=True),
                                        ("bank_entry__isnull", True),
                                        ("deposit__isnull", True),
                                        ("exception__isnull", True),
                                    ),
                                    _connector="OR",
                                ),
                            ),
                            _connector="OR",
                        ),
                        name="correction_is_whole",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("state", "approved"), _negated=True),
                            models.Q(
                                ("decided_by__isnull", False),
                                models.Q(("decided_by", models.F("proposed_by")), _negated=True),
                            ),
                            _connector="OR",
                        ),
                        name="correction_takes_two",
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("kind", "reversal"), ("state", "proposed")),
                        fields=("exception", "deposit", "bank_entry", "manual_journal"),
                        name="one_reversal_awaits_approval",
                        nulls_distinct=False,
                    ),
                    core.tenancy.TenantAccess(
                        column="merchant_id",
                        name="correction_tenant",
                        privileges="SELECT",
                        shared=False,
                    ),
                ],
            },
            bases=(django_fsm.FSMModelMixin, models.Model),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="correction",
            trigger=pgtrigger.compiler.Trigger(
                name="starts_at_default",
                sql=core.triggers.GuardSql(
                    condition="WHEN (NEW.state <> 'proposed')",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': a new row starts as proposed';",
                    hash="261610adb3fe663c4f678a5b2c0dbc67fa6b4806",
                    operation="INSERT",
                    pgid="pgtrigger_starts_at_default_e10f0",
                    table="corrections_correction",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="correction",
            trigger=pgtrigger.compiler.Trigger(
                name="legal_moves",
                sql=core.triggers.GuardSql(
                    condition="WHEN (OLD.state <> NEW.state AND OLD.state || '>' || NEW.state <> ALL ('{proposed>approved, proposed>declined}'::text[]))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': illegal move from ' || OLD.state || ' to ' || NEW.state || '';",
                    hash="aa3c78390884a49c6847bde0383a5a29f2e07a99",
                    operation='UPDATE OF "state"',
                    pgid="pgtrigger_legal_moves_e8993",
                    table="corrections_correction",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="correction",
            trigger=pgtrigger.compiler.Trigger(
                name="never_deleted",
                sql=core.triggers.GuardSql(
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are never deleted';",
                    hash="99fe75509c6e06252b981ba58bbaa27e44a858d3",
                    level="STATEMENT",
                    operation="DELETE OR TRUNCATE",
                    pgid="pgtrigger_never_deleted_c3c12",
                    table="corrections_correction",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="correction",
            trigger=pgtrigger.compiler.Trigger(
                name="proposal_is_final",
                sql=core.triggers.GuardSql(
                    condition="WHEN ((true) AND (OLD.kind, OLD.summary, OLD.reason, OLD.merchant_id, OLD.payment_id, OLD.acquirer_id, OLD.currency, OLD.amount, OLD.debit, OLD.credit, OLD.exception_id, OLD.deposit_id, OLD.bank_entry_id, OLD.manual_journal_id, OLD.proposed_by_id) IS DISTINCT FROM (NEW.kind, NEW.summary, NEW.reason, NEW.merchant_id, NEW.payment_id, NEW.acquirer_id, NEW.currency, NEW.amount, NEW.debit, NEW.credit, NEW.exception_id, NEW.deposit_id, NEW.bank_entry_id, NEW.manual_journal_id, NEW.proposed_by_id))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': kind, summary, reason, merchant_id, payment_id, acquirer_id, currency, amount, debit, credit, exception_id, deposit_id, bank_entry_id, manual_journal_id, proposed_by_id cannot change';",
                    hash="a81e58d4a661546c3a0cf7de88806213978c3cbf",
                    operation='UPDATE OF "kind", "summary", "reason", "merchant_id", "payment_id", "acquirer_id", "currency", "amount", "debit", "credit", "exception_id", "deposit_id", "bank_entry_id", "manual_journal_id", "proposed_by_id"',
                    pgid="pgtrigger_proposal_is_final_972ae",
                    table="corrections_correction",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="correction",
            trigger=pgtrigger.compiler.Trigger(
                name="decided_once",
                sql=core.triggers.GuardSql(
                    condition="WHEN ((OLD.state <> 'proposed') AND (OLD.decided_by_id, OLD.decided_at) IS DISTINCT FROM (NEW.decided_by_id, NEW.decided_at))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': decided_by_id, decided_at cannot change';",
                    hash="f07f39c8c8a308e2db861fd5ed3b7a5a1e428725",
                    operation='UPDATE OF "decided_by_id", "decided_at"',
                    pgid="pgtrigger_decided_once_4d71a",
                    table="corrections_correction",
                    when="AFTER",
                ),
            ),
        ),
    ]
