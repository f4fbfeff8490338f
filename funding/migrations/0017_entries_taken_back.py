from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("funding", "0016_fee_booked_at"),
    ]

    operations = [
        migrations.AlterField(
            model_name="bankentry",
            name="is_left_to_staff",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="A match of it has been reversed, or the bank has taken it back.",
            ),
        ),
    ]
