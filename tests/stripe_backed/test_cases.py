from typing import get_args

import pytest
from stripe import Dispute

from acquirers.capabilities.disputes import AnswerRefused
from acquirers.connectors.stripe.disputes import STANDING
from acquirers.protocol import TryLater
from tests.support.stripe import SECRET


@pytest.fixture
def case(fake):
    return fake.dispute(fake.readers_intent()) | {"amount": 10000}


def test_every_status_in_stripes_sdk_has_a_meaning():
    assert set(STANDING) == set(get_args(get_args(Dispute.__annotations__["status"])[0]))


def test_stripe_can_be_asked_for_the_cases_opened_since_a_time(fake, connector, clock):
    intent = fake.readers_intent()
    fake.dispute(intent)
    clock.advance(hours=1)
    since = clock.now()
    opened = [fake.dispute(intent)["id"] for _ in range(3)]

    assert sorted(connector.disputes.cases(since=since)) == opened
    assert connector.disputes.notice(opened[0], sequence=1).payment_id == intent


@pytest.mark.parametrize(
    ("status", "moved", "currency", "standing"),
    [
        ("lost", [-10000], "usd", ("lost", 10000)),
        ("lost", [-10000, 4000], "usd", ("lost", 6000)),
        ("lost", [-9000], "eur", ("lost", 10000)),
        ("won", [-10000, 10000], "usd", ("won", 10000)),
        ("under_review", [-10000], "usd", ("under_review", 10000)),
        ("prevented", [], "usd", ("won", 10000)),
        ("prevented", [-10000], "usd", ("lost", 10000)),
    ],
)
def test_a_case_stands_as_stripe_says_and_costs_what_stripe_has_kept(
    fake, connector, case, status, moved, currency, standing
):
    rows = [{"amount": each, "currency": currency} for each in moved]
    fake.disputes[case["id"]] = case | {"status": status, "balance_transactions": rows}

    notice = connector.disputes.notice(case["id"], sequence=1)

    assert (notice.status, notice.amount) == standing


@pytest.mark.parametrize(
    ("path", "status", "error"),
    [("files", 400, AnswerRefused), ("files", 429, TryLater), ("files", 500, TryLater)],
)
def test_only_evidence_that_stripe_will_never_take_is_refused(
    fake, connector, case, path, status, error
):
    fake.fail_next(path, status)

    with pytest.raises(error, match="Stripe") as raised:
        connector.disputes.answer(case["id"], accepts=False, text="Hers.", files={"a.pdf": b"%PDF"})

    assert SECRET not in str(raised.value)


def test_an_answer_that_its_own_earlier_send_overtakes_is_not_refused(fake, connector, case):
    fake.fail_next(f"POST disputes/{case['id']}", 400, acts=True)

    connector.disputes.answer(case["id"], accepts=False, text="Hers.", files={})

    assert fake.disputes[case["id"]]["status"] == "under_review"
