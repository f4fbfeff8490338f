from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils import timezone

from core.admin.actions import ReasonForm, asks_first
from core.admin.pages import RecordAdmin, RecordInline, Section, money, whether
from core.money import MAX_AMOUNT, Money, typed_amount
from core.refusals import Refusal
from funding.deposits import assembly
from funding.models import Deposit, DepositItem, Reserve, Terms
from funding.models.deposit import COMPONENTS
from settlement.admin.files import Resolvable


class TermsInline(Section):
    model = Terms


class ItemInline(RecordInline):
    model = DepositItem
    columns = ("due_date", *map(money, COMPONENTS))


class ReceivedForm(ReasonForm):
    amount = forms.CharField(required=False, help_text="Such as 104.75, if it differs.")


@asks_first("Confirm that the acquirer paid", permission="resolve", form=ReceivedForm)
def confirm_received(request: HttpRequest, deposit: Deposit, answers: dict[str, Any]) -> None:
    """The store's bank shows this deposit. A difference of up to a tenth passes as a fee."""
    typed = answers["amount"]
    amount = typed_amount(typed, deposit.currency) if typed else deposit.amount
    if amount is None or (typed and not 0 < amount <= MAX_AMOUNT):
        raise Refusal(f"Type the amount in {deposit.currency}, as the store's bank shows it.")
    assembly.confirm_received(deposit, amount, by=request.user.get_username(), now=timezone.now())


class DepositAdmin(Resolvable):
    """`backoffice` adds an action, and registers it."""

    list_display = ("funding_date", "merchant", money("amount"), "state", "payer")
    list_select_related = ("acquirer",)
    list_filter = ("state",)
    money_fields = ("amount", "amount_received", *COMPONENTS)
    inlines = (ItemInline,)
    actions = (confirm_received,)
    when_empty = "The first comes a few bank days after a store's first sale."

    @admin.display(description="paid by")
    def payer(self, deposit: Deposit) -> str:
        return str(deposit.acquirer or "The operator")

    def headline(self, record: Deposit) -> str:
        return f"{Money(record.amount, record.currency)} for {record.merchant}"

    def applies(self, record: Deposit) -> dict[str, Any]:
        return {"confirm_received": record.acquirer_id and record.state == Deposit.State.DUE}


@admin.register(DepositItem)
class DepositItemAdmin(RecordAdmin):
    list_display = ("source_id", "merchant", "due_date", money("net"), "deposit_id")
    list_filter = (whether("deposit", "deposit", empty="Waiting for one", filled="In one"),)
    money_fields = COMPONENTS


@admin.register(Reserve)
class ReserveAdmin(RecordAdmin):
    list_display = ("release_date", "merchant", money("amount"), "released_at")
    when_empty = "A store has them only if its funding terms hold back a share of sales."
    money_fields = ("amount", "sales_held_before")
