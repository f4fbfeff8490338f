"""Funding finds every journal, whatever goes wrong with another store or a clock."""

from core.db.sql import execute
from tests.support.books import balances, failed_checks, guards_off
from tests.support.factories import StoreFactory
from tests.support.one_sale import funded
from tests.support.point_of_sale import PointOfSale
from tests.support.results import bring, file_and_send, line, result
from worklist.models import Alert


def test_a_store_with_an_unknown_time_zone_does_not_stop_a_result(pos, clock):
    sold, other = pos.sold(1000), PointOfSale(StoreFactory()).sold(1000)
    part = file_and_send(clock)
    execute("UPDATE merchants_merchant SET time_zone = 'Mars/Base' WHERE id = %s", [pos.store.id])

    bring(result(part.id, line(sold, 1000), line(other, 1000)))

    assert (balances()["acquirer_receivable"], funded()) == (2000, 950)
    assert Alert.objects.get().kind == "gathering_stopped"
    execute("UPDATE merchants_merchant SET time_zone = 'UTC'")
    assert (funded(), failed_checks()) == (1900, set())


def test_funding_finds_a_journal_whatever_the_databases_clock_said(pos, clock):
    sold, other = pos.sold(1000), PointOfSale(StoreFactory()).sold(1000)
    part = file_and_send(clock)
    bring(result(part.id, line(sold, 1000), status="partial"))
    with guards_off():
        execute("UPDATE ledger_journal SET posted_at = posted_at + interval '2 hours'")
    assert funded() == 950

    bring(result(part.id, line(other, 1000), sequence=2))

    assert (funded(), failed_checks()) == (1900, set())
