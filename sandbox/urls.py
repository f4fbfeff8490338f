"""The demo's addresses: Till's own, and a pretend register that calls the real API."""

import json
import os

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import include, path
from rest_framework.request import Request
from urllib3.exceptions import HTTPError

from core.problems import ServiceUnavailable
from sandbox.bank.cards import BEHAVIOURS
from sandbox.client import Controls
from sandbox.demo.history import MENU
from sandbox.demo.seed import STORES
from settlement.api import Runs

CARDS = {
    "tok_visa": "Visa, approved",
    "tok_mastercard": "Mastercard, approved",
    "tok_declined": "Declined: insufficient funds",
    "tok_stolen": "Declined: stolen card",
    "tok_needs_pin": "Declined: needs a PIN",
    "tok_partial": "Only half the money is there",
    "tok_no_increment": "The hold cannot be raised",
    "tok_refund_declined": "A refund will be declined",
    "tok_slow": "The bank is slow",
    "tok_lost_hold": "The reply to the tap is lost",
    "tok_lost_capture": "The reply to the capture is lost",
    "tok_lost_refund": "The reply to a refund is lost",
    "tok_late_hold": "The tap reaches the bank late",
    "tok_settle_rejected": "Rejected at settlement",
    "tok_settle_missing": "Left out at settlement",
    "tok_settle_short": "Paid short at settlement",
    "tok_chargeback": "Charged back later",
}


def register(request: HttpRequest) -> HttpResponse:
    logins = json.loads((settings.TILL_HOME / "logins.json").read_text())
    key = logins["merchants"][STORES[0].id]["terminal_key"]
    cards = {token: CARDS.get(token, token) for token in BEHAVIOURS}
    return render(request, "sandbox/register.html", {"key": key, "menu": MENU, "cards": cards})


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
    path("register/", register),
    path("internal/settlement/run", SandboxRuns.as_view()),
    path("", include("config.urls")),
]
