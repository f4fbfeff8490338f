from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.core.files.storage import default_storage
from django.http import FileResponse, HttpRequest
from django.shortcuts import get_object_or_404
from django.urls import path, reverse
from django.utils import timezone
from django.utils.html import format_html

from core.admin.actions import ReasonForm, asks_first
from core.admin.pages import RecordAdmin, RecordInline, money
from core.money import typed_amount
from core.refusals import Refusal
from disputes.models import Attachment, ChargebackRate, Dispute, MoneyChange, NoticeBoard
from disputes.review import decisions
from worklist.exceptions import Decision


def file(attachment: Attachment) -> str:
    url = reverse("admin:evidence", args=[attachment.pk])
    return format_html('<a class="till-link" href="{}">{}</a>', url, attachment.name)


class AttachmentInline(RecordInline):
    model = Attachment
    columns = (file,)
    verbose_name_plural = "evidence"


class MoneyChangeInline(RecordInline):
    model = MoneyChange
    columns = ("changed_at", money("debit"), money("fee"), money("fee_tax"))
    verbose_name_plural = "changes to what it costs the store"


class BookingForm(ReasonForm):
    amount = forms.CharField(
        max_length=32, help_text="What the bank has really taken, in the sale's currency."
    )


@asks_first("Book the chargeback", permission="resolve", form=BookingForm)
def book(request: HttpRequest, dispute: Dispute, answers: dict[str, Any]) -> None:
    """The store is debited this amount. The decision can be changed afterwards."""
    if not (amount := typed_amount(answers["amount"], dispute.currency)):
        raise Refusal(f"Give an amount in {dispute.currency}.")
    decisions.decide(dispute, amount, _decision(request, answers))


@asks_first("Leave it unbooked", permission="resolve")
def leave_unbooked(request: HttpRequest, dispute: Dispute, answers: dict[str, Any]) -> None:
    """The bank has taken nothing, so the store bears nothing and may refund the sale again."""
    decisions.decide(dispute, 0, _decision(request, answers))


def _decision(request: HttpRequest, answers: dict[str, Any]) -> Decision:
    return Decision(by=request.user.get_username(), reason=answers["reason"], now=timezone.now())


@admin.register(Dispute)
class DisputeAdmin(RecordAdmin):
    list_display = ("created_at", "merchant", "kind", money("amount"), "state", "respond_by")
    list_filter = ("state", "kind", "awaits_review")
    money_fields = ("amount", "amount_agreed", "amount_debited", "fee", "fee_tax")
    exclude = ("foreign_currency", "foreign_amount")
    actions = (book, leave_unbooked)
    inlines = (AttachmentInline, MoneyChangeInline)
    technical = (
        *("id", "currency", "due_at", "failures", "bank_status"),
        *("notice_sequence", "answer_number", "last_sequence", "emailed_sequence"),
    )
    when_empty = "When a customer's bank questions a sale, it shows here. The store answers it."

    def get_urls(self) -> Any:
        view = self.admin_site.admin_view(self._download)
        return [path("evidence/<int:pk>/", view, name="evidence"), *super().get_urls()]

    def _download(self, request: HttpRequest, pk: int) -> Any:
        if not self.has_view_permission(request):
            raise PermissionDenied
        found = get_object_or_404(Attachment, pk=pk)
        return FileResponse(
            default_storage.open(found.path), as_attachment=True, filename=found.name
        )

    def headline(self, record: Dispute) -> str:
        return f"{record.get_kind_display()} of {record.as_stated}"

    def applies(self, record: Dispute) -> dict[str, Any]:
        is_open = decisions.is_open_to_review(record)
        return {"book": is_open, "leave_unbooked": is_open and record.amount_agreed != 0}

    def has_resolve_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("worklist.resolve_workexception")

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        names = super().get_fields(request, obj)
        return ["reason" if name == "reason_code" else name for name in names]

    def reason(self, dispute: Dispute) -> str:
        return dispute.reason_in_words


@admin.register(ChargebackRate)
class ChargebackRateAdmin(RecordAdmin):
    list_display = ("month", "merchant", "sales", "chargebacks")
    when_empty = "Each is a store's chargebacks in a month, against its sales."


@admin.register(NoticeBoard)
class NoticeBoardAdmin(RecordAdmin):
    list_display = ("acquirer_id", "due_at", "failures", "last_error")
