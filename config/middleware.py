"""What differs by the kind of request: its timeouts, its largest body and its middleware."""

import re

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.template.response import SimpleTemplateResponse
from django.urls import resolve

from core.api import bodies
from core.api.inputs import MAX_BODY_BYTES
from core.api.problems import (
    Problem,
    RequestTimeout,
)
from core.api.views import Handler, send
from core.db import timeouts

FORM_OVERHEAD_BYTES = 2**16
API_PATHS = ("/v1/", "/internal/")
# The API and the acquirers' webhooks. Their bodies are JSON, which their views read and screen.
JSON_PATHS = re.compile(r"/(v1|internal)/|/(?!admin/|portal/)[^/]+/[^/]+/events$")
# What a register, a probe or an acquirer waits for. None of it needs a long statement.
CALL_PATHS = re.compile(
    r"/v1/(?!merchants/[^/]+/reports/)|/health/|/(?!admin/|portal/)[^/]+/[^/]+/events$"
)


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


def skip_the_pages_middleware(get_response: Handler) -> Handler:
    """The API has no use for sessions, cookies or static files, and a tap has no time for them."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if not request.path_info.startswith(API_PATHS):
            return get_response(request)
        match = request.resolver_match = resolve(request.path_info)
        response: HttpResponse = match.func(request, *match.args, **match.kwargs)
        if isinstance(response, SimpleTemplateResponse):
            response.render()
        if not response.streaming:
            response["Content-Length"] = len(response.content)
        return response

    return middleware
