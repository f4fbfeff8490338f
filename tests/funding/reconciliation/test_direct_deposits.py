"""A direct store's own statement meets its deposits."""

import pytest

from funding import rounds
from funding.models import Deposit, StatementAccount
from funding.models.bank import account_digest
from settlement.exceptions import resolutions
from tests.support.books import balances
from tests.support.decisions import decided, raised
from tests.support.factories import StoreFactory
from tests.support.funding import on
from tests.support.one_sale import kinds
from tests.support.point_of_sale import PointOfSale
from tests.support.results import bring, file_and_send, line, result
from tests.support.statements import mt940, take


def test_a_direct_stores_own_statement_confirms_its_deposit_and_no_others(night):
    stores = [StoreFactory(funding="direct") for _ in range(2)]
    for store in stores:
        PointOfSale(store).sold(1000)
    on(night, 4)
    account = StatementAccount.objects.create(
        name="Shop", digest=account_digest("0042"), currency="USD"
    )
    account.stores.add(stores[1])

    take(mt940(4, 950, account="42"))

    assert [store.deposit_set.get().state for store in stores] == ["due", "paid"]
    assert balances(merchant=stores[1]) == {}


@pytest.mark.sweep
@pytest.mark.parametrize("names_its_batch", [True, False])
def test_a_line_accepted_late_is_expected_on_the_day_that_its_acquirer_paid_it(
    night, names_its_batch
):
    pos = PointOfSale(StoreFactory(funding="direct"))
    account = StatementAccount.objects.create(
        name="Shop", digest=account_digest("777"), currency="USD"
    )
    account.stores.add(pos.store)
    whole, short = pos.sold(1000), pos.sold(1000)
    first = file_and_send(night.clock)
    bring(result(first.id, line(whole, 1000), line(short, 900)))
    next_days = pos.sold(2000)
    second = file_and_send(night.clock)
    bring(result(second.id, line(next_days, 2000)))
    rounds.work_out(now=night.clock.now())
    resolutions.accept_amount(raised("amount_mismatch"), decided())
    night.clock.advance(days=1)
    rounds.work_out(now=night.clock.now())

    texts = [part.batch_id if names_its_batch else "HARBOR" for part in (first, second)]
    take(mt940(4, (1800, texts[0]), account="777"))
    take(mt940(5, (1930, texts[1]), account="777", opening=1800))

    received = Deposit.objects.order_by("pk").values_list("amount_received", flat=True)
    assert (list(received), kinds(), balances()) == ([950, 2780], [], {})
