"""The queue of exceptions. Each action is one call to the app that raised the exception."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils import timezone
from django.utils.html import format_html

from backoffice.admin import restores
from core.admin.actions import ReasonForm, asks_first, staff_user
from core.admin.pages import whether
from corrections.admin import Reversible, reverse_decision
from merchants.models import User
from settlement import services
from settlement.admin.files import Resolvable, decision
from settlement.admin.results import book_row
from settlement.models import WriteOff
from settlement.queries import LINE_KINDS, STOPPED_FILE_KINDS, unexplained_row
from worklist import exceptions
from worklist.admin import NoteInline
from worklist.kinds import ExceptionKind, exception_title
from worklist.models import WorkException

Answers = dict[str, Any]
NEVER_JUST_CLOSED = (*LINE_KINDS, *STOPPED_FILE_KINDS, ExceptionKind.CHARGEBACK_IMPLAUSIBLE)


class OwnerForm(forms.Form):
    owner = forms.ModelChoiceField(
        User.objects.filter(is_staff=True, is_active=True), required=False
    )


class NoteForm(ReasonForm):
    reason = forms.CharField(label="Note", widget=forms.Textarea, max_length=2000)


class MatchForm(ReasonForm):
    source_id = forms.SlugField(label="Our payment's or refund's id")


class WriteOffForm(ReasonForm):
    account = forms.ChoiceField(label="Who bears it", choices=WriteOff.ACCOUNTS)


@asks_first("Assign", permission="resolve", form=OwnerForm)
def assign(request: HttpRequest, exception: WorkException, answers: Answers) -> None:
    """Say who is working on it."""
    exceptions.assign(exception, answers["owner"])


@asks_first("Add a note", permission="view", form=NoteForm)
def add_note(request: HttpRequest, exception: WorkException, answers: Answers) -> None:
    """A note cannot be changed afterwards."""
    author = request.user.get_username()
    exceptions.add_note(exception, answers["reason"], author=author, now=timezone.now())


@asks_first("Send the line again", permission="resolve")
def send_again(request: HttpRequest, exception: WorkException, answers: Answers) -> None:
    """Only if the bank has not posted it, and will not. It goes out with the next file."""
    services.send_line_again(exception, decision(request, answers))


@asks_first("Accept the bank's amount", permission="resolve")
def accept_amount(request: HttpRequest, exception: WorkException, answers: Answers) -> None:
    """The books take the bank's amount, and the difference is the store's."""
    services.accept_amount(exception, decision(request, answers))


@asks_first("Match by hand", permission="resolve", form=MatchForm)
def match_by_hand(request: HttpRequest, exception: WorkException, answers: Answers) -> None:
    """The bank's unknown line is really one of ours that is missing, rejected or written off."""
    services.match_by_hand(exception, answers["source_id"], decision(request, answers))


@asks_first("Propose a write-off", permission="resolve", form=WriteOffForm)
def propose_write_off(request: HttpRequest, exception: WorkException, answers: Answers) -> None:
    """Give up what the bank did not post. A second person must approve it under Write-offs."""
    services.propose_write_off(exception, **answers, by=staff_user(request), now=timezone.now())


@asks_first("Close", permission="resolve")
def close(request: HttpRequest, exception: WorkException, answers: Answers) -> None:
    """It has been looked into, and the books need no change."""
    services.close_exception(exception, decision(request, answers))


class Kinds(admin.SimpleListFilter):
    title = parameter_name = "kind"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        kinds = WorkException.objects.values_list("kind", flat=True).distinct().order_by("kind")
        return [(kind, exception_title(kind)) for kind in kinds]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        return queryset.filter(kind=self.value()) if self.value() else queryset


@admin.register(WorkException)
class WorkExceptionAdmin(Reversible, Resolvable):
    list_display = ("kind", "merchant", "standing", "detail", "owner", "due_at")
    list_filter = (
        whether("resolved_at", "state", empty="Open", filled="Resolved"),
        "severity",
        Kinds,
    )
    list_select_related = ("owner",)
    search_fields = ("subject_id__exact",)
    search_help_text = "The id of a payment, refund or file"
    when_empty = "One is raised when a bank's word and the books disagree."
    fields = (
        *("standing", "detail", "subject_id", "merchant", "severity", "owner", "raised_at"),
        *("due_at", "resolved_at", "resolved_by", "resolution", "id", "kind"),
    )
    technical = ("id", "kind")
    inlines = (NoteInline,)
    actions = (
        assign,
        add_note,
        send_again,
        accept_amount,
        match_by_hand,
        book_row,
        propose_write_off,
        restores.rebuild_record,
        restores.upload_copy,
        restores.record_payouts,
        close,
        reverse_decision,
    )

    @admin.display(description="state")
    def standing(self, exception: WorkException) -> str:
        if exception.resolved_at:
            look, text = "success", "Resolved"
        elif exception.due_at < timezone.now():
            look, text = "failed", "Overdue"
        else:
            look, text = (
                ("failed", "Urgent")
                if exception.severity == WorkException.Severity.HIGH
                else ("open", "Open")
            )
        return format_html('<span class="state {}">{}</span>', look, text)

    def headline(self, record: WorkException) -> str:
        return (
            f"{record.merchant}: {record.get_kind_display().lower()}"
            if record.merchant
            else record.get_kind_display()
        )

    def applies(self, record: WorkException) -> dict[str, Any]:
        kind, is_open = record.kind, not record.resolved_at
        is_row, is_uncleared = (
            unexplained_row(record),
            kind == ExceptionKind.ADJUSTMENT_MISSING,
        )
        return {
            "assign": is_open,
            "send_again": is_open and kind in LINE_KINDS and kind != ExceptionKind.AMOUNT_MISMATCH,
            "accept_amount": is_open and (kind == ExceptionKind.AMOUNT_MISMATCH or is_uncleared),
            "book_row": is_open and is_row,
            "match_by_hand": is_open and kind == ExceptionKind.EXTRA_THEIRS,
            "propose_write_off": is_open and kind in LINE_KINDS,
            **restores.restore_actions(record),
            "close": is_open and kind not in NEVER_JUST_CLOSED and not (is_row or is_uncleared),
        }
