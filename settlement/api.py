from typing import Any

from django.http import HttpResponse
from django.urls import path
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request

from core.api import problems as p
from core.api.inputs import Flag, KeyedInput, read_keyed
from core.api.openapi import problems
from core.api.views import View, send
from merchants.access.authentication import InternalToken
from settlement.batches import runs


class RunRequest(KeyedInput):
    business_date = serializers.DateField()
    close_early = Flag(required=False, help_text="File what is captured so far, before the cutoff.")


class RunSerializer(serializers.Serializer[Any]):
    run_id = serializers.CharField(source="id")
    business_date = serializers.DateField()
    close_early = serializers.BooleanField()


class Runs(View):
    authentication_classes = [InternalToken]

    @extend_schema(
        "run_settlement",
        request=RunRequest,
        responses={
            202: RunSerializer,
            **problems(
                p.InvalidRequest, p.CardDataRefused, p.Forbidden, p.TooLarge, p.IdempotencyKeyReused
            ),
        },
    )
    def post(self, request: Request) -> HttpResponse:
        """File whatever is unfiled up to a business date."""
        key, values = read_keyed(request, RunRequest)
        run, is_new = runs.request_run(key, **values, now=timezone.now())
        return send(p.Reply(202, p.to_json(RunSerializer(run).data), is_replay=not is_new))


urlpatterns = [path("settlement/run", Runs.as_view())]
