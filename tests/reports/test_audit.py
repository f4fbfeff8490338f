import json
from pathlib import Path

import pytest
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connection, transaction

from core.db.sql import execute
from funding.models import Terms
from ledger import totals
from reports.audit import CHECKS
from sandbox.demo.history import fetch_statement
from settlement.adjustments import bookings
from settlement.models import Line, Part
from tests.support.books import failed_checks, guards_off
from tests.support.factories import StoreFactory
from tests.support.funding import open_account
from tests.support.payouts import fail, remake, row
from tests.support.point_of_sale import PointOfSale
from tests.support.scripted import tapped
from tests.support.statements import take
from worklist.exceptions import Decision
from worklist.models import WorkException

FAULTS = [
    ("journals_balance", "UPDATE ledger_entry SET amount = 1 WHERE account = 'fee_revenue'"),
    ("journals_balance", "DELETE FROM ledger_entry"),
    ("payments_match_entries", "UPDATE payments_payment SET fee = fee + 1"),
    ("payments_match_entries", "UPDATE ledger_journal SET source_id = 'x' WHERE kind = 'refund'"),
    ("payments_match_entries", "UPDATE ledger_entry SET currency = 'EUR'"),
    ("payments_match_attempts", "UPDATE payments_attempt SET amount = 1 WHERE type = 'capture'"),
    (
        "payments_match_attempts",
        "UPDATE payments_attempt SET status = 'failed' WHERE type = 'refund'",
    ),
    ("payments_match_attempts", "DELETE FROM payments_attempt WHERE type = 'cancel'"),
    ("nothing_forgotten", "UPDATE payments_payment SET recover_at = NULL"),
    ("charged_once", "UPDATE payments_payment SET provider_ref = 'same'"),
    ("refunds_within_captures", "UPDATE payments_refund SET amount = 99"),
    ("lines_match_payments", "UPDATE settlement_line SET amount = 1 WHERE kind = 'refund'"),
    ("lines_match_payments", "DELETE FROM settlement_line WHERE kind = 'sale'"),
    ("lines_match_payments", "UPDATE payments_payment SET state = 'settling' WHERE tip > 0"),
    ("parts_match_lines", "UPDATE settlement_part SET sales_total = sales_total + 1"),
    ("parts_match_lines", "UPDATE settlement_part SET refunds_count = 0"),
    ("results_match_entries", "UPDATE settlement_line SET journal_id = 'x' WHERE kind = 'sale'"),
    ("manifests_match_parts", "UPDATE settlement_manifest SET parts_count = 2"),
    ("bad_lines_are_seen", "UPDATE settlement_line SET status = 'exception'"),
    (
        "postings_stay_with_their_file",
        "CREATE TEMP TABLE other AS SELECT * FROM settlement_resultfile LIMIT 1; "
        "UPDATE other SET id = 'x', part_id = 'x', file_id = 'x'; "
        "INSERT INTO settlement_resultfile SELECT * FROM other; "
        "INSERT INTO settlement_reopening (merchant_id, line_id, status, result_id, journal_id, "
        "reversal_id, cause_id, reopened_by, reopened_at, reason) SELECT merchant_id, id, status, "
        "result_id, journal_id, id, 'x', '', now(), '' FROM settlement_line",
    ),
    ("funded_once", "UPDATE funding_deposititem SET fees = 0"),
    ("deposits_add_up", "UPDATE funding_deposititem SET deposit_id = NULL WHERE chargebacks < 0"),
    ("reserves_follow_terms", "UPDATE funding_reserve SET basis_points = 100"),
    ("reserves_follow_terms", "UPDATE funding_reserve SET sales_held_before = 1"),
    ("unpaid_money_passes_on", "UPDATE funding_reserve SET released_at = now()"),
    ("deposits_match_entries", "UPDATE funding_deposit SET state = 'due'"),
    ("payouts_match_deposits", "UPDATE funding_payoutfile SET total = 1"),
    ("payouts_match_deposits", "UPDATE funding_bankaccount SET approved_by_id = NULL"),
    ("disputes_add_up", "UPDATE disputes_dispute SET state = 'won'"),
    ("disputes_limit_refunds", "UPDATE payments_payment SET amount_disputed = 0"),
    ("funding_detail_sums", "UPDATE settlement_line SET amount = amount + 1 WHERE kind = 'sale'"),
    ("bank_matches_entries", "UPDATE funding_expectation SET entry_id = NULL"),
    ("bank_matches_entries", "UPDATE ledger_entry SET amount = 1 WHERE account = 'bank'"),
    ("statements_meet_movements", "UPDATE funding_bankentry SET amount = amount + 1"),
    ("movements_are_expected", "DELETE FROM funding_expectation WHERE kind = 'payout'"),
    ("negative_days_are_carried", "UPDATE funding_expectation SET kind = 'deposit'"),
    (
        "only_money_is_missing",
        "UPDATE funding_expectation SET amount = 0; INSERT INTO worklist_workexception "
        "(id, kind, severity, subject_id, occasion, detail, raised_at, due_at) "
        "SELECT id, 'deposit_missing', '', id, '', '', now(), now() FROM funding_expectation",
    ),
    ("journals_have_kinds", "UPDATE ledger_journal SET kind = 'adjustment' WHERE kind = 'hold'"),
    ("journals_are_dated", "UPDATE ledger_journal SET book_date = book_date - 30"),
    ("corrections_match_entries", "UPDATE ledger_journal SET kind = 'manual' WHERE kind = 'hold'"),
    ("fees_follow_plans", "UPDATE payments_payment SET fee = fee * 10"),
    ("differences_are_decided", "UPDATE settlement_line SET amount_posted = 1"),
    ("shortfalls_limit_refunds", "UPDATE payments_payment SET amount_unposted = 5"),
    ("totals_match_entries", "UPDATE ledger_daytotal SET amount = amount + 1"),
    ("statements_match_ledger", "DELETE FROM ledger_daytotal WHERE kind = 'refund'"),
    (
        "locked_months_untouched",
        "INSERT INTO ledger_periodlock VALUES (1, '2026-06-30', '', now(), '2020-01-01')",
    ),
    ("files_unchanged", "UPDATE settlement_resultfile SET sha256 = 'x'"),
]
ROWS, JOURNALS = "UPDATE settlement_adjustment SET", "UPDATE ledger_journal SET"
PAYOUT_FAULTS = [
    ("payout_reports_add_up", "UPDATE settlement_resultfile SET payout = payout + 1"),
    ("payout_reports_add_up", "DELETE FROM settlement_adjustment WHERE kind = 'other'"),
    ("payout_reports_add_up", "DELETE FROM settlement_strayline"),
    ("adjustments_match_entries", f"{ROWS} fee = 1 WHERE kind = 'fee'"),
    ("adjustments_match_entries", f"{ROWS} amount = -1 WHERE kind = 'reserve'"),
    ("adjustments_match_entries", f"{ROWS} payment_id = NULL WHERE kind = 'chargeback'"),
    ("adjustments_match_entries", f"{ROWS} status = 'unmatched' WHERE status = 'booked'"),
    ("adjustments_match_entries", f"{JOURNALS} source_id = 'x' WHERE kind = 'acquirer_fee'"),
    ("unexplained_rows_are_seen", "DELETE FROM worklist_workexception WHERE kind LIKE 'payout%'"),
    ("unexplained_rows_are_seen", "DELETE FROM worklist_workexception WHERE kind LIKE 'extra%'"),
    (
        "own_rows_not_booked",
        f"{ROWS} kind = 'sale', reference = (SELECT provider_ref FROM payments_payment "
        "WHERE amount = 5000) WHERE status = 'booked'",
    ),
    ("rows_name_payments", f"{ROWS} payment_id = NULL WHERE kind = 'chargeback'"),
    ("restores_match_records", "UPDATE payments_attempt SET raw_code = 'rebuilt'"),
    (
        "disputes_limit_refunds",
        f"{ROWS} status = 'unmatched', amount = -5000 WHERE kind = 'chargeback'",
    ),
    ("rows_posted_once", f"{ROWS} amount = -1001 WHERE kind = 'chargeback'"),
    (
        "rows_posted_once",
        f"{ROWS} row_id = 'x'; {ROWS} result_id = (SELECT id FROM settlement_resultfile "
        "WHERE payout = 0) WHERE kind = 'fee'",
    ),
    ("header_fees_are_booked", "UPDATE settlement_resultfile SET other_fees = 300"),
    ("header_fees_are_booked", f"{ROWS} position = 0 WHERE kind = 'fee'"),
    ("payouts_expected", "UPDATE funding_expectation SET amount = amount - 1"),
    ("payouts_expected", "DELETE FROM funding_expectation WHERE amount > 0"),
    ("adjustments_match_entries", "DELETE FROM worklist_workexception WHERE kind LIKE 'adjust%'"),
    ("payments_match_entries", f"{JOURNALS} kind = 'capture_returned' WHERE kind = 'chargeback'"),
    ("payments_match_entries", f"{JOURNALS} kind = 'x' WHERE kind = 'capture_failed'"),
    ("payments_match_entries", "UPDATE payments_payment SET written_off_at = NULL"),
    (
        "remakes_are_booked",
        "DELETE FROM ledger_reversal; UPDATE payments_attempt SET created_at = '2030-01-01'",
    ),
    ("corrections_match_entries", "DELETE FROM payments_attempt WHERE type = 'inquire'"),
    ("lines_match_payments", "UPDATE settlement_line SET status = 'settled'"),
    ("funded_once", "UPDATE funding_deposititem SET chargebacks = 0"),
    ("disputes_match_entries", f"{JOURNALS} counts_in_deposit = true WHERE kind = 'chargeback'"),
]
CALLS = "UPDATE payments_attempt SET"
CHECKOUT_FAULTS = [
    ("checkouts_match_readers", f"{CALLS} sends_in_doubt = 2"),
    ("checkouts_match_readers", f"{CALLS} status = 'failed', processed_at = now()"),
    ("checkouts_match_readers", f"{CALLS} undoes_ref = 'hold1'"),
    ("checkouts_match_readers", "UPDATE payments_payment SET tip_on_reader = 0"),
    ("nothing_forgotten", "UPDATE payments_payment SET recover_at = NULL WHERE state = 'pending'"),
]


