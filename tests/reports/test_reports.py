import csv
import io
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pytest
from django.conf import settings
from django.core.management import call_command
from django.db import transaction
from django.db.models import F

from core.db.sql import execute
from core.refusals import Refusal
from disputes.models import Dispute
from disputes.review import decisions
from funding.models import Deposit, Terms
from ledger import totals
from ledger.models import Journal
from ledger.periods import lock_month
from merchants.access.keys import issue_key
from payments.models import Payment, Refund
from reports import charts
from reports.tables.trade import is_late
from settlement.exceptions import resolutions
from tests.support.books import failed_checks, guards_off, open_exceptions
from tests.support.decisions import decided, raised, write_off
from tests.support.factories import StoreFactory
from tests.support.funding import on, open_account
from tests.support.payouts import fail, row
from tests.support.point_of_sale import Caller, PointOfSale, problem
from tests.support.results import bring, file_and_send, line, result

JUNE = "from=2026-06-01&to=2026-06-30"


def table(response):
    assert (response.status_code, response.streaming) == (200, True)
    return list(csv.DictReader(io.StringIO(response.getvalue().decode("utf-8-sig"), newline="")))


def own(store, name, query=JUNE):
    return table(Caller(issue_key(store)).get(f"/v1/merchants/{store.id}/reports/{name}?{query}"))


def operators(name, query=JUNE):
    return table(Caller(settings.INTERNAL_TOKEN).get(f"/internal/reports/{name}?{query}"))


