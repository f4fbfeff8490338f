from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("settlement", "0004_reopening_and_reversals"),
    ]

    operations = [
        migrations.AddField(
            model_name="manifest",
            name="downloaded_at",
            field=models.DateTimeField(help_text="Since then, a person may have it.", null=True),
        ),
        migrations.AddField(
            model_name="manifest",
            name="upload_name",
            field=models.CharField(help_text="The one upload that has begun.", null=True),
        ),
        migrations.AddField(
            model_name="part",
            name="downloaded_at",
            field=models.DateTimeField(help_text="Since then, a person may have it.", null=True),
        ),
        migrations.AddField(
            model_name="part",
            name="upload_name",
            field=models.CharField(help_text="The one upload that has begun.", null=True),
        ),
        # Downloads were not recorded, so a person may have any stored file that is on its way.
        migrations.RunSQL(
            "UPDATE settlement_part SET downloaded_at = created_at"
            " WHERE state IN ('uploaded', 'submitted')",
            migrations.RunSQL.noop,
        ),
        migrations.RunSQL(
            "UPDATE settlement_manifest SET downloaded_at = created_at"
            " WHERE state IN ('uploaded', 'submitted')",
            migrations.RunSQL.noop,
        ),
    ]