@pytest.fixture(params=["platform", "direct"])
def payouts(request, payer, night):
    pos = PointOfSale(StoreFactory(funding=request.param))
    disputed, taken_back = pos.sold(5000), pos.sold(1000)
    fail(pos.sold(700))
    fail(remade := pos.sold(800))
    remake(remade)
    payer.charge_back(disputed, 1000)
    payer.pay(
        *(row("sale", disputed, 5000, 90), row("chargeback", disputed, -600, 500)),
        *(row("sale", taken_back, 1000, 20), row("capture_failure", taken_back, -1000)),
        row("sale", remade, 800, 12),
        *(row("fee", "invoice-1", 0, 7), row("reserve", "deposit-1", -200)),
        *(row("sale", "web-shop-1", 300), row("other", "rent-1", -10), row("other", "rent-2", -10)),
    )
    night.clock.advance(days=6)
    payer.pay()
    decision = Decision(by="clerk", reason="Looked up.", now=night.clock.now())
    raised = WorkException.objects.all()
    bookings.book(raised.filter(kind="payout_unexplained")[0], pos.store, decision)
    bookings.waive(raised.get(kind="adjustment_missing"), decision)
    night.funds()
    assert not failed_checks()


@pytest.fixture
def day(pos, night, banks):
    Terms.objects.create(merchant=pos.store, reserve_basis_points=600)
    open_account(banks, pos.store)
    pos.refund(pos.sold(475, tip=100), 100)
    pos.sold(100, "tok_chargeback")
    pos.cancel(pos.held())
    night.passes()
    night.clock.advance(days=1)
    night.funds()
    take(fetch_statement(banks.sandbox_url, "USD", night.clock.now().date()))
    totals.roll_up()
    pos.held()
    assert not failed_checks()


