"""What every API view shares: JSON in, and exact bytes or a problem out."""

import logging
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from rest_framework import exceptions
from rest_framework.renderers import JSONRenderer
from rest_framework.views import APIView

from core.api.problems import (
    LOCKED,
    MethodNotAllowed,
    NotFound,
    Problem,
    Reply,
    RequestInProgress,
    ServiceUnavailable,
    to_json,
)
from core.db.locks import is_lock_timeout

logger = logging.getLogger(__name__)

PROBLEM_JSON = "application/problem+json"
RETRY_AFTER_SECONDS = 1


def send(reply: Reply) -> HttpResponse:
    content_type = "application/json" if reply.status < 400 else PROBLEM_JSON
    response = HttpResponse(
        reply.body, status=reply.status, content_type=content_type, headers=reply.headers
    )
    if reply.is_replay:
        response["Idempotent-Replayed"] = "true"
    if reply.is_worth_repeating:
        response["Retry-After"] = RETRY_AFTER_SECONDS
    if reply.status == 401:
        response["WWW-Authenticate"] = "Bearer"
    return response


def send_json(document: Any, status: int = 200) -> HttpResponse:
    return send(Reply(status, to_json(document)))


def handle_exception(error: Exception, context: dict[str, Any]) -> HttpResponse | None:
    if isinstance(error, exceptions.MethodNotAllowed):
        error = MethodNotAllowed("This path does not take that method.")
    if is_lock_timeout(error):
        error = RequestInProgress(LOCKED)
    if isinstance(error, OperationalError | InterfaceError):
        logger.error("The database failed during a request: %s", type(error.__cause__).__name__)
        error = ServiceUnavailable("Till cannot reach its database. Repeat with the same key.")
    return send(error.reply()) if isinstance(error, Problem) else None


@csrf_exempt
def no_such_path(request: HttpRequest) -> HttpResponse:
    return send(NotFound("There is no such path.").reply())


class View(APIView):
    renderer_classes = [JSONRenderer]
    permission_classes = ()
    metadata_class = None


def site_url(request: HttpRequest) -> str:
    """With no slash at its end."""
    return settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")


Handler = Callable[[HttpRequest], HttpResponse]
