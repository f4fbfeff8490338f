from django.db import models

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
