import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models

import core.ids
import core.triggers


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0003_require_one_row"),
    ]

    operations = [
        migrations.CreateModel(
            name="Restriction",
            fields=[
                ("id", core.ids.IdField(prefix="rst", primary_key=True, serialize=False)),
                ("kind", models.CharField()),
                ("subject_id", models.CharField()),
                ("is_lifted", models.BooleanField()),
                ("facts", models.JSONField()),
                ("is_stored", models.BooleanField(default=False)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("is_stored", False)),
                        fields=["id"],
                        name="unstored_restrictions",
                    )
                ],
            },
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="restriction",
            trigger=pgtrigger.compiler.Trigger(
                name="never_deleted",
                sql=core.triggers.GuardSql(
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are never deleted';",
                    hash="7172ac2428aa488ed2b4e8366fa794ae158353a9",
                    level="STATEMENT",
                    operation="DELETE OR TRUNCATE",
                    pgid="pgtrigger_never_deleted_cad55",
                    table="core_restriction",
                    when="BEFORE",
                ),
            ),
        ),
    ]
