"""Every store here pays 2% and 30 cents a sale, so 50 on 1000. Today is 2 June."""

from io import BytesIO, StringIO

import pytest
from django.core.exceptions import ValidationError
from django.core.files.storage import default_storage
from django.db import connection
from django.test.utils import CaptureQueriesContext

from acquirers.capabilities.events import ReportReady
from acquirers.connectors.http import HttpConnector
from acquirers.models import Route
from core.refusals import Refusal
from funding.models import Deposit, Expectation, StatementAccount, Terms
from funding.models.bank import account_digest
from settlement.adjustments import bookings, chargebacks
from settlement.exceptions import resolutions
from settlement.formats import movements
from settlement.models import Adjustment, Line, ResultFile
from settlement.payout_reports import downloads, shared_accounts
from tests.support.books import balances, failed_checks, open_exceptions
from tests.support.decisions import decided, raised, resolved, reverse
from tests.support.factories import StoreFactory
from tests.support.funding import deposits
from tests.support.one_sale import kinds
from tests.support.payouts import fail, row
from tests.support.point_of_sale import PointOfSale, ok
from tests.support.results import bring, line, result
from tests.support.statements import OPERATOR, mt940, take
from worklist.exceptions import Decision
from worklist.models import Alert, WorkException


def bank_account(*stores):
    """The operator's, unless it is these stores'."""
    account = StatementAccount.objects.create(
        name="Bank", digest=account_digest(OPERATOR), currency="USD"
    )
    account.stores.set(stores)


def direct_reader():
    return PointOfSale(StoreFactory(funding="direct"))


def waiting(kind):
    return WorkException.objects.get(kind=kind, resolved_at=None)


@pytest.fixture
def decision(clock):
    return Decision(by="clerk", reason="Looked up.", now=clock.now())


def test_the_operator_is_paid_the_stated_payout_and_bears_its_fees_and_reserve(
    payer, pos, night, settings
):
    settings.RESULT_CHUNK_LINES = 2
    bank_account()
    sold, disputed = pos.sold(5000), pos.sold(1000)
    refund = ok(pos.refund(sold, 100), 201)
    payer.charge_back(disputed, 1000)

    said = payer.pay(
        row("chargeback", disputed, -1000, 500),
        row("sale", sold, 5000, 90),
        row("fee", "invoice-1", 0, 7),
        row("sale", disputed, 1000, 20),
        row("refund", refund, -100, 3),
        row("reserve", "deposit-1", -200),
    )
    night.funds()
    take(mt940(2, (4080, "BATCH 0001")))

    assert said == "Payout batch-0001 of $40.80: 3 adjustments, 3 settled."
    assert sorted(Line.objects.values_list("fee_posted", flat=True)) == [3, 20, 90]
    assert list(Expectation.objects.values_list("amount", flat=True)) == [4080]
    assert balances() == {
        "bank": 4080,
        "acquirer_fees": 620,
        "acquirer_reserve": 200,
        "fee_revenue": -180,
        "merchant_payable": -4720,
    }
    assert kinds() == []


@pytest.mark.parametrize("statement_first", [True, False])
def test_a_direct_stores_deposit_is_the_payout_and_is_paid_when_the_bank_shows_it(
    payer, night, statement_first
):
    pos = direct_reader()
    Terms.objects.create(merchant=pos.store, reserve_basis_points=600)
    bank_account(pos.store)
    sold = pos.sold(5000)
    payer.charge_back(sold, 1000, "lost")
    if statement_first:
        take(mt940(2, (3210, "batch-0001")))

    payer.pay(
        row("sale", sold, 5000, 90),
        row("chargeback", sold, -1000, 500),
        row("reserve", "deposit-1", -200),
    )
    night.funds()
    if not statement_first:
        assert Deposit.objects.get().state == "due"
        take(mt940(2, (3210, "batch-0001")))

    parts = {"sales": 5000, "fees": -130, "chargebacks": -1000, "adjustments": 40 - 500 - 200}
    assert (deposits(), kinds()) == ([(2, "paid", 3210, parts)], [])
    assert balances() == {"acquirer_reserve": 200, "merchant_reserve": -200}


