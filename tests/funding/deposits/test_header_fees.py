"""The fees on a report's header are booked and expected once, whatever becomes of its lines."""

import pytest
from django.utils import timezone

from funding import rounds
from funding.models import DepositItem, Expectation, StatementAccount
from funding.models.bank import account_digest
from sandbox.demo.seed import seed_payout_banks
from settlement.exceptions import resolutions
from settlement.models import Channel
from tests.support.books import balances, failed_checks, guards_off, open_exceptions
from tests.support.decisions import decided, raised
from tests.support.factories import StoreFactory
from tests.support.payouts import record
from tests.support.point_of_sale import PointOfSale, ok
from tests.support.results import bring, line, result, with_header_fee
from tests.support.statements import mt940, take


@pytest.fixture(autouse=True)
def harbor_settles_by_itself(banks):
    Channel.objects.create(acquirer_id="harbor", settles_itself=True)
    yield
    assert not failed_checks()


def report(name, *lines, fee=300):
    theirs = [line(record(sale).provider_ref, *answer) for sale, *answer in lines]
    bring(with_header_fee(result(name, *theirs, report=f"USD,{timezone.now().isoformat()}"), fee))


def funded(store):
    items = DepositItem.objects.filter(merchant=store).exclude(journal=None)
    return sum(item.net for item in items)


@pytest.mark.sweep
@pytest.mark.parametrize("funding", ["platform", "direct"])
@pytest.mark.parametrize(
    ("answers", "posted"),
    [([], 1000), ([(1000, "rejected")], 0), ([(1000,)], 1000)],
    ids=["no line", "rejects a settled sale", "posts it again"],
)
def test_a_report_that_settles_no_line_books_its_fee(night, funding, answers, posted):
    pos = PointOfSale(StoreFactory(funding=funding))
    sold = pos.sold(1000)
    report("batch-1", (sold, 1000), fee=0)

    report("batch-2", *((sold, *each) for each in answers))
    night.funds()

    books, is_direct = balances(), funding == "direct"
    assert books["acquirer_receivable"] == posted - 300
    assert books.get("acquirer_fees", 0) == 300 * (not is_direct)
    assert funded(pos.store) == (950 if posted else 0) - 300 * is_direct
    assert sum(each.amount for each in Expectation.objects.all()) == (posted - 300) * (
        not is_direct
    )


@pytest.mark.sweep
@pytest.mark.parametrize("funding", ["platform", "direct"])
@pytest.mark.parametrize("posted", [1000, 900])
def test_the_fee_is_withheld_once_from_the_batchs_own_money(night, banks, funding, posted):
    pos, is_direct = PointOfSale(StoreFactory(funding=funding)), funding == "direct"
    seed_payout_banks(banks)
    if is_direct:
        shop = StatementAccount.objects.create(digest=account_digest("7"), currency="USD")
        shop.stores.add(pos.store)
    report("batch-1", (pos.sold(1000), posted))
    night.clock.advance(days=2)
    night.funds()
    if posted < 1000:
        resolutions.accept_amount(raised("amount_mismatch"), decided())
    night.clock.advance(days=1)
    night.funds()

    if is_direct:
        take(mt940(4, (posted - 350, "batch-1"), account="7"))
    else:
        take(mt940(3, (posted - 300, "batch-1")))

    assert (open_exceptions(), "acquirer_receivable" in balances()) == ([], False)


def test_direct_stores_share_the_fee_by_their_sales(night):
    a, b = (PointOfSale(StoreFactory(funding="direct")) for _ in range(2))

    report("batch-1", (a.sold(1000), 1000), (b.sold(2000), 2000))
    night.funds()

    assert (funded(a.store), funded(b.store)) == (950 - 100, 1930 - 200)


def test_the_fee_falls_on_the_store_whose_line_the_report_disputes(night, pos):
    named, other = (PointOfSale(StoreFactory(funding="direct")) for _ in range(2))

    report("batch-1", (named.sold(1000), 900))
    night.funds()

    assert [funded(each.store) for each in (named, other, pos)] == [-300, 0, 0]


@pytest.fixture
def used_up_batch(pos, banks, clock):
    seed_payout_banks(banks)
    sold = pos.sold(1000)
    refund = record(ok(pos.refund(sold, 970), 201))
    rows = line(record(sold).provider_ref, 1000), ("refund", refund.provider_ref, "accepted", 970)
    text = result("batch-1", *rows, report=f"USD,{timezone.now().isoformat()}").splitlines()
    fees = ["fee_withheld", "", "30", "0", ""]
    bring("".join(f"{each},{fee}\n" for each, fee in zip(text, fees, strict=True)))
    clock.advance(days=3)
    take(mt940(2))


def test_fees_that_use_up_a_batch_are_booked_once_statements_have_passed_it(used_up_batch):
    assert balances()["acquirer_receivable"] == 30

    take(mt940(30))
    rounds.reconcile(now=timezone.now())

    assert (balances()["acquirer_fees"], open_exceptions()) == (30, [])
    assert "acquirer_receivable" not in balances()


def test_the_audit_names_fees_that_are_marked_as_booked_with_no_journal(used_up_batch):
    with guards_off():
        Expectation.objects.update(fee_booked_at=timezone.now())

    assert failed_checks() == {"bank_matches_entries"}

    with guards_off():
        Expectation.objects.update(fee_booked_at=None)
