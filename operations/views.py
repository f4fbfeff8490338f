from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from rest_framework.request import Request

from core.api.openapi import problems
from core.api.views import View, send_json
from core.db.sql import execute
from merchants.access.authentication import InternalToken
from operations import heartbeats, metrics


def live(request: HttpRequest) -> HttpResponse:
    return send_json({"status": "live"})


def ready(request: HttpRequest) -> HttpResponse:
    """A tap needs the database, and nothing else of ours. A load balancer acts on this answer, so
    if it counted the workers, one that stalled would stop the taps too."""
    execute("SELECT 1")
    return send_json({"status": "ready"})


def workers(request: HttpRequest) -> HttpResponse:
    """For a monitor: whether each queue's work is being done."""
    if stalled := heartbeats.stalled_queues(now=timezone.now()):
        return send_json({"status": "stalled", "queues": stalled}, status=503)
    return send_json({"status": "working"})


class Metrics(View):
    authentication_classes = [InternalToken]

    @extend_schema("metrics", responses={(200, "text/plain"): str, **problems()})
    def get(self, request: Request) -> HttpResponse:
        """For Prometheus."""
        return HttpResponse(metrics.exposition(), content_type=CONTENT_TYPE_PLAIN_0_0_4)


urlpatterns = [
    path("health/live", live),
    path("health/ready", ready),
    path("health/workers", workers),
    path("internal/metrics", Metrics.as_view()),
]
