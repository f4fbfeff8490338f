"""Adds corrections to funding's pages, which cannot import them."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from core.admin.columns import page_of
from corrections import queries
from corrections.admin import Reversible, reverse_decision
from corrections.models import Correction
from funding.admin.deposits import DepositAdmin
from funding.admin.statements import BankEntryAdmin
from funding.models import BankEntry, Deposit


@admin.register(Deposit)
class ReversibleDepositAdmin(Reversible, DepositAdmin):
    actions = (*DepositAdmin.actions, reverse_decision)  # type: ignore[assignment]

    def page_context(self, request: HttpRequest, record: Deposit) -> dict[str, Any]:
        context = super().page_context(request, record)
        rows = [
            (page_of(Correction, each.pk), [each.summary, each.reason])
            for each in queries.in_deposit(record)
        ]
        table = {"title": "corrections", "heads": ["what it did", "reason"], "rows": rows}
        return context | {"tables": [*context["tables"], table]}


@admin.register(BankEntry)
class ReversibleBankEntryAdmin(Reversible, BankEntryAdmin):
    actions = (*BankEntryAdmin.actions, reverse_decision)  # type: ignore[assignment]
