import json
from typing import Any

from django.http import HttpResponse
from django.urls import path
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request

from core import tenancy
from core.api import problems as p
from core.api.inputs import Input, Opaque, Text, read_body
from core.api.openapi import problems
from core.api.views import send_json
from merchants.access.authentication import StoreKey, StoreView
from merchants.list_views import PageQuery, next_url
from webhooks import endpoints
from webhooks.models import MAX_URL_LENGTH, Event, EventType


class EndpointRequest(Input):
    url = Text(max_length=MAX_URL_LENGTH)
    events = serializers.ListField(
        child=serializers.ChoiceField(EventType.values),
        required=False,
        allow_empty=False,
        help_text="Default: all.",
    )
    idempotency_key = Opaque(required=False, help_text="Allowed, and has no effect.")


class NewEndpoint(serializers.Serializer[Any]):
    endpoint_id = serializers.CharField(source="id")
    secret = serializers.CharField(help_text="Shown only here.")


class Endpoints(StoreView):
    authentication_classes = [StoreKey]

    @extend_schema(
        operation_id="add_webhook_endpoint",
        request=EndpointRequest,
        responses={
            201: NewEndpoint,
            **problems(p.InvalidRequest, p.CardDataRefused, p.Forbidden, p.TooLarge),
        },
    )
    def post(self, request: Request) -> HttpResponse:
        """Have the store's events posted to a URL."""
        values = EndpointRequest.read(read_body(request))
        endpoint = endpoints.add_endpoint(
            merchant_id=self.key.merchant_id,
            url=values["url"],
            events=values.get("events"),
            now=timezone.now(),
        )
        return send_json(NewEndpoint(endpoint).data, status=201)


class OneEndpoint(StoreView):
    authentication_classes = [StoreKey]

    @extend_schema(
        operation_id="remove_webhook_endpoint",
        responses={204: None, **problems(p.Forbidden, p.NotFound)},
    )
    def delete(self, request: Request, endpoint_id: str) -> HttpResponse:
        """Stop posting to an endpoint, retries included."""
        endpoints.remove_endpoint(
            merchant_ids=[self.key.merchant_id], endpoint_id=endpoint_id, now=timezone.now()
        )
        return HttpResponse(status=204)


class EventQuery(PageQuery):
    after = Text(required=False, help_text="The id of the last event that you have.")


class EventPage(serializers.Serializer[Any]):
    results = serializers.ListField(
        child=serializers.JSONField(), help_text="As webhooks have them."
    )
    next = serializers.URLField(allow_null=True)


class Events(StoreView):
    authentication_classes = [StoreKey]

    @extend_schema(
        operation_id="list_events",
        parameters=[EventQuery],
        responses={200: EventPage, **problems(p.InvalidRequest, p.CardDataRefused, p.Forbidden)},
    )
    def get(self, request: Request) -> HttpResponse:
        """The store's events, oldest first. Reading on from the last one misses none."""
        query = EventQuery.read({k: v for k, v in request.query_params.items() if v})
        with tenancy.scope(self.key.merchant_id):
            stream = Event.objects.filter(merchant=self.key.merchant, position__isnull=False)
            last = (
                stream.filter(pk=query["after"]).first() if "after" in query else Event(position=0)
            )
            if last is None:
                raise p.InvalidRequest({"/after": "There is no such event."})
            page = list(
                stream.filter(position__gt=last.position).order_by("position")[: query["limit"]]
            )
        after = page[-1].id if len(page) == query["limit"] else None
        results = [json.loads(event.body) for event in page]
        return send_json({"results": results, "next": next_url(request, after)})


urlpatterns = [
    path("events", Events.as_view()),
    path("webhook_endpoints", Endpoints.as_view()),
    path("webhook_endpoints/<slug:endpoint_id>", OneEndpoint.as_view()),
]
