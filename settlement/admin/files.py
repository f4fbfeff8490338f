"""Batches, and the files that go to the banks."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.files.storage import default_storage
from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest
from django.utils import timezone

from core.admin.actions import ReasonForm, asks_first
from core.admin.pages import RecordAdmin, RecordInline, Section, money
from core.refusals import Refusal
from settlement.delivery import departures, interventions
from settlement.models import (
    Batch,
    Channel,
    FileState,
    Filing,
    Line,
    Manifest,
    OutgoingFile,
    Part,
    Run,
)
from settlement.models.outgoing import UNRECEIVED
from worklist.exceptions import Decision


def decision(request: HttpRequest, answers: dict[str, Any]) -> Decision:
    return Decision(by=request.user.get_username(), reason=answers["reason"], now=timezone.now())


@admin.action(description="Download", permissions=["resolve"])
def download(model_admin: Any, request: HttpRequest, chosen: QuerySet[Any]) -> FileResponse | None:
    match list(chosen.exclude(sha256=None)[:2]):
        case [OutgoingFile() as file]:
            return _download_outgoing(model_admin, request, file)
        case [file]:
            name = getattr(file, "name", None) or f"{file.pk}.{file.format}"
            return FileResponse(default_storage.open(file.path), as_attachment=True, filename=name)
    messages.error(request, "Choose one file that has been stored.")
    return None


def _download_outgoing(
    model_admin: Any, request: HttpRequest, file: OutgoingFile
) -> FileResponse | None:
    try:
        content = departures.download(file, by=request.user.get_username(), now=timezone.now())
    except Refusal as refusal:
        messages.error(request, f"{file}: {refusal}")
        return None
    model_admin.log_change(request, file, "Downloaded")
    return FileResponse(content, as_attachment=True, filename=f"{file.pk}.{file.format}")


@asks_first("Mark delivered", permission="resolve")
def mark_delivered(request: HttpRequest, file: Any, answers: dict[str, Any]) -> None:
    """The bank has this file, for example because you uploaded it. Till will not send it."""
    interventions.mark_delivered(file, decision(request, answers))


@asks_first("Send again", permission="resolve")
def send_again(request: HttpRequest, file: Any, answers: dict[str, Any]) -> None:
    """Only if the bank has said that it does not have this file. Otherwise money may move twice."""
    interventions.send_again(file, decision(request, answers))


class WithdrawalForm(ReasonForm):
    bank_agrees = forms.BooleanField(
        required=False,
        label="The bank has said that it will not act on this file",
        help_text="Needed if the file has been downloaded, or was sent and not refused.",
    )


@asks_first("Withdraw", permission="resolve", form=WithdrawalForm)
def withdraw(request: HttpRequest, file: Part | Manifest, answers: dict[str, Any]) -> None:
    """Give up this file. A part's lines go out in a new one."""
    interventions.refuse_withdrawal_while_paused()
    interventions.withdraw(file, decision(request, answers), bank_agrees=answers["bank_agrees"])


class Resolvable(RecordAdmin):
    def has_resolve_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("worklist.resolve_workexception")


class Outgoing(Resolvable):
    technical = ("id", "sha256", "upload_name", "staged_as", "due_at", "failures", "sending_at")

    def applies(self, record: Any) -> dict[str, Any]:
        on_its_way = record.state in UNRECEIVED
        ways_out = dict.fromkeys(("mark_delivered", "send_again", "withdraw"), on_its_way)
        return {"download": record.sha256 and record.state != FileState.WITHDRAWN, **ways_out}


@admin.register(Part, Manifest)
class FileAdmin(Outgoing):
    list_display = (
        "file",
        "state",
        "sales_count",
        money("sales_total"),
        "stopped_by",
        "last_error",
    )
    when_empty = "The first goes out after a store's cutoff."
    list_filter = ("state",)
    list_select_related = ("batch",)
    lookups = ("batch__acquirer", "batch__business_date")
    money_fields = ("sales_total", "refunds_total")
    actions = (download, mark_delivered, send_again, withdraw)

    def file(self, file: Any) -> str:
        return str(file)


class PartInline(RecordInline):
    model = Part
    columns = (
        "state",
        "sales_count",
        money("sales_total"),
        "refunds_count",
        money("refunds_total"),
    )


class FilingInline(RecordInline):
    model = Filing
    columns = ("shard", "merchant_ids", "waiting_since", "last_error")


@admin.register(Batch)
class BatchAdmin(RecordAdmin):
    list_display = ("business_date", "acquirer_id", "currency", "number", "closed_at")
    list_filter = ("acquirer",)
    inlines = (PartInline, FilingInline)


@admin.register(Line)
class LineAdmin(RecordAdmin):
    list_display = ("source_id", "kind", "merchant", money("amount"), "status", "part_id")
    list_filter = ("status",)
    money_fields = ("amount", "tip", "amount_posted")


@admin.register(Run)
class RunAdmin(RecordAdmin):
    list_display = ("business_date", "close_early", "created_at", "done_at")


class SftpForm(forms.ModelForm[Any]):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["sftp_secret"] = ""
        self.fields["sftp_secret"].help_text = "Leave empty to keep the stored one."

    def clean_sftp_secret(self) -> str:
        return str(self.cleaned_data["sftp_secret"] or self.instance.sftp_secret)


class ChannelInline(Section):
    model = Channel
    form = SftpForm
    verbose_name = "The night's files"

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """A read-only page would print the secret."""
        return self.has_change_permission(request, obj)
