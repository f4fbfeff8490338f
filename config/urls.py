from datetime import datetime

from django.contrib import admin
from django.urls import include, path, re_path
from django.views.generic import RedirectView
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView

from acquirers.events import DisputeChanged
from acquirers.models import Acquirer
from acquirers.stripe import events, office_of
from core.api import no_such_path
from disputes import correspondence
from payments.models import Refund
from settlement import late_failures


def check_dispute(acquirer: Acquirer, case: str, *, now: datetime) -> None:
    correspondence.hear(acquirer, DisputeChanged(case=case), now=now)


def check_refund(acquirer: Acquirer, refund_id: str, *, now: datetime) -> None:
    refund = Refund.objects.filter(payment__acquirer=acquirer, provider_ref=refund_id).first()
    if refund and office_of(acquirer).failed_refund(refund_id):
        late_failures.fail_refund(refund, reason="failed", now=now)


STRIPE_CHECKS = {"dispute": check_dispute, "refund": check_refund}

urlpatterns = [
    path("v1/", include("merchants.api")),
    path("v1/", include("acquirers.api")),
    path("v1/", include("payments.api.urls")),
    path("v1/", include("webhooks.api")),
    path("v1/", include("disputes.api")),
    path("v1/", include("funding.api")),
    path("v1/openapi.json", SpectacularJSONAPIView.as_view(), name="schema"),
    path("docs/", SpectacularSwaggerSplitView.as_view(title="Till API")),
    path("internal/", include("settlement.api")),
    path("", include("reports.api")),
    path("", include("operations.views")),
    re_path(r"^(?:v1|internal)/", no_such_path),
    path("stripe/<slug:acquirer_id>/events", events.receive, {"checks": STRIPE_CHECKS}),
    path("admin/", admin.site.urls),
    path("portal/", include("portal.urls")),
    path("", RedirectView.as_view(url="/portal/")),
]
