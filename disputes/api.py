from typing import Any

from django.http import HttpResponse
from django.urls import path
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request

from core.api import problems as p
from core.api.inputs import MAX_TEXT_LENGTH, Input, Opaque, Text, read_body
from core.api.openapi import problems
from core.api.views import send_json
from disputes import cases
from disputes.documents import DisputeSerializer, dispute_document
from disputes.models import Dispute
from merchants.access.authentication import StoreKey, StoreView
from merchants.list_views import detail_view, list_view
from payments.services import Caller

RESPONSES: dict[Any, Any] = {
    200: DisputeSerializer,
    **problems(
        p.InvalidRequest, p.CardDataRefused, p.Forbidden, p.NotFound, p.InvalidState, p.TooLarge
    ),
}


class AcceptRequest(Input):
    idempotency_key = Opaque(required=False, help_text="Allowed. A repeat is safe without it.")


class EvidenceRequest(AcceptRequest):
    text = Text(max_length=MAX_TEXT_LENGTH)


class AnswerView(StoreView):
    authentication_classes = [StoreKey]

    @property
    def caller(self) -> Caller:
        return Caller(merchant=self.key.merchant, name=self.key.id)


class Accept(AnswerView):
    @extend_schema("accept_dispute", request=AcceptRequest, responses=RESPONSES)
    def post(self, request: Request, dispute_id: str) -> HttpResponse:
        """Give the case up."""
        AcceptRequest.read(read_body(request))
        return send_json(
            dispute_document(cases.accept_dispute(self.caller, dispute_id, now=timezone.now()))
        )


class Evidence(AnswerView):
    @extend_schema("contest_dispute", request=EvidenceRequest, responses=RESPONSES)
    def post(self, request: Request, dispute_id: str) -> HttpResponse:
        """Contest the case, or give the information that it asks for."""
        text = EvidenceRequest.read(read_body(request))["text"]
        dispute = cases.contest_dispute(self.caller, dispute_id, text, {}, now=timezone.now())
        return send_json(dispute_document(dispute))


urlpatterns = [
    path("merchants/<slug:merchant_id>/disputes", list_view(Dispute, DisputeSerializer)),
    path("disputes/<slug:dispute_id>", detail_view(Dispute, DisputeSerializer)),
    path("disputes/<slug:dispute_id>/accept", Accept.as_view()),
    path("disputes/<slug:dispute_id>/evidence", Evidence.as_view()),
]
