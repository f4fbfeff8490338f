"""Reports for download, and the locking of months."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils import timezone

from core.admin.pages import RecordAdmin
from core.api.problems import Problem
from core.refusals import Refusal
from ledger.models import PeriodLock
from ledger.periods import lock_month
from merchants.models import Merchant
from reports import catalogue
from reports.api import download
from reports.forms import ReportForm


class MonthForm(forms.Form):
    month = forms.DateField(input_formats=["%Y-%m"], help_text="Such as 2026-06.")
    sure = forms.BooleanField(label="It and all before it take no more postings, for good")


@admin.register(PeriodLock)
class PeriodAdmin(RecordAdmin):
    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        may_lock = request.user.has_perm("ledger.add_periodlock")
        if not self.has_view_permission(request) or (request.POST and not may_lock):
            raise PermissionDenied
        stores = [("", "All"), *Merchant.objects.order_by("name").values_list("pk", "name")]
        report, month = (
            ReportForm(request.GET, catalogue.REPORTS, stores),
            MonthForm(request.POST or None),
        )
        try:
            if report.is_valid():
                return download(**report.cleaned_data)
            if month.is_valid():
                by = request.user.get_username()
                lock_month(month.cleaned_data["month"], by=by, now=timezone.now())
                return redirect(request.path)
        except (Problem, Refusal) as refusal:
            messages.error(request, str(refusal))
        context = {
            **self.admin_site.each_context(request),
            "title": "Reports and months",
            "report": report,
            "month": month if may_lock else None,
            "lock": PeriodLock.objects.order_by("through").last(),
        }
        return TemplateResponse(request, "admin/reports.html", context)
