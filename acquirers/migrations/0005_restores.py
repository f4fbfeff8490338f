from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("acquirers", "0004_token_formats"),
    ]

    operations = [
        migrations.AddField(
            model_name="acquirer",
            name="unknown_until",
            field=models.DateTimeField(
                editable=False,
                help_text="After a restore: its calls up to then are not known.",
                null=True,
            ),
        ),
    ]
