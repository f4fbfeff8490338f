from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("operations", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="AuditRun",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "due_at",
                    models.DateTimeField(help_text="When a worker next looks at it.", null=True),
                ),
                ("failures", models.PositiveIntegerField(default=0, help_text="In a row.")),
                ("last_error", models.CharField(blank=True)),
                ("planned_for", models.DateTimeField()),
                (
                    "began_at",
                    models.DateTimeField(help_text="It is recorded when the run ends.", null=True),
                ),
                ("faults", models.TextField(blank=True)),
            ],
            options={
                "verbose_name": "audit",
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("began_at", None)),
                        fields=("began_at",),
                        name="one_audit_is_planned",
                        nulls_distinct=False,
                    )
                ],
            },
        ),
    ]
