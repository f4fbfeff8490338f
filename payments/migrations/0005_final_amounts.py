import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations

import core.triggers


class Migration(migrations.Migration):
    dependencies = [
        ("payments", "0004_brakes_and_references"),
    ]

    operations = [
        pgtrigger.migrations.RemoveTrigger(
            model_name="attempt",
            name="outcome_is_final",
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="attempt",
            name="call_is_final",
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="attempt",
            trigger=pgtrigger.compiler.Trigger(
                name="call_is_final",
                sql=core.triggers.GuardSql(
                    condition="WHEN ((true) AND (OLD.merchant_id, OLD.payment_id, OLD.acquirer_id, OLD.type, OLD.purpose, OLD.bank_key) IS DISTINCT FROM (NEW.merchant_id, NEW.payment_id, NEW.acquirer_id, NEW.type, NEW.purpose, NEW.bank_key))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': merchant_id, payment_id, acquirer_id, type, purpose, bank_key cannot change';",
                    hash="de10e5d062dbc7d976c6f355ccbbc7a658c1115c",
                    operation='UPDATE OF "merchant_id", "payment_id", "acquirer_id", "type", "purpose", "bank_key"',
                    pgid="pgtrigger_call_is_final_d3710",
                    table="payments_attempt",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="attempt",
            trigger=pgtrigger.compiler.Trigger(
                name="outcome_is_final",
                sql=core.triggers.GuardSql(
                    condition="WHEN ((OLD.processed_at IS NOT NULL) AND (OLD.status, OLD.amount, OLD.tip, OLD.most_capturable, OLD.provider_ref) IS DISTINCT FROM (NEW.status, NEW.amount, NEW.tip, NEW.most_capturable, NEW.provider_ref))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': status, amount, tip, most_capturable, provider_ref cannot change';",
                    hash="287272bda7185fabd7591aa36f7e17fb86d6881e",
                    operation='UPDATE OF "status", "amount", "tip", "most_capturable", "provider_ref"',
                    pgid="pgtrigger_outcome_is_final_da5ac",
                    table="payments_attempt",
                    when="AFTER",
                ),
            ),
        ),
    ]
