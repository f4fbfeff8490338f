import pytest

from acquirers.connectors.http import HttpConnector
from acquirers.gateway import dispatch, health
from acquirers.models import Acquirer
from tests.support.factories import StoreFactory
from tests.support.faults import at
from tests.support.reader import Reader, calls, ok, problem


@pytest.fixture
def store(banks, clock):
    return StoreFactory(with_route__backup_id="summit")


def count(clock, *, successes=0, failures=0):
    for has_failed in [False] * successes + [True] * failures:
        health.record("harbor", has_failed=has_failed, now=clock.now())


@pytest.mark.parametrize(
    ("successes", "failures", "acquirer"),
    [(0, 9, "harbor"), (0, 10, "summit"), (324, 10, "harbor"), (323, 10, "summit")],
)
def test_an_acquirer_is_skipped_past_three_percent_and_ten_failures(
    reader, clock, successes, failures, acquirer
):
    count(clock, successes=successes, failures=failures)

    assert [a["acquirer_id"] for a in reader.read(reader.held())["attempts"]] == [acquirer]


def test_old_failures_and_declines_do_not_count(reader, clock):
    count(clock, failures=9)
    clock.advance(seconds=62)
    count(clock, failures=9)
    reader.hold(token="tok_declined")

    assert reader.held()["acquirer_id"] == "harbor"


def test_a_skipped_acquirer_is_probed_and_taken_back_when_it_recovers(reader, banks, clock):
    banks.set(mode="down")
    for _ in range(10):
        reader.held()
    for _ in range(3):
        clock.advance(seconds=20)
        dispatch.probe_skipped(now=clock.now())
    assert calls(reader.read(reader.held())) == [("authorize", "success")]

    banks.set(mode="up")
    dispatch.probe_skipped(now=clock.now())

    assert reader.held()["acquirer_id"] == "harbor"


def test_with_no_prober_a_skip_runs_out(reader, clock):
    count(clock, failures=10)
    clock.advance(seconds=31)

    assert reader.held()["acquirer_id"] == "harbor"


def test_a_skipped_acquirer_still_gets_captures_cancels_and_refunds(store, clock):
    reader = Reader(StoreFactory())
    first, second = reader.held(), reader.held()
    count(clock, failures=10)

    assert problem(reader.hold()) == (503, "acquirer_unavailable")
    assert ok(reader.capture(first))["state"] == "captured"
    assert ok(reader.refund(first, 1), 201)["state"] == "succeeded"
    assert ok(reader.cancel(second))["state"] == "cancelled"


def test_past_the_cap_a_reader_gets_503_and_other_banks_are_unaffected(store):
    Acquirer.objects.update(max_calls_in_flight=1)
    harbor, summit = (Reader(StoreFactory(with_route__primary_id=a)) for a in ("harbor", "summit"))
    meanwhile = []

    with at(HttpConnector, "send", before=lambda: meanwhile.extend([harbor.hold(), summit.hold()])):
        harbor.held()

    assert [response.status_code for response in meanwhile] == [503, 201]
    assert harbor.hold().status_code == 201
