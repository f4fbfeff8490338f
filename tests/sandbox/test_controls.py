"""What the pretend Stripe and Adyen share: the readers' controls, webhooks and payouts."""

import json
from datetime import date
from http.server import BaseHTTPRequestHandler, HTTPServer
from socket import AF_INET
from threading import Thread

import psutil
import pytest
import urllib3
from django.test import Client
from urllib3.exceptions import ProtocolError

from sandbox.bank import network, quirks
from sandbox.bank.adyen import webhooks as adyen_webhooks
from sandbox.client import wait_for
from tests.sandbox import test_stripe as at_stripe
from tests.sandbox.test_adyen import DEVICES, STORE, Register
from tests.support.banks import ACCOUNTS, Sandbox


class Shop:
    """Rings up 10.10 on the store's reader, in either protocol."""

    def __init__(self, banks, protocol):
        self.banks, self.protocol = banks, protocol
        self.stripe, self.adyen = at_stripe.client_of(banks), Register(banks)

    def ring_up(self):
        """It asks for a tip, and is captured as soon as it is approved."""
        if self.protocol == "adyen":
            self.adyen.start(f"p{next(self.adyen.numbers)}", options="tenderOption=AskGratuity")
        else:
            intent = at_stripe.new_intent(self.stripe, amount=1010, capture_method="automatic")
            at_stripe.process(self.stripe, intent)

    def sell(self):
        self.ring_up()
        assert self.banks.tap(STORE)


@pytest.fixture(params=["stripe", "adyen"])
def shop(request, banks):
    banks.add_reader(STORE, request.param)
    return Shop(banks, request.param)


