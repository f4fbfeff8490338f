import pytest

from acquirers.models import Reader
from acquirers.protocol import TryLater
from merchants.access.keys import issue_key
from tests.support.factories import TerminalFactory
from tests.support.point_of_sale import Caller, ok, problem
from tests.support.reader_accounts import Account

BAR = {"reader_id": "rdr_1", "acquirer_id": "lumen", "label": "Bar", "is_online": True}
BAR |= {"is_on_route": True}


class Shop(Caller):
    """A store's own software, and its one terminal."""

    def __init__(self, terminal):
        super().__init__(issue_key(terminal.merchant))
        self.terminal, self.path = terminal, f"/v1/terminals/{terminal.id}/reader"

    def readers(self):
        return ok(self.get(f"/v1/merchants/{self.terminal.merchant_id}/readers"))

    def ask(self, action, **body):
        return self.post(f"{self.path}/{action}", **body)


@pytest.fixture
def account(monkeypatch):
    account = Account(monkeypatch)
    account.add("rdr_1", "Bar")
    yield account
    assert not account.held_a_connection


@pytest.fixture
def shop(account):
    return Shop(account.terminal())


def test_a_store_lists_pairs_and_unpairs_a_reader(shop, caplog):
    paired = BAR | {"terminal_id": shop.terminal.id}
    key = shop.terminal.merchant.keys.get()
    assert shop.readers() == {"results": [BAR | {"terminal_id": None}], "unreachable": []}

    assert ok(shop.ask("pair", reader_id="rdr_1")) == paired
    assert (shop.readers()["results"], ok(shop.get(shop.path))) == ([paired], paired)
    assert Reader.objects.get().paired_by == key.id

    assert [shop.ask("unpair").status_code for _ in range(2)] == [204, 204]
    assert problem(shop.get(shop.path)) == (404, "not_found")
    assert caplog.text.count(f"{key.id} unpaired rdr_1") == 1


def test_each_refusal_has_its_code(shop):
    assert problem(shop.ask("pair")) == (400, "invalid_request")
    assert problem(shop.ask("pair", reader_id="rdr_9")) == (404, "not_found")
    assert problem(shop.ask("pair", reader_id="rdr_1", acquirer_id="x")) == (422, "pairing_refused")
    assert problem(shop.ask("register", code="teal-heron")) == (422, "pairing_refused")
    assert problem(shop.ask("register", code="4242424242424242")) == (400, "card_data_refused")
    assert ok(shop.ask("register", code="sepia-otter", label="Patio"), 201)["label"] == "Patio"
    assert problem(shop.ask("pair", reader_id="rdr_1")) == (409, "already_paired")


def test_an_acquirer_that_is_down_is_named_and_its_readers_are_neither_on_nor_offline(
    shop, account
):
    shop.ask("pair", reader_id="rdr_1")
    account.fault = TryLater("timeout")
    other = Shop(TerminalFactory(merchant=shop.terminal.merchant))

    listed = shop.readers()

    assert (listed["unreachable"], listed["results"][0]["is_online"]) == (["lumen"], None)
    assert problem(other.ask("register", code="sepia-otter")) == (503, "acquirer_unavailable")


def test_a_terminals_key_reads_its_own_reader_and_changes_none(shop):
    shop.ask("pair", reader_id="rdr_1")
    own = Caller(issue_key(shop.terminal))
    neighbour = Caller(issue_key(TerminalFactory(merchant=shop.terminal.merchant)))

    assert ok(own.get(shop.path))["is_online"] is True
    assert problem(neighbour.get(shop.path)) == (404, "not_found")
    for action in ("pair", "register", "unpair"):
        assert problem(own.post(f"{shop.path}/{action}")) == (403, "forbidden")


def test_another_organisation_in_the_account_neither_sees_nor_touches_a_reader(shop, account):
    shop.ask("pair", reader_id="rdr_1")
    account.add("rdr_2", "Spare")
    rival = Shop(account.terminal())

    replies = [
        rival.get(shop.path),
        rival.get(f"/v1/merchants/{shop.terminal.merchant_id}/readers"),
        rival.post(f"{shop.path}/unpair"),
        rival.post(f"{shop.path}/pair", reader_id="rdr_2"),
        rival.post(f"{shop.path}/register", code="sepia-otter"),
    ]

    assert set(map(problem, replies)) == {(404, "not_found")}
    assert rival.readers()["results"] == []
    assert problem(rival.ask("pair", reader_id="rdr_2")) == (403, "forbidden")
    assert Reader.objects.get().terminal == shop.terminal
