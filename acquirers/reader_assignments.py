"""Which of an acquirer's readers collects each terminal's checkouts, and whether it is online.

One account at an acquirer may serve several organisations, and its list of readers does not say
whose each one is. Staff see the whole list. A store sees its own paired readers, and sees the
unpaired ones only if the account serves no other organisation. Otherwise it could read the labels
of a stranger's readers, or pair one and have the stranger's customers pay it.

Every refusal here is a Problem whose message suits a page as well as the API.
"""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet

from acquirers.capabilities.readers import Device, Readers
from acquirers.gateway.concurrency import slot
from acquirers.gateway.dispatch import connector_for
from acquirers.models import Acquirer, Reader, Route
from acquirers.problems import AcquirerUnavailable, AlreadyPaired, PairingRefused
from acquirers.protocol import TryLater
from core import tenancy
from core.api.problems import Forbidden, NotFound, Problem
from core.db.sql import release_connection
from core.refusals import Refusal
from merchants.models import Merchant, Terminal

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class ReaderStatus:
    """What Till and the acquirer, between them, know of one reader."""

    acquirer: Acquirer
    reference: str
    label: str
    is_online: bool | None
    """None if the acquirer was not asked, or did not answer."""
    pairing: Reader | None

    def __str__(self) -> str:
        return self.label or self.reference

    @property
    def is_on_route(self) -> bool:
        """A pairing outlasts a change of route, but takes no checkouts until that is undone."""
        if self.pairing is None:
            return True
        route = getattr(self.pairing.merchant, "route", None)
        return route is not None and route.includes(self.acquirer.id)


@dataclass(frozen=True)
class Inventory:
    readers: list[ReaderStatus]
    unreachable: list[Acquirer]
    """Those that did not answer. Their paired readers are listed, and their unpaired ones not."""


def drives_readers(acquirer: Acquirer) -> bool:
    """It contacts nobody."""
    return _readers_of(acquirer) is not None


def registers_by_code(acquirer: Acquirer) -> bool:
    """It contacts nobody."""
    readers = _readers_of(acquirer)
    return readers is not None and readers.registers_by_code


def acquirers_for(store: Merchant) -> list[Acquirer]:
    """Those on the store's route that drive readers, the primary first. Opens a transaction."""
    return acquirers_by_store([store]).get(store.id, [])


def routed_acquirer(store: Merchant, acquirer_id: str | None = None) -> Acquirer:
    """The one of `acquirers_for` the store that has this id, or with no id, the first."""
    for acquirer in acquirers_for(store):
        if acquirer_id in (None, acquirer.id):
            return acquirer
    raise PairingRefused("The store's route has no such acquirer that drives readers.")


def acquirers_by_store(stores: Sequence[Merchant]) -> dict[str, list[Acquirer]]:
    """`acquirers_for` many stores at once, by their ids. Opens a transaction."""
    with tenancy.scope(*(store.id for store in stores)):
        routes = list(Route.objects.filter(merchant__in=stores).select_related("primary", "backup"))
    routed = {each for route in routes for each in (route.primary, route.backup) if each}
    driving = set(filter(drives_readers, routed))
    return {
        route.merchant_id: [
            each for each in (route.primary, route.backup) if each and each in driving
        ]
        for route in routes
    }


def serves_others(acquirer: Acquirer, *, organisation_id: str) -> bool:
    """Whether another organisation is routed to the acquirer, or still has a reader paired there.

    The question is about other stores, so it cannot be asked inside a store's scope.
    """
    ours = Q(merchant__organisation=organisation_id)
    return _routes_to(acquirer).exclude(ours).exists() or acquirer.reader_set.exclude(ours).exists()


def free_terminals(acquirer: Acquirer) -> QuerySet[Terminal]:
    """The terminals, of any store, with which one of this acquirer's readers could be paired."""
    return Terminal.objects.filter(merchant__route__in=_routes_to(acquirer), reader=None)


def account_inventory(acquirer: Acquirer, *, asks_acquirer: bool = True) -> Inventory:
    """All of the account's readers, for staff. Forbids a transaction.

    Without `asks_acquirer`, only the paired readers are listed.
    """
    paired = list(_pairings().filter(acquirer=acquirer))
    return _inventory(paired, open_accounts={acquirer}, asks_acquirer=asks_acquirer)