def test_every_check_has_a_planted_fault():
    planted = {name for name, _ in FAULTS + PAYOUT_FAULTS + CHECKOUT_FAULTS}
    assert {check.name for check in CHECKS} == planted | {"one_live_line"}


def test_each_check_catches_its_fault(day):
    assert_each_is_caught(FAULTS)


@pytest.mark.sweep
def test_each_check_catches_its_fault_in_a_payout(payouts):
    assert_each_is_caught(PAYOUT_FAULTS)


def test_each_check_catches_its_fault_in_a_checkout(register, script):
    script.will(tapped(575, tip=100))
    register.rung_up()
    register.rung_up()
    assert not failed_checks()

    assert_each_is_caught(CHECKOUT_FAULTS)


def assert_each_is_caught(faults):
    checks = {check.name: check for check in CHECKS}
    for name, fault in faults:
        with guards_off():
            execute(fault)
            assert list(checks[name].find_faults()), fault
            transaction.set_rollback(True)


def test_a_sale_on_two_live_lines_is_caught(day):
    [index] = [each for each in Line._meta.constraints if each.name == "one_live_line"]
    with connection.schema_editor() as editor:
        editor.remove_constraint(Line, index)
    twin = Line.objects.earliest("pk")
    twin.pk = None
    twin.save()
    try:
        assert "one_live_line" in failed_checks()
    finally:
        with guards_off():
            twin.delete()
        with connection.schema_editor() as editor:
            editor.add_constraint(Line, index)


def test_the_command_names_the_fault_and_exits_with_1(day, capsys):
    call_command("audit", "--json")
    assert json.loads(capsys.readouterr().out)["ok"] is True
    path = Part.objects.get().path
    Path(default_storage.path(path)).write_text("tampered")

    with pytest.raises(SystemExit, match="1"):
        call_command("audit", "--json")

    report = json.loads(capsys.readouterr().out)
    [failure] = [check for check in report["checks"] if not check["ok"]]
    assert report["ok"] is False
    assert path in failure["detail"]
