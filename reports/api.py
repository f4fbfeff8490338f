from typing import Any

from django.http import FileResponse
from django.urls import path
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request

from core.api import problems as p
from core.api.inputs import Input, Text
from core.api.openapi import problems
from core.api.views import View
from merchants.access.authentication import InternalToken, StoreKey, StoreView
from reports import catalogue

RESPONSES: dict[Any, Any] = {
    (200, "text/csv"): str,
    **problems(p.InvalidRequest, p.CardDataRefused, p.Forbidden, p.NotFound),
}


class Period(Input):
    to = serializers.DateField(source="end", required=False, help_text="Inclusive. Default: today.")

    def get_fields(self) -> dict[str, Any]:
        return {
            **super().get_fields(),
            "from": serializers.DateField(source="start", required=False),
        }


class StoreAndPeriod(Period):
    store = Text(required=False, help_text="Default: all.")


def download(name: str, **options: Any) -> FileResponse:
    file = catalogue.make(name, **options, now=timezone.now())
    return FileResponse(
        file, as_attachment=True, filename=f"{name}.csv", content_type="text/csv; charset=utf-8"
    )


class StoreReport(StoreView):
    authentication_classes = [StoreKey]

    @extend_schema("store_report", parameters=[Period], responses=RESPONSES)
    def get(self, request: Request, merchant_id: str, name: str) -> FileResponse:
        """One of fdr, ddr, tedr, crdr, day, tips and statement, as CSV."""
        self.require_own_store(merchant_id)
        return download(
            name, store=merchant_id, as_store=True, **Period.read(request.query_params.dict())
        )


class OperatorReport(View):
    authentication_classes = [InternalToken]

    @extend_schema("operator_report", parameters=[StoreAndPeriod], responses=RESPONSES)
    def get(self, request: Request, name: str) -> FileResponse:
        """Any store's report, or trial_balance or journal, as CSV."""
        return download(name, **StoreAndPeriod.read(request.query_params.dict()))


urlpatterns = [
    path("v1/merchants/<slug:merchant_id>/reports/<slug:name>", StoreReport.as_view()),
    path("internal/reports/<slug:name>", OperatorReport.as_view()),
]
