import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.db import migrations, models

import core.ids
import core.tenancy
import core.triggers


class Migration(migrations.Migration):
    dependencies = [
        ("merchants", "0003_who_gave_access"),
        ("payments", "0007_short_refunds"),
    ]

    operations = [
        migrations.CreateModel(
            name="PrunedKey",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key_digest", core.ids.IdField()),
                ("fingerprint", models.CharField()),
            ],
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="keyedrequest",
            trigger=pgtrigger.compiler.Trigger(
                name="leaves_a_pruned_key",
                sql=core.triggers.GuardSql(
                    condition="WHEN (OLD.is_hold AND OLD.payment_id IS NOT NULL)",
                    func="INSERT INTO payments_prunedkey (merchant_id, key_digest, fingerprint, payment_id) VALUES (OLD.merchant_id, OLD.key_digest, OLD.fingerprint, OLD.payment_id); RETURN NULL;",
                    hash="1aee6766e9ba09e1bcd66ce14f12a136b38054a8",
                    operation="DELETE",
                    pgid="pgtrigger_leaves_a_pruned_key_f1df8",
                    table="payments_keyedrequest",
                    when="AFTER",
                ),
            ),
        ),
        migrations.AddField(
            model_name="prunedkey",
            name="merchant",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                to="merchants.merchant",
                verbose_name="store",
            ),
        ),
        migrations.AddField(
            model_name="prunedkey",
            name="payment",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="payments.payment",
            ),
        ),
        migrations.AddIndex(
            model_name="prunedkey",
            index=models.Index(fields=["key_digest"], name="pruned_keys"),
        ),
        migrations.AddConstraint(
            model_name="prunedkey",
            constraint=core.tenancy.TenantAccess(
                column="merchant_id", name="pruned_key_tenant", privileges="SELECT", shared=False
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="prunedkey",
            trigger=pgtrigger.compiler.Trigger(
                name="append_only",
                sql=core.triggers.GuardSql(
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are append-only';",
                    hash="43777a1ab130a12de8ad31c0160bdc8fa36f354b",
                    level="STATEMENT",
                    operation="UPDATE OR DELETE OR TRUNCATE",
                    pgid="pgtrigger_append_only_cdfc0",
                    table="payments_prunedkey",
                    when="BEFORE",
                ),
            ),
        ),
    ]