def store_inventory(stores: Sequence[Merchant], *, asks_acquirer: bool = True) -> Inventory:
    """The readers that these stores have paired, and those that they may. Forbids a transaction.

    Without `asks_acquirer`, only the paired readers are listed.
    """
    with tenancy.scope(*(store.id for store in stores)):
        paired = list(_pairings().filter(merchant__in=stores))
    routed = acquirers_by_store(stores)
    accounts = {
        (acquirer, store.organisation_id)
        for store in stores
        for acquirer in routed.get(store.id, ())
    }
    own = {each for each, owner in accounts if not serves_others(each, organisation_id=owner)}
    return _inventory(paired, open_accounts=own, asks_acquirer=asks_acquirer)


def terminal_status(terminal: Terminal, *, asks_acquirer: bool = True) -> ReaderStatus | None:
    """The terminal's reader, if it has one. Forbids a transaction."""
    with tenancy.scope(terminal.merchant_id):
        reader = _pairings().filter(terminal=terminal).first()
    if reader is None:
        return None
    if not asks_acquirer:
        return _status(reader, is_online=None)
    try:
        with _asking(reader.acquirer) as readers:
            device = readers.device(reader.reference)
    except AcquirerUnavailable:
        return _status(reader, is_online=None)
    return _status(reader, is_online=device is not None and device.is_online)


def pair(
    terminal: Terminal,
    *,
    acquirer: Acquirer,
    reference: str,
    by: str,
    is_staff: bool,
    now: datetime,
) -> ReaderStatus:
    """Pair a reader from the account's list. A repeat changes nothing. Forbids a transaction."""
    _require_on_route(terminal, acquirer)
    if current := terminal_status(terminal, asks_acquirer=False):
        if (current.acquirer, current.reference) != (acquirer, reference):
            raise _has_a_reader(terminal)
        return terminal_status(terminal) or current
    # This comes before any look at the list, so the answer is the same for every reference.
    if not is_staff and serves_others(acquirer, organisation_id=terminal.merchant.organisation_id):
        by_code = "register it by its code, or " if registers_by_code(acquirer) else ""
        raise Forbidden(
            f"You cannot choose a reader from the list at {acquirer}, because that account is "
            f"shared. To add one, {by_code}ask the operator's staff to pair it."
        )
    with _asking(acquirer) as readers:
        listed = {each.reference: each for each in readers.devices()}
    if reference not in listed:
        raise NotFound(f"{acquirer} lists no such reader. Check that it is on and connected.")
    return _record(terminal, acquirer, listed[reference], by=by, now=now)


def register(
    terminal: Terminal, *, acquirer: Acquirer, code: str, label: str = "", by: str, now: datetime
) -> ReaderStatus:
    """Add a reader to the account with the code on its screen, and pair it. Forbids a transaction.

    Any store may do this, since only someone who holds the reader can see its code. The label is
    the terminal's name unless one is given.
    """
    _require_on_route(terminal, acquirer)
    if not registers_by_code(acquirer):
        raise PairingRefused(f"{acquirer} takes no code. Add the reader on its own site first.")
    # A code works once, so it is not spent on a terminal that cannot take the reader.
    if terminal_status(terminal, asks_acquirer=False):
        raise _has_a_reader(terminal)
    with _asking(acquirer) as readers:
        try:
            device = readers.register(code.strip(), label=label or terminal.name)
        except Refusal as refusal:
            raise PairingRefused(str(refusal)) from None
    return _record(terminal, acquirer, device, by=by, now=now)


def unpair(terminal: Terminal, *, by: str) -> Reader | None:
    """Free the terminal and its reader, and give the pairing that ended. Opens a transaction.

    The acquirer is not told, so this works while it is down, or after the store has left it. The
    reader stays in its account, and a checkout in progress ends on the reader that it began on.
    """
    with transaction.atomic():
        pairing = Reader.objects.filter(terminal=terminal)
        if reader := pairing.select_for_update().first():
            pairing.delete()
    if reader:
        logger.info("%s unpaired %s from %s.", by, reader.reference, terminal.id)
    return reader


