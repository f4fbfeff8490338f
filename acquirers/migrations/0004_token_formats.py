from django.db import migrations, models

import acquirers.tokens


class Migration(migrations.Migration):
    dependencies = [
        ("acquirers", "0003_readers"),
    ]

    operations = [
        migrations.AddField(
            model_name="acquirer",
            name="token_formats",
            field=models.CharField(
                blank=True,
                db_default="",
                default="",
                help_text="Only if its tokens look like card numbers. # is any digit: 489537##########.",
                max_length=255,
                validators=[acquirers.tokens.validate_token_formats],
            ),
        ),
    ]
