from django.contrib import admin

from core.admin.pages import RecordAdmin
from inbox.models import InboundEvent


@admin.register(InboundEvent)
class InboundEventAdmin(RecordAdmin):
    list_display = ("created_at", "acquirer", "type", "reference", "handled_at", "last_error")
    list_filter = ("acquirer", ("handled_at", admin.EmptyFieldListFilter))
    technical = ("id", "failures", "document")
    when_empty = "An acquirer's webhooks appear here once Till has verified them."

    def headline(self, record: InboundEvent) -> str:
        return f"{record.type} from {record.acquirer}"
