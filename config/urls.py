from django.contrib import admin
from django.urls import include, path, re_path
from django.views.generic import RedirectView
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView

from core.api.views import no_such_path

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
    path("admin/", admin.site.urls),
    path("portal/", include("portal.urls")),
    path("", include("inbox.views")),
    path("", RedirectView.as_view(url="/portal/")),
]
