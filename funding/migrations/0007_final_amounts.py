import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations

import core.triggers


class Migration(migrations.Migration):
    dependencies = [
        ("funding", "0006_may_have_left"),
    ]

    operations = [
        pgtrigger.migrations.RemoveTrigger(
            model_name="bankentry",
            name="booking_is_final",
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="bankentry",
            trigger=pgtrigger.compiler.Trigger(
                name="booking_is_final",
                sql=core.triggers.GuardSql(
                    condition="WHEN ((true) AND (OLD.account_id, OLD.booked_on, OLD.currency, OLD.amount, OLD.page_closing) IS DISTINCT FROM (NEW.account_id, NEW.booked_on, NEW.currency, NEW.amount, NEW.page_closing))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': account_id, booked_on, currency, amount, page_closing cannot change';",
                    hash="f5dff02329b9f90e3b684a0e3da6303ce2de4061",
                    operation='UPDATE OF "account_id", "booked_on", "currency", "amount", "page_closing"',
                    pgid="pgtrigger_booking_is_final_086f5",
                    table="funding_bankentry",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="deposit",
            trigger=pgtrigger.compiler.Trigger(
                name="received_once",
                sql=core.triggers.GuardSql(
                    condition="WHEN ((OLD.state = 'paid' AND NEW.state = 'paid') AND (OLD.amount_received) IS DISTINCT FROM (NEW.amount_received))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': amount_received cannot change';",
                    hash="5b131483383a7628180525c01458dd0b33704907",
                    operation='UPDATE OF "amount_received"',
                    pgid="pgtrigger_received_once_8c6bd",
                    table="funding_deposit",
                    when="AFTER",
                ),
            ),
        ),
    ]