@pytest.fixture
def receiver():
    """Keeps each body in `bodies`, and answers 500 to the first `refusals`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.bodies.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            self.send_response(500 if len(server.bodies) <= server.refusals else 202)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.bodies, server.refusals = [], 0
        server.url = f"http://127.0.0.1:{server.server_port}/events"
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def control(banks, method, path, body):
    return urllib3.request(method, f"{banks.sandbox_url}/{path}", json=body)


def test_the_screen_follows_a_payment_which_takes_one_tap(shop, banks):
    currency = ACCOUNTS[shop.protocol]["currency"]
    assert not banks.tap(STORE)
    shop.ring_up()
    waiting = {"state": "waiting", "amount": 1010, "currency": currency, "asks_for_tip": True}
    assert waiting.items() <= banks.screen(STORE).items()

    assert [banks.tap(STORE, tip=90), banks.tap(STORE)] == [True, False]

    screen = banks.screen(STORE)
    result = {"outcome": "approved", "amount": 1100, "tip": 90, "currency": currency}
    assert (screen["state"], screen["last_result"]) == ("idle", result)
    assert banks.books() == {"captured": 1100}


@pytest.mark.parametrize("protocol", ["stripe", "adyen"])
def test_a_prompt_an_authorization_and_their_webhooks_outlive_restarts(
    tmp_path, monkeypatch, protocol
):
    monkeypatch.setattr(quirks, "LATE_SECONDS", 0.3)
    with Sandbox.running(tmp_path) as banks:
        banks.add_reader(STORE, protocol)
        Shop(banks, protocol).ring_up()
    with Sandbox.running(tmp_path) as banks:
        banks.add_reader(STORE, protocol)
        assert banks.tap(STORE, "tok_late_hold")
    with Sandbox.running(tmp_path) as banks:
        wait_for(lambda: banks.screen(STORE)["state"] == "idle", "the issuer")
        assert banks.books("tok_late_hold") == {"captured": 1010}
        assert len(banks.collect_webhooks(protocol)) == {"stripe": 3, "adyen": 2}[protocol]


def test_a_bad_control_is_refused_with_its_cause_and_changes_nothing(banks):
    good = ACCOUNTS["adyen"] | {"protocol": "adyen"}
    banks.add_reader(STORE, "adyen")
    before = banks.screen(STORE)
    cases = [
        ("PUT", good | {"protocol": "other"}, "protocol"),
        ("PUT", {"protocol": "stripe"}, "api_key"),
        ("PUT", good | {"colour": "red"}, "colour"),
        ("PUT", good | {"currency": "euro"}, "currency"),
        ("PUT", good | {"webhook_secret": "whsec_1"}, "hexadecimal"),
        ("PUT", good | {"events_url": "http://till.invalid/events"}, "this machine"),
        ("PUT", good | {"events_url": "ftp://127.0.0.1/events"}, "this machine"),
        ("POST", {"tip": 1}, "token"),
        ("POST", {"token": "tok_visa", "tip": -1}, "tip"),
        ("POST", [], "object"),
        ("PATCH", {"is_offline": "yes"}, "true or false"),
    ]
    for method, body, cause in cases:
        answer = control(banks, method, f"readers/{STORE}", body)
        assert (answer.status, cause in answer.json()["detail"]) == (400, True), body
    assert banks.screen(STORE) == before
    assert control(banks, "POST", "readers/other", {"token": "tok_visa"}).status == 404
    assert control(banks, "POST", "disputes", {"token": "tok_visa"}).status == 409


def test_webhooks_may_be_meant_for_any_address_of_this_machine(banks):
    """The demo listens wherever TILL_HOST says. No webhook is sent here."""
    interfaces = psutil.net_if_addrs().values()
    own = [each.address for interface in interfaces for each in interface if each.family == AF_INET]

    for address in own:
        assert banks.add_reader(STORE, "stripe", events_url=f"http://{address}:8000/events")


def test_a_webhook_is_retried_until_it_is_acknowledged_but_a_terminals_response_is_not(
    banks, receiver, monkeypatch
):
    monkeypatch.setattr(adyen_webhooks, "RETRIES", [0.01] * 10)
    receiver.refusals = 3
    banks.add_reader(STORE, "adyen", events_url=receiver.url)

    Shop(banks, "adyen").sell()

    wait_for(lambda: len(receiver.bodies) == 4, "the retries")
    banks.close_batches()
    wait_for(lambda: "REPORT_AVAILABLE" in receiver.bodies[-1], "the next webhook")
    assert sum("AUTHORISATION" in body for body in receiver.bodies) == 3
    assert sum("SaleToPOIResponse" in body for body in receiver.bodies) == 1


def test_a_lost_delivery_reaches_nobody_and_is_retried(banks, receiver, monkeypatch):
    monkeypatch.setattr(adyen_webhooks, "RETRIES", [0.05] * 1000)
    banks.weather(lose_webhooks=1)
    banks.add_reader(STORE, "adyen", events_url=receiver.url)
    Shop(banks, "adyen").sell()
    assert (banks.screen(STORE)["state"], receiver.bodies) == ("idle", [])

    banks.weather()

    wait_for(lambda: receiver.bodies, "a retry")
    assert "AUTHORISATION" in receiver.bodies[0]


def test_a_bad_network_doubles_and_reorders_webhooks(shop, banks):
    banks.weather(double_webhooks=1, reorder_webhooks=1, longest_delay_seconds=1000)
    shop.sell()
    shop.sell()

    bodies = [each["body"] for each in banks.collect_webhooks(shop.protocol)]

    assert {bodies.count(body) for body in bodies} == {2}
    assert bodies[::2] != bodies[1::2]


def test_a_bad_network_drops_adyens_requests_and_no_control(banks, monkeypatch):
    monkeypatch.setattr(network, "FAULTS", ["drop request"])
    banks.weather(fault_rate=1)
    banks.add_reader(STORE, "adyen")

    with pytest.raises(ProtocolError):
        Register(banks).ask("GET", f"{DEVICES}/connectedDevices")


def test_a_settlement_run_pays_out_to_the_stores_statement(shop, banks, settings, monkeypatch):
    monkeypatch.setenv("SANDBOX_URL", banks.sandbox_url)
    settings.INTERNAL_TOKEN = "internal"
    order = json.dumps({"idempotency_key": "k", "business_date": "2026-06-02"})
    account = {"account": "1", "currency": banks.screen(STORE)["currency"], "day": date(2026, 6, 3)}
    shop.sell()

    def run(token):
        path, headers = "/internal/settlement/run", {"Authorization": f"Bearer {token}"}
        return Client().post(path, order, "application/json", headers=headers).status_code

    assert (run("wrong"), banks.books()) == (401, {"captured": 1010})
    assert (run("internal"), banks.books()) == (202, {"captured": 1010, "filed_sales": 1010})
    amount, reference = {"stripe": ("9,78", "PO-"), "adyen": ("9,89", "TX")}[shop.protocol]
    statement = banks.store_statement(STORE, **account).decode()
    assert f":61:260603C{amount}NTRF" in statement
    assert f":86:{reference}" in statement
    assert ":61:" not in banks.store_statement(STORE, **account).decode()
