import pytest
from django.utils import timezone

from acquirers import reader_assignments
from acquirers.gateway.concurrency import slot
from acquirers.models import Acquirer, Reader, Route
from acquirers.problems import AcquirerUnavailable, AlreadyPaired, PairingRefused
from acquirers.protocol import TryLater
from core.api.problems import Forbidden, NotFound
from core.refusals import Refusal
from tests.support.factories import StoreFactory, TerminalFactory
from tests.support.reader_accounts import Account


@pytest.fixture
def account(monkeypatch):
    account = Account(monkeypatch)
    account.add("rdr_1", "Bar")
    account.add("rdr_2", "Patio", is_online=False)
    Acquirer.objects.create(id="harbor", name="Harbor", url="http://127.0.0.1:9")
    yield account
    assert not account.held_a_connection


def pair(account, terminal, reference="rdr_1", *, is_staff=False):
    who = {"by": "ana", "is_staff": is_staff, "now": timezone.now()}
    return reader_assignments.pair(terminal, acquirer=account.acquirer, reference=reference, **who)


def register(account, terminal, code="sepia-otter"):
    who = {"by": "ana", "now": timezone.now()}
    return reader_assignments.register(terminal, acquirer=account.acquirer, code=code, **who)


def seen_by(terminal):
    return [
        (each.reference, each.is_online, each.pairing and each.pairing.terminal)
        for each in reader_assignments.store_inventory([terminal.merchant]).readers
    ]


def test_a_store_with_its_own_account_pairs_from_the_list(account):
    terminal = account.terminal()
    assert seen_by(terminal) == [("rdr_1", True, None), ("rdr_2", False, None)]

    pair(account, terminal)

    assert seen_by(terminal) == [("rdr_2", False, None), ("rdr_1", True, terminal)]
    assert Reader.objects.values_list("label", "paired_by").get() == ("Bar", "ana")


def test_pairing_the_same_reader_again_changes_nothing(account):
    terminal = account.terminal()
    first = pair(account, terminal)

    assert pair(account, terminal).pairing.paired_at == first.pairing.paired_at


def test_a_reader_has_one_terminal_and_a_terminal_one_reader(account):
    terminal = account.terminal()
    pair(account, terminal)

    with pytest.raises(AlreadyPaired, match="another terminal"):
        pair(account, TerminalFactory(merchant=terminal.merchant))
    with pytest.raises(AlreadyPaired, match="already has a reader"):
        pair(account, terminal, "rdr_2")
    assert Reader.objects.get().reference == "rdr_1"


def test_of_two_who_pair_one_terminal_at_once_the_slower_is_refused(account, monkeypatch):
    terminal, devices = account.terminal(), account.devices

    def while_another_pairs():
        monkeypatch.setattr(account, "devices", devices)
        pair(account, terminal, "rdr_2")
        return list(account.listed.values())

    monkeypatch.setattr(account, "devices", while_another_pairs)

    with pytest.raises(AlreadyPaired):
        pair(account, terminal)
    assert Reader.objects.get().reference == "rdr_2"


def test_only_a_listed_reader_of_an_acquirer_on_the_route_is_paired(account):
    elsewhere = TerminalFactory(merchant=StoreFactory())

    with pytest.raises(NotFound):
        pair(account, account.terminal(), "rdr_9")
    with pytest.raises(PairingRefused):
        pair(account, elsewhere, is_staff=True)
    with pytest.raises(PairingRefused):
        register(account, elsewhere)
    assert (Reader.objects.count(), account.codes) == (0, {"sepia-otter"})


@pytest.mark.parametrize("tie", ["primary", "backup", "old pairing"])
def test_a_store_learns_nothing_of_the_readers_in_a_shared_account(account, tie):
    ours, theirs = account.terminal(), account.terminal()
    if tie == "old pairing":
        pair(account, theirs, is_staff=True)
    if tie != "primary":
        backup = account.acquirer if tie == "backup" else None
        Route.objects.filter(merchant=theirs.merchant).update(primary="harbor", backup=backup)
    account.asked, refusals = 0, set()

    for reference in ("rdr_1", "rdr_2", "rdr_9"):
        with pytest.raises(Forbidden) as refusal:
            pair(account, ours, reference)
        refusals.add(str(refusal.value))

    assert (seen_by(ours), len(refusals), account.asked) == ([], 1, 0)


def test_in_a_shared_account_staff_pair_and_an_owner_registers_by_code(account):
    ours, theirs = account.terminal(), account.terminal()

    pair(account, theirs, is_staff=True)
    registered = register(account, ours, " sepia-otter ")

    assert (seen_by(ours), seen_by(theirs)) == ([("rdr_3", True, ours)], [("rdr_1", True, theirs)])
    assert registered.label == ours.name
    assert len(reader_assignments.account_inventory(account.acquirer).readers) == 3


def test_a_store_does_not_see_the_reader_of_another_store_in_its_chain(account):
    ours = account.terminal()
    pair(account, account.terminal(organisation=ours.merchant.organisation))

    assert seen_by(ours) == [("rdr_2", False, None)]


def test_a_code_is_not_spent_on_a_terminal_that_has_a_reader(account):
    terminal = account.terminal()
    pair(account, terminal)

    with pytest.raises(AlreadyPaired):
        register(account, terminal)
    assert account.codes == {"sepia-otter"}


def test_a_refused_code_gives_the_acquirers_reason(account):
    with pytest.raises(PairingRefused, match="wrong, or has been used"):
        register(account, account.terminal(), "teal-heron")


def test_a_paired_reader_that_the_acquirer_no_longer_lists_is_offline(account):
    terminal = account.terminal()
    pair(account, terminal)
    account.listed.clear()

    assert seen_by(terminal) == [("rdr_1", False, terminal)]
    assert reader_assignments.terminal_status(terminal).is_online is False


@pytest.mark.parametrize("fault", [TryLater("timeout"), Refusal("bad key"), KeyError("id")])
def test_an_acquirer_that_fails_leaves_the_status_unknown_and_pairs_nothing(account, fault):
    terminal = account.terminal()
    pair(account, terminal)
    account.fault = fault

    with pytest.raises(AcquirerUnavailable, match="Lumen did not answer"):
        pair(account, TerminalFactory(merchant=terminal.merchant), "rdr_2")
    assert seen_by(terminal) == [("rdr_1", None, terminal)]
    assert reader_assignments.terminal_status(terminal).is_online is None
    assert reader_assignments.account_inventory(account.acquirer).unreachable == [account.acquirer]


def test_asking_about_readers_keeps_within_the_acquirers_cap_on_calls(account):
    account.acquirer.max_calls_in_flight = 1

    with slot(account.acquirer, for_register=True):
        inventory = reader_assignments.account_inventory(account.acquirer)

    assert (inventory.unreachable, account.asked) == ([account.acquirer], 0)


def test_a_reader_is_unpaired_although_its_acquirer_is_down_and_off_the_route(account):
    terminal = account.terminal()
    pair(account, terminal)
    Route.objects.update(primary="harbor")
    account.fault = TryLater("timeout")

    assert not reader_assignments.terminal_status(terminal).is_on_route
    assert reader_assignments.unpair(terminal, by="ana").reference == "rdr_1"
    assert reader_assignments.unpair(terminal, by="ana") is None
