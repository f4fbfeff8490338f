"""One acquirer's night: its batch, the work of filing it, and its manifest."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q

from acquirers.models import Acquirer
from core import triggers
from core.db.jobs import Job, due_index
from core.ids import IdField
from settlement.models.outgoing import TOTALS, BatchFile, file_guards


class Run(models.Model):
    """A request to file up to a date, which stands until nothing that it covers is unfiled."""

    id = IdField(prefix="run", primary_key=True)
    key_digest = IdField(unique=True)
    fingerprint = models.CharField()
    business_date = models.DateField()
    close_early = models.BooleanField()
    created_at = models.DateTimeField()
    done_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.id


class Batch(models.Model):
    """The parts of all shards for one acquirer, currency and date."""

    id = IdField(prefix="bat", primary_key=True)
    acquirer = models.ForeignKey(Acquirer, models.PROTECT, db_index=False)
    currency = models.CharField(max_length=3)
    business_date = models.DateField()
    number = models.PositiveIntegerField(help_text="Late lines join the next.")
    opened_at = models.DateTimeField()
    deadline = models.DateTimeField(null=True, help_text="The acquirer's next cut-off.")
    closes_early = models.BooleanField(default=False)
    closed_at = models.DateTimeField(null=True)
    needs_manifest = models.BooleanField(default=True)

    class Meta:
        verbose_name_plural = "batches"
        constraints = [
            models.UniqueConstraint(
                "acquirer", "currency", "business_date", "number", name="batch_numbered_once"
            ),
            models.UniqueConstraint(
                fields=["acquirer", "currency", "business_date"],
                name="one_open_batch",
                condition=Q(closed_at=None),
            ),
        ]
        triggers = [triggers.frozen("never_reopens", "closed_at", once="OLD.closed_at IS NOT NULL")]

    def __str__(self) -> str:
        return f"{self.acquirer_id} {self.currency} {self.business_date} no. {self.number}"


class Filing(Job):
    """The unit of work: one shard's stores have lines for a batch. It is deleted when done."""

    batch = models.ForeignKey(Batch, models.PROTECT, related_name="filings", db_index=False)
    shard = models.PositiveSmallIntegerField()
    merchant_ids = ArrayField(models.CharField())
    captured_by = models.DateTimeField(null=True, help_text="Set for a day that is still open.")
    primary_position = models.CharField(null=True, help_text="What the replica must replay first.")
    waiting_since = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint("batch", "shard", name="one_filing_per_shard")]

    def __str__(self) -> str:
        return f"Shard {self.shard} of {self.batch_id}"


class Manifest(BatchFile):
    """Tells the bank that a batch is whole: how many parts it has, and what they come to."""

    id = IdField(prefix="man", primary_key=True)
    batch = models.OneToOneField(Batch, models.PROTECT)
    parts_count = models.PositiveIntegerField()

    class Meta:
        indexes = [due_index("manifests_due")]
        triggers = file_guards("batch_id", *TOTALS, "parts_count")

    @property
    def currency(self) -> str:
        return self.batch.currency
