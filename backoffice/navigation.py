"""The back office's menu."""

from typing import Any

from django.apps import apps
from django.contrib import admin
from django.http import HttpRequest
from django.urls import reverse

# Each is a title, a Material icon and a model. "All applications" lists the rest.
SECTIONS = {
    "Today": [
        ("Payments", "credit_card", "payments.payment"),
        ("Exceptions", "report", "worklist.workexception"),
        ("Alerts", "notifications", "worklist.alert"),
        ("Write-offs", "ink_eraser", "settlement.writeoff"),
        ("Corrections", "history_edu", "corrections.correction"),
        ("Disputes", "gavel", "disputes.dispute"),
        ("Webhooks", "webhook", "webhooks.delivery"),
        ("Acquirers' events", "inbox", "inbox.inboundevent"),
    ],
    "The night": [
        ("Files to banks", "upload_file", "settlement.part"),
        ("Results", "fact_check", "settlement.resultfile"),
        ("Adjustments", "difference", "settlement.adjustment"),
    ],
    "Money": [
        ("Deposits", "savings", "funding.deposit"),
        ("Payout files", "send_money", "funding.payoutfile"),
        ("Statements", "account_balance", "funding.statementfile"),
        ("Bank entries", "receipt_long", "funding.bankentry"),
        ("Audits", "verified", "operations.auditrun"),
        ("Restores", "settings_backup_restore", "operations.gap"),
        ("Reports and months", "table_view", "ledger.periodlock"),
    ],
    "Set-up": [
        ("Acquirers", "lan", "acquirers.acquirer"),
        ("Organisations", "domain", "merchants.organisation"),
        ("Stores", "storefront", "merchants.merchant"),
        ("Terminals", "point_of_sale", "merchants.terminal"),
        ("Readers", "contactless", "acquirers.reader"),
        ("Bank accounts", "wallet", "funding.bankaccount"),
        ("Payout banks", "assured_workload", "funding.payoutbank"),
        ("Payout bank changes", "rule", "funding.payoutbankchange"),
        ("Users", "group", "merchants.user"),
    ],
}


def sidebar(request: HttpRequest) -> list[dict[str, Any]]:
    sections = [
        {"title": title, "items": _items(request, pages)} for title, pages in SECTIONS.items()
    ]
    board = {"title": "Morning board", "icon": "dashboard", "link": reverse("admin:index")}
    own = {"title": "Your second factor", "icon": "key", "link": reverse("portal:second_factor")}
    return [{"items": [board]}, *(each for each in sections if each["items"]), {"items": [own]}]


def _items(request: HttpRequest, pages: list[tuple[str, str, str]]) -> list[dict[str, str]]:
    return [
        {
            "title": title,
            "icon": icon,
            "link": reverse(f"admin:{model.replace('.', '_')}_changelist"),
        }
        for title, icon, model in pages
        if admin.site.get_model_admin(apps.get_model(model)).has_view_or_change_permission(request)
    ]
