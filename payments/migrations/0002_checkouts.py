import django_fsm
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models

import core.triggers

PURPOSES = """
    UPDATE payments_attempt SET purpose = CASE type
        WHEN 'authorize' THEN 'hold'
        WHEN 'increment' THEN CASE WHEN leads_to_capture THEN 'tip' ELSE 'raise' END
        WHEN 'cancel' THEN CASE WHEN is_precaution THEN 'precaution' ELSE 'undo' END
        WHEN 'inquire' THEN 'inquiry'
        ELSE type
    END;
    SET CONSTRAINTS ALL IMMEDIATE;
"""


class Migration(migrations.Migration):
    dependencies = [
        ("acquirers", "0003_readers"),
        ("merchants", "0001_initial"),
        ("payments", "0001_initial"),
    ]

    operations = [
        pgtrigger.migrations.RemoveTrigger(
            model_name="attempt",
            name="call_is_final",
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="payment",
            name="legal_moves",
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="payment",
            name="order_is_final",
        ),
        migrations.RemoveConstraint(
            model_name="attempt",
            name="processed_exactly_when_resolved",
        ),
        migrations.RemoveConstraint(
            model_name="attempt",
            name="one_unresolved_change_to_a_hold",
        ),
        migrations.RemoveConstraint(
            model_name="payment",
            name="authorized_holds_money",
        ),
        migrations.RemoveIndex(
            model_name="payment",
            name="unusual_payments",
        ),
        migrations.RemoveIndex(
            model_name="payment",
            name="payments_by_intent",
        ),
        migrations.AddField(
            model_name="attempt",
            name="purpose",
            field=models.CharField(
                choices=[
                    ("hold", "Hold an amount on a card"),
                    ("checkout", "Collect a card on a reader"),
                    ("raise", "Hold more for a tab"),
                    ("tip", "Hold more for a tip, and then capture"),
                    ("capture", "Take the held money"),
                    ("refund", "Give money back"),
                    ("undo", "Take back the latest authorization"),
                    ("precaution", "Take back what Till does not count as held"),
                    ("inquiry", "Ask what became of another call"),
                ],
                default="",
            ),
            preserve_default=False,
        ),
        migrations.RunSQL(PURPOSES),
        migrations.RemoveField(
            model_name="attempt",
            name="is_precaution",
        ),
        migrations.RemoveField(
            model_name="attempt",
            name="leads_to_capture",
        ),
        migrations.AddField(
            model_name="attempt",
            name="reader",
            field=models.CharField(
                help_text="A checkout's: the acquirer's id of the reader.", null=True
            ),
        ),
        migrations.AddField(
            model_name="attempt",
            name="undoes_ref",
            field=models.CharField(
                help_text="The approval that a precaution cancels, if the acquirer has named it.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="payment",
            name="asks_for_tip",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="payment",
            name="is_checkout",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="Till asked a reader to collect the card.",
            ),
        ),
        migrations.AddField(
            model_name="payment",
            name="next_action",
            field=models.CharField(
                choices=[("present_card", "Present Card"), ("wait", "Wait")], null=True
            ),
        ),
        migrations.AddField(
            model_name="payment",
            name="tip_on_reader",
            field=models.PositiveBigIntegerField(
                db_default=0, default=0, help_text="A capture takes it unless it is told otherwise."
            ),
        ),
        migrations.AlterField(
            model_name="attempt",
            name="status",
            field=models.CharField(
                choices=[
                    ("initiated", "Initiated"),
                    ("retrying", "Retrying"),
                    ("pending", "Pending"),
                    ("success", "Success"),
                    ("failed", "Failed"),
                ],
                default="initiated",
            ),
        ),
        migrations.AlterField(
            model_name="move",
            name="source",
            field=models.CharField(
                choices=[
                    ("created", "Waiting for the bank"),
                    ("pending", "Waiting for the customer"),
                    ("authorized", "On hold"),
                    ("failed", "Declined"),
                    ("cancelled", "Cancelled"),
                    ("expired", "Expired"),
                    ("captured", "Paid"),
                    ("settling", "Sent to the bank"),
                    ("settled", "Settled"),
                    ("refunded", "Refunded"),
                    ("written_off", "Written Off"),
                ],
                verbose_name="from",
            ),
        ),
        migrations.AlterField(
            model_name="move",
            name="target",
            field=models.CharField(
                choices=[
                    ("created", "Waiting for the bank"),
                    ("pending", "Waiting for the customer"),
                    ("authorized", "On hold"),
                    ("failed", "Declined"),
                    ("cancelled", "Cancelled"),
                    ("expired", "Expired"),
                    ("captured", "Paid"),
                    ("settling", "Sent to the bank"),
                    ("settled", "Settled"),
                    ("refunded", "Refunded"),
                    ("written_off", "Written Off"),
                ],
                verbose_name="to",
            ),
        ),
        migrations.AlterField(
            model_name="payment",
            name="release_reason",
            field=models.CharField(
                choices=[
                    ("requested", "Requested"),
                    ("abandoned", "No reader came back for it"),
                    ("expired", "Expired"),
                    ("risk", "Risk"),
                    ("not_as_ordered", "The reader did not hold what Till asked for"),
                ],
                null=True,
            ),
        ),
        migrations.AlterField(
            model_name="payment",
            name="state",
            field=django_fsm.FSMField(
                choices=[
                    ("created", "Waiting for the bank"),
                    ("pending", "Waiting for the customer"),
                    ("authorized", "On hold"),
                    ("failed", "Declined"),
                    ("cancelled", "Cancelled"),
                    ("expired", "Expired"),
                    ("captured", "Paid"),
                    ("settling", "Sent to the bank"),
                    ("settled", "Settled"),
                    ("refunded", "Refunded"),
                    ("written_off", "Written Off"),
                ],
                default="created",
                max_length=50,
                protected=True,
            ),
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(
                condition=models.Q(("undoes_ref__isnull", False)),
                fields=["undoes_ref"],
                name="named_cancels",
            ),
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(
                condition=models.Q(("reader__isnull", False)),
                fields=["bank_key"],
                name="checkouts_by_key",
            ),
        ),
        migrations.AddIndex(
            model_name="payment",
            index=models.Index(
                condition=models.Q(
                    (
                        "state__in",
                        [
                            "created",
                            "pending",
                            "authorized",
                            "failed",
                            "cancelled",
                            "expired",
                            "refunded",
                            "written_off",
                        ],
                    )
                ),
                fields=["state", "created_at"],
                name="unusual_payments",
            ),
        ),
        migrations.AddIndex(
            model_name="payment",
            index=models.Index(
                condition=models.Q(("provider_ref__isnull", False)),
                fields=["provider_ref"],
                name="payments_by_provider_ref",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="attempt",
            trigger=pgtrigger.compiler.Trigger(
                name="call_is_final",
                sql=core.triggers.GuardSql(
                    condition="WHEN ((true) AND (OLD.payment_id, OLD.acquirer_id, OLD.type, OLD.purpose, OLD.bank_key) IS DISTINCT FROM (NEW.payment_id, NEW.acquirer_id, NEW.type, NEW.purpose, NEW.bank_key))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': payment_id, acquirer_id, type, purpose, bank_key cannot change';",
                    hash="2ae60d7412740ca410f1d1e4c0e8e7268bf840f2",
                    operation='UPDATE OF "payment_id", "acquirer_id", "type", "purpose", "bank_key"',
                    pgid="pgtrigger_call_is_final_d3710",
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
                    condition="WHEN (OLD.state <> NEW.state AND OLD.state || '>' || NEW.state <> ALL ('{authorized>cancelled, authorized>captured, authorized>expired, captured>refunded, captured>settled, captured>settling, captured>written_off, created>authorized, created>cancelled, created>failed, created>pending, pending>authorized, pending>cancelled, pending>expired, pending>failed, refunded>captured, refunded>settled, refunded>settling, settled>refunded, settled>written_off, settling>captured, settling>refunded, settling>settled, settling>written_off}'::text[]))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': illegal move from ' || OLD.state || ' to ' || NEW.state || '';",
                    hash="e952de80eaf8bd78e86d0e48680932a4aaee623d",
                    operation='UPDATE OF "state"',
                    pgid="pgtrigger_legal_moves_64595",
                    table="payments_payment",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="payment",
            trigger=pgtrigger.compiler.Trigger(
                name="order_is_final",
                sql=core.triggers.GuardSql(
                    condition="WHEN ((true) AND (OLD.id, OLD.merchant_id, OLD.currency, OLD.amount) IS DISTINCT FROM (NEW.id, NEW.merchant_id, NEW.currency, NEW.amount))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': id, merchant_id, currency, amount cannot change';",
                    hash="f7da5a62077f7145f44c804b503544242646c16f",
                    operation='UPDATE OF "id", "merchant_id", "currency", "amount"',
                    pgid="pgtrigger_order_is_final_2ac76",
                    table="payments_payment",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="payment",
            trigger=pgtrigger.compiler.Trigger(
                name="card_is_final",
                sql=core.triggers.GuardSql(
                    condition="WHEN ((OLD.state <> 'pending') AND (OLD.token) IS DISTINCT FROM (NEW.token))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': token cannot change';",
                    hash="a592974f0a55a5c0b040b87dffd73eef127d6126",
                    operation='UPDATE OF "token"',
                    pgid="pgtrigger_card_is_final_46708",
                    table="payments_payment",
                    when="AFTER",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="attempt",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        ("processed_at", None), ("status__in", ["initiated", "retrying", "pending"])
                    ),
                    models.Q(
                        ("processed_at__isnull", False), ("status__in", ["success", "failed"])
                    ),
                    _connector="OR",
                ),
                name="processed_exactly_when_resolved",
            ),
        ),
        migrations.AddConstraint(
            model_name="attempt",
            constraint=models.UniqueConstraint(
                condition=models.Q(
                    ("processed_at", None), ("purpose__in", ["raise", "tip", "capture", "undo"])
                ),
                fields=("merchant", "payment"),
                name="one_unresolved_change_to_a_hold",
            ),
        ),
        migrations.AddConstraint(
            model_name="attempt",
            constraint=models.UniqueConstraint(
                condition=models.Q(("processed_at", None), ("reader__isnull", False)),
                fields=("acquirer", "reader"),
                name="one_checkout_per_reader",
            ),
        ),
        migrations.AddConstraint(
            model_name="payment",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        ("amount_authorized", 0), ("state__in", ["created", "pending", "failed"])
                    ),
                    ("state", "cancelled"),
                    models.Q(("is_checkout", True), ("state", "expired")),
                    models.Q(
                        ("amount_base__gt", 0),
                        (
                            "state__in",
                            [
                                "authorized",
                                "expired",
                                "captured",
                                "settling",
                                "settled",
                                "refunded",
                                "written_off",
                            ],
                        ),
                    ),
                    _connector="OR",
                ),
                name="authorized_holds_money",
            ),
        ),
        migrations.AddConstraint(
            model_name="payment",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("next_action__isnull", False), ("state", "pending")),
                    models.Q(models.Q(("state", "pending"), _negated=True), ("next_action", None)),
                    _connector="OR",
                ),
                name="next_action_exactly_when_pending",
            ),
        ),
    ]
