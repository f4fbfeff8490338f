import django.db.models.functions.datetime
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models

import core.triggers
import merchants.time_zones

# The stores' role may not read keys, but must know whether the key of a call has been revoked.
IS_KEY_REVOKED = """
CREATE FUNCTION is_key_revoked(key_id text) RETURNS boolean AS $$
    BEGIN
        RETURN EXISTS (SELECT FROM merchants_apikey WHERE id = key_id AND revoked_at IS NOT NULL);
    END
$$ LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = public, pg_temp;
REVOKE ALL ON FUNCTION is_key_revoked FROM PUBLIC;
GRANT EXECUTE ON FUNCTION is_key_revoked TO till_tenant, till_staff
"""


class Migration(migrations.Migration):
    dependencies = [
        ("merchants", "0002_fee_plan_time"),
    ]

    operations = [
        migrations.AddField(
            model_name="apikey",
            name="issued_by",
            field=models.CharField(null=True),
        ),
        migrations.AddField(
            model_name="membership",
            name="invited_by",
            field=models.CharField(editable=False, help_text="Who gave them this role.", null=True),
        ),
        migrations.AddField(
            model_name="terminal",
            name="revoked_at",
            field=models.DateTimeField(
                editable=False,
                help_text="It takes no cards until it is issued a new key.",
                null=True,
            ),
        ),
        migrations.AlterField(
            model_name="merchant",
            name="time_zone",
            field=merchants.time_zones.StoreZoneField(),
        ),
        migrations.CreateModel(
            name="AccessNotice",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("recipient", models.CharField()),
                ("text", models.TextField()),
                (
                    "created_at",
                    models.DateTimeField(db_default=django.db.models.functions.datetime.Now()),
                ),
                ("tried_at", models.DateTimeField(null=True)),
                ("sent_at", models.DateTimeField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("sent_at", None)), fields=["id"], name="unsent_notices"
                    )
                ],
            },
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="accessnotice",
            trigger=pgtrigger.compiler.Trigger(
                name="never_deleted",
                sql=core.triggers.GuardSql(
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are never deleted';",
                    hash="36c31acc7a6eab9a6b505d4a1a97fe04496d663a",
                    level="STATEMENT",
                    operation="DELETE OR TRUNCATE",
                    pgid="pgtrigger_never_deleted_0bac4",
                    table="merchants_accessnotice",
                    when="BEFORE",
                ),
            ),
        ),
        migrations.RunSQL([IS_KEY_REVOKED], "DROP FUNCTION is_key_revoked"),
    ]
