"""The files that come from the banks, their adjustments, and write-offs."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils import timezone

from acquirers.models import Acquirer
from core.admin.actions import ReasonForm, Uploads, asks_first, staff_user
from core.admin.pages import RecordAdmin, RecordInline, money, whether
from core.money import Money
from merchants.models import Merchant
from settlement.adjustments import bookings
from settlement.admin.files import Resolvable, decision, download
from settlement.exceptions import resolutions
from settlement.models import (
    Adjustment,
    Inbox,
    Realignment,
    Reopening,
    ResultFile,
    StrayLine,
    Waiver,
    WriteOff,
)
from settlement.results.imports import import_result
from worklist.models import WorkException


class UploadForm(forms.Form):
    acquirer = forms.ModelChoiceField(Acquirer.objects.order_by("name"))
    file = forms.FileField()
    dry_run = forms.BooleanField(required=False, label="Only say what it would do")


class AdjustmentInline(RecordInline):
    model = Adjustment
    columns = ("id", "kind", "reference", money("amount"), money("fee"), "status")


@admin.register(ResultFile)
class ResultFileAdmin(Uploads, Resolvable):
    list_display = ("name", "acquirer_id", "received_at", "applied_at", money("payout"), "refusal")
    money_fields = ("payout",)
    inlines = (AdjustmentInline,)
    actions = (download,)
    upload_form = UploadForm
    upload_title = "Upload a result"
    when_empty = "Till fetches each bank's results and payout reports. You can also upload one."

    def take_upload(self, answers: dict[str, Any]) -> str:
        acquirer, file, dry_run = answers["acquirer"], answers["file"], answers["dry_run"]
        return import_result(acquirer, file.name, file.file, dry_run=dry_run, now=timezone.now())


class BookingForm(ReasonForm):
    store = forms.ModelChoiceField(
        Merchant.objects.order_by("name"),
        required=False,
        empty_label="No store's",
        label="Whose money it is",
    )


@asks_first("Book the row", permission="resolve", form=BookingForm)
def book_row(request: HttpRequest, exception: WorkException, answers: dict[str, Any]) -> None:
    """The row, less its fee, joins that store's next deposit."""
    bookings.book(exception, answers["store"], decision(request, answers))


@admin.register(Adjustment)
class AdjustmentAdmin(RecordAdmin):
    list_display = ("kind", "result", "reference", money("amount"), money("fee"), "status")
    list_filter = ("status", "kind")
    list_select_related = ("result",)
    search_fields = ("id__exact", "reference__exact")
    search_help_text = "Its id, or the acquirer's reference"
    money_fields = ("amount", "fee")
    technical = ("id", "position", "currency", "row_id", "earlier_journal")
    when_empty = "These are the rows of a payout report that settle no sale or refund."

    def headline(self, record: Adjustment) -> str:
        return f"{record.get_kind_display()}: {Money(record.net, record.currency)}"


@admin.register(Waiver)
class WaiverAdmin(RecordAdmin):
    list_display = (money("amount"), "exception")
    money_fields = ("amount",)
    when_empty = "One is kept when a person accepts what a payment's payouts have carried."


@admin.register(Realignment)
class RealignmentAdmin(RecordAdmin):
    list_display = ("call", "has_failed", "exception")
    list_select_related = ("call", "exception")
    when_empty = "One is kept when a person's decision about a payout fails or remakes something."


@admin.register(StrayLine)
class StrayLineAdmin(RecordAdmin):
    list_display = ("their_id", "kind", money("amount_posted"), "result", "matched_line")
    list_select_related = ("result", "matched_line")
    money_fields = ("amount_posted",)
    when_empty = "These are lines in a bank's result that match none of ours."


@admin.register(Reopening)
class ReopeningAdmin(RecordAdmin):
    list_display = ("reopened_at", "merchant", "line", "status", "reopened_by", "reason")
    list_select_related = ("line",)
    money_fields = ("amount_posted", "fee_posted")
    when_empty = "A line reopens when its bank changes its answer, or a decision is reversed."


@admin.register(Inbox)
class InboxAdmin(RecordAdmin):
    list_display = ("acquirer_id", "due_at", "failures", "last_error")


@asks_first("Approve", permission="approve", form=forms.Form)
def approve(request: HttpRequest, write_off: WriteOff, answers: dict[str, Any]) -> None:
    """This posts the write-off."""
    resolutions.approve_write_off(write_off, by=staff_user(request), now=timezone.now())


@admin.register(WriteOff)
class WriteOffAdmin(RecordAdmin):
    list_display = (
        "proposed_at",
        money("amount"),
        "account",
        "reason",
        "proposed_by",
        "approved_by",
    )
    list_filter = (whether("approved_at", "state", empty="Awaiting approval", filled="Approved"),)
    list_select_related = ("proposed_by", "approved_by")
    money_fields = ("amount",)
    actions = (approve,)
    when_empty = "Propose one from an exception's page. A second person approves it here."

    def headline(self, record: WriteOff) -> str:
        return f"Write-off of {Money(record.amount, record.currency)}"

    def applies(self, record: WriteOff) -> dict[str, Any]:
        return {"approve": not record.approved_at and not record.exception.resolved_at}

    def has_approve_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("settlement.approve_writeoff")
