"""`?wait=`."""

import time
from concurrent.futures import Future
from datetime import timedelta
from threading import Barrier, BoundedSemaphore, Event

import pytest
from django.db import connection

from acquirers.capabilities.events import ReaderChanged
from acquirers.protocol import Approved
from payments.lookup import long_polls, outcomes
from tests.support.faults import at, together
from tests.support.point_of_sale import ok, problem
from tests.support.scripted import Register, tapped


def wait(register, payment, seconds):
    return register.get(f"/v1/payments/{payment['payment_id']}?wait={seconds}")


@pytest.mark.parametrize(
    ("capture", "state"), [("manual", "authorized"), ("automatic", "captured")]
)
def test_a_waiting_register_hears_of_the_outcome(register, script, capture, state):
    payment, is_waiting = register.rung_up(capture=capture), Event()

    def slow_capture(call):
        time.sleep(3 * long_polls.LOOK_EVERY_SECONDS)
        return Approved(provider_ref="capture1", amount=call.amount)

    def tap():
        assert is_waiting.wait(10)
        script.will(tapped(), slow_capture)
        script.tell(ReaderChanged(reader="reader1"))

    with at(long_polls.OUTCOMES, "wait", before=is_waiting.set):
        heard, _ = together(lambda: wait(register, payment, 25), tap)

    assert ok(heard)["state"] == state


def test_requests_that_wait_for_one_payment_all_hear_of_it(register, script, monkeypatch):
    payment, all_waiting, really_wait = register.rung_up(), Barrier(5), long_polls.OUTCOMES.wait

    def wait_together(*arguments):
        connection.close()
        all_waiting.wait(10)
        return really_wait(*arguments)

    def cancel():
        all_waiting.wait(10)
        return register.cancel(payment)

    monkeypatch.setattr(long_polls.OUTCOMES, "wait", wait_together)
    heard = together(*[lambda: wait(register, payment, 25)] * 4, cancel)

    assert [ok(each)["state"] for each in heard] == ["cancelled"] * 5


def test_a_waiting_request_holds_no_database_connection(register, monkeypatch):
    payment, held = register.rung_up(), []

    class Watched(Future):
        def result(self, timeout=None):
            held.append(connection.connection)
            return super().result(timeout)

    monkeypatch.setattr(long_polls, "Future", Watched)

    assert ok(wait(register, payment, 0.1))["state"] == "pending"
    assert held == [None]


def test_the_watcher_outlives_a_failure(register):
    over = ok(register.cancel(register.rung_up()))

    with at(long_polls, "execute", before=lambda: 1 / 0):
        assert long_polls.OUTCOMES.wait(over["payment_id"], timedelta(seconds=20))


def test_no_wait_is_longer_than_the_limit(register, monkeypatch):
    monkeypatch.setattr(outcomes, "LONGEST_WAIT_SECONDS", 0.1)

    assert ok(wait(register, register.rung_up(), "1e400"))["state"] == "pending"


def test_only_a_stores_own_pending_payment_is_waited_for(register, monkeypatch):
    pending = register.rung_up()
    stranger = Register(reader="reader2")
    over = ok(stranger.cancel(stranger.rung_up()))
    monkeypatch.setattr(outcomes, "_places", BoundedSemaphore(0))

    assert ok(wait(stranger, over, 25))["state"] == "cancelled"
    assert problem(wait(stranger, pending, 25)) == (404, "not_found")
    assert problem(wait(register, pending, 25)) == (429, "rate_limited")


@pytest.mark.parametrize("seconds", ["soon", "-1", "nan", "inf"])
def test_a_wait_must_be_a_number_of_seconds(register, seconds):
    assert problem(wait(register, register.rung_up(), seconds)) == (400, "invalid_request")
