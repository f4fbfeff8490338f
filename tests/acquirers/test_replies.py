import gzip
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from acquirers.connectors import http
from acquirers.connectors.adyen import client as adyen_client
from acquirers.connectors.replies import MOST_BYTES, ReplyTooLarge
from acquirers.connectors.stripe import client as stripe_client
from acquirers.models import Acquirer
from tests.support import adyen

DEADLINE = timedelta(seconds=20)


class Padded(BaseHTTPRequestHandler):
    """Answers with `size` bytes of JSON."""

    size, is_zipped = 0, False

    def do_GET(self):
        body = b"{}".ljust(self.size)
        self.send_response(200)
        if self.is_zipped:
            self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        self.wfile.write(gzip.compress(body, 1) if self.is_zipped else body)

    def log_message(self, *args):
        pass


@pytest.fixture
def url():
    with HTTPServer(("127.0.0.1", 0), Padded) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def ask_http(url):
    return http.http_request(Acquirer(url=url, secret="s"), "GET", "echo", timeout=20).json()


def ask_adyen(url):
    return adyen_client.Client(adyen.connector(url).account, deadline=DEADLINE).devices("status")


def ask_stripe(url):
    client = stripe_client.client_for(Acquirer(url=url, secret="sk_test_1"), deadline=DEADLINE)
    return client.v1.balance.retrieve().to_dict()


@pytest.mark.parametrize("is_zipped", [False, True])
@pytest.mark.parametrize(
    ("ask", "failure"),
    [
        (ask_http, ReplyTooLarge),
        (ask_adyen, adyen_client.NoAnswer),
        (ask_stripe, stripe_client.NoAnswer),
    ],
)
def test_a_reply_beyond_the_limit_is_no_answer(url, monkeypatch, ask, failure, is_zipped):
    monkeypatch.setattr(Padded, "is_zipped", is_zipped)
    monkeypatch.setattr(Padded, "size", MOST_BYTES + 1)
    with pytest.raises(failure):
        ask(url)

    monkeypatch.setattr(Padded, "size", MOST_BYTES)
    assert ask(url) == {}
