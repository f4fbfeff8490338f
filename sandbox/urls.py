"""The demo's addresses: Till's own, and those of the pretend register."""

import os

from django.http import HttpResponse
from django.urls import include, path
from rest_framework.request import Request
from urllib3.exceptions import HTTPError

from core.api.problems import ServiceUnavailable
from sandbox.client import Controls
from sandbox.demo import register
from settlement.api import Runs


class SandboxRuns(Runs):
    """Real processors pay out on their own schedule. The sandbox's do so at each settlement run."""

    schema = None  # The API's reference describes Till's own view.

    def post(self, request: Request) -> HttpResponse:
        accepted = super().post(request)
        if sandbox_url := os.environ.get("SANDBOX_URL"):
            try:
                Controls(sandbox_url).close_batches()
            except HTTPError:
                raise ServiceUnavailable("The sandbox banks do not answer.") from None
        return accepted


urlpatterns = [
    path("register/", register.page),
    path("register/readers/<slug:merchant_id>", register.reader, name="pretend_reader"),
    path("internal/settlement/run", SandboxRuns.as_view()),
    path("", include("config.urls")),
]
