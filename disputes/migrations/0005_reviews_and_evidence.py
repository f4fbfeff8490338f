from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("disputes", "0004_money_changes"),
    ]

    operations = [
        migrations.AddField(
            model_name="dispute",
            name="amount_agreed",
            field=models.PositiveBigIntegerField(
                help_text="How much of it a person has decided to book.", null=True
            ),
        ),
        migrations.AddField(
            model_name="dispute",
            name="awaits_review",
            field=models.BooleanField(
                db_default=False, default=False, help_text="Its sale cannot explain it."
            ),
        ),
        migrations.AddField(
            model_name="dispute",
            name="deadline_is_assumed",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="The bank gave none, so it closes nothing.",
            ),
        ),
        migrations.AddField(
            model_name="dispute",
            name="foreign_amount",
            field=models.PositiveBigIntegerField(
                help_text="What the bank states in it. The amount is then the whole sale.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="dispute",
            name="foreign_currency",
            field=models.CharField(
                help_text="The bank's, if it is not the sale's.", max_length=3, null=True
            ),
        ),
        migrations.AddField(
            model_name="dispute",
            name="suggested_evidence",
            field=models.TextField(
                blank=True, db_default="", default="", help_text="The refunds that it overlooks."
            ),
        ),
    ]
