from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest
from django.utils import timezone
from unfold.widgets import UnfoldAdminSelectWidget

from core.admin.actions import Uploads, asks_first, staff_user
from core.admin.pages import Editable, RecordInline, money
from core.money import Money
from funding.admin.payout_banks import ONE_LINE
from funding.models import BankAccount, Payout, PayoutFile, ReturnFile
from funding.payouts import bank_accounts, returns, withdrawals
from merchants.models import Merchant
from settlement.admin.files import (
    Outgoing,
    Resolvable,
    WithdrawalForm,
    decision,
    download,
    mark_delivered,
    send_again,
)

Answers = dict[str, Any]


class BankAccountForm(forms.ModelForm[BankAccount]):
    merchant = forms.ModelChoiceField(
        Merchant.objects.filter(funding=Merchant.Funding.PLATFORM).order_by("name"),
        label="Store",
        widget=UnfoldAdminSelectWidget,
        help_text="Only stores with platform funding are listed.",
    )

    class Meta:
        model = BankAccount
        fields = ("merchant", "holder", "bank_code", "number", "is_savings")
        widgets = ONE_LINE

    def clean(self) -> None:
        if not self.errors:
            BankAccount(**self.cleaned_data).check_details(self.cleaned_data["merchant"].currency)


class ApprovalForm(forms.Form):
    number = forms.CharField(label="Account number or IBAN, from the store's own papers")
    bank_code = forms.CharField(label="Routing number or BIC", required=False)


@asks_first("Approve", permission="approve", form=ApprovalForm, logs_answers=False)
def approve(request: HttpRequest, account: BankAccount, answers: Answers) -> None:
    """From now on, the store is paid to this account. Type its details to confirm them."""
    bank_accounts.approve(account, **answers, by=staff_user(request), now=timezone.now())


@asks_first("Pause payouts", permission="approve")
def pause(request: HttpRequest, account: BankAccount, answers: Answers) -> None:
    """Any payout that has not left is stopped, and what the store is owed is carried forward."""
    for payout in bank_accounts.pause(account, answers["reason"], now=timezone.now()):
        amount = Money(payout.deposit.amount, payout.deposit.currency)
        messages.warning(
            request,
            f"Till cannot stop {amount}, because {payout.file} has been sent or downloaded. "
            f"Ask the bank to stop payout {payout}.",
        )


@asks_first("Resume payouts", permission="approve")
def resume(request: HttpRequest, account: BankAccount, answers: Answers) -> None:
    """The account can take payouts again."""
    bank_accounts.resume(account, decision(request, answers))


@admin.register(BankAccount)
class BankAccountAdmin(Editable):
    form = BankAccountForm
    list_display = ("merchant", "holder", "last4", "proposed_by", "approved_by", "paused_for")
    list_select_related = ("merchant", "proposed_by", "approved_by")
    ordering = ("-pk",)
    actions = (approve, pause, resume)
    when_empty = "A store with platform funding needs one, which a second person approves."

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return self.list_display if obj else BankAccountForm.Meta.fields

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def applies(self, record: BankAccount) -> dict[str, Any]:
        is_approved, is_paused = record.approved_at, record.paused_for
        return {
            "approve": not is_approved,
            "pause": is_approved and not is_paused,
            "resume": is_paused,
        }

    def has_approve_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("funding.approve_bankaccount")

    def save_model(self, request: HttpRequest, obj: BankAccount, form: Any, change: bool) -> None:
        bank_accounts.propose(obj, by=staff_user(request), now=timezone.now())


@asks_first("Withdraw", permission="resolve", form=WithdrawalForm)
def withdraw(request: HttpRequest, file: PayoutFile, answers: Answers) -> None:
    """Give up this file. Its money joins each store's next deposit."""
    withdrawals.withdraw(file, decision(request, answers), bank_agrees=answers["bank_agrees"])


class PayoutInline(RecordInline):
    model = Payout
    columns = ("merchant", "deposit", "account_id", "return_code")


@admin.register(PayoutFile)
class PayoutFileAdmin(Outgoing):
    list_display = ("path", "state", "count", money("total"), "stopped_by", "last_error")
    list_filter = ("state",)
    money_fields = ("total",)
    inlines = (PayoutInline,)
    actions = (download, mark_delivered, send_again, withdraw)
    when_empty = "They pay the stores that have platform funding."


@asks_first("Mark returned", permission="resolve")
def mark_returned(request: HttpRequest, payout: Payout, answers: Answers) -> None:
    """Only on the bank's word that the store did not get it. It is paid again once resumed."""
    returns.mark_returned(payout, decision(request, answers))


@admin.register(Payout)
class PayoutAdmin(Resolvable):
    list_display = ("reference", "merchant", "deposit_id", "file_id", "return_code")
    search_fields = ("reference__exact",)
    actions = (mark_returned,)

    def headline(self, record: Payout) -> str:
        return f"Payout to {record.merchant}"

    def applies(self, record: Payout) -> dict[str, Any]:
        return {"mark_returned": not record.return_code}


class ReturnsForm(forms.Form):
    file = forms.FileField(help_text="NACHA returns for USD, or a pain.002 for EUR.")


@admin.register(ReturnFile)
class ReturnFileAdmin(Uploads, Resolvable):
    list_display = ("name", "received_at")
    actions = (download,)
    upload_form = ReturnsForm
    upload_title = "Upload returns"
    when_empty = "The bank sends one when a payout comes back."

    def take_upload(self, answers: Answers) -> str:
        file = answers["file"]
        return returns.import_returns(file.name, file.file, now=timezone.now())
