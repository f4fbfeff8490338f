"""An owner's pages: people and webhooks."""

from typing import Any

from django.db.models import Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from core.api.views import site_url
from core.refusals import Refusal
from merchants.access import people
from merchants.models import Membership
from portal import forms
from portal.views.page import PAGE_SIZE, OwnersPage, Role
from webhooks import endpoints
from webhooks.models import DeliveryAttempt, Endpoint


class People(OwnersPage):
    section = "people"

    def get(self, request: HttpRequest) -> HttpResponse:
        members = {
            each
            for store in self.stores
            for each in people.members_of(store).select_related("user")
        }
        return self.show("people", members=sorted(members, key=str), roles=Role.choices)

    def do_add(self) -> str:
        answers = self.answers(forms.InvitationForm)
        if answers["email"].lower() == self.by:
            raise Refusal("Another owner must change your own role.")
        store = self.store_named(answers["store"])
        people.invite(
            answers["email"],
            store,
            role=answers["role"],
            by=self.by,
            site_url=site_url(self.request),
        )
        return f"{answers['email']} has been invited."

    def do_remove(self) -> str:
        theirs = Membership.objects.filter(store__in=self.allowed, pk=self.chosen_number)
        for membership in theirs.exclude(user__username=self.by):
            people.remove(membership, by=self.by)
        return "Removed."


class Webhooks(OwnersPage):
    section = "webhooks"

    def get(self, request: HttpRequest, added: Endpoint | None = None) -> HttpResponse:
        with self.scoped():
            live = self.newest(Endpoint.objects.filter(removed_at=None))
            return self.show("webhooks", **live, form=forms.EndpointForm(), added=added)

    def do_add(self) -> HttpResponse:
        answers = self.answers(forms.EndpointForm)
        added = endpoints.add_endpoint(
            merchant_id=self.store_named(answers["store"]).id,
            url=answers["url"],
            events=answers["events"] or None,
            now=timezone.now(),
        )
        return self.get(self.request, added)


class OneWebhook(OwnersPage):
    section = "webhooks"

    def get(self, request: HttpRequest, endpoint_id: str, secret: str = "") -> HttpResponse:
        endpoint = self._endpoint(endpoint_id)
        attempts = Prefetch("attempts", DeliveryAttempt.objects.order_by("-pk"))
        deliveries = endpoint.deliveries.select_related("event").prefetch_related(attempts)
        with self.scoped():
            latest = deliveries.order_by("-pk")[:PAGE_SIZE]
            return self.show(
                "webhook", endpoint=endpoint, deliveries=latest, secret=secret, now=timezone.now()
            )

    def do_test(self, endpoint_id: str) -> str:
        endpoints.send_test(self._endpoint(endpoint_id), now=timezone.now())
        return "A test event is on its way. Reload in a moment to see how it went."

    def do_rotate(self, endpoint_id: str) -> HttpResponse:
        secret = endpoints.rotate_secret(self._endpoint(endpoint_id), now=timezone.now())
        return self.get(self.request, endpoint_id, secret)

    def do_replay(self, endpoint_id: str) -> str:
        one = self.chosen_number if "id" in self.request.POST else None
        count = endpoints.replay(self._endpoint(endpoint_id), delivery_id=one, now=timezone.now())
        return f"{count} will be sent again."

    def do_remove(self, endpoint_id: str) -> HttpResponse:
        store_id = self._endpoint(endpoint_id).merchant_id
        endpoints.remove_endpoint(
            merchant_ids=[store_id], endpoint_id=endpoint_id, now=timezone.now()
        )
        return redirect("portal:webhooks")

    def _endpoint(self, endpoint_id: str) -> Any:
        return self.find(Endpoint.objects.filter(removed_at=None), endpoint_id)
