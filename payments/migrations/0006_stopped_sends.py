import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models

import core.triggers


class Migration(migrations.Migration):
    dependencies = [
        ("payments", "0005_final_amounts"),
    ]

    operations = [
        pgtrigger.migrations.RemoveTrigger(
            model_name="payment",
            name="release_is_final",
        ),
        migrations.AddField(
            model_name="attempt",
            name="decline_code",
            field=models.CharField(
                help_text="Its answer was doubtful. Once it is reversed, it ends with this.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="attempt",
            name="sends_stopped_at",
            field=models.DateTimeField(
                help_text="A person heard that the bank never acted. Since then Till only asks.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="payment",
            name="cancel_asked_at",
            field=models.DateTimeField(
                help_text="A cancel had to wait for a raise. Recovery makes it afterwards.",
                null=True,
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="payment",
            trigger=pgtrigger.compiler.Trigger(
                name="release_is_final",
                sql=core.triggers.GuardSql(
                    condition="WHEN ((OLD.release_began_at IS NOT NULL AND NEW.captured_at IS NULL) AND (OLD.release_began_at) IS DISTINCT FROM (NEW.release_began_at))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': release_began_at cannot change';",
                    hash="5efd8721861166f94ee13d7e2684ac1311d19306",
                    operation='UPDATE OF "release_began_at"',
                    pgid="pgtrigger_release_is_final_896eb",
                    table="payments_payment",
                    when="AFTER",
                ),
            ),
        ),
    ]
