from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("acquirers", "0004_token_formats"),
        ("merchants", "0003_who_gave_access"),
        ("payments", "0009_remakes"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="attempt",
            name="remakes",
        ),
        migrations.AddIndex(
            model_name="attempt",
            index=models.Index(
                condition=models.Q(
                    ("raw_code__in", ["captured_outside", "capture_remade", "refund_remade"])
                ),
                fields=["acquirer"],
                name="remakes",
            ),
        ),
    ]
