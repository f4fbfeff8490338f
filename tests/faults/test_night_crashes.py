"""The worker dies on either side of each step of the night, over each transport."""

from hashlib import sha256
from io import BytesIO

import pytest

from settlement.batches import claims
from settlement.delivery import transmission
from settlement.delivery.contents import render
from settlement.models import Manifest, Part
from settlement.results import completion, intake, matching
from settlement.transports.http import HttpTransport
from settlement.transports.sftp import SftpTransport
from tests.support.books import balances, events, failed_checks, open_exceptions
from tests.support.factories import StoreFactory
from tests.support.faults import at, crashing
from tests.support.point_of_sale import PointOfSale

pytestmark = pytest.mark.slow

TRANSPORTS = {"harbor": HttpTransport, "summit": SftpTransport}
STEPS = [
    ("harbor", claims, "make_part", 1),
    ("harbor", transmission, "store_once", 1),
    ("harbor", intake, "store_once", 1),
    ("harbor", matching, "post_chunk", 2),
    ("harbor", completion, "close_part", 1),
    *(
        (acquirer, transport, name, call)
        for acquirer, transport in TRANSPORTS.items()
        for name, call in [
            ("stage", 1),
            ("deliver", 1),
            ("receipt", 1),
            ("forget_result", 1),
            ("deliver", 2),
        ]
    ),
]


@pytest.fixture
def sell(banks, clock, settings):
    settings.RESULT_CHUNK_LINES = 2

    def three_sales(acquirer):
        pos = PointOfSale(StoreFactory(with_route__primary_id=acquirer))
        return [pos.sale(100) for _ in range(3)]

    return three_sales


def assert_settled_once(banks):
    part, again = Part.objects.get(), BytesIO()
    render(part, again)
    assert (part.state, Manifest.objects.get().state) == ("result_applied", "ack_receipt")
    at_the_bank = banks.request("GET", f"{part.batch.acquirer_id}/files/{part.id}").json()["sha256"]
    assert sha256(again.getvalue()).hexdigest() == part.sha256 == at_the_bank
    assert banks.books() == {"captured": 300, "filed_sales": 300}
    assert (balances()["acquirer_receivable"], events().count("payment.settled")) == (300, 3)
    assert (open_exceptions(), failed_checks()) == ([], set())


@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize(("acquirer", "owner", "name", "call"), STEPS)
def test_a_crash_at_any_step_gives_the_same_bytes_and_each_sale_once(
    sell, night, banks, acquirer, owner, name, call, when
):
    sell(acquirer)

    with crashing(owner, name, when, call):
        night.passes()
    night.work()

    assert_settled_once(banks)


@pytest.mark.parametrize("step", ["stage", "deliver"])
@pytest.mark.parametrize("acquirer", TRANSPORTS)
def test_a_second_worker_that_arrives_in_mid_upload_sends_nothing_twice(
    sell, night, banks, acquirer, step
):
    sell(acquirer)

    def second_worker():
        night.clock.advance(minutes=10)
        night.tick()

    with at(TRANSPORTS[acquirer], step, before=second_worker):
        night.passes()

    assert_settled_once(banks)


@pytest.mark.parametrize("acquirer", TRANSPORTS)
def test_a_bank_that_is_down_is_retried_with_back_off(sell, night, banks, acquirer):
    sell(acquirer)
    banks.set(acquirer, mode="down")
    night.passes()
    night.work()
    assert 3 <= Part.objects.get().failures < 8

    banks.set(acquirer, mode="up")
    night.passes()

    assert_settled_once(banks)
