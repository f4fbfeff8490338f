from django.contrib import admin

from core.admin.pages import RecordAdmin
from operations.models import AuditRun


@admin.register(AuditRun)
class AuditRunAdmin(RecordAdmin):
    list_display = ("planned_for", "outcome", "faults")
    when_empty = "The first runs within a few minutes of Till's start, and then one each day."

    @admin.display(description="outcome")
    def outcome(self, run: AuditRun) -> str:
        return ("Failed" if run.faults else "Passed") if run.began_at else "Planned"

    def headline(self, record: AuditRun) -> str:
        return f"Audit: {self.outcome(record).lower()}"
