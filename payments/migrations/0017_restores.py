import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models

import core.ids
import core.tenancy
import core.triggers


class Migration(migrations.Migration):
    dependencies = [
        ("acquirers", "0005_restores"),
        ("merchants", "0004_labels"),
        ("payments", "0016_labels"),
    ]

    operations = [
        migrations.CreateModel(
            name="AcquirerRecord",
            fields=[
                ("id", core.ids.IdField(prefix="rec", primary_key=True, serialize=False)),
                ("source", models.CharField(help_text="What first told of it.")),
                (
                    "type",
                    models.CharField(
                        choices=[
                            ("authorize", "Authorize"),
                            ("increment", "Increment"),
                            ("capture", "Capture"),
                            ("cancel", "Cancel"),
                            ("refund", "Refund"),
                            ("inquire", "Inquire"),
                        ]
                    ),
                ),
                ("hold_ref", models.CharField(null=True, verbose_name="hold's reference")),
                ("reference", models.CharField(help_text="A refund's own. Otherwise the hold's.")),
                (
                    "occurrence",
                    models.PositiveIntegerField(
                        help_text="Among equal refunds, where a refund has no reference of its own."
                    ),
                ),
                ("amount", models.PositiveBigIntegerField()),
                ("currency", models.CharField(max_length=3)),
                ("occurred_at", models.DateTimeField()),
                ("store", models.CharField(null=True, verbose_name="store, as stated")),
                ("terminal", models.CharField(null=True, verbose_name="terminal, as stated")),
                (
                    "stated_payment_id",
                    core.ids.IdField(null=True, verbose_name="payment, as stated"),
                ),
                ("stated_refund_id", core.ids.IdField(null=True, verbose_name="refund, as stated")),
                ("key_mark", core.ids.IdField(null=True)),
                ("bank_key", core.ids.IdField(null=True)),
                ("stan", models.PositiveIntegerField(null=True, verbose_name="STAN")),
                ("tip", models.PositiveBigIntegerField(null=True)),
                (
                    "is_filed",
                    models.BooleanField(default=False, help_text="One of Till's own files has it."),
                ),
                ("is_checkout", models.BooleanField(default=False)),
                ("token", models.CharField(null=True)),
                ("card_brand", models.CharField(null=True)),
                ("card_last4", models.CharField(max_length=4, null=True)),
                ("approval_code", models.CharField(null=True)),
                ("network_transaction_id", models.CharField(null=True)),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("rebuilt", "Rebuilt"),
                            ("known", "The books needed no change"),
                            ("unproved", "It needs a person"),
                        ],
                        default="waiting",
                    ),
                ),
                ("decided_at", models.DateTimeField(null=True)),
                (
                    "began_payment",
                    models.BooleanField(
                        default=False,
                        help_text="The payment was made from it, and has no idempotency key.",
                    ),
                ),
                (
                    "repeated_at",
                    models.DateTimeField(
                        help_text="When a request came that repeated it, or may have.", null=True
                    ),
                ),
                (
                    "acquirer",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="acquirers.acquirer",
                    ),
                ),
                (
                    "attempt",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="payments.attempt",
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
                        related_name="records",
                        to="payments.payment",
                    ),
                ),
            ],
            options={
                "verbose_name": "acquirer's record",
                "indexes": [
                    models.Index(fields=["hold_ref"], name="records_by_hold"),
                    models.Index(
                        condition=models.Q(("outcome__in", ["waiting", "unproved"])),
                        fields=["outcome"],
                        name="undecided_records",
                    ),
                    models.Index(
                        condition=models.Q(("began_payment", True)),
                        fields=["key_mark"],
                        name="rebuilt_by_key_mark",
                    ),
                    models.Index(
                        condition=models.Q(("began_payment", True)),
                        fields=["bank_key"],
                        name="rebuilt_by_bank_key",
                    ),
                    models.Index(
                        condition=models.Q(("began_payment", True)),
                        fields=["token"],
                        name="rebuilt_by_token",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        models.F("acquirer"),
                        models.F("reference"),
                        models.F("type"),
                        models.F("amount"),
                        models.F("occurrence"),
                        name="record_kept_once",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("outcome", "rebuilt"), _negated=True),
                            models.Q(("attempt__isnull", False), ("payment__isnull", False)),
                            _connector="OR",
                        ),
                        name="rebuilt_record_has_its_attempt",
                    ),
                    core.tenancy.TenantAccess(
                        column="merchant_id",
                        name="record_tenant",
                        privileges="SELECT, UPDATE (repeated_at)",
                        shared=False,
                    ),
                ],
            },
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="acquirerrecord",
            trigger=pgtrigger.compiler.Trigger(
                name="never_deleted",
                sql=core.triggers.GuardSql(
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are never deleted';",
                    hash="bfe16a0ab2936b24aa0e0131e0b84b56a925f0be",
                    level="STATEMENT",
                    operation="DELETE OR TRUNCATE",
                    pgid="pgtrigger_never_deleted_2a38f",
                    table="payments_acquirerrecord",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="acquirerrecord",
            trigger=pgtrigger.compiler.Trigger(
                name="call_is_final",
                sql=core.triggers.GuardSql(
                    condition="WHEN ((true) AND (OLD.acquirer_id, OLD.type, OLD.reference, OLD.amount) IS DISTINCT FROM (NEW.acquirer_id, NEW.type, NEW.reference, NEW.amount))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': acquirer_id, type, reference, amount cannot change';",
                    hash="b1ab976d10cb7e124816878956b1768467904910",
                    operation='UPDATE OF "acquirer_id", "type", "reference", "amount"',
                    pgid="pgtrigger_call_is_final_15764",
                    table="payments_acquirerrecord",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="acquirerrecord",
            trigger=pgtrigger.compiler.Trigger(
                name="rebuilt_once",
                sql=core.triggers.GuardSql(
                    condition="WHEN ((OLD.outcome = 'rebuilt') AND (OLD.outcome, OLD.payment_id, OLD.attempt_id) IS DISTINCT FROM (NEW.outcome, NEW.payment_id, NEW.attempt_id))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': outcome, payment_id, attempt_id cannot change';",
                    hash="ce0f8d2fdfd3cee99c9c01a8381d0b81b1f96325",
                    operation='UPDATE OF "outcome", "payment_id", "attempt_id"',
                    pgid="pgtrigger_rebuilt_once_6ac44",
                    table="payments_acquirerrecord",
                    when="AFTER",
                ),
            ),
        ),
    ]