def test_stores_that_share_a_payout_split_its_fees_by_sales_and_get_their_own_reserve_back(
    payer, night
):
    # The odd cent falls on the store whose id sorts last.
    big, small = (
        PointOfSale(StoreFactory(id=name, funding="direct")) for name in ("store_a", "store_b")
    )
    bank_account(big.store, small.store)
    sales = [row("sale", big.sold(2000), 2000), row("sale", small.sold(1000), 1000)]
    payer.pay(*sales, row("fee", "invoice-1", 0, 100), row("reserve", "deposit-1", -300))
    night.funds()
    night.clock.advance(days=1)
    payer.pay(row("sale", small.sold(1000), 1000), row("reserve", "deposit-2", 300))
    night.funds()

    take(mt940(3, (2600, "batch-0001"), (1300, "batch-0002")))

    def paid(pos):
        own = Deposit.objects.filter(merchant=pos.store, state="paid").order_by("pk")
        return [deposit.amount for deposit in own]

    assert (paid(big), paid(small)) == ([2000 - 66 - 200, 200], [1000 - 34 - 100, 1000 + 100])
    assert (balances(), kinds()) == ({}, [])


def test_a_negative_payout_is_expected_as_a_debit_and_not_carried(payer, night):
    pos = direct_reader()
    bank_account(pos.store)
    payer.pay(row("fee", "invoice-1", 0, 700))
    night.funds()
    take(mt940(2, (-700, "batch-0001")))
    night.clock.advance(days=1)

    payer.pay(row("sale", pos.sold(1000), 1000, 50))
    night.funds()

    assert [each[1:3] for each in deposits()] == [("paid", -700), ("due", 950)]


def test_a_payout_that_the_bank_does_not_show_goes_to_a_person(payer, pos, night):
    bank_account()
    payer.pay(row("sale", pos.sold(1000), 1000, 20))
    payer.pay(row("fee", "invoice-1", 0, 7))
    night.funds()

    take(mt940(2, (970, "batch-0001")))
    take(mt940(9, opening=970))

    assert kinds() == ["deposit_mismatch", "deposit_missing"]


def test_a_payout_counts_once_whether_it_is_fetched_or_uploaded_in_any_order_of_rows(
    payer, pos, night, clock
):
    report = payer.report(row("sale", pos.sold(1000), 1000, 20), row("fee", "invoice-1", 0, 7))
    sale, fee, payout = report.splitlines()
    assert "would give: 1 adjustments, 1 settled" in payer.upload(report, dry_run=True)
    payer.published["here"] = report

    for _ in range(2):
        downloads.fetch_payout_report(
            payer.acquirer, ReportReady(name="1", location="here"), now=clock.now()
        )
    night.tick()

    assert "imported before" in payer.upload(
        b"\r\n".join([fee.replace(b"-1", b"-2"), sale, payout])
    )
    assert default_storage.open(ResultFile.objects.get().path).read() == report
    with pytest.raises(Refusal, match="differs from 1"):
        payer.upload(report.replace(b" 1000 20", b" 1000 21").replace(b" 0 7", b" 0 6"))
    assert balances()["acquirer_receivable"] == 973


def test_tills_own_csv_of_a_payout_counts_once_after_a_spreadsheet_has_saved_it(
    payer, pos, monkeypatch
):
    monkeypatch.setattr(HttpConnector, "report_files", None)
    report = payer.report(row("sale", pos.sold(9000), 9000, 20), row("reserve", "r-1", -2000))
    movements.write((each for _, each in payer.read(BytesIO(report))), text := StringIO())
    names, *rows = text.getvalue().replace(",", ";").splitlines()
    saved = "\n".join(["Payout", names.upper(), *sorted(rows)]).replace("-2000", "-2.000")

    assert "1 adjustments, 1 settled" in bring(saved)
    assert "imported before" in bring(text.getvalue())


def test_a_report_that_does_not_come_to_its_payout_posts_nothing(payer, pos):
    sale = row("sale", pos.sold(1000), 1000, 20)

    with pytest.raises(Refusal, match=r"payout is \$9.81, but its rows come to \$9.80"):
        payer.upload(payer.report(sale, off_by=1))
    with pytest.raises(Refusal, match="Line 1: it has no four values"):
        payer.upload(b"Payments accounting report")

    assert (kinds(), Line.objects.count()) == (["result_refused"] * 2, 0)


def test_a_sale_is_missing_only_once_the_acquirer_has_had_its_time(payer, pos, clock):
    sold = pos.sold(1000)
    clock.advance(days=4)
    payer.pay(row("sale", pos.sold(500), 500))
    assert kinds() == []

    clock.advance(days=2)
    payer.pay()
    assert open_exceptions() == [("missing_theirs", sold["payment_id"])]
    payer.pay(row("sale", sold, 1000))

    assert kinds() == []


