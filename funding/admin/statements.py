from datetime import date
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils import timezone
from unfold.widgets import UnfoldAdminTextInputWidget

from core.admin.actions import ReasonForm, Uploads, asks_first
from core.admin.pages import Editable, RecordAdmin, RecordInline, money, whether
from core.money import Money
from funding.models import (
    BankEntry,
    Deposit,
    Expectation,
    StatementAccount,
    StatementFile,
    StatementPage,
)
from funding.models.bank import account_digest
from funding.reconciliation import matching
from funding.statements import formats
from funding.statements.imports import import_statement, preview
from settlement.admin.files import Resolvable, decision, download
from settlement.models import Batch


class AccountForm(forms.ModelForm[StatementAccount]):
    identifier = forms.CharField(
        required=False,
        widget=UnfoldAdminTextInputWidget,
        help_text="The account number, as its statements give it. Only a hash is kept.",
    )

    class Meta:
        model = StatementAccount
        fields = ("name", "identifier", "currency", "stores")

    def clean(self) -> None:
        account, answers = self.instance, self.cleaned_data
        if answers.get("identifier"):
            account.digest = account_digest(answers["identifier"])
        others = StatementAccount.objects.exclude(pk=account.pk)
        if not account.digest:
            self.add_error("identifier", "A new account needs its number.")
        elif others.filter(
            digest=account.digest, currency=answers.get("currency", account.currency)
        ):
            self.add_error("identifier", "This account is already known.")


@admin.register(StatementAccount)
class StatementAccountAdmin(Editable):
    form = AccountForm
    list_display = ("name", "currency", "covered_from", "covered_through")
    autocomplete_fields = ("stores",)
    when_empty = "Add each bank account whose statements you will upload."


class StatementForm(forms.Form):
    file = forms.FileField(help_text="camt.053, BAI2 or MT940.")
    dry_run = forms.BooleanField(required=False, label="Only preview it")
    despite_faults = forms.BooleanField(
        required=False, label="Import it even if it disagrees with its totals"
    )


class PageInline(RecordInline):
    model = StatementPage
    columns = ("account", "closed_on", money("opening"), money("closing"))


@admin.register(StatementFile)
class StatementFileAdmin(Uploads, Resolvable):
    list_display = ("name", "format", "received_at", "faults")
    inlines = (PageInline,)
    actions = (download,)
    upload_form = StatementForm
    upload_title = "Upload a statement"
    when_empty = "Upload the bank's statements, and Till matches them to what it expects."

    def take_upload(self, answers: dict[str, Any]) -> str:
        name, file = answers["file"].name, answers["file"].file
        if answers["dry_run"]:
            return f"{preview(formats.read(file))} Nothing was stored."
        return import_statement(
            name, file, despite_faults=answers["despite_faults"], now=timezone.now()
        )


class MatchForm(ReasonForm):
    ids = forms.RegexField(
        r"\A[\w\s,]*\Z",
        required=False,
        label="Expected movements",
        help_text="Their ids. Leave empty for those that the entry names.",
    )


@asks_first("Match by hand", permission="resolve", form=MatchForm)
def match_by_hand(request: HttpRequest, entry: BankEntry, answers: dict[str, Any]) -> None:
    """A small difference is taken for the acquirer's real fee."""
    matching.match_by_hand(
        entry, answers["ids"].replace(",", " ").split(), decision(request, answers)
    )


class ExpectationInline(RecordInline):
    model = Expectation
    columns = ("kind", "reference", "deposit", "expected_on", money("amount"), money("fee"))


class BankEntryAdmin(Resolvable):
    """`backoffice` adds an action, and registers it."""

    list_display = ("booked_on", "account", money("amount"), "text", "matched_by")
    list_filter = (whether("matched_by", "match", empty="Unmatched", filled="Matched"), "account")
    list_select_related = ("account",)
    search_fields = ("id__exact",)
    money_fields = ("amount", "difference")
    inlines = (ExpectationInline,)
    actions = (match_by_hand,)
    search_help_text = "An entry's id"
    when_empty = "They are the lines of the statements that you upload."

    def headline(self, record: BankEntry) -> str:
        return f"{Money(record.amount, record.currency)} at {record.account}"

    def applies(self, record: BankEntry) -> dict[str, Any]:
        return {"match_by_hand": not record.matched_by}


def deposited(acquirer_id: str, day: date) -> Q:
    """The expected movements of one night's batches that have been met."""
    batches = Batch.objects.filter(acquirer=acquirer_id, business_date=day)
    ids = list(batches.values_list("pk", flat=True))
    named = Q(reference__in=ids) | Q(groups__overlap=ids)
    return (
        named
        & Q(expected_on__gte=day)
        & (Q(entry__isnull=False) | Q(deposit__state=Deposit.State.PAID))
    )


class Deposited(admin.SimpleListFilter):
    """For the board's links, such as `?deposited=harbor 2026-06-02`."""

    title = parameter_name = "deposited"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(night, night)] if (night := self.value()) else []

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        acquirer_id, _, day = str(self.value()).partition(" ")
        try:
            return queryset.filter(deposited(acquirer_id, date.fromisoformat(day)))
        except ValueError as error:
            raise IncorrectLookupParameters from error


@admin.register(Expectation)
class ExpectationAdmin(RecordAdmin):
    list_display = (
        "id",
        "kind",
        "reference",
        "store_id",
        "expected_on",
        money("amount"),
        "entry_id",
    )
    list_filter = (
        whether("entry", "state", empty="Awaited", filled="On a statement"),
        "kind",
        Deposited,
    )
    search_fields = ("id__exact", "reference__exact")
    money_fields = ("amount", "fee")
    technical = ("groups",)

    def headline(self, record: Expectation) -> str:
        return f"{record.get_kind_display()}: {Money(record.amount, record.currency)}"
