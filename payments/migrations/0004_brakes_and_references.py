import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models

import core.tenancy
import core.triggers

# Where a replayed approval has already been booked twice, the first keeps the reference.
CLAIM_REFERENCES = """
INSERT INTO payments_bankreference (acquirer_id, type, reference, merchant_id, attempt_id)
SELECT DISTINCT ON (1, 2, 3) acquirer_id, type, provider_ref, merchant_id, id
FROM payments_attempt
WHERE status = 'success' AND type IN ('authorize', 'refund') AND provider_ref IS NOT NULL
    AND stan IS NULL
ORDER BY 1, 2, 3, processed_at
"""


class Migration(migrations.Migration):
    dependencies = [
        ("acquirers", "0003_readers"),
        ("merchants", "0003_who_gave_access"),
        ("payments", "0003_reopening"),
    ]

    operations = [
        migrations.CreateModel(
            name="BankReference",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "type",
                    models.CharField(
                        choices=[
                            ("authorize", "Authorize"),
                            ("increment", "Increment"),
                            ("capture", "Capture"),
                            ("cancel", "Cancel"),
                            ("refund", "Refund"),
                            ("inquire", "Inquire"),
                        ]
                    ),
                ),
                ("reference", models.CharField()),
            ],
        ),
        migrations.AddField(
            model_name="attempt",
            name="api_key",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                help_text="With which it was asked for.",
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="merchants.apikey",
                verbose_name="API key",
            ),
        ),
        migrations.AddField(
            model_name="payment",
            name="card_token",
            field=models.CharField(
                help_text="For an adopted hold: its card's, by which a block knows that card.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="refund",
            name="access_from",
            field=models.CharField(
                help_text="Who invited that user, or issued that key.", null=True
            ),
        ),
        migrations.AddField(
            model_name="refund",
            name="given_by",
            field=models.CharField(help_text="The user or key that Till authenticated.", null=True),
        ),
        migrations.AddField(
            model_name="refund",
            name="is_by_staff",
            field=models.BooleanField(db_default=False, default=False, verbose_name="by staff"),
        ),
        migrations.AlterField(
            model_name="refund",
            name="employee",
            field=models.CharField(help_text="As the register says.", null=True),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="refund",
            trigger=pgtrigger.compiler.Trigger(
                name="author_is_final",
                sql=core.triggers.GuardSql(
                    condition="WHEN ((true) AND (OLD.given_by, OLD.access_from, OLD.is_by_staff) IS DISTINCT FROM (NEW.given_by, NEW.access_from, NEW.is_by_staff))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': given_by, access_from, is_by_staff cannot change';",
                    hash="4dc8e20fe6a2c6468e1154cb24089ad671040880",
                    operation='UPDATE OF "given_by", "access_from", "is_by_staff"',
                    pgid="pgtrigger_author_is_final_09d4a",
                    table="payments_refund",
                    when="AFTER",
                ),
            ),
        ),
        migrations.AddField(
            model_name="bankreference",
            name="acquirer",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="acquirers.acquirer",
            ),
        ),
        migrations.AddField(
            model_name="bankreference",
            name="attempt",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="payments.attempt",
            ),
        ),
        migrations.AddField(
            model_name="bankreference",
            name="merchant",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="merchants.merchant",
            ),
        ),
        migrations.AddConstraint(
            model_name="bankreference",
            constraint=models.UniqueConstraint(
                models.F("acquirer"),
                models.F("type"),
                models.F("reference"),
                name="reference_taken_once",
            ),
        ),
        migrations.AddConstraint(
            model_name="bankreference",
            constraint=core.tenancy.TenantAccess(
                column="merchant_id",
                name="bank_reference_tenant",
                privileges="SELECT, INSERT",
                shared=False,
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="bankreference",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=core.triggers.GuardSql(
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are append-only';",
                    hash="fc1fa3aa9126f3e0551f5588237ecf67dd1699a1",
                    level="STATEMENT",
                    operation="UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_append_only_68284",
                    table="payments_bankreference",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.RunSQL([CLAIM_REFERENCES], migrations.RunSQL.noop),
    ]