@pytest.mark.parametrize("funding", ["platform", "direct"])
def test_a_person_books_each_unexplained_row_to_a_store_or_to_none(payer, night, decision, funding):
    pos = PointOfSale(StoreFactory(funding=funding))
    bank_account(*[pos.store] * (funding == "direct"))
    ours = row("sale", pos.sold(1000), 1000, 50)
    payer.pay(ours, row("sale", "web-shop-1", 500, 10), row("other", "rent-1", -200))
    night.funds()
    take(mt940(2, (1240, "batch-0001")))
    with pytest.raises(Refusal, match="must be booked"):
        resolutions.close_exception(waiting("extra_theirs"), decision)
    with pytest.raises(Refusal, match="is not paid from"):
        bookings.book(waiting("extra_theirs"), StoreFactory(currency="GBP"), decision)

    bookings.book(waiting("extra_theirs"), None, decision)
    bookings.book(rent := waiting("payout_unexplained"), pos.store, decision)
    night.clock.advance(days=1)
    night.funds()

    with pytest.raises(Refusal, match="resolved already"):
        bookings.book(rent, pos.store, decision)
    operators = {"bank": 1240, "acquirer_fees": 50, "fee_revenue": -50, "unallocated": -490}
    assert balances() == ({} if funding == "direct" else operators | {"merchant_payable": -750})
    assert kinds() == []


def test_a_chargebacks_row_waits_for_its_notice_and_is_then_posted_once(payer, pos, night):
    sold = pos.sold(1000)
    payer.pay(row("sale", sold, 1000), row("chargeback", sold, -1000))
    assert kinds() == ["payout_unexplained"]

    payer.charge_back(sold, 1000)
    night.work(2)

    assert (kinds(), balances()) == ([], {"merchant_payable": 50, "fee_revenue": -50})


def test_a_payout_gives_back_no_more_of_a_chargeback_than_it_took(payer, pos):
    sold = pos.sold(1000)
    payer.charge_back(sold, 1000, "won")
    taken, given = (row("chargeback", sold, amount) for amount in (-1000, 1000))

    payer.pay(given, given, taken, row("sale", sold, 1000))

    assert (kinds(), balances()["acquirer_receivable"]) == (["payout_unexplained"], 1000)


def test_what_payouts_never_carry_goes_to_a_person_who_may_take_their_word(
    payer, pos, clock, decision
):
    disputed, failed = pos.sold(1000), pos.sold(1000)
    payer.charge_back(disputed, 1000, "lost")
    payer.pay(row("sale", failed, 1000), row("sale", disputed, 1000))
    fail(failed)
    payer.pay(row("chargeback", disputed, -600))
    assert kinds() == ["capture_failed"]
    clock.advance(days=6)
    payer.pay()
    assert kinds() == ["adjustment_missing"] * 2 + ["capture_failed"]
    payer.pay(row("capture_failure", failed, -1000))
    before = balances()["merchant_payable"]

    resolutions.accept_amount(waiting("adjustment_missing"), decision)
    clock.advance(days=6)
    payer.pay()

    assert (balances()["merchant_payable"] - before, kinds()) == (-400, ["capture_failed"])
    assert "acquirer_clearing" not in balances()


def test_money_booked_before_payouts_were_stated_is_not_counted_again(
    payer, pos, night, monkeypatch
):
    bank_account()
    sold = pos.sold(5000)
    refund = ok(pos.refund(sold, 100), 201)
    monkeypatch.setattr(HttpConnector, "report_files", None)
    lines = [line(row("sale", sold, 0)[1], 5000), (*row("refund", refund, 0)[:2], "accepted", 100)]
    bring(result("batch-old", *lines, report=f"USD,{night.clock.now().isoformat()}"))
    payer.report_payouts(within=None)
    payer.charge_back(sold, 1000)
    fail(refund)
    night.funds()
    payer.report_payouts()
    monkeypatch.setattr(HttpConnector, "report_files", payer)

    payer.pay(row("chargeback", sold, -1000, 500), row("refund_failure", refund, 100))
    payer.charge_back(sold, 1000, "won")
    payer.pay(row("chargeback", sold, 1000))
    night.funds()
    take(mt940(3, (4900, "batch-old"), (-1400, "batch-0001"), (1000, "batch-0002")))
    take(mt940(12, opening=4500))

    assert Adjustment.objects.exclude(earlier_journal=None).count() == 2
    assert not {"acquirer_clearing", "acquirer_receivable"} & balances().keys()
    assert kinds() == ["refund_failed"]


def test_one_payout_for_both_kinds_of_funding_goes_to_a_person(payer, pos):
    payer.pay(row("sale", pos.sold(1000), 1000), row("sale", direct_reader().sold(500), 500))

    assert kinds() == ["mixed_funding"]


def test_the_queries_for_a_chunk_of_sales_do_not_grow_with_it(payer, pos):
    def queries(sales):
        report = payer.report(*(row("sale", pos.sold(1000), 1000, 20) for _ in range(sales)))
        with CaptureQueriesContext(connection) as captured:
            assert f"{sales} settled" in payer.upload(report)
        return len(captured)

    queries(1)

    assert queries(2) == queries(8)


