"""The API's two ways of reading a store's records whose ids sort by time."""

from typing import Any

from django.conf import settings
from django.db.models import Model
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema, extend_schema_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.utils.urls import replace_query_param

from core import tenancy
from core.api import problems as p
from core.api.inputs import Input, Text
from core.api.openapi import problems
from core.api.views import send_json
from merchants.access.authentication import StoreKey, StoreView

MAX_PAGE_SIZE = 1000


class PageQuery(Input):
    limit = serializers.IntegerField(min_value=1, max_value=MAX_PAGE_SIZE, default=50)
    after = Text(required=False, help_text="Set by `next`.")


def next_url(request: Request, after: str | None) -> str | None:
    here = request.build_absolute_uri(settings.PUBLIC_URL + request.get_full_path())
    return after and replace_query_param(here, "after", after)


def list_view(model: type[Model], serializer: type[serializers.Serializer[Any]]) -> Any:
    name = model.__name__
    members = {"results": serializer(many=True), "next": serializers.URLField(allow_null=True)}
    page = extend_schema_serializer(many=False)(
        type(f"{name}Page", (serializers.Serializer,), members)
    )

    class List(StoreView):
        authentication_classes = [StoreKey]

        @extend_schema(
            f"list_{name.lower()}s",
            description="The newest first.",
            parameters=[PageQuery],
            responses={
                200: page,
                **problems(p.InvalidRequest, p.CardDataRefused, p.Forbidden, p.NotFound),
            },
        )
        def get(self, request: Request, merchant_id: str) -> HttpResponse:
            self.require_own_store(merchant_id)
            query = PageQuery.read({k: v for k, v in request.query_params.items() if v})
            rows, limit = model._default_manager.order_by("-pk"), query["limit"]
            with tenancy.scope(merchant_id):
                older = rows.filter(pk__lt=query["after"]) if "after" in query else rows
                found = list(older.filter(merchant_id=merchant_id)[: limit + 1])
            after = found[limit - 1].pk if len(found) > limit else None
            results = serializer(found[:limit], many=True).data
            return send_json({"results": results, "next": next_url(request, after)})

    return List.as_view()


def detail_view(model: type[Model], serializer: type[serializers.Serializer[Any]]) -> Any:
    name = model.__name__.lower()

    class Detail(StoreView):
        authentication_classes = [StoreKey]

        @extend_schema(
            f"read_{name}",
            description=f"One of the store's {name}s.",
            responses={200: serializer, **problems(p.Forbidden, p.NotFound)},
        )
        def get(self, request: Request, **path: str) -> HttpResponse:
            with tenancy.scope(self.key.merchant_id):
                found = model._default_manager.filter(pk=path[f"{name}_id"]).first()
            if found is None:
                raise p.NotFound(f"There is no such {name}.")
            return send_json(serializer(found).data)

    return Detail.as_view()
