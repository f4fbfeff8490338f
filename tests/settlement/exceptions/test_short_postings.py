"""What follows once the bank has posted less than was sent."""

from datetime import date
from importlib import import_module

import pytest
from django.db import transaction

from core.db.sql import execute
from core.refusals import Refusal
from funding.models import DepositItem
from reports import tables
from reports.checks import journals
from reports.tables import funding as funding_tables
from reports.tables import trade
from settlement.exceptions import resolutions
from tests.support.books import balances, failed_checks, guards_off
from tests.support.decisions import decided, raised, resolved, reverse, write_off
from tests.support.factories import StoreFactory
from tests.support.one_sale import kinds
from tests.support.payouts import fail, remake, row
from tests.support.point_of_sale import PointOfSale, ok, problem
from tests.support.results import bring, file_and_send, line, result

pytestmark = pytest.mark.usefixtures("the_audit_holds")


def report(which):
    scope = tables.Scope(store=None, start=date(2026, 6, 1), end=date(2026, 7, 30), todays="{}")
    with transaction.atomic():
        names, *rows = tables.rows(which, scope)
    return [dict(zip(names, each, strict=True)) for each in rows]


def short(pos, clock, wire, sale=1000):
    sold = pos.sold(sale)
    refund, part = ok(pos.refund(sold, 1000), 201), file_and_send(clock)
    bring(result(part.id, line(sold, sale), line(refund, 600)))
    wire.script("approved unseen")
    write_off("amount_mismatch", "merchant_payable")
    return sold, refund, part


def test_the_day_report_counts_a_short_refund_for_what_was_posted(pos, clock, wire):
    sold, _, _ = short(pos, clock, wire)
    rest = ok(pos.refund(sold, 400), 201)
    bring(result(file_and_send(clock).id, line(rest, 400)))
    totals = [each for each in report(trade.DAY) if each["by"] == "total"]
    assert sum(each["refunded"] for each in totals) == 10


def test_the_rest_is_held_back_when_the_bank_posts_just_the_rest(pos, clock, wire):
    sold, refund, part = short(pos, clock, wire)
    ok(pos.refund(sold, 400), 201)
    bring(result(part.id, line(refund, 400), sequence=2))
    file_and_send(clock)
    assert "refund_failed" in kinds()


def test_the_rest_is_held_back_after_two_corrections(pos, clock, wire):
    sold, refund, part = short(pos, clock, wire)
    ok(pos.refund(sold, 400), 201)
    bring(result(part.id, line(refund, 500), sequence=2))
    write_off("amount_mismatch", "merchant_payable")
    bring(result(part.id, line(refund, 1000), sequence=3))
    file_and_send(clock)
    assert "refund_failed" in kinds()


def test_a_partial_short_refund_is_not_sent_again_on_top_of_its_rest(pos, clock, wire):
    sold, refund, part = short(pos, clock, wire, sale=5000)
    ok(pos.refund(sold, 400), 201)
    bring(result(part.id, line(refund, 1000, "rejected"), sequence=2))
    with pytest.raises(Refusal, match="newer refund"):
        resolutions.send_line_again(raised("rejected"), decided())
    write_off("rejected")
    assert pos.read(sold)["amount_refunded"] == 400


def test_tedr_keeps_the_amount_that_the_bank_has_since_corrected(pos, clock):
    sold = pos.sold(1000)
    part = file_and_send(clock)
    bring(result(part.id, line(sold, 100)))
    bring(result(part.id, line(sold, 1000), sequence=2))
    assert [each["amount_posted"] for each in report(funding_tables.TEDR)] == [1]


def test_a_mismatch_keeps_the_banks_amount_when_it_is_raised_anew_or_upgraded(pos, clock):
    sold = pos.sold(200_000)
    bring(result(file_and_send(clock).id, line(sold, 123_405)))
    with guards_off():
        execute("UPDATE worklist_workexception SET amount_posted = NULL")
        execute(import_module("worklist.migrations.0003_amount_posted").AMOUNTS)
    resolutions.accept_amount(raised("amount_mismatch"), decided())

    reverse(resolved("amount_mismatch"))

    assert [str(each["amount_posted"]) for each in report(funding_tables.TEDR)] == ["1234.05"] * 2


def owed(night):
    """By the store's balance, and by its deposits."""
    night.funds()
    items = DepositItem.objects.exclude(journal=None)
    return -balances().get("merchant_payable", 0), sum(item.net for item in items)


