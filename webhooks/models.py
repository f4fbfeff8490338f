from django.contrib.postgres.fields import ArrayField
from django.db import models

from core import triggers
from core.encryption import EncryptedField
from core.ids import IdField
from core.tenancy import TenantAccess
from merchants.models import Merchant

MAX_URL_LENGTH = 2000


class EventType(models.TextChoices):
    PENDING = "payment.pending"
    AUTHORIZED = "payment.authorized"
    FAILED = "payment.failed"
    CANCELLED = "payment.cancelled"
    EXPIRED = "payment.expired"
    CAPTURED = "payment.captured"
    CAPTURE_FAILED = "payment.capture_failed"
    CAPTURE_REMADE = "payment.capture_remade"
    CANCEL_FAILED = "payment.cancel_failed"
    REFUNDED = "payment.refunded"
    REFUND_FAILED = "payment.refund_failed"
    REFUND_REMADE = "payment.refund_remade"
    REFUND_SHORT = "payment.refund_short"
    SETTLED = "payment.settled"
    WRITTEN_OFF = "payment.written_off"
    REOPENED = "payment.reopened"
    DISPUTE_OPENED = "dispute.opened"
    DISPUTE_ANSWERED = "dispute.answered"
    DISPUTE_WON = "dispute.won"
    DISPUTE_LOST = "dispute.lost"
    DISPUTE_CLOSED = "dispute.closed"
    DEPOSIT_CREATED = "deposit.created"
    DEPOSIT_CARRIED = "deposit.carried"
    DEPOSIT_SENT = "deposit.sent"
    DEPOSIT_PAID = "deposit.paid"
    DEPOSIT_RETURNED = "deposit.returned"
    DEPOSIT_REOPENED = "deposit.reopened"
    TEST = "test.ping"


class Endpoint(models.Model):
    id = IdField(prefix="whe", primary_key=True)
    merchant = models.ForeignKey(Merchant, models.PROTECT)
    url = models.CharField(max_length=MAX_URL_LENGTH)
    events = ArrayField(models.CharField(), null=True, help_text="Empty means all.")
    secret = EncryptedField()
    old_secret = EncryptedField(blank=True)
    old_secret_ends_at = models.DateTimeField(null=True)
    disabled_at = models.DateTimeField(null=True, help_text="It answered 410 Gone.")
    paused_until = models.DateTimeField(null=True, help_text="It asked so with Retry-After.")
    created_at = models.DateTimeField()
    removed_at = models.DateTimeField(null=True)
    is_slow = models.BooleanField(default=False, help_text="Then it waits in a lane of its own.")

    class Meta:
        constraints = [TenantAccess(name="endpoint_tenant", privileges="SELECT, INSERT, UPDATE")]

    def __str__(self) -> str:
        return self.url


class Event(models.Model):
    """A finished snapshot, written in the commit that caused it."""

    id = IdField(prefix="evt", primary_key=True)
    merchant = models.ForeignKey(Merchant, models.PROTECT, db_index=False)
    type = models.CharField(choices=EventType)
    subject_id = IdField()
    sequence = models.PositiveIntegerField()
    body = models.TextField()
    created_at = models.DateTimeField()
    is_bulk = models.BooleanField(help_text="The night's events wait behind live ones.")
    position = models.PositiveBigIntegerField(
        null=True, help_text="In its store's stream. It is given when the event is fanned out."
    )

    class Meta:
        indexes = [
            models.Index(
                fields=["merchant", "position"],
                name="stream",
                condition=models.Q(position__isnull=False),
            ),
            models.Index(
                fields=["is_bulk", "id"], name="outbox", condition=models.Q(position=None)
            ),
        ]
        constraints = [
            models.UniqueConstraint("merchant", "subject_id", "sequence", name="event_sequence"),
            TenantAccess(name="event_tenant", privileges="SELECT, INSERT"),
        ]
        triggers = [triggers.frozen("snapshot_is_final", "type", "sequence", "body")]

    def __str__(self) -> str:
        return f"{self.type} {self.id}"


class Delivery(models.Model):
    """One event on its way to one endpoint."""

    class State(models.TextChoices):
        PENDING = "pending"
        DELIVERED = "delivered"
        DEAD = "dead"
        DROPPED = "dropped", "Dropped: the endpoint was removed"

    merchant = models.ForeignKey(Merchant, models.PROTECT, db_index=False)
    event = models.ForeignKey(Event, models.PROTECT, related_name="deliveries")
    endpoint = models.ForeignKey(Endpoint, models.PROTECT, related_name="deliveries")
    is_bulk = models.BooleanField()
    state = models.CharField(choices=State, default=State.PENDING)
    tries = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField()
    due_at = models.DateTimeField()
    is_reported = models.BooleanField(
        db_default=False, help_text="The store was told that it died."
    )

    class Meta:
        verbose_name_plural = "deliveries"
        permissions = [("replay_delivery", "Can replay a webhook")]
        indexes = [
            models.Index(
                fields=["endpoint"], name="deliveries_dead", condition=models.Q(state="dead")
            ),
            models.Index(
                fields=["endpoint", "is_bulk", "due_at"],
                name="deliveries_due",
                condition=models.Q(state="pending"),
            ),
        ]
        constraints = [
            models.UniqueConstraint("merchant", "event", "endpoint", name="delivered_once"),
            TenantAccess(name="delivery_tenant", privileges="SELECT, UPDATE"),
        ]

    def __str__(self) -> str:
        return f"Delivery of {self.event_id}"


class DeliveryAttempt(models.Model):
    merchant = models.ForeignKey(Merchant, models.PROTECT, db_index=False)
    delivery = models.ForeignKey(Delivery, models.PROTECT, related_name="attempts")
    attempted_at = models.DateTimeField()
    status = models.PositiveSmallIntegerField(null=True, help_text="The HTTP status, if any.")
    error = models.CharField(blank=True)

    class Meta:
        constraints = [TenantAccess(name="delivery_attempt_tenant", privileges="SELECT")]

    def __str__(self) -> str:
        return self.error or f"HTTP {self.status}"
