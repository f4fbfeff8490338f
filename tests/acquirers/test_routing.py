import pytest

from acquirers.connectors.http import HttpConnector
from acquirers.gateway import dispatch, health
from acquirers.models import Acquirer
from tests.support.factories import StoreFactory
from tests.support.faults import at
from tests.support.point_of_sale import PointOfSale, calls, ok, problem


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
    pos, clock, successes, failures, acquirer
):
    count(clock, successes=successes, failures=failures)

    assert [a["acquirer_id"] for a in pos.read(pos.held())["attempts"]] == [acquirer]


def test_old_failures_and_declines_do_not_count(pos, clock):
    count(clock, failures=9)
    clock.advance(seconds=62)
    count(clock, failures=9)
    pos.hold(token="tok_declined")

    assert pos.held()["acquirer_id"] == "harbor"


def test_a_skipped_acquirer_is_probed_and_taken_back_when_it_recovers(pos, banks, clock):
    banks.set(mode="down")
    for _ in range(10):
        pos.held()
    for _ in range(3):
        clock.advance(seconds=20)
        dispatch.probe_skipped(now=clock.now())
    assert calls(pos.read(pos.held())) == [("authorize", "success")]

    banks.set(mode="up")
    dispatch.probe_skipped(now=clock.now())

    assert pos.held()["acquirer_id"] == "harbor"


def test_with_no_prober_a_skip_runs_out(pos, clock):
    count(clock, failures=10)
    clock.advance(seconds=31)

    assert pos.held()["acquirer_id"] == "harbor"


def test_a_skipped_acquirer_still_gets_captures_cancels_and_refunds(store, clock):
    pos = PointOfSale(StoreFactory())
    first, second = pos.held(), pos.held()
    count(clock, failures=10)

    assert problem(pos.hold()) == (503, "acquirer_unavailable")
    assert ok(pos.capture(first))["state"] == "captured"
    assert ok(pos.refund(first, 1), 201)["state"] == "succeeded"
    assert ok(pos.cancel(second))["state"] == "cancelled"


def test_past_the_cap_a_reader_gets_503_and_other_banks_are_unaffected(store):
    Acquirer.objects.update(max_calls_in_flight=1)
    harbor, summit = (
        PointOfSale(StoreFactory(with_route__primary_id=a)) for a in ("harbor", "summit")
    )
    meanwhile = []

    with at(HttpConnector, "send", before=lambda: meanwhile.extend([harbor.hold(), summit.hold()])):
        harbor.held()

    assert [response.status_code for response in meanwhile] == [503, 201]
    assert harbor.hold().status_code == 201
