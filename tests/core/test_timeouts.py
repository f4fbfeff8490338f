"""A request acts only while it is still wanted, and nothing waits for PostgreSQL without end."""

import time
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from types import SimpleNamespace

import psycopg
import pytest
from django.db import OperationalError, connection, transaction
from django.db.backends.postgresql.base import DatabaseWrapper

from acquirers.connectors.http import HttpConnector
from core.db import timeouts
from core.db.sql import execute
from payments.engine import calls
from payments.models import Payment, Refund
from tests.support.books import failed_checks
from tests.support.factories import StoreFactory
from tests.support.faults import at
from tests.support.point_of_sale import PointOfSale, ok, problem
from tests.support.relay import Relay

UNKNOWN, LOCKED = (504, "outcome_unknown"), (409, "request_in_progress")
BRIEF = timedelta(seconds=0.6)


@pytest.fixture
def relay(store, settings):
    with Relay.in_the_way() as relay:
        settings.DATABASE_SILENCE = settings.BACKGROUND_DATABASE_SILENCE = BRIEF
        yield relay


@pytest.fixture
def past_deadline(monkeypatch):
    """Call it to move the request that is running past its deadline."""
    late = SimpleNamespace(monotonic=lambda: time.monotonic() + 3600)

    def pass_it():
        monkeypatch.setattr(timeouts, "time", late)

    return pass_it


@contextmanager
def locked(payment):
    """As the night's claim holds it."""
    with psycopg.connect(**DatabaseWrapper.get_connection_params(connection)) as other:
        lock = "SELECT FROM payments_payment WHERE id = %s FOR NO KEY UPDATE"
        other.execute(lock, [payment["payment_id"]])
        yield


def test_a_sale_whose_connection_stops_answering_gets_503_and_never_reaches_the_bank(
    pos, relay, banks, recover
):
    relay.stall_at(b"BEGIN")
    assert problem(pos.sale(key="k")) == (503, "service_unavailable")
    relay.resume()
    recover(minutes=10)

    assert (banks.books(), Payment.objects.count()) == ({}, 0)
    ok(pos.sale(key="k"), 201)
    assert banks.books() == {"captured": 575}


def test_a_sale_whose_commit_stalls_is_unknown_and_is_not_charged_when_the_commit_lands(
    pos, relay, banks, recover
):
    relay.stall_at(b"COMMIT", b"bank_key")
    assert problem(pos.sale()) == UNKNOWN
    relay.resume()
    assert Payment.objects.get().state == "created"
    recover(minutes=10)

    assert (banks.books(), Payment.objects.get().state) == ({}, "cancelled")
    assert not failed_checks()


def test_a_refund_whose_commit_stalls_is_unknown_since_recovery_may_carry_it_through(
    pos, relay, banks, recover
):
    sold = pos.sold()
    relay.stall_at(b"COMMIT", b"bank_key")
    assert problem(pos.refund(sold, 100, key="k")) == UNKNOWN
    assert banks.books() == {"captured": 475}
    relay.resume()
    recover(minutes=1)

    ok(pos.refund(sold, 100, key="k"), 201)
    assert banks.books() == {"captured": 475, "refunded": 100}
    assert not failed_checks()


def test_no_bank_call_begins_after_the_deadline_not_even_at_the_backup(
    banks, clock, wire, past_deadline
):
    pos = PointOfSale(StoreFactory(with_route__backup_id="summit"))
    with at(calls, "_begin", after=past_deadline):
        assert problem(pos.sale(key="k")) == (503, "acquirer_unavailable")

    assert wire.sent == []
    ok(pos.sale(key="k"), 201)
    assert banks.books() == {"captured": 575}
    assert not failed_checks()


def test_a_repeat_that_is_past_its_deadline_leaves_an_earlier_send_unknown(
    pos, banks, past_deadline
):
    assert problem(pos.hold(token="tok_lost_hold", key="k")) == UNKNOWN
    with at(calls, "_begin", after=past_deadline):
        assert problem(pos.hold(token="tok_lost_hold", key="k")) == UNKNOWN

    ok(pos.hold(token="tok_lost_hold", key="k"), 201)
    assert banks.books("tok_lost_hold") == {"open_holds": 1}


def test_a_call_on_a_locked_payment_gets_409_and_its_key_works_afterwards(pos, banks):
    sold, held = pos.sold(), []
    with locked(sold), at(calls.time, "sleep", before=lambda: held.append(connection.connection)):
        refused = pos.refund(sold, 100, key="k")

    assert (problem(refused), refused["Retry-After"], held) == (LOCKED, "1", [None])
    assert not Refund.objects.exists()
    ok(pos.refund(sold, 100, key="k"), 201)
    assert banks.books() == {"captured": 475, "refunded": 100}
    assert not failed_checks()


def test_a_banks_answer_is_kept_through_a_lock_timeout(pos, banks):
    sold = pos.sold()
    with (
        ExitStack() as claim,
        at(HttpConnector, "send", after=lambda: claim.enter_context(locked(sold))),
        at(calls, "release_connection", after=claim.close),
    ):
        first = pos.refund(sold, 100, key="k")

    assert ok(first, 201) == ok(pos.refund(sold, 100, key="k"), 201)
    assert not failed_checks()


@pytest.mark.parametrize(
    ("limits", "expected"),
    [
        (timeouts.for_call, ("250ms", "5s")),
        (timeouts.for_page, ("250ms", "0")),
        (timeouts.background, ("0", "0")),
    ],
)
def test_only_requests_have_server_timeouts_and_those_end_with_the_transaction(limits, expected):
    ask = "SELECT current_setting('lock_timeout'), current_setting('statement_timeout')"
    with timeouts.applied(limits()), transaction.atomic():
        assert execute(ask) == [expected]

    assert execute(ask) == [("0", "0")]


@pytest.mark.sweep
@pytest.mark.parametrize("limits", [timeouts.background, timeouts.for_page])
def test_a_long_statement_of_a_worker_or_a_page_is_not_cut_short(relay, limits):
    with timeouts.applied(limits()), transaction.atomic():
        assert execute("SELECT 1 FROM pg_sleep(1.2)") == [(1,)]


def test_a_worker_gives_up_on_a_connection_that_has_stalled_and_takes_another(relay):
    relay.stall_at(b"SELECT 42")
    with pytest.raises(OperationalError, match="stopped answering"), transaction.atomic():
        execute("SELECT 42")

    assert execute("SELECT 42") == [(42,)]


def test_a_worker_gives_up_on_a_server_that_has_stalled(relay):
    relay.stall_at(b"SELECT 42", whole_server=True)
    with pytest.raises(OperationalError, match="stopped answering"):
        execute("SELECT 42")