def test_a_store_cannot_be_routed_to_an_account_that_pays_the_other_kind_of_funding(payer, pos):
    def route(**details):
        shared_accounts.check_route(StoreFactory(**details), primary=payer.acquirer)

    route()
    route(funding="direct", currency="EUR")
    with pytest.raises(ValidationError, match="pays into one bank account"):
        route(funding="direct")


def test_a_row_that_cannot_be_retried_holds_up_no_other(payer, pos, night, monkeypatch):
    sales = [pos.sold(amount) for amount in (2000, 1000)]
    payer.pay(*(row("chargeback", each, -each["amount_captured"]) for each in sales))
    for number, each in enumerate(sales):
        payer.charge_back(each, each["amount_captured"], case=f"case-{number}")
    match = chargebacks.match
    monkeypatch.setattr(chargebacks, "match", lambda row: match(row) and 1 / (row.amount + 2000))

    night.work(1)

    assert dict(Adjustment.objects.values_list("amount", "status")) == {
        -2000: "unmatched",
        -1000: "posted",
    }
    assert "ZeroDivisionError" in Alert.objects.get().detail


def test_a_store_that_has_sold_on_an_account_keeps_the_other_kind_of_funding_off_it(payer, pos):
    pos.sold(1000)
    Route.objects.update(primary="summit", backup=None)

    with pytest.raises(ValidationError, match="pays into one bank account"):
        shared_accounts.check_route(StoreFactory(funding="direct"), primary=payer.acquirer)


def test_an_account_with_both_kinds_of_funding_cannot_change_to_reported_payouts(payer, store):
    StoreFactory(funding="direct")
    connector = payer.acquirer.connector
    shared_accounts.check_new_connector(payer.acquirer, connector)
    payer.acquirer.connector = "iso8583"

    with pytest.raises(ValidationError, match="an acquirer for each kind"):
        shared_accounts.check_new_connector(payer.acquirer, connector)


@pytest.mark.sweep
@pytest.mark.parametrize("funding", ["platform", "direct"])
def test_a_payout_that_comes_back_in_a_later_report_is_expected_only_with_that_one(
    payer, night, funding
):
    pos = PointOfSale(StoreFactory(funding=funding))
    bank_account(*[pos.store] * (funding == "direct"))
    payer.pay(row("sale", pos.sold(1000), 1000, 20))
    night.funds()
    night.clock.advance(days=1)

    payer.pay(row("payout_return", "row-1", 980), row("sale", pos.sold(500), 500, 10))
    night.funds()
    take(mt940(3, (1470, "batch-0002")))
    take(mt940(12, opening=1470))

    assert kinds() == ["payout_returned"]
    assert not {"acquirer_receivable", "acquirer_reserve"} & balances().keys()
    assert balances().get("merchant_payable") == (-1410 if funding == "platform" else None)
    assert not failed_checks()


@pytest.mark.parametrize(("payouts", "returns"), [(0, 1), (2, 1), (1, 2)])
def test_a_return_that_fits_no_one_payout_goes_to_a_person(payer, pos, clock, payouts, returns):
    for _ in range(payouts):
        payer.pay(row("sale", pos.sold(1000), 1000))
    clock.advance(days=1)

    payer.pay(*(row("payout_return", f"row-{number}", 1000) for number in range(returns)))

    assert kinds() == ["payout_unexplained"]


def test_what_payouts_leave_charged_back_cannot_be_refunded_once_staff_accept_it(payer, pos, clock):
    sold = pos.sold(1000)
    payer.pay(row("sale", sold, 1000))
    payer.charge_back(sold, 1000)
    payer.pay(row("chargeback", sold, -1000))
    payer.charge_back(sold, 600, "won")
    payer.pay(row("chargeback", sold, 600))
    clock.advance(days=8)
    payer.pay(row("sale", pos.sold(500), 500))

    resolutions.accept_amount(raised("adjustment_missing"), decided())

    assert (pos.refund(sold, 601).status_code, failed_checks()) == (422, set())
    reverse(resolved("adjustment_missing"))
    assert (pos.read(sold)["amount_disputed"], failed_checks()) == (0, set())


def test_a_booked_chargeback_bars_no_refund_once_its_dispute_comes_already_won(payer, pos, night):
    sold = pos.sold(1000)
    payer.pay(row("sale", sold, 1000), row("chargeback", sold, -1000))
    bookings.book(raised("payout_unexplained"), pos.store, decided())

    payer.charge_back(sold, 1000, "won")
    night.work(ticks=1)

    assert (pos.read(sold)["amount_disputed"], failed_checks()) == (0, set())