@pytest.mark.slow
@pytest.mark.parametrize("is_told_first", [False, True])
@pytest.mark.parametrize(
    ("funding", "kind", "posted", "bearer"),
    [
        ("platform", "refund", 450, "merchant_payable"),
        ("direct", "refund", 450, "merchant_payable"),
        ("platform", "refund", 550, "settlement_loss"),
        ("direct", "sale", 900, "merchant_payable"),
        ("platform", "sale", 900, "settlement_loss"),
    ],
)
def test_what_settled_at_another_amount_and_fails_leaves_nothing_in_clearing(
    payer, night, funding, kind, posted, bearer, is_told_first
):
    pos = PointOfSale(StoreFactory(funding=funding))
    sold = pos.sold(1000)
    if kind == "refund":
        failed = ok(pos.refund(sold, 500), 201)
        payer.pay(row("sale", sold, 1000, 50), row("refund", failed, -posted))
        back, left = row("refund_failure", failed, posted), 950
    else:
        payer.pay(row("sale", failed := sold, posted, 50))
        back, left = row("capture_failure", sold, -posted), -50
    write_off("amount_mismatch", bearer)
    if is_told_first:
        fail(failed)

    payer.pay(back)
    night.clock.advance(days=6)
    payer.pay()

    assert not {"acquirer_clearing", "settlement_loss"} & balances().keys()
    assert kinds() == ["refund_failed" if kind == "refund" else "capture_failed"]
    assert owed(night) == (left, left)


@pytest.mark.parametrize("kind", ["adjustment_waived", "capture_returned"])
def test_the_audit_names_a_difference_that_has_not_returned(payer, pos, kind):
    sold = pos.sold(1000)
    payer.pay(row("sale", sold, 900))
    write_off("amount_mismatch", "settlement_loss")
    fail(sold)

    with guards_off():
        execute("UPDATE ledger_journal SET source_id = 'x' WHERE kind = %s", [kind])
        faults = [fault for check in journals.CHECKS for fault in check.find_faults()]
        transaction.set_rollback(True)

    assert f"{sold['payment_id']} ({kind})" in faults


@pytest.mark.sweep
@pytest.mark.parametrize("bearer", ["merchant_payable", "settlement_loss"])
def test_a_difference_is_borne_again_while_its_failed_sale_is_remade(payer, pos, night, bearer):
    sold = pos.sold(1000)
    payer.pay(row("sale", sold, 900))
    write_off("amount_mismatch", bearer)
    settled = balances(), owed(night)
    fail(sold)
    failed = balances(), owed(night)

    remake(sold)

    assert ((balances(), owed(night)), failed_checks()) == (settled, set())
    fail(sold)
    assert (balances(), owed(night)) == failed


def test_a_short_refund_that_comes_back_whole_goes_to_a_person(payer, pos, night):
    sold = pos.sold(1000)
    refund = ok(pos.refund(sold, 1000), 201)
    payer.pay(row("sale", sold, 1000), row("refund", refund, -950))
    resolutions.accept_amount(raised("amount_mismatch"), decided())
    payer.pay(row("refund_failure", refund, 1000))
    night.clock.advance(days=6)
    payer.pay()

    resolutions.accept_amount(raised("adjustment_missing"), decided())

    assert ("acquirer_clearing" in balances(), owed(night)) == (False, (1000, 1000))


def posted_over(payer, pos):
    """The bank posts 950 of a sale of 1000, and 550 of its refund of 500."""
    sold = pos.sold(1000)
    refund = ok(pos.refund(sold, 500), 201)
    payer.pay(row("sale", sold, 950), row("refund", refund, -550))
    for each in (sold["payment_id"], refund["refund_id"]):
        resolutions.accept_amount(raised("amount_mismatch", subject_id=each), decided())
    return sold, refund


def assert_refundable(pos, wire, sold, amount):
    assert problem(pos.refund(sold, amount + 1)) == (422, "amount_too_large")
    wire.script("approved unseen")
    ok(pos.refund(sold, amount), 201)


@pytest.mark.sweep
@pytest.mark.parametrize("told_by", ["webhook", "payout", "file bank"])
def test_a_refund_that_was_posted_over_and_fails_leaves_all_that_was_paid_refundable(
    payer, pos, wire, told_by
):
    sold, refund = posted_over(payer, pos)
    if told_by == "file bank":
        payer.report_payouts(within=None)

    if told_by == "payout":
        payer.pay(row("refund_failure", refund, 550))
    else:
        fail(refund)

    assert_refundable(pos, wire, sold, 950)


def test_a_refund_that_was_posted_over_counts_so_again_once_it_is_remade(payer, pos, wire):
    sold, refund = posted_over(payer, pos)
    fail(refund)

    remake(refund)

    assert_refundable(pos, wire, sold, 400)


def test_an_upgrade_frees_what_was_posted_over_on_a_refund_that_has_failed(payer, pos, wire):
    sold, refund = posted_over(payer, pos)
    fail(refund)
    execute("UPDATE payments_payment SET amount_unposted = 100")
    assert failed_checks() == {"shortfalls_limit_refunds"}

    migration = import_module("settlement.migrations.0013_failed_and_replaceable_refunds")
    execute(migration.FAILED_REFUNDS)

    assert_refundable(pos, wire, sold, 950)
