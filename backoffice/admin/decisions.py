"""Lets Finance reverse a decision from funding's pages, which cannot import `corrections`."""

from django.contrib import admin

from corrections.admin import Reversible, reverse_decision
from funding.admin.deposits import DepositAdmin
from funding.admin.statements import BankEntryAdmin
from funding.models import BankEntry, Deposit


@admin.register(Deposit)
class ReversibleDepositAdmin(Reversible, DepositAdmin):
    actions = (*DepositAdmin.actions, reverse_decision)  # type: ignore[assignment]


@admin.register(BankEntry)
class ReversibleBankEntryAdmin(Reversible, BankEntryAdmin):
    actions = (*BankEntryAdmin.actions, reverse_decision)  # type: ignore[assignment]
