"""Refuses a request that holds a card number, before anything can store or log it."""

import re

from django.http import HttpRequest, HttpResponse, QueryDict
from django.template.loader import render_to_string

from config.middleware import JSON_PATHS
from core.api.inputs import card_data_refused
from core.api.problems import InvalidRequest, NotFound
from core.api.views import Handler, send
from core.db.sql import release_connection
from pci.card_numbers import holds_card_number, masked

# These may look like a card number. Each is only ever compared, hashed or encrypted.
OPAQUE_HEADERS = {"HTTP_AUTHORIZATION", "HTTP_COOKIE", "HTTP_IDEMPOTENCY_KEY"}
OPAQUE_PARAMETERS = re.compile("idempotency_key")
OPAQUE_FIELDS = re.compile(
    r"(\w+-\d+-)?((old_|new_|webhook_)?password[12]?|\w*secret|tls_identity|number|identifier)"
)
# The notes between certificates give their serial numbers.
PEM_FIELD, PEM_MARK = "tls_trusted", "-----BEGIN "


def refuse_hopeless_requests(get_response: Handler) -> Handler:
    """Before anything else reads a request that Till must not hold."""

    def middleware(request: HttpRequest) -> HttpResponse:
        _mask_headers(request)
        if request.path.startswith("/admin/") and "%00" in request.get_full_path():
            return send(InvalidRequest({"": "The address holds a null character."}).reply())
        screen = _screen_call if JSON_PATHS.match(request.path) else _screen_page
        response = screen(request) or get_response(request)
        if response.streaming:
            release_connection()  # Django would keep it until the last byte has been taken.
        return response

    return middleware


def _mask_headers(request: HttpRequest) -> None:
    """Browsers and proxies write these, so a refusal is nothing that the sender could act on."""
    for name, value in request.META.items():
        if name.startswith("HTTP_") and name not in OPAQUE_HEADERS:
            request.META[name] = masked(value)
    vars(request).pop("headers", None)


def _screen_call(request: HttpRequest) -> HttpResponse | None:
    if holds_card_number(request.path):
        return send(NotFound("There is no such path.").reply())
    if (name := _name_with_card(request.GET, OPAQUE_PARAMETERS)) is None:
        return None
    is_plain = name.isidentifier() and not holds_card_number(name)
    return send(card_data_refused(f"/{name}" if is_plain else "").reply())


def _screen_page(request: HttpRequest) -> HttpResponse | None:
    if (
        holds_card_number(request.path)
        or _name_with_card(request.GET) is not None
        or _name_with_card(request.POST, OPAQUE_FIELDS) is not None
    ):
        site = {"path": "/admin/" if request.path.startswith("/admin/") else "/portal/"}
        page = render_to_string("card_number.html", {"request": site})
        return HttpResponse(page, status=400)
    # Banks name their files after account numbers, so such a file must still be taken.
    for _, uploads in request.FILES.lists():
        for upload in uploads:
            upload.name = masked(upload.name or "")
    return None


def _name_with_card(fields: QueryDict, opaque: re.Pattern[str] | None = None) -> str | None:
    for name, values in fields.lists():
        if holds_card_number(name):
            return name
        if not (opaque and opaque.fullmatch(name)) and any(
            holds_card_number(value) and not (name == PEM_FIELD and PEM_MARK in value)
            for value in values
        ):
            return name
    return None
