import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models

import core.triggers


class Migration(migrations.Migration):
    dependencies = [
        ("settlement", "0005_may_have_left"),
        ("worklist", "0002_exception_rounds"),
    ]

    operations = [
        migrations.CreateModel(
            name="Waiver",
            fields=[
                (
                    "exception",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        serialize=False,
                        to="worklist.workexception",
                    ),
                ),
                ("currency", models.CharField(max_length=3)),
                ("amount", models.BigIntegerField(help_text="What the store loses by it.")),
            ],
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="waiver",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=core.triggers.GuardSql(
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are append-only';",
                    hash="0657f279c803af9771ba0856c246fc5f2a360d64",
                    level="STATEMENT",
                    operation="UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_append_only_25eb8",
                    table="settlement_waiver",
                    when="BEFORE",
                ),
            ),
        ),
    ]
