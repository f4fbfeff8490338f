"""The process dies at each boundary between the steps of each kind of call."""

import pytest
from django.db import OperationalError

from core.db.sql import execute
from payments.engine import calls, steps
from payments.models import Payment
from tests.support.books import failed_checks
from tests.support.faults import at, crashing, together
from tests.support.point_of_sale import problem

BOUNDARIES = {
    "before begin commits": (steps, "persist", "after", 1),
    "before the send": (calls, "call_bank", "before", 1),
    "after the send": (calls, "call_bank", "after", 1),
    "before finish commits": (steps, "persist", "after", 2),
    "before the reply": (calls, "drive", "after", 1),
}
SECOND_CALL = {
    "before the second send": (calls, "call_bank", "before", 2),
    "after the second send": (calls, "call_bank", "after", 2),
}
# What the bank has once each request has taken effect.
DONE = {
    "hold": {"open_holds": 1},
    "sale": {"captured": 500},
    "capture": {"captured": 900},
    "cancel": {},
    "refund": {"captured": 500, "refunded": 100},
}
CASES = [
    pytest.param(name, boundary, id=f"{name} {where}")
    for name in DONE
    for where, boundary in (
        BOUNDARIES | (SECOND_CALL if name in ("sale", "capture") else {})
    ).items()
]


def prepared(pos, name):
    if name in ("hold", "sale"):
        return lambda: getattr(pos, name)(500, key="k")
    payment = pos.sold(500) if name == "refund" else pos.held(500)
    body = {"capture": {"tip": 400}, "cancel": {}, "refund": {"amount": 100}}[name]
    return lambda: getattr(pos, name)(payment, key="k", **body)


@pytest.mark.parametrize(("name", "boundary"), CASES)
def test_a_register_that_retries_gets_it_done_once(pos, banks, clock, name, boundary):
    request = prepared(pos, name)
    with crashing(*boundary):
        request()
    clock.advance(seconds=15)

    assert request().status_code in (200, 201)
    assert banks.books() == DONE[name]
    assert not failed_checks()


@pytest.mark.parametrize(("name", "boundary"), CASES)
def test_with_no_register_recovery_leaves_till_and_the_bank_agreeing(
    pos, banks, recover, name, boundary
):
    request = prepared(pos, name)
    with crashing(*boundary):
        request()

    recover(minutes=3)

    ours = {
        "open_holds": sum(each.is_open for each in Payment.objects.all()),
        "captured": sum(each.amount_captured for each in Payment.objects.all()),
        "refunded": sum(each.amount_refunded for each in Payment.objects.all()),
    }
    assert banks.books() == {name: total for name, total in ours.items() if total}
    assert not Payment.objects.filter(state="created").exists()
    assert not failed_checks()


@pytest.mark.parametrize(
    ("commit", "answer"), [(1, (503, "service_unavailable")), (2, (504, "outcome_unknown"))]
)
def test_a_database_that_fails_gets_an_answer_that_says_to_repeat(pos, clock, commit, answer):
    def fail():
        raise OperationalError

    with at(steps, "persist", before=fail, call=commit):
        response = pos.hold(key="k")
    clock.advance(seconds=15)

    assert (problem(response), response["Retry-After"]) == (answer, "1")
    assert pos.held(key="k")["state"] == "authorized"


def test_connections_that_the_server_has_closed_cost_no_tap(pos):
    together(*[pos.held] * 4)
    execute(
        "SELECT pg_terminate_backend(pid, 1000) FROM pg_stat_activity"
        " WHERE datname = current_database() AND pid <> pg_backend_pid()"
    )

    assert [pos.hold().status_code for _ in range(4)] == [201] * 4
