from importlib import import_module

import pytest

from core.db.sql import execute
from disputes.models import MoneyChange
from tests.support.books import assert_refused, failed_checks
from tests.support.factories import StoreFactory
from tests.support.point_of_sale import PointOfSale

COLUMNS = "sequence, debit, fee, fee_tax"
FROM_JOURNALS = import_module("disputes.migrations.0004_money_changes").FROM_JOURNALS


@pytest.fixture(params=["platform", "direct"])
def changes(request, payer, clock):
    """Of a case that is lost, and then won on appeal."""
    store = StoreFactory(funding=request.param, with_fees__tax_basis_points=825)
    sold = PointOfSale(store).sold(1000)
    payer.report_payouts(None)
    for status in ("open", "under_review", "lost", "won"):
        payer.charge_back(sold, 1000, status)
    return execute(f"SELECT {COLUMNS} FROM disputes_moneychange ORDER BY sequence")


def test_each_change_to_a_disputes_money_is_kept_for_good(changes):
    assert changes == [(1, 1000, 0, 0), (3, 0, 1500, 124), (4, -1000, -1500, -124)]
    assert not MoneyChange.objects.filter(awaits_report=True).exists()
    assert_refused("UPDATE disputes_moneychange SET debit = 0", "append-only")
    assert not failed_checks()


def test_the_migration_works_the_same_changes_out_from_the_journals(changes):
    execute("CREATE TEMPORARY TABLE rebuilt (LIKE disputes_moneychange INCLUDING IDENTITY)")

    execute(FROM_JOURNALS.replace("disputes_moneychange", "rebuilt"))

    assert execute(f"SELECT {COLUMNS} FROM rebuilt ORDER BY sequence") == changes
    execute("DROP TABLE rebuilt")
