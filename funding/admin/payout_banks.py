from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils import timezone
from unfold.widgets import UnfoldAdminTextInputWidget

from core.admin.actions import asks_first, staff_user
from core.admin.pages import Editable, RecordAdmin
from funding.models import PayoutBank, PayoutBankChange
from funding.payouts import payout_banks

ONE_LINE: Any = dict.fromkeys(("bank_code", "number"), UnfoldAdminTextInputWidget)


@admin.register(PayoutBank)
class PayoutBankAdmin(RecordAdmin):
    list_display = ("currency", "holder", "sftp_url", "last_error")
    when_empty = "Under Payout bank changes, propose the operator's account for each currency."


class ChangeForm(forms.ModelForm[PayoutBankChange]):
    class Meta:
        model = PayoutBankChange
        fields = ("currency", *payout_banks.SETTINGS)
        widgets = ONE_LINE


class ApprovalForm(forms.Form):
    number = forms.CharField(label="Account number or IBAN, from the bank's own papers")
    bank_code = forms.CharField(label="Routing number or BIC")
    sftp_url = forms.CharField(label="SFTP URL, if it has one", required=False)


@asks_first("Approve", permission="approve", form=ApprovalForm, logs_answers=False)
def approve(request: HttpRequest, change: PayoutBankChange, answers: dict[str, Any]) -> None:
    """From now on, stores are paid from this account. Compare the host key with the one that the
    bank publishes, and type the details to confirm them."""
    payout_banks.approve(change, **answers, by=staff_user(request), now=timezone.now())


@asks_first("Decline", permission="approve")
def decline(request: HttpRequest, change: PayoutBankChange, answers: dict[str, Any]) -> None:
    """The payout bank stays as it is."""
    payout_banks.decline(change, by=staff_user(request))


@admin.register(PayoutBankChange)
class PayoutBankChangeAdmin(Editable):
    form = ChangeForm
    list_display = ("currency", "holder", "sftp_url", "proposed_by", "approved_by", "declined_by")
    list_select_related = ("proposed_by", "approved_by", "declined_by")
    ordering = ("-pk",)
    actions = (approve, decline)
    when_empty = "Propose the operator's own account for each currency in which it pays stores."

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        if obj is None:
            return ChangeForm.Meta.fields
        return (
            *("currency", "holder", "account", "company_id", "sftp_url", "sftp_host_key"),
            *("proposed_by", "proposed_at", "approved_by", "approved_at", "declined_by"),
        )

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ("account",) if obj else ()

    def account(self, change: PayoutBankChange) -> str:
        return f"Ending {change.number[-4:]}"

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_approve_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("funding.approve_payoutbankchange")

    def applies(self, record: PayoutBankChange) -> dict[str, Any]:
        is_waiting = not (record.approved_at or record.declined_by_id)
        return {"approve": is_waiting, "decline": is_waiting}

    def save_model(
        self, request: HttpRequest, obj: PayoutBankChange, form: Any, change: bool
    ) -> None:
        payout_banks.propose(obj, by=staff_user(request), now=timezone.now())
