import pytest
from django.contrib.admin.models import LogEntry
from django.test import Client

from acquirers.models import Reader
from acquirers.protocol import TryLater
from merchants.models import Membership
from tests.support.factories import TerminalFactory, member
from tests.support.reader_accounts import Account

TERMINALS = "/portal/terminals/"


class Owner:
    def __init__(self, terminal, **membership):
        self.terminal, self.client = terminal, Client()
        self.user = member(terminal.merchant, **membership)
        self.client.force_login(self.user)

    def sees(self, query="?live"):
        return self.client.get(TERMINALS + query).text

    def does(self, do, terminal=None, **answers):
        chosen = (terminal or self.terminal).pk
        answers |= {"do": do, "acquirer": "lumen", "terminal": chosen, "id": chosen}
        return self.client.post(TERMINALS, answers, follow=True)


@pytest.fixture
def account(monkeypatch):
    account = Account(monkeypatch)
    account.add("rdr_1", "<b>Bar</b>")
    account.add("rdr_2", "Patio", is_online=False)
    yield account
    assert not account.held_a_connection


@pytest.fixture
def owner(account):
    return Owner(account.terminal())


def test_an_owner_pairs_and_unpairs_a_reader_and_staff_can_see_who_did(owner):
    assert "&lt;b&gt;Bar" in owner.sees()

    assert "is paired with Front counter" in owner.does("pair", reader="rdr_1").text
    assert Reader.objects.get().paired_by == owner.user.username
    assert ("Online" in owner.sees(), "<b>Bar" in owner.sees()) == (True, False)
    owner.does("unpair")

    assert not Reader.objects.exists()
    assert LogEntry.objects.filter(user=owner.user, object_id=owner.terminal.pk).count() == 2


def test_the_page_works_without_the_acquirer_and_says_that_it_did_not_answer(owner, account):
    owner.does("pair", reader="rdr_1")
    second = TerminalFactory(merchant=owner.terminal.merchant)
    account.fault, account.asked = TryLater("timeout"), 0

    assert "Add a terminal" in owner.sees("")
    assert account.asked == 0
    assert owner.sees().count("Lumen did not answer") == 2
    assert "Try again in a moment" in owner.does("register", second, code="sepia-otter").text


def test_in_a_shared_account_an_owner_sees_only_a_reader_that_they_register(owner, account):
    owner.does("pair", reader="rdr_1")
    rival = Owner(account.terminal())

    assert "that account is shared" in rival.does("pair", reader="rdr_2").text
    before = rival.sees()
    rival.does("register", code="sepia-otter")

    assert [word for word in ("rdr_", "Bar", "Patio") if word in before + rival.sees()] == []
    assert Reader.objects.get(terminal=rival.terminal).reference == "rdr_3"


def test_only_the_stores_owner_changes_its_readers(owner, account):
    owner.does("pair", reader="rdr_1")
    others = Owner(account.terminal()), Owner(owner.terminal, role=Membership.Role.MANAGER)

    statuses = {
        other.does(do, owner.terminal, reader="rdr_2", code="sepia-otter").status_code
        for other in others
        for do in ("pair", "register", "unpair")
    }

    assert statuses == {404}
    assert Reader.objects.get().reference == "rdr_1"
    assert "Bar" not in others[1].sees()


def test_a_store_whose_acquirer_drives_no_readers_is_offered_none(pos):
    page = Owner(pos.terminal).sees()

    assert ("Front counter" in page, "Pair a reader" in page) == (True, False)
