"""The staff's three roles. Every `migrate` sets their groups to exactly this."""

from typing import Any

from django.apps import apps

READ_BY_ALL = (
    *("acquirers", "disputes", "funding", "ledger", "merchants", "payments", "settlement"),
    *("corrections", "inbox", "operations", "webhooks", "worklist"),
)
SUPPORT = ("act_on_payment", "add_blockedtoken", "replay_delivery", "revoke_terminal")
FINANCE = (
    *("act_on_payment", "resolve_workexception", "approve_writeoff", "add_periodlock"),
    *("add_correction", "approve_correction", "approve_payoutbankchange"),
    *("add_resultfile", "add_returnfile", "add_statementfile", "add_gap"),
    *("add_statementaccount", "change_statementaccount", "add_bankaccount", "approve_bankaccount"),
)
SET_UP = (
    *("acquirer", "channel", "route", "organisation", "merchant", "feeplan", "terms", "terminal"),
    *("user", "membership", "blockedtoken"),
)
ADMINISTRATOR = (
    *(f"{verb}_{model}" for verb in ("add", "change") for model in SET_UP),
    *("delete_membership", "delete_blockedtoken", "revoke_terminal", "replay_delivery"),
    *("add_reader", "delete_reader", "add_payoutbankchange"),
)
ROLES = {"Support": SUPPORT, "Finance": FINANCE, "Administrator": ADMINISTRATOR}


def make_groups(**signal: Any) -> None:
    groups, permissions = (apps.get_model("auth", name).objects for name in ("Group", "Permission"))
    ours = permissions.filter(content_type__app_label__in=READ_BY_ALL)
    reading = ours.filter(codename__startswith="view_")
    for name, rights in ROLES.items():
        group, _ = groups.get_or_create(name=name)
        group.permissions.set(reading | ours.filter(codename__in=rights))
