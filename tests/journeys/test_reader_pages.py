"""The readers' pages in a real browser, served in process so that a test can stall the acquirer."""

from threading import Event, Thread

import pytest
from django.contrib.staticfiles.handlers import StaticFilesHandler
from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
from django.core.wsgi import get_wsgi_application
from playwright.sync_api import expect

from tests.journeys import test_browser
from tests.journeys.test_browser import PHONE, confirm, log_in, page, press
from tests.support.factories import PASSWORD, member
from tests.support.reader_accounts import Account

__all__ = ["page"]
pytestmark = test_browser.pytestmark


@pytest.fixture
def account(monkeypatch):
    account = Account(monkeypatch)
    account.add("rdr_1", "Bar")
    return account


@pytest.fixture
def demo(account):
    """What `page` visits."""
    user = member(account.terminal().merchant, is_staff=True, is_superuser=True)
    with ThreadedWSGIServer(("127.0.0.1", 0), WSGIRequestHandler) as server:
        server.set_app(StaticFilesHandler(get_wsgi_application()))
        Thread(target=server.serve_forever).start()
        url = f"http://127.0.0.1:{server.server_port}"
        yield {"url": url, "username": user.username, "password": PASSWORD}
        server.shutdown()


def test_the_portal_is_usable_before_a_slow_acquirer_answers(page, demo, account, monkeypatch):
    may_answer, devices = Event(), account.devices
    monkeypatch.setattr(account, "devices", lambda: may_answer.wait(30) and devices())
    page.set_viewport_size(PHONE)
    log_in(page, "portal", demo)

    page.get_by_role("link", name="Terminals").click()
    expect(page.get_by_text("Asking Lumen for its readers")).to_be_visible()
    page.get_by_label("Name").fill("Patio")
    may_answer.set()
    page.get_by_label("Bar").check()
    expect(page.get_by_label("Name")).to_have_value("Patio")
    press(page, "Pair")

    expect(page.get_by_role("row").filter(has_text="Bar").locator(".state")).to_have_text("Online")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_staff_pair_a_reader_from_its_terminals_page_and_unpair_it(page, demo):
    log_in(page, "admin", demo)
    page.goto("/admin/merchants/terminal/")
    page.get_by_role("link", name="Front counter").click()
    page.get_by_role("link", name="Pair a reader at Lumen").click()
    page.get_by_role("link", name="Pair", exact=True).click()
    press(page, "Pair the reader")
    expect(page.locator("dd .state")).to_have_text("Online")

    confirm(page, "Unpair the reader", reason="It is going back.")

    expect(page.get_by_text("No reader is paired with this terminal")).to_be_visible()
