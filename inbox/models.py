from django.db import models

from acquirers.models import Acquirer
from core import triggers
from core.db.jobs import Job, due_index
from core.ids import IdField


class InboundEvent(Job):
    """One event from an acquirer, however often it was delivered. It is due until it is handled."""

    id = IdField(prefix="inb", primary_key=True)
    acquirer = models.ForeignKey(Acquirer, models.PROTECT, db_index=False)
    reference = models.CharField(help_text="The acquirer's id for it.")
    type = models.CharField(help_text="In the acquirer's words.")
    document = models.JSONField(help_text="Only what Till needs of it.")
    created_at = models.DateTimeField("received at")
    handled_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = "acquirer's event"
        verbose_name_plural = "acquirers' events"
        indexes = [due_index("inbound_events_due")]
        constraints = [models.UniqueConstraint("acquirer", "reference", name="event_stored_once")]
        triggers = [triggers.frozen("event_is_final", "acquirer_id", "reference", "document")]

    def __str__(self) -> str:
        return f"{self.type} {self.reference}"
