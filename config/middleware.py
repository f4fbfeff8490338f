import re

from django.conf import settings
from django.http import HttpRequest, HttpResponse, QueryDict
from django.template import engines

from core.api import bodies
from core.api.inputs import MAX_BODY_BYTES, card_data_refused
from core.api.problems import InvalidRequest, NotFound, Problem, RequestTimeout
from core.api.views import Handler, send
from core.db import timeouts
from core.db.sql import release_connection
from pci.card_numbers import holds_card_number, masked

FORM_OVERHEAD_BYTES = 2**16
API_PATHS = ("/v1/", "/internal/")
# The API and the acquirers' webhooks. Their bodies are JSON, which their views read and screen.
JSON_PATHS = re.compile(r"/(v1|internal)/|/(?!admin/|portal/)[^/]+/[^/]+/events$")
# What a register, a probe or an acquirer waits for. None of it needs a long statement.
CALL_PATHS = re.compile(
    r"/v1/(?!merchants/[^/]+/reports/)|/health/|/(?!admin/|portal/)[^/]+/[^/]+/events$"
)
# These may look like a card number. Each is only ever compared, hashed or encrypted.
OPAQUE_HEADERS = {"HTTP_AUTHORIZATION", "HTTP_COOKIE", "HTTP_IDEMPOTENCY_KEY"}
OPAQUE_PARAMETERS = re.compile("idempotency_key")
OPAQUE_FIELDS = re.compile(
    r"(\w+-\d+-)?((old_|new_|webhook_)?password[12]?|\w*secret|tls_identity|number|identifier)"
)
# The notes between certificates give their serial numbers.
PEM_FIELD, PEM_MARK = "tls_trusted", "-----BEGIN "
REFUSAL_PAGE = """{% extends "error.html" %}
{% block title %}Leave out the card number{% endblock %}
{% block heading %}Leave out the card number{% endblock %}
{% block advice %}Nothing was saved. Go back, and give at most its last four digits.{% endblock %}
"""


def apply_timeouts(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        if CALL_PATHS.match(request.path):
            limits = timeouts.for_call()
        else:
            limits = timeouts.for_page(is_back_office=request.path.startswith("/admin/"))
        with timeouts.applied(limits):
            return get_response(request)

    return middleware


def require_whole_body(get_response: Handler) -> Handler:
    """It comes before the first query, so no connection waits on a client's network."""

    def middleware(request: HttpRequest) -> HttpResponse:
        is_json = bool(JSON_PATHS.match(request.path))
        if request.path.startswith(API_PATHS):
            most_bytes = MAX_BODY_BYTES
        elif is_json:
            most_bytes = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        else:
            most_bytes = settings.MAX_FILE_BYTES + FORM_OVERHEAD_BYTES
        try:
            with bodies.received(request, most_bytes=most_bytes, is_json=is_json):
                return get_response(request)
        except Problem as problem:
            response = send(problem.reply())
            if isinstance(problem, RequestTimeout):
                bodies.hang_up_after(response)
            return response

    return middleware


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
        page = engines["django"].from_string(REFUSAL_PAGE).render({"request": site})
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
