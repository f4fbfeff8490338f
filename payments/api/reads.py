"""The calls that change nothing."""

from typing import Any

from django.http import HttpResponse
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request

from core import tenancy
from core.api import problems as p
from core.api.openapi import problems
from core.api.views import send, send_json
from merchants.access.authentication import StoreView
from merchants.list_views import next_url
from payments import documents
from payments.api import bodies
from payments.lookup import lists, outcomes


class OnePayment(StoreView):
    @extend_schema(
        "read_payment",
        parameters=[bodies.WaitQuery],
        responses={
            200: documents.PaymentInFullSerializer,
            **problems(p.InvalidRequest, p.CardDataRefused, p.Forbidden, p.NotFound),
        },
    )
    def get(self, request: Request, payment_id: str) -> HttpResponse:
        """A payment, with its attempts and refunds."""
        query = bodies.WaitQuery.read({"wait": request.query_params.get("wait") or 0})
        store_id, seconds = self.key.merchant_id, float(query["wait"])
        return send(outcomes.read_payment(store_id, payment_id, wait_seconds=seconds))


class Payments(StoreView):
    @extend_schema(
        "list_payments",
        parameters=[bodies.PaymentQuery],
        responses={
            200: documents.PaymentPageSerializer,
            **problems(p.InvalidRequest, p.CardDataRefused, p.Forbidden, p.NotFound),
        },
    )
    def get(self, request: Request, merchant_id: str) -> HttpResponse:
        """A store's payments, newest first. `from` and `to` bound `created_at`."""
        self.require_own_store(merchant_id)
        query = bodies.PaymentQuery.read({k: v for k, v in request.query_params.items() if v})
        with tenancy.scope(merchant_id):
            page, after = lists.page_of_payments(merchant_id=merchant_id, **query)
            document: dict[str, Any] = {"results": list(map(documents.payment_document, page))}
            if "reference" in query:
                document["totals"] = lists.totals_of_reference(merchant_id, query["reference"])
        return send_json(document | {"next": next_url(request, after)})


class Requests(StoreView):
    @extend_schema(
        "look_up_key",
        parameters=[bodies.KeyQuery],
        responses={
            200: documents.KeyedRequestSerializer,
            **problems(p.InvalidRequest, p.CardDataRefused, p.Forbidden, p.NotFound),
        },
    )
    def get(self, request: Request) -> HttpResponse:
        """What became of an idempotency key. The bank is not called."""
        query, store_id = bodies.KeyQuery.read(request.query_params.dict()), self.key.merchant_id
        with tenancy.scope(store_id):
            found = lists.what_became_of(store_id, query["idempotency_key"], now=timezone.now())
        return send_json(found)
