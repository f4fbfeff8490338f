import django.contrib.postgres.fields
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("funding", "0012_statement_pages"),
    ]

    operations = [
        migrations.AddField(
            model_name="statementfile",
            name="replaced_days",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.DateField(),
                db_default=[],
                default=list,
                help_text="Those it corrects or deletes.",
                size=None,
            ),
        ),
    ]
