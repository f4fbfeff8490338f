from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.utils import timezone

from core.admin.actions import asks_first
from core.admin.pages import RecordAdmin, RecordInline
from webhooks import endpoints
from webhooks.models import Delivery, DeliveryAttempt, Endpoint, Event


@admin.register(Endpoint)
class EndpointAdmin(RecordAdmin):
    list_display = ("url", "merchant", "created_at", "disabled_at", "removed_at")
    when_empty = "A store's owner adds them in the portal."
    exclude = ("secret", "old_secret")


class DeliveryInline(RecordInline):
    model = Delivery
    columns = ("endpoint", "state", "tries", "due_at")


@admin.register(Event)
class EventAdmin(RecordAdmin):
    list_display = ("created_at", "merchant", "type", "subject_id", "sequence")
    inlines = (DeliveryInline,)
    technical = ("id", "is_bulk", "position", "body")

    def headline(self, record: Event) -> str:
        return record.type


class DeliveryAttemptInline(RecordInline):
    model = DeliveryAttempt
    columns = ("attempted_at", "status", "error")


@asks_first("Replay", permission="replay")
def replay(request: HttpRequest, delivery: Delivery, answers: Any) -> None:
    """Post this event to its endpoint again."""
    endpoints.replay(delivery.endpoint, delivery_id=delivery.pk, now=timezone.now())


@admin.register(Delivery)
class DeliveryAdmin(RecordAdmin):
    list_display = ("created_at", "merchant", "event_type", "endpoint", "state", "tries")
    list_select_related = ("event", "endpoint")
    technical = ("id", "is_bulk", "is_reported", "due_at")
    when_empty = "Each event gets one for each of its store's webhook endpoints."
    list_filter = ("state",)
    inlines = (DeliveryAttemptInline,)
    actions = (replay,)

    @admin.display(description="event")
    def event_type(self, delivery: Delivery) -> str:
        return delivery.event.type

    def headline(self, record: Delivery) -> str:
        return f"{record.event.type} to {record.endpoint}"

    def applies(self, record: Delivery) -> dict[str, Any]:
        return {"replay": not record.endpoint.removed_at}

    def has_replay_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("webhooks.replay_delivery")
