import django.db.models.deletion
from django.db import migrations, models

import core.encryption
import core.tenancy


class Migration(migrations.Migration):
    dependencies = [
        ("acquirers", "0002_initial"),
        ("merchants", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="acquirer",
            name="report_secret",
            field=core.encryption.EncryptedField(
                blank=True, help_text="With which Till fetches its reports, if the secret cannot."
            ),
        ),
        migrations.AddField(
            model_name="acquirer",
            name="webhook_password",
            field=core.encryption.EncryptedField(
                blank=True, help_text="For events that it does not sign, but sends with a password."
            ),
        ),
        migrations.CreateModel(
            name="Reader",
            fields=[
                (
                    "terminal",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        serialize=False,
                        to="merchants.terminal",
                    ),
                ),
                ("reference", models.CharField(help_text="The acquirer's id for it.")),
                ("label", models.CharField(blank=True)),
                ("paired_by", models.CharField()),
                ("paired_at", models.DateTimeField()),
                (
                    "acquirer",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="acquirers.acquirer",
                    ),
                ),
                (
                    "merchant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        to="merchants.merchant",
                        verbose_name="store",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        models.F("acquirer"), models.F("reference"), name="reader_paired_once"
                    ),
                    core.tenancy.TenantAccess(
                        column="merchant_id",
                        name="reader_tenant",
                        privileges="SELECT",
                        shared=False,
                    ),
                ],
            },
        ),
    ]
