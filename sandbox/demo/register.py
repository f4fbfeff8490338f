"""A pretend register that calls the real API, and the pretend reader that is drawn beside it."""

import json
import os

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe
from urllib3.exceptions import HTTPError

from core.api.problems import ServiceUnavailable
from core.api.views import send
from sandbox.bank.cards import BEHAVIOURS
from sandbox.client import TO_THE_SANDBOX
from sandbox.demo.history import MENU
from sandbox.demo.seed import STORES

COUNTERS = {
    store.id: store
    for name in ("Portland", "Amsterdam", "Oakland")
    for store in STORES
    if store.name == name
}
"""The stores that the page offers. It opens at the first."""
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
WALLET = {
    "tok_visa": ("Visa", "approved"),
    "tok_mastercard": ("Mastercard", "approved"),
    "tok_declined": ("Empty card", "declined"),
    "tok_late_hold": ("Slow card", "takes 5 seconds"),
    "tok_lost_hold": ("Flaky card", "loses its reply"),
    "tok_chargeback": ("Risky card", "charges back"),
}
"""The cards that lie beside a reader, each with what is printed on it."""
TIP_PERCENTS = (15, 20, 25)


@require_safe
@never_cache
def page(request: HttpRequest) -> HttpResponse:
    store = COUNTERS.get(request.GET.get("store", next(iter(COUNTERS))))
    if store is None:
        raise Http404
    logins = json.loads((settings.TILL_HOME / "logins.json").read_text())
    context = {
        "counters": COUNTERS.values(),
        "store": store,
        "key": logins["merchants"][store.id]["terminal_key"],
        "menu": MENU,
        "cards": {token: CARDS.get(token, token) for token in BEHAVIOURS},
        "wallet": WALLET,
        "tip_percents": TIP_PERCENTS,
    }
    return render(request, "sandbox/register.html", context)


@require_http_methods(["GET", "POST", "PATCH"])
@never_cache
def reader(request: HttpRequest, merchant_id: str) -> HttpResponse:
    """Pass a request on to the sandbox's controls of that store's reader.

    The content security policy lets the page call no other site, so it cannot ask them itself.
    """
    if merchant_id not in COUNTERS:
        raise Http404
    url = f"{os.environ['SANDBOX_URL']}/readers/{merchant_id}"
    try:
        answer = TO_THE_SANDBOX.request(str(request.method), url, body=request.body)
    except HTTPError:
        return send(ServiceUnavailable("The sandbox banks do not answer.").reply())
    return HttpResponse(answer.data, status=answer.status, content_type="application/json")
