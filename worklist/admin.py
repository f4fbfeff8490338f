from django.contrib import admin

from core.admin.pages import RecordAdmin, RecordInline, whether
from core.filters import words
from worklist.models import Alert, Note


class NoteInline(RecordInline):
    model = Note
    columns = ("written_at", "author", "text")


@admin.register(Alert)
class AlertAdmin(RecordAdmin):
    list_display = ("kind", "detail", "raised_at", "cleared_at")
    list_filter = (whether("cleared_at", "state", empty="Open", filled="Cleared"),)
    when_empty = "One is raised when something is late, and clears itself."

    def headline(self, record: Alert) -> str:
        return words(record.kind)
