import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models

import core.triggers


class Migration(migrations.Migration):
    dependencies = [
        ("funding", "0007_final_amounts"),
    ]

    operations = [
        pgtrigger.migrations.RemoveTrigger(
            model_name="deposititem",
            name="sums_are_final",
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="reserve",
            name="amount_is_final",
        ),
        migrations.AddField(
            model_name="bankentry",
            name="is_left_to_staff",
            field=models.BooleanField(
                db_default=False, default=False, help_text="A match of it has been reversed."
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="deposititem",
            trigger=pgtrigger.compiler.Trigger(
                name="sums_are_final",
                sql=core.triggers.GuardSql(
                    condition="WHEN ((true) AND (OLD.merchant_id, OLD.source_id, OLD.due_date, OLD.sales, OLD.refunds, OLD.fees, OLD.tax, OLD.chargebacks, OLD.adjustments, OLD.reserve_held, OLD.reserve_released, OLD.brought_forward) IS DISTINCT FROM (NEW.merchant_id, NEW.source_id, NEW.due_date, NEW.sales, NEW.refunds, NEW.fees, NEW.tax, NEW.chargebacks, NEW.adjustments, NEW.reserve_held, NEW.reserve_released, NEW.brought_forward))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': merchant_id, source_id, due_date, sales, refunds, fees, tax, chargebacks, adjustments, reserve_held, reserve_released, brought_forward cannot change';",
                    hash="10446ea011530d42f1dc10ba0027ac22a8f4e956",
                    operation='UPDATE OF "merchant_id", "source_id", "due_date", "sales", "refunds", "fees", "tax", "chargebacks", "adjustments", "reserve_held", "reserve_released", "brought_forward"',
                    pgid="pgtrigger_sums_are_final_78c19",
                    table="funding_deposititem",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="expectation",
            trigger=pgtrigger.compiler.Trigger(
                name="movement_is_final",
                sql=core.triggers.GuardSql(
                    condition="WHEN ((true) AND (OLD.kind, OLD.store_id, OLD.acquirer_id, OLD.deposit_id, OLD.currency, OLD.expected_on) IS DISTINCT FROM (NEW.kind, NEW.store_id, NEW.acquirer_id, NEW.deposit_id, NEW.currency, NEW.expected_on))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': kind, store_id, acquirer_id, deposit_id, currency, expected_on cannot change';",
                    hash="85da4f953c2b0f129eafcd066781a4d8897f8946",
                    operation='UPDATE OF "kind", "store_id", "acquirer_id", "deposit_id", "currency", "expected_on"',
                    pgid="pgtrigger_movement_is_final_2ab7b",
                    table="funding_expectation",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="reserve",
            trigger=pgtrigger.compiler.Trigger(
                name="amount_is_final",
                sql=core.triggers.GuardSql(
                    condition="WHEN ((true) AND (OLD.amount, OLD.release_date) IS DISTINCT FROM (NEW.amount, NEW.release_date))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': amount, release_date cannot change';",
                    hash="47907370bd26abe316fb337aeb6f427006bda6aa",
                    operation='UPDATE OF "amount", "release_date"',
                    pgid="pgtrigger_amount_is_final_34576",
                    table="funding_reserve",
                    when="AFTER",
                ),
            ),
        ),
    ]