def _record(
    terminal: Terminal, acquirer: Acquirer, device: Device, *, by: str, now: datetime
) -> ReaderStatus:
    """The table's unique keys decide between two people who pair at once."""
    wanted = Reader(
        terminal=terminal,
        merchant_id=terminal.merchant_id,
        acquirer=acquirer,
        reference=device.reference,
        label=device.label,
        paired_by=by,
        paired_at=now,
    )
    Reader.objects.bulk_create([wanted], ignore_conflicts=True)
    reader = _pairings().filter(terminal=terminal).first()
    if reader is None:
        raise AlreadyPaired("That reader is paired with another terminal. Unpair it there first.")
    if (reader.acquirer, reader.reference) != (acquirer, device.reference):
        raise _has_a_reader(terminal)
    logger.info("%s paired %s with %s.", by, reader.reference, terminal.id)
    return _status(reader, is_online=device.is_online)


def _inventory(
    paired: list[Reader], *, open_accounts: set[Acquirer], asks_acquirer: bool
) -> Inventory:
    """Ask each acquirer once. Unpaired readers are taken only from the `open_accounts`."""
    acquirers = open_accounts | {each.acquirer for each in paired} if asks_acquirer else set()
    listed: dict[Acquirer, dict[str, Device]] = {}
    unreachable = []
    for acquirer in sorted(acquirers, key=str):
        try:
            with _asking(acquirer) as readers:
                listed[acquirer] = {each.reference: each for each in readers.devices()}
        except AcquirerUnavailable:
            unreachable.append(acquirer)

    def is_online(reader: Reader) -> bool | None:
        if reader.acquirer not in listed:
            return None
        device = listed[reader.acquirer].get(reader.reference)
        return device is not None and device.is_online

    statuses = [_status(each, is_online=is_online(each)) for each in paired]
    for acquirer in open_accounts & listed.keys():
        statuses += _unpaired(acquirer, listed[acquirer])
    statuses.sort(key=lambda each: (bool(each.pairing), str(each).casefold(), each.reference))
    return Inventory(statuses, unreachable)


def _unpaired(acquirer: Acquirer, devices: dict[str, Device]) -> list[ReaderStatus]:
    """A reader that any store has paired is left out, so this looks outside a store's scope."""
    taken = set(acquirer.reader_set.values_list("reference", flat=True))
    return [
        ReaderStatus(
            acquirer=acquirer,
            reference=device.reference,
            label=device.label,
            is_online=device.is_online,
            pairing=None,
        )
        for device in devices.values()
        if device.reference not in taken
    ]


def _status(reader: Reader, *, is_online: bool | None) -> ReaderStatus:
    return ReaderStatus(
        acquirer=reader.acquirer,
        reference=reader.reference,
        label=reader.label,
        is_online=is_online,
        pairing=reader,
    )


@contextmanager
def _asking(acquirer: Acquirer) -> Iterator[Readers]:
    """Wait on the acquirer with no database connection, within its cap on calls in flight.

    Whatever goes wrong becomes AcquirerUnavailable. The cause goes only to the log, since it may
    describe an account that is not the asker's.
    """
    unavailable = AcquirerUnavailable(f"{acquirer} did not answer. Try again in a moment.")
    release_connection()
    with slot(acquirer, for_register=True) as has_room:
        if not has_room or (readers := _readers_of(acquirer)) is None:
            raise unavailable
        try:
            yield readers
        except Problem:
            raise
        except (TryLater, Refusal) as error:
            logger.warning("%s did not answer about its readers: %s", acquirer.id, error)
            raise unavailable from None
        except Exception:
            logger.exception("The connector for %s failed while asking about readers.", acquirer.id)
            raise unavailable from None


def _readers_of(acquirer: Acquirer) -> Readers | None:
    """A connector that is not installed, or whose settings are wrong, drives no readers."""
    try:
        return connector_for(acquirer).readers
    except ValidationError:
        return None


def _require_on_route(terminal: Terminal, acquirer: Acquirer) -> None:
    routed_acquirer(terminal.merchant, acquirer.id)


def _has_a_reader(terminal: Terminal) -> AlreadyPaired:
    return AlreadyPaired(f"{terminal} already has a reader. Unpair that one first.")


def _routes_to(acquirer: Acquirer) -> QuerySet[Route]:
    return Route.objects.filter(Q(primary=acquirer) | Q(backup=acquirer))


def _pairings() -> QuerySet[Reader]:
    return Reader.objects.select_related("acquirer", "terminal", "merchant__route")
