import html
import re

import pytest
from django.contrib.admin.models import LogEntry

from acquirers.models import Reader, Route
from acquirers.protocol import TryLater
from tests.backoffice.test_work import staff
from tests.support.reader_accounts import Account

READERS = "/admin/acquirers/reader/"
PAIR, REGISTER = f"{READERS}at/lumen/pair/?reader=rdr_1", f"{READERS}at/lumen/register/"


@pytest.fixture
def account(monkeypatch):
    account = Account(monkeypatch)
    account.add("rdr_1", "<b>Bar</b>")
    account.add("rdr_2", "Patio", is_online=False)
    yield account
    assert not account.held_a_connection


@pytest.fixture
def administrator():
    return staff("Administrator")


def loaded(client, page):
    """What the page's script fetches."""
    address = html.unescape(re.search(r'data-live="(.*?)"', page.text)[1])
    return client.get(address if address.startswith("/") else READERS + address).text


def unpair(client, terminal):
    answers = {"action": "unpair", "confirmed": 1, "reason": "Moved."}
    return client.post("/admin/merchants/terminal/", answers | {"_selected_action": terminal.pk})


def test_staff_pair_and_unpair_in_a_shared_account_and_the_history_says_who(account, administrator):
    terminal, _ = account.terminal(), account.terminal()
    listed = loaded(administrator, administrator.get(READERS))
    assert re.findall(r'class="state \w+">(\w+)', listed) == ["Online", "Offline"]
    assert "&lt;b&gt;Bar" in listed
    assert "<b>Bar" not in listed

    page = administrator.post(PAIR, {"terminal": terminal.pk}, follow=True)
    assert "is paired with Front counter" in page.text
    assert "Online" in loaded(administrator, page)
    unpair(administrator, terminal)

    history = LogEntry.objects.filter(object_id=terminal.pk, user__is_staff=True).order_by("pk")
    assert [each.change_message for each in history] == [
        "Paired with rdr_1 at Lumen",
        "Unpair the reader: Moved.",
    ]
    assert not Reader.objects.exists()


def test_a_refused_code_is_explained_on_its_form_and_a_double_click_registers_once(
    account, administrator
):
    answers = {"terminal": account.terminal().pk, "code": "sepia-otter", "once": "1"}

    refused = administrator.post(REGISTER, answers | {"code": "teal-heron", "once": "0"})
    pages = [administrator.post(REGISTER, answers, follow=True).text for _ in range(2)]

    assert "That code is wrong" in refused.text
    assert ["sent already" in each for each in pages] == [False, True]
    assert Reader.objects.get().label == "Front counter"


def test_no_page_waits_for_the_acquirer_and_each_says_when_it_does_not_answer(
    account, administrator
):
    terminal = account.terminal()
    administrator.post(PAIR, {"terminal": terminal.pk})
    account.fault, account.asked = TryLater("timeout"), 0

    urls = (READERS, f"/admin/merchants/terminal/{terminal.pk}/change/")
    pages = [administrator.get(url) for url in urls]
    assert account.asked == 0

    refused = administrator.post(PAIR, {"terminal": account.terminal().pk})
    for text in (refused.text, *(loaded(administrator, page) for page in pages)):
        assert "Lumen did not answer" in text


def test_a_search_finds_a_reader_by_its_store(account, administrator):
    administrator.post(PAIR, {"terminal": account.terminal(name="Oakland").pk})

    found = loaded(administrator, administrator.get(READERS, {"q": "oak"}))

    assert ("rdr_1" in found, "rdr_2" in found) == (True, False)


def test_a_reader_left_behind_by_a_change_of_route_is_marked(account, administrator, banks):
    terminal = account.terminal()
    administrator.post(PAIR, {"terminal": terminal.pk})
    Route.objects.update(primary="harbor")

    for url in (READERS, f"/admin/merchants/terminal/{terminal.pk}/change/"):
        assert "no longer uses Lumen" in administrator.get(url).text


@pytest.mark.parametrize("role", ["Support", "Finance"])
def test_other_roles_see_the_readers_and_change_none(account, administrator, role):
    paired, free, clerk = account.terminal(), account.terminal(), staff(role)
    administrator.post(PAIR, {"terminal": paired.pk})
    answers = {"terminal": free.pk, "code": "sepia-otter"}

    listed = loaded(clerk, clerk.get(READERS))
    unpair(clerk, paired)

    assert ("Patio" in listed, "/pair/" in listed, "Unpair" in listed) == (True, False, False)
    assert {clerk.post(url, answers).status_code for url in (PAIR, REGISTER)} == {403}
    assert Reader.objects.get().terminal == paired
