from datetime import datetime

from django.db import models

from acquirers.models import Acquirer
from core import triggers
from core.db.jobs import Job


class Heartbeat(models.Model):
    """When a tick last got from beat, through the broker, to this queue's worker."""

    queue = models.CharField(primary_key=True)
    ticked_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.queue


class AuditRun(Job):
    """One of the daily audits. The next is planned in the commit that records this one."""

    planned_for = models.DateTimeField()
    began_at = models.DateTimeField(null=True, help_text="It is recorded when the run ends.")
    faults = models.TextField(blank=True)

    may_wait_for_a_date = True

    class Meta:
        verbose_name = "audit"
        constraints = [
            models.UniqueConstraint(
                fields=["began_at"],
                name="one_audit_is_planned",
                condition=models.Q(began_at=None),
                nulls_distinct=False,
            )
        ]

    def __str__(self) -> str:
        return f"Audit of {self.planned_for:%Y-%m-%d}"


class Pulse(models.Model):
    """The last time that Till ran with books that it took for whole. There is only one row."""

    number = models.PositiveBigIntegerField(help_text="The witness is told each one.")
    beat_at = models.DateTimeField()
    silences = models.JSONField(
        default=dict,
        help_text="For each bank that has yet to be asked about a silence, when that began.",
    )

    def __str__(self) -> str:
        return f"Pulse {self.number}"

    @property
    def sure_until(self) -> datetime:
        return min([self.beat_at, *map(datetime.fromisoformat, self.silences.values())])


class Gap(models.Model):
    """The time that one restore has lost."""

    copy = models.CharField(unique=True, help_text="The copy of the database that has it.")
    began_at = models.DateTimeField(null=True, help_text="Empty if the books were empty then.")
    noticed_at = models.DateTimeField()
    cause = models.TextField()
    resumed_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = "restore"
        triggers = [triggers.never_deleted()]

    def __str__(self) -> str:
        return f"Restore of {self.noticed_at:%Y-%m-%d}"

    @property
    def extent(self) -> str:
        """It names the gap, and changes if its start is moved."""
        return f"{self.pk} {self.began_at.timestamp() if self.began_at else 0}"


class GapReport(models.Model):
    """An acquirer has said what it approved in a gap: when asked, or in an uploaded file."""

    gap = models.ForeignKey(Gap, models.PROTECT, related_name="reports", verbose_name="restore")
    acquirer = models.ForeignKey(Acquirer, models.PROTECT, related_name="+")
    name = models.CharField()
    covers_from = models.DateTimeField(null=True, help_text="The gap's start, as it was then.")
    records = models.PositiveIntegerField(help_text="With those that the books had already.")
    received_at = models.DateTimeField()
    uploaded_by = models.CharField(null=True)

    class Meta:
        verbose_name = "acquirer's report"
        triggers = [triggers.append_only()]

    def __str__(self) -> str:
        return self.name