def columns(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


@pytest.fixture
def week(pos, night, banks):
    Terms.objects.create(merchant=pos.store, reserve_basis_points=1000)
    open_account(banks, pos.store)
    pos.refund(pos.sold(10_000, tip=1000, reference="table 4"), 2000)
    pos.sold(500, "tok_chargeback")
    pos.sold(700, "tok_settle_rejected")
    PointOfSale(StoreFactory()).sold(9999)
    on(night, 4)
    return pos.store


def test_funding_detail_sums_to_its_deposit_and_shows_only_the_stores_own(week):
    [deposit], detail = own(week, "ddr"), own(week, "fdr")

    assert sorted(columns(detail, "kind", "gross", "fee", "net")) == [
        ("chargeback", "-5.00", "0.00", "-5.00"),
        ("refund", "-20.00", "0.00", "-20.00"),
        ("reserve_held", "-11.50", "0.00", "-11.50"),
        ("sale", "110.00", "-2.50", "107.50"),
        ("sale", "5.00", "-0.40", "4.60"),
    ]
    assert (
        sum(Decimal(row["net"]) for row in detail) == Decimal(deposit["amount"]) == Decimal("75.60")
    )
    assert columns(own(week, "tedr"), "kind", "amount") == [("rejected", "7.00")]
    assert columns(own(week, "crdr"), "state", "amount") == [("open", "5.00")]
    assert len(operators("ddr")) == 2


def test_a_deposit_whose_detail_does_not_sum_is_not_released(pos, night, banks):
    open_account(banks, pos.store)
    pos.sold(1000)
    on(night, 3)
    with guards_off():
        execute("UPDATE funding_deposititem SET sales = 9000")

    on(night, 4)

    assert (Deposit.objects.count(), banks.payouts()) == (0, [])
    assert open_exceptions() == [("deposit_out_of_balance", pos.store.id)]


def test_a_monthly_statement_rolls_from_opening_to_closing_with_or_without_totals(week, pos, night):
    on(night, 30)
    on(night, 1, month=7)
    pos.sold(1000)
    july = "from=2026-07-01&to=2026-07-31"

    before = own(week, "statement", july)
    totals.roll_up()
    pos.sold(2000)

    assert columns(before, "section", "line", "amount") == [
        ("balance", "opening", "-8.44"),  # The rejected sale's 6.56, less a lost chargeback's fee.
        ("balance", "sales", "10.00"),
        ("balance", "fees", "-0.50"),
        ("balance", "closing", "1.06"),
        ("reserve", "opening", "11.50"),
        ("reserve", "closing", "11.50"),
    ]
    assert own(week, "statement", july)[3]["amount"] == "20.36"
    assert ("balance", "closing", "-8.44") in columns(
        own(week, "statement"), "section", "line", "amount"
    )
    totals.rebuild()
    assert not failed_checks()


def test_the_trial_balance_as_of_a_date_agrees_with_the_journal(week):
    for day in ("2026-06-02", "2026-06-04"):
        journal, balance = (
            operators("journal", f"from=2026-06-01&to={day}"),
            operators("trial_balance", f"to={day}"),
        )

        def payable(rows):
            return sum(
                Decimal(r["debit"]) - Decimal(r["credit"])
                for r in rows
                if r["account"] == "merchant_payable"
            )

        assert payable(journal) == payable(balance) != 0
        assert (balance[-1]["account"], balance[-1]["debit"]) == ("total", balance[-1]["credit"])


def test_a_locked_month_takes_no_more_postings(pos, clock):
    pos.sold(1000)
    with pytest.raises(Refusal, match="not yet ended"):
        lock_month(date(2026, 6, 1), by="clerk", now=datetime(2026, 7, 1, 12, tzinfo=UTC))
    lock_month(date(2026, 6, 1), by="clerk", now=datetime(2026, 7, 2, tzinfo=UTC))
    june = own(pos.store, "statement")

    pos.sold(2000)  # Its own date is still in June.

    assert own(pos.store, "statement") == june
    assert Journal.objects.latest("pk").book_date == date(2026, 7, 1)
    assert not failed_checks()


def test_a_stores_day_is_an_x_report_while_open_and_a_z_report_after(pos, clock):
    sold = pos.sold(1000, tip=200, employee="e1")
    pos.sold(500, "tok_mastercard", employee="e2")
    pos.refund(sold, 150, tip=50, employee="e2")
    pos.held()

    x_report = own(pos.store, "day", "")
    clock.advance(days=1)

    assert columns(x_report, "report", "by", "name", "sales", "sold", "refunded", "net") == [
        ("X", "terminal", "Front counter", "2", "17.00", "1.50", "15.50"),
        ("X", "employee", "e1", "1", "12.00", "0.00", "12.00"),
        ("X", "employee", "e2", "1", "5.00", "1.50", "3.50"),
        ("X", "brand", "mastercard", "1", "5.00", "0.00", "5.00"),
        ("X", "brand", "visa", "1", "12.00", "1.50", "10.50"),
        ("X", "total", "", "2", "17.00", "1.50", "15.50"),
    ]
    assert {row["report"] for row in own(pos.store, "day")} == {"Z"}
    assert columns(own(pos.store, "tips"), "employee", "net_tips") == [
        ("e1", "1.50"),
        ("e2", "0.00"),
    ]


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\tx", "\uff1d1"])
def test_a_users_text_stays_text_in_a_spreadsheet(pos, name):
    pos.sold(employee=name)

    assert own(pos.store, "tips")[0]["employee"] == f"'{name}"


@pytest.mark.parametrize(
    ("currency", "amount", "shown"), [("JPY", 500, "500"), ("KWD", 1250, "1.250")]
)
def test_an_amount_has_its_currencys_decimals(store, currency, amount, shown):
    pos = PointOfSale(StoreFactory(currency=currency))
    pos.sold(amount)

    assert own(pos.store, "day")[0]["sold"] == shown


def test_reports_are_for_their_own_store_and_the_operator(pos, capfdbinary):
    pos.sold(employee="e1")
    owner, path = Caller(issue_key(pos.store)), f"/v1/merchants/{pos.store.id}/reports"

    assert problem(pos.get(f"{path}/tips")) == (403, "forbidden")
    assert problem(Caller(issue_key(StoreFactory())).get(f"{path}/tips")) == (404, "not_found")
    assert problem(owner.get(f"{path}/journal")) == (404, "not_found")
    assert problem(owner.get(f"{path}/day?from=2026-06-09&to=2026-06-01")) == (
        400,
        "invalid_request",
    )
    call_command("report", "tips", "--store", pos.store.id)
    assert b'"e1"' in capfdbinary.readouterr().out


def test_a_failed_capture_is_no_sale_or_tip_and_shows_on_the_statement(payer, pos, store):
    pos.sold(2000, tip=500, employee="Ana")
    early, late = (pos.sold(900, tip=100, employee="Ana") for _ in range(2))
    pos.refund(early, 100, tip=100)
    payer.pay(row("sale", late, 1000))

    fail(early)
    fail(late)

    today = date(2026, 6, 2)
    assert columns(own(store, "day")[-1:], "sales", "sold", "refunded") == [("1", "25.00", "1.00")]
    assert columns(own(store, "tips"), "employee", "net_tips") == [("Ana", "5.00")]
    assert charts.sales(today)[0].bars[-1][1] == "$25.00"
    assert Payment.objects.filter(charts.sold_on(today)).count() == 1
    assert columns(own(store, "statement"), "line", "amount") == [
        ("opening", "0.00"),
        ("sales", "45.00"),
        ("capture_failed", "-20.00"),
        ("fees", "-1.30"),  # The fee on the sale that had settled is kept.
        ("refund", "-1.00"),
        ("closing", "22.70"),
    ]


def test_funding_detail_names_what_an_acquirer_withheld_from_a_direct_store(payer, night):
    pos = PointOfSale(StoreFactory(funding="direct"))
    sale = row("sale", pos.sold(1000), 1000, 40)
    payer.pay(sale, row("fee", "invoice-1", 0, 7), row("reserve", "deposit-1", -200))
    night.funds()

    assert sorted(columns(own(pos.store, "fdr"), "kind", "net")) == [
        ("acquirer_fee", "-0.07"),
        ("acquirer_reserve", "-2.00"),
        ("adjustment", "0.10"),
        ("sale", "9.50"),
    ]


def test_an_exception_is_reported_with_what_the_bank_had_posted_when_it_was_raised(pos, clock):
    sold = pos.sold(1000)
    bring(result(file_and_send(clock).id, line(sold, 1000, "rejected")))
    resolutions.send_line_again(raised("rejected"), decided())
    part = file_and_send(clock)
    bring(result(part.id, line(sold, 900)))
    resolutions.accept_amount(raised("amount_mismatch"), decided())
    bring(result(part.id, line(sold, 950), sequence=2))

    assert columns(own(pos.store, "tedr"), "kind", "amount", "amount_posted") == [
        ("rejected", "10.00", ""),
        ("amount_mismatch", "10.00", "9.00"),
        ("amount_mismatch", "10.00", "9.50"),
    ]


def test_a_short_refund_takes_back_no_more_tip_than_the_bank_posted(pos, clock, wire):
    def tips_refunded():
        return columns(operators("tips"), "tips_refunded")

    sold = pos.sold(1000, tip=200, employee="ann")
    refund = pos.refund(sold, 200, tip=200).json()
    bring(result(file_and_send(clock).id, line(sold, 1200), line(refund, 50)))
    write_off("amount_mismatch", "merchant_payable")
    assert tips_refunded() == [("0.50",)]

    wire.script("approved unseen")
    assert pos.refund(sold, 1150).status_code == 201
    assert tips_refunded() == [("2.00",)]


@pytest.mark.parametrize(("currency", "stated"), [("EUR", "20.00"), ("JPY", "2000")])
def test_crdr_has_the_banks_own_figure_for_a_foreign_chargeback(payer, pos, currency, stated):
    shown = ("amount", "amount_debited", "foreign_currency", "foreign_amount")
    payer.charge_back(pos.sold(10_000), 2000, currency=currency)
    assert columns(own(pos.store, "crdr"), *shown) == [("", "0.00", currency, stated)]

    decisions.decide(Dispute.objects.get(), 2200, decided())

    assert columns(own(pos.store, "crdr"), *shown) == [("22.00", "22.00", currency, stated)]


@pytest.mark.parametrize("days", [30, 31, 400])
def test_a_sale_or_refund_counts_on_its_day_however_long_before_it_began(pos, days):
    pos.refund(pos.sold(1000, tip=200), 500)
    with guards_off():
        for model in (Payment, Refund):
            model.objects.update(created_at=F("created_at") - timedelta(days=days))

    assert columns(own(pos.store, "day"), "sold", "refunded")[-1] == ("12.00", "5.00")
    assert columns(own(pos.store, "tips"), "tips") == [("2.00",)]


@pytest.mark.parametrize(
    ("table", "confirmed_at", "index"),
    [
        ("payments_payment", "captured_at", "late_sales"),
        ("payments_refund", "refunded_at", "late_refunds"),
    ],
)
def test_late_sales_and_refunds_are_found_by_their_indexes(table, confirmed_at, index):
    with transaction.atomic():
        execute("SET LOCAL enable_seqscan = off")
        plan = execute(f"EXPLAIN SELECT FROM {table} WHERE {is_late(table, confirmed_at)}")

    assert index in str(plan)
