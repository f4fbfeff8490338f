from typing import Any

from django.http import HttpResponse
from django.urls import path
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers as s
from rest_framework.request import Request

from acquirers import reader_assignments
from acquirers.problems import AcquirerUnavailable, AlreadyPaired, PairingRefused
from core import tenancy
from core.api import problems as p
from core.api.inputs import Input, Opaque, Text, read_body
from core.api.openapi import problems
from core.api.views import send_json
from merchants.access.authentication import StoreKey, StoreView
from merchants.models import Terminal

PAIRING_PROBLEMS = problems(
    *(p.InvalidRequest, p.CardDataRefused, p.NotFound, p.TooLarge),
    *(AlreadyPaired, PairingRefused, AcquirerUnavailable),
)


class ReaderSerializer(s.Serializer[Any]):
    reader_id = s.CharField(source="reference", help_text="The acquirer's id for it.")
    acquirer_id = s.CharField(source="acquirer.id")
    label = s.CharField(allow_blank=True)  # type: ignore[assignment]
    is_online = s.BooleanField(allow_null=True, help_text="Null if the acquirer did not answer.")
    terminal_id = s.CharField(
        source="pairing.terminal_id", allow_null=True, help_text="Null until it is paired."
    )
    is_on_route = s.BooleanField(
        help_text="False once the store has left this acquirer. It then takes no checkouts."
    )


class ReaderListSerializer(s.Serializer[Any]):
    results = ReaderSerializer(source="readers", many=True)
    unreachable = s.SerializerMethodField(
        help_text="The acquirers that did not answer. Their unpaired readers are missing."
    )

    def get_unreachable(self, inventory: reader_assignments.Inventory) -> list[str]:
        return [each.id for each in inventory.unreachable]


class NewPairing(Input):
    acquirer_id = Text(
        required=False, help_text="Default: the first on the store's route that drives readers."
    )
    idempotency_key = Opaque(required=False, help_text="Allowed, and has no effect.")


class PairRequest(NewPairing):
    reader_id = Text(help_text="As the store's list of readers gives it.")


class RegisterRequest(NewPairing):
    code = Text(help_text="The pairing code on the reader's screen.")
    label = Text(required=False, help_text="Default: the terminal's name.")  # type: ignore[assignment]


class ReaderList(StoreView):
    authentication_classes = [StoreKey]

    @extend_schema("list_readers", responses={200: ReaderListSerializer, **problems(p.NotFound)})
    def get(self, request: Request, merchant_id: str) -> HttpResponse:
        """The store's paired readers and those that it may pair, as the acquirer sees them now.

        Unpaired readers are listed only if the acquirer's account serves no other organisation.
        """
        self.require_own_store(merchant_id)
        return send_json(
            ReaderListSerializer(reader_assignments.store_inventory([self.key.merchant])).data
        )


class TerminalView(StoreView):
    authentication_classes = [StoreKey]

    def terminal(self, terminal_id: str) -> Terminal:
        """One of the store's, or for a terminal's key, that terminal alone."""
        with tenancy.scope(self.key.merchant_id):
            terminal = Terminal.objects.select_related("merchant").filter(pk=terminal_id).first()
        if terminal is None or self.key.terminal_id not in (None, terminal.id):
            raise p.NotFound("There is no such terminal.")
        return terminal


class TerminalsReader(TerminalView):
    # A register may ask about its own reader, but only the store's key may change it.
    authentication_classes = StoreView.authentication_classes

    @extend_schema("read_reader", responses={200: ReaderSerializer, **problems(p.NotFound)})
    def get(self, request: Request, terminal_id: str) -> HttpResponse:
        """A terminal's reader, and whether it is online. A terminal's key reads only its own."""
        if (status := reader_assignments.terminal_status(self.terminal(terminal_id))) is None:
            raise p.NotFound("No reader is paired with this terminal.")
        return send_json(ReaderSerializer(status).data)


class PairReader(TerminalView):
    @extend_schema(
        "pair_reader", request=PairRequest, responses={200: ReaderSerializer, **PAIRING_PROBLEMS}
    )
    def post(self, request: Request, terminal_id: str) -> HttpResponse:
        """Pair a reader from the store's list with this terminal. A repeat changes nothing.

        If the acquirer's account also serves another organisation, this gets 403. Register the
        reader by its code instead, or ask the operator's staff to pair it.
        """
        values = PairRequest.read(read_body(request))
        status = reader_assignments.pair(
            self.terminal(terminal_id),
            acquirer=reader_assignments.routed_acquirer(
                self.key.merchant, values.get("acquirer_id")
            ),
            reference=values["reader_id"],
            by=self.key.id,
            is_staff=False,
            now=timezone.now(),
        )
        return send_json(ReaderSerializer(status).data)


class RegisterReader(TerminalView):
    @extend_schema(
        "register_reader",
        request=RegisterRequest,
        responses={201: ReaderSerializer, **PAIRING_PROBLEMS},
    )
    def post(self, request: Request, terminal_id: str) -> HttpResponse:
        """Add a new reader to the acquirer's account by its code, and pair it with this terminal.

        A code works once. After a lost reply, read the terminal's reader; if it has none, get a
        new code from the reader.
        """
        values = RegisterRequest.read(read_body(request))
        status = reader_assignments.register(
            self.terminal(terminal_id),
            acquirer=reader_assignments.routed_acquirer(
                self.key.merchant, values.get("acquirer_id")
            ),
            code=values["code"],
            label=values.get("label", ""),
            by=self.key.id,
            now=timezone.now(),
        )
        return send_json(ReaderSerializer(status).data, status=201)


class UnpairReader(TerminalView):
    @extend_schema("unpair_reader", request=None, responses={204: None, **problems(p.NotFound)})
    def post(self, request: Request, terminal_id: str) -> HttpResponse:
        """Free this terminal and its reader, if it has one. A checkout in progress carries on."""
        reader_assignments.unpair(self.terminal(terminal_id), by=self.key.id)
        return HttpResponse(status=204)


urlpatterns = [
    path("merchants/<slug:merchant_id>/readers", ReaderList.as_view()),
    path("terminals/<slug:terminal_id>/reader", TerminalsReader.as_view()),
    path("terminals/<slug:terminal_id>/reader/pair", PairReader.as_view()),
    path("terminals/<slug:terminal_id>/reader/register", RegisterReader.as_view()),
    path("terminals/<slug:terminal_id>/reader/unpair", UnpairReader.as_view()),
]
