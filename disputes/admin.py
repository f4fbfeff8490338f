from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.core.files.storage import default_storage
from django.http import FileResponse, HttpRequest
from django.shortcuts import get_object_or_404
from django.urls import path, reverse
from django.utils.html import format_html

from core.admin import RecordAdmin, RecordInline, money
from core.filters import dispute_reason
from core.money import Money
from disputes.models import Attachment, ChargebackRate, Dispute, NoticeBoard


def file(attachment: Attachment) -> str:
    url = reverse("admin:evidence", args=[attachment.pk])
    return format_html('<a class="till-link" href="{}">{}</a>', url, attachment.name)


class AttachmentInline(RecordInline):
    model = Attachment
    columns = (file,)
    verbose_name_plural = "evidence"


@admin.register(Dispute)
class DisputeAdmin(RecordAdmin):
    list_display = ("created_at", "merchant", "kind", money("amount"), "state", "respond_by")
    list_filter = ("state", "kind")
    money_fields = ("amount", "amount_debited", "fee", "fee_tax")
    inlines = (AttachmentInline,)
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
        return f"{record.get_kind_display()} of {Money(record.amount, record.currency)}"

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        names = super().get_fields(request, obj)
        return ["reason" if name == "reason_code" else name for name in names]

    def reason(self, dispute: Dispute) -> str:
        return dispute_reason(dispute.reason_code)


@admin.register(ChargebackRate)
class ChargebackRateAdmin(RecordAdmin):
    list_display = ("month", "merchant", "sales", "chargebacks")
    when_empty = "Each is a store's chargebacks in a month, against its sales."


@admin.register(NoticeBoard)
class NoticeBoardAdmin(RecordAdmin):
    list_display = ("acquirer_id", "due_at", "failures", "last_error")
