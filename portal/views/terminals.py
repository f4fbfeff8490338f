"""An owner's terminals, with their keys and their readers."""

from dataclasses import dataclass

from django.contrib.admin.models import CHANGE, LogEntry
from django.db.models import Prefetch
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from acquirers import reader_assignments
from acquirers.models import Acquirer
from acquirers.reader_assignments import Inventory, ReaderStatus
from merchants.access import keys
from merchants.models import ApiKey, Terminal
from portal import forms
from portal.views.page import OwnersPage


@dataclass(frozen=True, kw_only=True)
class Offer:
    """The ways in which an owner may add a reader at one acquirer."""

    acquirer: Acquirer
    terminals: list[Terminal]
    """Those that have no reader yet."""
    readers: list[ReaderStatus]
    """Those that have no terminal yet."""
    is_shared: bool
    is_unreachable: bool
    registers_by_code: bool


class Terminals(OwnersPage):
    section = "terminals"

    def get(self, request: HttpRequest, secret: str = "") -> HttpResponse:
        """The page asks no acquirer. Its script fetches it again with `?live`, which does."""
        asks_acquirer = request.method == "GET" and "live" in request.GET
        inventory = reader_assignments.store_inventory(self.stores, asks_acquirer=asks_acquirer)
        readers = {each.pairing.terminal_id: each for each in inventory.readers if each.pairing}
        # Keys are closed to the stores' database role, so they are filtered here.
        working = ApiKey.objects.filter(merchant__in=self.stores, revoked_at=None).select_related(
            "merchant"
        )
        ours = Terminal.objects.filter(merchant__in=self.stores).select_related("merchant")
        terminals = ours.order_by("pk").prefetch_related(Prefetch("keys", working))
        offers = self._offers([each for each in terminals if each.id not in readers], inventory)
        return self.show(
            "terminals",
            terminals=[(each, readers.get(each.id)) for each in terminals],
            offers=offers,
            has_readers=bool(offers or readers),
            asks_acquirer=asks_acquirer,
            api_keys=working.filter(terminal=None),
            secret=secret,
        )

    def do_add(self) -> HttpResponse:
        answers = self.answers(forms.TerminalForm)
        store = self.store_named(answers["store"])
        return self.get(self.request, keys.add_terminal(store, answers["name"], by=self.by))

    def do_terminal_key(self) -> HttpResponse:
        terminal = self.find(Terminal.objects.all(), self.chosen)
        return self.get(self.request, keys.issue_key(terminal, by=self.by))

    def do_api_key(self) -> HttpResponse:
        store = self.store_named(self.answers(forms.AtStore)["store"])
        return self.get(self.request, keys.issue_key(store, by=self.by))

    def do_revoke(self) -> str:
        for key in ApiKey.objects.filter(merchant__in=self.allowed, pk=self.chosen):
            keys.revoke_key(key, now=timezone.now())
        return "Revoked."

    def do_pair(self) -> str:
        answers = self.answers(forms.ListedReaderForm)
        terminal = self.find(Terminal.objects.all(), answers["terminal"])
        reader = reader_assignments.pair(
            terminal,
            acquirer=reader_assignments.routed_acquirer(terminal.merchant, answers["acquirer"]),
            reference=answers["reader"],
            by=self.by,
            is_staff=False,
            now=timezone.now(),
        )
        return self._paired(terminal, reader)

    def do_register(self) -> str:
        answers = self.answers(forms.NewReaderForm)
        terminal = self.find(Terminal.objects.all(), answers["terminal"])
        reader = reader_assignments.register(
            terminal,
            acquirer=reader_assignments.routed_acquirer(terminal.merchant, answers["acquirer"]),
            code=answers["code"],
            by=self.by,
            now=timezone.now(),
        )
        return self._paired(terminal, reader)

    def do_unpair(self) -> str:
        terminal = self.find(Terminal.objects.all(), self.chosen)
        if reader := reader_assignments.unpair(terminal, by=self.by):
            self._note(terminal, f"Unpaired from {reader.reference}, in the portal")
        return f"{terminal} has no reader now."

    def _paired(self, terminal: Terminal, reader: ReaderStatus) -> str:
        self._note(terminal, f"Paired with {reader.reference} at {reader.acquirer}, in the portal")
        return f"{reader} is paired with {terminal}."

    def _note(self, terminal: Terminal, change: str) -> None:
        """In the terminal's history, where staff see it beside their own changes."""
        assert self.request.user.pk
        LogEntry.objects.log_actions(self.request.user.pk, [terminal], CHANGE, change)

    def _offers(self, free: list[Terminal], inventory: Inventory) -> list[Offer]:
        routed = reader_assignments.acquirers_by_store(self.stores)
        organisations = {
            acquirer: store.organisation_id
            for store in self.stores
            for acquirer in routed.get(store.id, ())
        }
        unpaired = [each for each in inventory.readers if not each.pairing]
        return [
            Offer(
                acquirer=acquirer,
                terminals=[each for each in free if acquirer in routed.get(each.merchant_id, ())],
                readers=[each for each in unpaired if each.acquirer == acquirer],
                is_shared=reader_assignments.serves_others(
                    acquirer, organisation_id=organisation_id
                ),
                is_unreachable=acquirer in inventory.unreachable,
                registers_by_code=reader_assignments.registers_by_code(acquirer),
            )
            for acquirer, organisation_id in organisations.items()
        ]
