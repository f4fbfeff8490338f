from typing import Any

from django.http import HttpResponse
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request

from core.api.openapi import problems
from core.api.problems import Forbidden
from core.api.views import send_json
from merchants.access.authentication import StoreView
from merchants.models import Merchant


class OfflineCapsSerializer(s.Serializer[Any]):
    max_amount = s.SerializerMethodField()
    max_total = s.SerializerMethodField(help_text="For the whole store, in 24 hours.")
    max_age_seconds = s.SerializerMethodField()

    def get_max_amount(self, store: Merchant) -> int:
        return store.limit("max_offline_amount")

    def get_max_total(self, store: Merchant) -> int:
        return store.limit("max_offline_total")

    def get_max_age_seconds(self, store: Merchant) -> int:
        return int(store.max_offline_age.total_seconds())


class KeyOwnerSerializer(s.Serializer[Any]):
    merchant_id = s.CharField()
    merchant_name = s.CharField(source="merchant.name")
    status = s.CharField(source="merchant.status")
    currency = s.CharField(source="merchant.currency")
    time_zone = s.CharField(source="merchant.time_zone")
    terminal_id = s.CharField(allow_null=True, help_text="Null for the store's API key.")
    terminal_name = s.CharField(source="terminal.name", allow_null=True)
    offline = OfflineCapsSerializer(source="merchant")


class Me(StoreView):
    @extend_schema("read_key_owner", responses={200: KeyOwnerSerializer, **problems(Forbidden)})
    def get(self, request: Request) -> HttpResponse:
        """The store and the terminal that this key belongs to."""
        return send_json(KeyOwnerSerializer(self.key).data)


urlpatterns = [path("me", Me.as_view())]
