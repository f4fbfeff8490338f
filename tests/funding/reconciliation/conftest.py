import pytest

from sandbox.demo.seed import seed_payout_banks
from settlement.models import Batch
from tests.support.books import failed_checks
from tests.support.funding import on


@pytest.fixture(autouse=True)
def the_audit_holds(banks):
    seed_payout_banks(banks)
    yield
    assert not failed_checks()


@pytest.fixture
def batches(pos, night):
    """Harbor owes the operator each of these amounts, on 3 June and each day after."""

    def sell(*amounts):
        for day, amount in enumerate(amounts, start=3):
            pos.sold(amount)
            on(night, day)
        return list(Batch.objects.order_by("pk").values_list("pk", flat=True))

    return sell
