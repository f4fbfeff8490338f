from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils import timezone
from timezone_field import TimeZoneFormField

from acquirers.models import Acquirer
from acquirers.services import ReportStyle
from core.admin.actions import Uploads
from core.admin.pages import RecordAdmin, RecordInline
from merchants.models import Merchant
from operations.models import AuditRun, Gap, GapReport
from operations.restores import reconciliation, uploads


@admin.register(AuditRun)
class AuditRunAdmin(RecordAdmin):
    list_display = ("planned_for", "outcome", "faults")
    when_empty = "The first runs within a few minutes of Till's start, and then one each day."

    @admin.display(description="outcome")
    def outcome(self, run: AuditRun) -> str:
        return ("Failed" if run.faults else "Passed") if run.began_at else "Planned"

    def headline(self, record: AuditRun) -> str:
        return f"Audit: {self.outcome(record).lower()}"


class ReportForm(forms.Form):
    acquirer = forms.ModelChoiceField(Acquirer.objects.order_by("name"))
    file = forms.FileField(
        help_text="A CSV file with the columns type, hold_ref, amount, currency and at. "
        "A refund also needs reference. merchant_id, payment_id, tip and token help, "
        "if the acquirer has them."
    )
    amounts = forms.ChoiceField(
        label="It writes 5.75 as",
        choices=[("", "Choose one"), ("decimal", "5.75"), ("minor", "575")],
    )
    time_zone = TimeZoneFormField(required=False, help_text="Of the times that name none.")
    store = forms.ModelChoiceField(
        Merchant.objects.order_by("name"), required=False, help_text="Of the rows that name none."
    )
    dry_run = forms.BooleanField(required=False, label="Only say what it holds")


class GapReportInline(RecordInline):
    model = GapReport
    columns = ("acquirer", "name", "records", "received_at", "uploaded_by")


@admin.register(Gap)
class GapAdmin(Uploads, RecordAdmin):
    list_display = ("noticed_at", "began_at", "cause", "resumed_at")
    fields = ("noticed_at", "began_at", "cause", "resumed_at")
    inlines = (GapReportInline,)
    upload_form = ReportForm
    upload_title = "Upload an acquirer's report of the gap"
    when_empty = "Till has never been restored, or has lost nothing when it was."

    def page_context(self, request: HttpRequest, record: Gap) -> dict[str, Any]:
        context = super().page_context(request, record)
        if not record.resumed_at:
            steps = reconciliation.obstacles() or ["Upload any report that is needed, and resume."]
            context["facts"].append(("What is left", " ".join(steps)))
        return context

    def take_upload(self, answers: dict[str, Any]) -> str:
        style = ReportStyle(
            has_minor_units=answers["amounts"] == "minor",
            time_zone=answers["time_zone"] or None,
            merchant_id=answers["store"] and answers["store"].id,
        )
        report = uploads.read_upload(answers["acquirer"], answers["file"], style)
        if answers["dry_run"]:
            return f"{report} Nothing was kept."
        name, now = answers["file"].name, timezone.now()
        uploads.take_upload(report, name, by=answers["user"].get_username(), now=now)
        return f"{report} Till rebuilds those that it lacks within a minute or two."
