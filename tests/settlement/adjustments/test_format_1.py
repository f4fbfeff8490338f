"""What stored format 1 booked wrongly is put right by the upgrade."""

from importlib import import_module
from unittest.mock import patch

import pytest
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader

from core.db.sql import execute
from funding.models import DepositItem, Expectation
from settlement import journals
from settlement.models import Channel
from settlement.payout_reports import header_fees
from tests.support.books import balances, failed_checks, guards_off
from tests.support.decisions import write_off
from tests.support.factories import StoreFactory
from tests.support.payouts import PayingAcquirer, fail, row
from tests.support.point_of_sale import PointOfSale, ok
from tests.support.results import bring, file_and_send, line, result, with_header_fee


def upgrade(name):
    """With the models as that migration knows them."""
    [step] = import_module(f"settlement.migrations.{name}").Migration.operations
    apps = MigrationLoader(connection).project_state(("settlement", name)).apps
    with transaction.atomic():
        step.code(apps, None)


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("funding", "posted", "bearer"),
    [
        ("platform", 250, "merchant_payable"),
        ("direct", 250, "merchant_payable"),
        ("platform", 320, "settlement_loss"),
    ],
)
def test_a_refund_that_was_taken_back_as_sent_is_put_right_and_carried_once(
    night, monkeypatch, funding, posted, bearer
):
    pos = PointOfSale(StoreFactory(funding=funding))
    sold = pos.sold(1000)
    refund = ok(pos.refund(sold, 300), 201)
    bring(result(file_and_send(night.clock).id, line(sold, 1000), line(refund, posted)))
    write_off("amount_mismatch", bearer)
    as_sent = [("acquirer_receivable", 300), ("acquirer_clearing", -300)]
    with patch.object(journals, "_share_taken_back", return_value=as_sent):
        fail(refund)
    night.funds()
    assert failed_checks() == {"payments_match_entries"}
    night.clock.advance(days=5)

    upgrade("0010_returned_differences")

    assert not failed_checks()
    night.funds()
    books = balances()
    assert (books["acquirer_receivable"], books["merchant_payable"]) == (1000, -950)
    returns = Expectation.objects.filter(reference=row("refund", refund, 0)[1])
    assert [each.amount for each in returns] == [posted] * (funding == "platform")

    PayingAcquirer(monkeypatch).pay(row("refund_failure", refund, posted))
    night.funds()

    assert sum(item.net for item in DepositItem.objects.exclude(journal=None)) == 950
    assert (balances(), returns.exclude(amount=0).count(), failed_checks()) == (books, 0, set())
    with guards_off():
        execute(
            "UPDATE ledger_entry SET amount = amount * 2 WHERE journal_id = "
            "(SELECT id FROM ledger_journal WHERE posting_key LIKE '%:difference')"
        )
    assert "payments_match_entries" in failed_checks()


def test_a_headers_fee_that_fell_on_no_line_is_booked_after_the_upgrade(night):
    PointOfSale(StoreFactory(funding="direct"))
    Channel.objects.create(acquirer_id="harbor", settles_itself=True)
    with patch.object(header_fees, "keep"):
        bring(with_header_fee(result("first", report=f"USD,{night.clock.now().isoformat()}"), 300))
    assert failed_checks() == {"header_fees_are_booked"}

    upgrade("0011_header_fees")

    assert not failed_checks()
    night.tick()
    assert balances() == {"merchant_payable": 300, "acquirer_receivable": -300}
    assert not failed_checks()
