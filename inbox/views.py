import logging

from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.utils import timezone
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from acquirers.capabilities.events import Unverified
from core.api import problems
from core.api.views import send
from inbox import deliveries

logger = logging.getLogger(__name__)


@csrf_exempt
@require_POST
def receive(request: HttpRequest, connector: str, acquirer_id: str) -> HttpResponse:
    """An acquirer sends again whatever gets no 2xx."""
    try:
        acknowledgement = deliveries.receive(
            connector, acquirer_id, body=request.body, headers=request.headers, now=timezone.now()
        )
    except Unverified as error:
        logger.warning("A webhook for %s was refused. %s", acquirer_id, error)
        return send(problems.InvalidRequest({"": str(error)}).reply())
    except problems.Problem as problem:
        return send(problem.reply())
    status = 200 if acknowledgement else 204
    return HttpResponse(acknowledgement, status=status, content_type="text/plain")


urlpatterns = [path("<slug:connector>/<slug:acquirer_id>/events", receive)]
