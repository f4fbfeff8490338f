from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("merchants", "0002_fee_plan_time"),
        ("worklist", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="workexception",
            name="exception_raised_once",
        ),
        migrations.AddField(
            model_name="workexception",
            name="round",
            field=models.PositiveSmallIntegerField(
                db_default=1,
                default=1,
                help_text="It is raised anew when its decision is reversed.",
            ),
        ),
        migrations.AddConstraint(
            model_name="workexception",
            constraint=models.UniqueConstraint(
                fields=("merchant", "kind", "subject_id", "occasion", "round"),
                name="exception_raised_once",
                nulls_distinct=False,
            ),
        ),
    ]
