from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("payments", "0010_remade_outside_captures"),
    ]

    operations = [
        migrations.AlterField(
            model_name="payment",
            name="cancel_asked_at",
            field=models.DateTimeField(
                help_text="If the cancel has to wait for a raise, recovery makes it afterwards.",
                null=True,
            ),
        ),
    ]
