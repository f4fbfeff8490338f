from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone

from acquirers.models import Acquirer
from core import form_tokens
from core.admin.actions import ReasonForm, asks_first, form_page, staff_user
from core.admin.columns import page_of
from core.admin.pages import RecordAdmin
from core.money import Money, currency_choices, typed_amount
from core.refusals import Refusal
from corrections import approvals, manual_journals, reversals
from corrections.models import Correction
from ledger.models import Account
from merchants.models import Merchant
from payments.models import Payment

PROPOSE = "corrections.add_correction"
ACCOUNTS = [("", "Choose one"), *((each.value, each.label) for each in manual_journals.ACCOUNTS)]


class CorrectionForm(ReasonForm):
    reason = forms.CharField(
        widget=forms.Textarea(attrs={"rows": 3}),
        max_length=2000,
        help_text="The store sees it, once it is approved.",
    )


class ManualJournalForm(CorrectionForm):
    store = forms.ModelChoiceField(
        Merchant.objects.order_by("name"), required=False, empty_label="No store"
    )
    payment = forms.CharField(
        required=False, help_text="Its id, if the journal is about one. Its page then shows it."
    )
    acquirer = forms.ModelChoiceField(
        Acquirer.objects.order_by("name"), required=False, empty_label="No acquirer"
    )
    debit = forms.TypedChoiceField(
        choices=ACCOUNTS, coerce=Account, help_text="Merchant payable here takes from the store."
    )
    credit = forms.TypedChoiceField(
        choices=ACCOUNTS, coerce=Account, help_text="Merchant payable here gives to the store."
    )
    amount = forms.CharField(help_text="Such as 104.75.")
    currency = forms.ChoiceField(choices=[("", "The store's"), *currency_choices()], required=False)
    field_order = ["store", "payment", "acquirer", "debit", "credit", "amount", "currency"]

    def journal(self) -> manual_journals.ManualJournal:
        """Raises Refusal."""
        answers = self.cleaned_data
        payment = Payment.objects.filter(pk=answers["payment"]).first()
        if answers["payment"] and not payment:
            raise Refusal("There is no payment with that id.")
        owner = answers["store"] or payment
        if not (currency := answers["currency"] or (owner and owner.currency)):
            raise Refusal("Choose a store, a payment or a currency.")
        if (amount := typed_amount(answers["amount"], currency)) is None:
            raise Refusal(f"Type an amount in {currency}, such as {Money(10475, currency)}.")
        return manual_journals.ManualJournal(
            amount=Money(amount, currency),
            payment=payment,
            **{name: answers[name] for name in ("debit", "credit", "store", "acquirer")},
        )


@asks_first("Propose to reverse the decision", permission="propose", form=CorrectionForm)
def reverse_decision(request: HttpRequest, subject: Any, answers: dict[str, Any]) -> None:
    """Nothing changes until a second person approves it under Corrections."""
    by, reason = staff_user(request), answers["reason"]
    approvals.propose_reversal(subject, reason=reason, by=by, now=timezone.now())


@asks_first("Approve", permission="approve", form=forms.Form)
def approve(request: HttpRequest, correction: Correction, answers: dict[str, Any]) -> None:
    """This changes the books, as it says above."""
    approvals.approve(correction, by=staff_user(request), now=timezone.now())


@asks_first("Decline or withdraw", permission="view")
def decline(request: HttpRequest, correction: Correction, answers: dict[str, Any]) -> None:
    """The books stay as they are."""
    approvals.decline(correction, by=staff_user(request), now=timezone.now())


class Reversible(RecordAdmin):
    """The page of a record that can show a person's decision. It gains `reverse_decision`."""

    def has_propose_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm(PROPOSE)

    def buttons(self, request: HttpRequest, record: Any) -> list[tuple[str, str]]:
        return [
            (name, text)
            for name, text in super().buttons(request, record)
            if name != reverse_decision.__name__ or reversals.is_reversible(record)
        ]


@admin.register(Correction)
class CorrectionAdmin(Reversible):
    change_list_template = "admin/corrections_list.html"
    list_display = ("proposed_at", "merchant", "summary", "state", "proposed_by", "decided_by")
    list_filter = ("state", "kind")
    list_select_related = ("proposed_by", "decided_by")
    money_fields = ("amount",)
    actions = (approve, decline, reverse_decision)
    when_empty = (
        "Propose a manual journal here, or a reversal from the page of the exception, deposit or "
        "bank entry that shows the decision."
    )

    def headline(self, record: Correction) -> str:
        return f"{record.merchant}: {record.summary}" if record.merchant else record.summary

    def applies(self, record: Correction) -> dict[str, Any]:
        return dict.fromkeys(("approve", "decline"), record.state == Correction.State.PROPOSED)

    def has_approve_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm(approvals.APPROVE)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        may_propose = self.has_propose_permission(request)
        return super().changelist_view(request, {"may_propose": may_propose})

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not self.has_propose_permission(request):
            raise PermissionDenied
        back = reverse("admin:corrections_correction_changelist")
        form = ManualJournalForm(request.POST or None, initial=request.GET.dict())
        if form.is_valid():
            if not form_tokens.is_first(request):
                messages.info(request, form_tokens.REPEATED)
                return redirect(back)
            try:
                by, reason = staff_user(request), form.cleaned_data["reason"]
                correction = approvals.propose_manual_journal(
                    form.journal(), reason=reason, by=by, now=timezone.now()
                )
                messages.success(request, "Nothing is posted until a second person approves it.")
                return redirect(page_of(Correction, correction.pk))
            except Refusal as refusal:
                form.add_error(None, str(refusal))
        return form_page(request, title="Propose a manual journal", form=form, back=back)
