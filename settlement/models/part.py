"""One file of a batch, and its lines."""

import pgtrigger
from django.db import models
from django.db.models import Q

from core import triggers
from core.db.jobs import due_index
from core.ids import IdField
from core.tenancy import TenantAccess
from ledger.models import Account
from merchants.models import Merchant
from settlement.models.batch import Batch
from settlement.models.outgoing import TOTALS, BatchFile, file_guards

IS_REOPENED = """NEW.status = 'exception' AND NEW.journal_id IS NULL AND EXISTS (
    SELECT FROM settlement_reopening WHERE (line_id, journal_id) = (OLD.id, OLD.journal_id)
)"""
IS_REMADE = """(OLD.status, NEW.status) = ('returned', 'settled') AND EXISTS (
    SELECT FROM ledger_journal JOIN ledger_reversal ON original_id = ledger_journal.id
    WHERE source_id = OLD.source_id AND kind IN ('capture_failed', 'refund_failed')
)"""


class Part(BatchFile):
    """Some of a batch's lines, from one shard."""

    id = IdField(prefix="part", primary_key=True)
    batch = models.ForeignKey(Batch, models.PROTECT, related_name="parts")
    shard = models.PositiveSmallIntegerField()
    number = models.PositiveIntegerField()
    answered_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            due_index("parts_due"),
            models.Index(fields=["batch"], name="parts_unanswered", condition=Q(answered_at=None)),
        ]
        triggers = [
            *file_guards("batch_id", *TOTALS, "shard", "number"),
            triggers.Guard(
                name="joins_an_open_batch",
                when=pgtrigger.Before,
                operation=pgtrigger.Insert,
                func=f"""
                    PERFORM FROM settlement_batch
                    WHERE id = NEW.batch_id AND closed_at IS NULL FOR KEY SHARE;
                    IF NOT FOUND THEN {triggers.refuse("a closed batch takes no part")} END IF;
                    RETURN NEW;
                """,
            ),
        ]

    @property
    def currency(self) -> str:
        return self.batch.currency


class Line(models.Model):
    """A sale or a refund as it went to the bank, and what the bank made of it."""

    class Kind(models.TextChoices):
        SALE = "sale"
        REFUND = "refund"

    class Status(models.TextChoices):
        FILED = "filed"
        SETTLED = "settled"
        EXCEPTION = "exception"
        WRITTEN_OFF = "written_off"
        RETURNED = "returned", "Returned: it failed after it settled"
        RETIRED = "retired", "Retired: sent again, or given up"

    # A claim writes 100,000 lines, and a foreign key would check each of them twice.
    part = models.ForeignKey(
        Part, models.PROTECT, related_name="lines", db_index=False, db_constraint=False
    )
    merchant = models.ForeignKey(
        Merchant, models.PROTECT, db_index=False, db_constraint=False, verbose_name="store"
    )
    kind = models.CharField(choices=Kind)
    source_id = IdField(help_text="The payment or the refund.")
    provider_ref = models.CharField()
    currency = models.CharField(max_length=3)
    amount = models.PositiveBigIntegerField()
    tip = models.PositiveBigIntegerField()
    business_date = models.DateField()

    status = models.CharField(choices=Status, db_default=Status.FILED)
    amount_posted = models.PositiveBigIntegerField(null=True, help_text="By the bank.")
    fee_posted = models.BigIntegerField(null=True, help_text="The bank's real fee, if it says.")
    difference_to = models.CharField(
        choices=Account, null=True, help_text="The account that took what the bank did not post."
    )
    result_id = IdField(null=True, help_text="The result file that answered it.")
    journal_id = IdField(null=True, help_text="The journal that settled it or wrote it off.")
    awaits_report = models.BooleanField(
        null=True, help_text="If it is returned: a payout report is to carry the money back."
    )
    retired_at = models.DateTimeField(null=True, help_text="Empty while the line is live.")

    class Meta:
        indexes = [
            models.Index(fields=["part", "source_id"], name="lines_by_part"),
            models.Index(
                fields=["journal_id"],
                name="lines_by_journal",
                condition=Q(journal_id__isnull=False),
            ),
            models.Index(
                fields=["source_id"], name="returned_lines", condition=Q(status="returned")
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["merchant", "source_id", "retired_at"],
                name="one_live_line",
                nulls_distinct=False,
            ),
            models.CheckConstraint(
                name="settled_line_is_posted",
                condition=~Q(status="settled")
                | Q(journal_id__isnull=False, amount_posted__isnull=False, retired_at=None),
            ),
            models.CheckConstraint(
                name="only_unposted_lines_retire",
                condition=Q(status="retired", retired_at__isnull=False, amount_posted=None)
                | ~Q(status="retired") & Q(retired_at=None),
            ),
            TenantAccess(name="line_tenant", privileges="SELECT"),
        ]
        triggers = [
            triggers.never_deleted(),
            triggers.frozen(
                "line_is_frozen",
                *("part_id", "merchant_id", "kind", "source_id", "provider_ref"),
                *("currency", "amount", "tip", "business_date"),
            ),
            triggers.frozen(
                "settled_once",
                *("amount_posted", "fee_posted", "difference_to", "journal_id"),
                once="OLD.journal_id IS NOT NULL",
                unless=IS_REOPENED,
            ),
            triggers.frozen(
                "stays_settled",
                "status",
                once="OLD.journal_id IS NOT NULL AND "
                "(OLD.status, NEW.status) <> ('settled', 'returned')",
                unless=f"{IS_REOPENED} OR {IS_REMADE}",
            ),
        ]

    def __str__(self) -> str:
        return self.source_id
