"""Any two things that can happen to one payment, at once."""

from itertools import combinations_with_replacement, product

import pytest

from acquirers.connectors.http import HttpConnector
from payments.models import Payment
from payments.recovery import worker
from tests.support.books import failed_checks
from tests.support.faults import at, together

pytestmark = pytest.mark.slow

ACTS = ["capture", "cancel", "cancel by key", "refund", "recovery", "night"]
STARTS = ["expiring", "capture unknown", "sold", "refund unknown"]


@pytest.fixture
def stage(pos, wire, night, clock):
    def set_up(start, token):
        held = pos.held(500, token, key=token)
        if start != "expiring":
            wire.script("reply lost" if start == "capture unknown" else "arrives")
            pos.capture(held)
        if start == "refund unknown":
            wire.script("reply lost")
            pos.refund(held, 200)
        clock.advance(hours=12)
        return {
            "capture": lambda: pos.capture(held, tip=400),
            "cancel": lambda: pos.cancel(held),
            "cancel by key": lambda: pos.cancel_by_key(token),
            "refund": lambda: pos.refund(held, 300),
            "recovery": lambda: worker.recover_next(now=clock.now()),
            "night": night.tick,
        }

    return set_up


def assert_the_bank_agrees(banks, night, recover):
    recover(minutes=1)
    night.passes()
    for payment in Payment.objects.all():
        ours = {"captured": payment.amount_captured, "refunded": payment.amount_refunded}
        ours |= {"filed_sales": ours["captured"], "filed_refunds": ours["refunded"]}
        assert banks.books(payment.token) == {name: each for name, each in ours.items() if each}
        assert payment.state in ("cancelled", "expired", "settled", "refunded")
    assert not failed_checks()


@pytest.mark.parametrize("start", STARTS)
def test_any_two_at_the_same_moment_end_in_one_outcome(stage, banks, night, recover, start):
    for number, pair in enumerate(combinations_with_replacement(ACTS, 2)):
        acts = stage(start, f"tok_visa__{number}")
        results = together(*(acts[name] for name in pair))
        assert all(getattr(result, "status_code", 200) < 500 for result in results), pair
        recover(minutes=1)

    assert_the_bank_agrees(banks, night, recover)


@pytest.mark.parametrize(
    ("start", "first"),
    [
        *product(["expiring"], ["capture", "cancel", "recovery"]),
        ("capture unknown", "recovery"),
        ("sold", "refund"),
        ("refund unknown", "recovery"),
    ],
)
def test_anything_during_anothers_call_to_the_bank_ends_in_one_outcome(
    stage, banks, night, recover, start, first
):
    for number, second in enumerate(ACTS):
        acts = stage(start, f"tok_visa__{number}")
        with at(HttpConnector, "send", after=acts[second]):
            acts[first]()
        recover(minutes=1)

    assert_the_bank_agrees(banks, night, recover)
