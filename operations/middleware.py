import logging
import re
import time
from contextlib import suppress
from uuid import uuid4

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from structlog.contextvars import bind_contextvars

from core.api.views import Handler, handle_exception
from operations.metrics import REQUESTS
from pci.card_numbers import holds_card_number

logger = logging.getLogger("till.requests")

HEADER = "X-Request-ID"
PAGE_PATHS = ("/admin/", "/portal/")


class Observe:
    """Gives each request an id, a line in the log and a place in the metrics."""

    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        started, given = time.perf_counter(), request.META.get("HTTP_X_REQUEST_ID", "")
        is_plain = re.fullmatch(r"[\w-]{1,64}", given, re.ASCII) and not holds_card_number(given)
        bind_contextvars(request_id=(request_id := given if is_plain else uuid4().hex))
        response = self.get_response(request)
        response[HEADER] = request_id
        # The pattern, since a path or a query is whatever its sender typed.
        route = request.resolver_match.route if request.resolver_match else "other"
        seconds, status = time.perf_counter() - started, response.status_code
        name = "admin/" if route.startswith("admin/") else route
        # Metrics are kept in mapped files. One that a full disk has left short must cost no answer.
        with suppress(OSError, IndexError):
            REQUESTS.labels(name, status).observe(seconds)
        if not route.startswith("health/"):
            facts = {"route": route, "status": status, "ms": round(seconds * 1000, 1)}
            logger.info("request", extra=facts)
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, OperationalError | InterfaceError):
            return None
        response = handle_exception(error, {})
        if response and request.path.startswith(PAGE_PATHS):
            # With no context of the request's, which would need the database again.
            page = render_to_string("busy.html", {"request": {"path": request.path}})
            return HttpResponse(page, status=response.status_code)
        return response
