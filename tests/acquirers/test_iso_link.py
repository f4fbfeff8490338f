"""The connection, against a host whose every byte the test scripts."""

import socket
import ssl
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from uuid import uuid4

import iso8583
import pytest
import trustme
from iso8583.specs import default as spec

from acquirers.connectors.iso8583 import link
from acquirers.gateway.dispatch import connector_for
from acquirers.models import Acquirer
from acquirers.protocol import NotSent, Unknown
from tests.support.calls import call


class Host:
    def __init__(self, listener, pool):
        self.listener, self.pool, authority = listener, pool, trustme.CA()
        self.tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert("127.0.0.1").configure_cert(self.tls)
        self.acquirer = Acquirer(
            id=uuid4().hex,
            connector="iso8583",
            options={"host": "127.0.0.1", "port": listener.getsockname()[1]},
            tls_trusted=authority.cert_pem.bytes().decode(),
        )

    def is_sent(self, call, seconds=5):
        send = connector_for(self.acquirer).send
        return self.pool.submit(send, call, deadline=timedelta(seconds=seconds))

    def accept(self, code="00"):
        self.line = self.tls.wrap_socket(self.listener.accept()[0], server_side=True)
        self.line.settimeout(5)
        self.stream = self.line.makefile("rb")
        sign_on = self.read()
        assert (sign_on["t"], sign_on["70"]) == ("0800", "001")
        self.reply(sign_on, code)

    def read(self):
        return iso8583.decode(self.stream.read(int.from_bytes(self.stream.read(2))), spec)[0]

    def write(self, message):
        body = iso8583.encode(message, spec)[0]
        self.line.sendall(len(body).to_bytes(2) + body)

    def reply(self, request, code="00", **changes):
        self.write(request | {"t": request["t"][:2] + "10", "39": code} | changes)

    def hang_up(self):
        self.stream.close()
        self.line.close()


@pytest.fixture
def host():
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(20) as pool:
        listener.settimeout(5)
        host = Host(listener, pool)
        yield host
        with suppress(AttributeError):
            host.hang_up()


def test_one_connection_carries_many_requests_whose_replies_come_in_any_order(host):
    answers = [host.is_sent(call(amount=amount)) for amount in range(1, 21)]
    host.accept()

    for request in reversed([host.read() for _ in answers]):
        host.reply(request, **{"38": request["4"][-6:]})

    assert [int(each.result().approval_code) for each in answers] == [*range(1, 21)]


def test_a_reply_for_another_terminal_or_stan_and_an_unreadable_one_answer_nothing(host):
    answer = host.is_sent(call())
    host.accept()
    request = host.read()

    host.reply(request, **{"41": "ANOTHER1"})
    host.reply(request, **{"11": "000001"})
    host.reply(request, t="0430")
    host.line.sendall(b"\x00\x00\x00\x04junk")
    host.reply(request, "51")

    assert answer.result().raw_code == "51"


def test_a_dropped_connection_leaves_its_calls_unknown_and_the_next_call_reconnects(host):
    lost = host.is_sent(call())
    host.accept()
    host.read()
    host.hang_up()
    assert lost.result() == Unknown("connection_lost")

    answer = host.is_sent(call())
    host.accept()
    host.reply(host.read())

    assert answer.result().amount == 475


def test_after_a_refused_sign_on_nothing_is_sent_and_the_next_try_waits(host, monkeypatch):
    monkeypatch.setattr(link, "FIRST_WAIT_SECONDS", 0.5)
    refused = host.is_sent(call())
    host.accept("05")
    assert refused.result() == NotSent("unreachable")

    assert host.is_sent(call()).result(timeout=0.4) == NotSent("unreachable")
    time.sleep(0.5)
    answer = host.is_sent(call())
    host.accept()
    host.reply(host.read())
    assert answer.result().amount == 475


def test_a_host_whose_certificate_is_not_trusted_is_sent_nothing(host):
    host.acquirer.tls_trusted = trustme.CA().cert_pem.bytes().decode()
    answer = host.is_sent(call())

    with pytest.raises(OSError):  # noqa: PT011
        host.accept()
    assert answer.result() == NotSent("unreachable")


def test_the_hosts_echo_is_answered_and_a_line_that_ignores_ours_is_closed(host, monkeypatch):
    monkeypatch.setattr(link, "PATIENCE_SECONDS", 1)
    answer = host.is_sent(call(), seconds=1)
    host.accept()
    host.read()

    host.write({"t": "0800", "11": "000007", "70": "301"})
    reply, ours = host.read(), host.read()

    assert (reply["t"], reply["11"], reply["39"]) == ("0810", "000007", "00")
    assert (answer.result(), ours["t"], ours["70"]) == (Unknown("no_answer"), "0800", "301")
    with suppress(ConnectionResetError):
        assert host.stream.read() == b""


@pytest.mark.parametrize(("kind", "acknowledgement"), [("0800", "0810"), ("0820", "0830")])
def test_after_the_hosts_sign_off_answers_are_awaited_and_new_calls_sign_on_again(
    host, kind, acknowledgement
):
    owed = host.is_sent(call())
    host.accept()
    request = host.read()
    host.write({"t": kind, "11": "000007", "70": "002"})
    assert host.read()["t"] == acknowledgement
    old_line = host.line, host.stream

    later = host.is_sent(call(amount=100))
    host.accept()
    host.reply(host.read())
    assert later.result().amount == 100

    host.hang_up()
    host.line, host.stream = old_line
    host.reply(request)
    assert owed.result().amount == 475
    assert host.stream.read() == b""
