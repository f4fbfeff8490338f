import django.core.validators
import django.db.models.deletion
import pgtrigger.compiler
import pgtrigger.migrations
from django.conf import settings
from django.db import migrations, models

import core.encryption
import core.triggers


class Migration(migrations.Migration):
    dependencies = [
        ("acquirers", "0003_readers"),
        ("funding", "0005_reopening_and_reversals"),
        ("merchants", "0002_fee_plan_time"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="PayoutBankChange",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "sftp_url",
                    models.CharField(
                        blank=True,
                        help_text="sftp://user@host:port/folder",
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\Asftp://[^\\s:@/]+@[^\\s@/]+(/\\S*)?\\Z"
                            )
                        ],
                        verbose_name="SFTP URL",
                    ),
                ),
                (
                    "sftp_host_key",
                    models.TextField(
                        blank=True,
                        help_text="As the bank publishes it: ssh-ed25519 AAAA... No other key is accepted.",
                        validators=[
                            django.core.validators.RegexValidator("\\A(ssh|ecdsa)-\\S+ AAAA\\S+")
                        ],
                        verbose_name="SFTP host key",
                    ),
                ),
                (
                    "sftp_secret",
                    core.encryption.EncryptedField(
                        blank=True, verbose_name="SFTP password or private key"
                    ),
                ),
                ("holder", models.CharField(max_length=255, verbose_name="account holder")),
                (
                    "bank_code",
                    core.encryption.EncryptedField(
                        blank=True, verbose_name="routing number or BIC"
                    ),
                ),
                ("number", core.encryption.EncryptedField(verbose_name="account number or IBAN")),
                (
                    "company_id",
                    models.CharField(
                        blank=True,
                        help_text="For USD: the ten characters that the bank assigns.",
                        max_length=10,
                    ),
                ),
                ("currency", models.CharField(choices=[("EUR", "EUR"), ("USD", "USD")])),
                ("proposed_at", models.DateTimeField()),
                ("approved_at", models.DateTimeField(null=True)),
            ],
            options={
                "permissions": [
                    ("approve_payoutbankchange", "Can approve another's payout bank change")
                ],
            },
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="deposit",
            name="sums_are_final",
        ),
        pgtrigger.migrations.RemoveTrigger(
            model_name="deposit",
            name="legal_moves",
        ),
        migrations.RemoveConstraint(
            model_name="deposit",
            name="one_deposit_a_day",
        ),
        migrations.AddField(
            model_name="deposit",
            name="number",
            field=models.PositiveIntegerField(
                db_default=0,
                default=0,
                help_text="Above 0, it pays part or all of an earlier deposit.",
            ),
        ),
        migrations.AddField(
            model_name="payoutfile",
            name="downloaded_at",
            field=models.DateTimeField(help_text="Since then, a person may have it.", null=True),
        ),
        migrations.AddField(
            model_name="payoutfile",
            name="upload_name",
            field=models.CharField(help_text="The one upload that has begun.", null=True),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="deposit",
            trigger=pgtrigger.compiler.Trigger(
                name="legal_moves",
                sql=core.triggers.GuardSql(
                    condition="WHEN (OLD.state <> NEW.state AND OLD.state || '>' || NEW.state <> ALL ('{due>carried, due>paid, due>sent, paid>due, paid>returned, paid>sent, sent>paid, sent>returned}'::text[]))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': illegal move from ' || OLD.state || ' to ' || NEW.state || '';",
                    hash="9fac0a2ea065f0e677b40824c9747882e3c14b40",
                    operation='UPDATE OF "state"',
                    pgid="pgtrigger_legal_moves_806d1",
                    table="funding_deposit",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="deposit",
            trigger=pgtrigger.compiler.Trigger(
                name="sums_are_final",
                sql=core.triggers.GuardSql(
                    condition="WHEN ((true) AND (OLD.merchant_id, OLD.acquirer_id, OLD.funding_date, OLD.number, OLD.sales, OLD.refunds, OLD.fees, OLD.tax, OLD.chargebacks, OLD.adjustments, OLD.reserve_held, OLD.reserve_released, OLD.brought_forward) IS DISTINCT FROM (NEW.merchant_id, NEW.acquirer_id, NEW.funding_date, NEW.number, NEW.sales, NEW.refunds, NEW.fees, NEW.tax, NEW.chargebacks, NEW.adjustments, NEW.reserve_held, NEW.reserve_released, NEW.brought_forward))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': merchant_id, acquirer_id, funding_date, number, sales, refunds, fees, tax, chargebacks, adjustments, reserve_held, reserve_released, brought_forward cannot change';",
                    hash="91797e178c8142178ab659e6cc052664fcc189e6",
                    operation='UPDATE OF "merchant_id", "acquirer_id", "funding_date", "number", "sales", "refunds", "fees", "tax", "chargebacks", "adjustments", "reserve_held", "reserve_released", "brought_forward"',
                    pgid="pgtrigger_sums_are_final_3a68a",
                    table="funding_deposit",
                    when="AFTER",
                ),
            ),
        ),
        migrations.AddConstraint(
            model_name="deposit",
            constraint=models.UniqueConstraint(
                fields=("merchant", "funding_date", "acquirer", "number"),
                name="one_deposit_a_day",
                nulls_distinct=False,
            ),
        ),
        migrations.AddField(
            model_name="payoutbankchange",
            name="approved_by",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="payoutbankchange",
            name="declined_by",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="payoutbankchange",
            name="proposed_by",
            field=models.ForeignKey(
                help_text="Empty: the settings that were in force before the first change.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddConstraint(
            model_name="payoutbankchange",
            constraint=models.CheckConstraint(
                condition=models.Q(("approved_by", models.F("proposed_by")), _negated=True),
                name="payout_bank_takes_two",
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="payoutbankchange",
            trigger=pgtrigger.compiler.Trigger(
                name="never_deleted",
                sql=core.triggers.GuardSql(
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': rows are never deleted';",
                    hash="1719e09a41fc9687dfad212214799ac6a78da173",
                    level="STATEMENT",
                    operation="DELETE OR TRUNCATE",
                    pgid="pgtrigger_never_deleted_a1b5f",
                    table="funding_payoutbankchange",
                    when="BEFORE",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="payoutbankchange",
            trigger=pgtrigger.compiler.Trigger(
                name="details_are_final",
                sql=core.triggers.GuardSql(
                    condition="WHEN ((true) AND (OLD.currency, OLD.holder, OLD.bank_code, OLD.number, OLD.company_id, OLD.proposed_by_id, OLD.sftp_url, OLD.sftp_host_key, OLD.sftp_secret) IS DISTINCT FROM (NEW.currency, NEW.holder, NEW.bank_code, NEW.number, NEW.company_id, NEW.proposed_by_id, NEW.sftp_url, NEW.sftp_host_key, NEW.sftp_secret))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': currency, holder, bank_code, number, company_id, proposed_by_id, sftp_url, sftp_host_key, sftp_secret cannot change';",
                    hash="e0a4f5dcd78fcb2949e3fd9f0ade9669b4189532",
                    operation='UPDATE OF "currency", "holder", "bank_code", "number", "company_id", "proposed_by_id", "sftp_url", "sftp_host_key", "sftp_secret"',
                    pgid="pgtrigger_details_are_final_a5a17",
                    table="funding_payoutbankchange",
                    when="AFTER",
                ),
            ),
        ),
        pgtrigger.migrations.AddTrigger(
            model_name="payoutbankchange",
            trigger=pgtrigger.compiler.Trigger(
                name="decided_once",
                sql=core.triggers.GuardSql(
                    condition="WHEN ((OLD.approved_at IS NOT NULL OR OLD.declined_by_id IS NOT NULL) AND (OLD.approved_by_id, OLD.approved_at, OLD.declined_by_id) IS DISTINCT FROM (NEW.approved_by_id, NEW.approved_at, NEW.declined_by_id))",
                    func="RAISE check_violation USING MESSAGE = TG_TABLE_NAME || ': approved_by_id, approved_at, declined_by_id cannot change';",
                    hash="e9a0fe0d7936c5b442eb0b9541e7d47a666bbd99",
                    operation='UPDATE OF "approved_by_id", "approved_at", "declined_by_id"',
                    pgid="pgtrigger_decided_once_8380a",
                    table="funding_payoutbankchange",
                    when="AFTER",
                ),
            ),
        ),
        # Downloads were not recorded, so a person may have any stored file that is on its way.
        migrations.RunSQL(
            "UPDATE funding_payoutfile SET downloaded_at = created_at"
            " WHERE state IN ('uploaded', 'submitted')",
            migrations.RunSQL.noop,
        ),
    ]
