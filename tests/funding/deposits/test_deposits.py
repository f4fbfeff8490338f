from datetime import UTC, date, datetime

import pytest
from django.core.exceptions import ValidationError

from core.db.sql import execute
from core.refusals import Refusal
from funding import rounds
from funding.calendars import bank_day
from funding.deposits import deposit_items
from funding.deposits.assembly import confirm_received, make_deposits
from funding.models import Deposit, Reserve, Terms
from funding.payouts import bank_accounts
from merchants.access.keys import issue_key
from settlement.exceptions import resolutions
from tests.support.books import assert_refused, failed_checks
from tests.support.decisions import decided, raised, write_off
from tests.support.factories import OrganisationFactory, StoreFactory
from tests.support.faults import together
from tests.support.funding import deposits, on, open_account
from tests.support.payouts import charge_back, row
from tests.support.point_of_sale import Caller, PointOfSale, ok, problem
from tests.support.results import bring, file_and_send, line, result
from webhooks.models import Event
from worklist.models import Alert


@pytest.mark.parametrize(
    ("currency", "country", "traded", "paid"),
    [
        ("USD", "", "2026-06-02", "2026-06-04"),
        ("USD", "", "2026-06-06", "2026-06-09"),  # Saturday's sales come with Friday's.
        ("USD", "", "2026-06-17", "2026-06-22"),  # Juneteenth.
        ("USD", "", "2026-07-01", "2026-07-03"),  # The Fed opens before a Saturday's holiday.
        ("EUR", "", "2026-04-02", "2026-04-08"),  # TARGET closes over Easter.
        ("EUR", "DE", "2026-05-12", "2026-05-15"),  # Ascension Day.
        ("JPY", "", "2026-12-29", "2027-01-04"),  # Japan's banks close from 31 December.
        ("GBP", "", "2026-08-27", "2026-09-01"),  # England's summer bank holiday.
        ("CHF", "", "2026-04-01", "2026-04-07"),
        ("CAD", "", "2026-10-08", "2026-10-13"),
        ("KWD", "", "2026-06-03", "2026-06-07"),  # Kuwait's weekend is Friday and Saturday.
    ],
)
def test_two_bank_days_follow_the_countrys_calendar(currency, country, traded, paid):
    assert bank_day(currency, country, date.fromisoformat(traded), after=2) == date.fromisoformat(
        paid
    )


def test_a_riskier_tier_waits_longer(pos, night):
    Terms.objects.create(merchant=pos.store, delay_days=Terms.Tier.ELEVATED)
    pos.sold(1000)

    for day in (3, 5, 6):
        on(night, day)
    assert deposits() == []
    on(night, 8)

    assert deposits() == [(8, "due", 950, {"sales": 1000, "fees": -50})]


def test_only_settled_lines_are_funded_and_only_once(pos, night):
    pos.sold(1000)
    pos.sold(700, "tok_settle_missing")
    night.passes()
    night.clock.advance(days=1)

    together(*[lambda: rounds.work_out(now=night.clock.now())] * 3)

    assert [each[2] for each in deposits()] == [950]
    assert_refused("UPDATE funding_deposit SET amount = 1", "deposit_adds_up")
    assert_refused("UPDATE funding_deposititem SET deposit_id = NULL", "cannot change")
    assert not failed_checks()


def test_what_could_not_be_paid_out_still_meets_a_later_debt(pos, night):
    sold = pos.sold(1000)
    on(night, 4)
    pos.refund(sold, 1000)

    on(night, 8)

    assert [each[1:3] for each in deposits()] == [("carried", 950), ("carried", -50)]
    assert not failed_checks()


def test_each_acquirer_of_a_direct_store_owes_a_deposit_of_its_own(night, wire):
    pos = PointOfSale(StoreFactory(funding="direct", with_route__backup_id="summit"))
    pos.sold(1000)
    wire.script("refused")
    pos.sold(2000)

    on(night, 4)

    assert sorted(each[2] for each in deposits()) == [950, 1930]


def test_platform_funding_is_refused_in_a_currency_with_no_payout_format():
    store = StoreFactory.build(
        currency="JPY", funding="platform", organisation=OrganisationFactory()
    )

    with pytest.raises(ValidationError, match="only USD and EUR"):
        store.full_clean()


def test_a_store_reads_and_hears_of_its_own_deposits(pos, night):
    for day in (3, 4):
        pos.sold(1000)
        on(night, day)
    on(night, 5)
    owner, rival = (Caller(issue_key(store)) for store in (pos.store, StoreFactory()))

    first = ok(owner.get(f"/v1/merchants/{pos.store.id}/deposits?limit=1"))
    [newest], [oldest] = first["results"], ok(owner.get(first["next"]))["results"]

    assert (newest["funding_date"], oldest["funding_date"]) == ("2026-06-05", "2026-06-04")
    assert ok(owner.get(f"/v1/deposits/{oldest['deposit_id']}")) == oldest
    assert problem(rival.get(f"/v1/deposits/{oldest['deposit_id']}")) == (404, "not_found")
    assert Event.objects.filter(type="deposit.created").count() == 2


def test_only_a_difference_that_could_be_a_fee_is_confirmed(night):
    PointOfSale(StoreFactory(funding="direct")).sold(900)
    on(night, 4)
    deposit, now = Deposit.objects.get(), night.clock.now()

    for slip in (deposit.amount * 100, deposit.amount // 10, -deposit.amount):
        with pytest.raises(Refusal, match="up to a tenth"):
            confirm_received(deposit, slip, by="fran", now=now)
    confirm_received(deposit, deposit.amount - 7, by="fran", now=now)

    assert Deposit.objects.values_list("state", "amount_received", "confirmed_by").get() == (
        "paid",
        deposit.amount - 7,
        "fran",
    )
    assert not failed_checks()


def test_a_store_that_cannot_be_read_stops_only_its_own_deposit(night):
    broken, sound = (PointOfSale(StoreFactory()) for _ in range(2))
    broken.sold(1000)
    sound.sold(2000)
    night.passes()
    deposit_items.gather(now=night.clock.now())
    night.clock.advance(days=1)
    move_to = "UPDATE merchants_merchant SET time_zone = %s WHERE id = %s"

    execute(move_to, ["Mars/Olympus", broken.store.id])
    for _ in range(2):
        make_deposits(now=night.clock.now())
    alert = Alert.objects.get(cleared_at=None)
    assert [each[2] for each in deposits()] == [1930]
    assert (alert.kind, alert.subject) == ("deposits_stopped", broken.store.id)
    assert "Mars/Olympus" in alert.detail

    execute(move_to, ["America/Los_Angeles", broken.store.id])
    make_deposits(now=night.clock.now())
    assert [each[2] for each in deposits()] == [1930, 950]
    assert not Alert.objects.filter(cleared_at=None)
    assert not failed_checks()


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("posted", "bearer", "held"),
    [
        (0, "merchant_payable", 200),
        (0, "settlement_loss", 300),
        (600, "merchant_payable", 260),
        (600, "settlement_loss", 300),
    ],
)
def test_a_reserve_is_held_only_on_sales_that_the_store_is_paid_for(
    pos, night, posted, bearer, held
):
    Terms.objects.create(merchant=pos.store, reserve_basis_points=1000)
    kept, lost = pos.sold(2000), pos.sold(1000)
    bring(result(file_and_send(night.clock).id, line(kept, 2000), line(lost, posted)))
    write_off("amount_mismatch", bearer)

    night.clock.advance(days=1)
    rounds.work_out(now=night.clock.now())

    assert Deposit.objects.get().reserve_held == -held
    assert not failed_checks()


def test_a_deposit_is_not_held_for_a_debt_that_the_next_deposit_covers(pos, night, banks):
    account = open_account(banks, pos.store)
    bank_accounts.mark_paused(account, "New details are awaited.")
    sold = pos.sold(10000)
    on(night, 3)
    pos.sold(5000)
    on(night, 4)
    charge_back(sold, 100)

    bank_accounts.resume(account, decided())
    night.funds()

    assert deposits()[0][1] == "sent"


def test_a_deposit_is_not_held_for_a_refund_that_is_due_the_next_day(pos, night, banks):
    open_account(banks, pos.store)
    Terms.objects.create(merchant=pos.store, delay_days=4)
    sold = pos.sold(40000)
    on(night, 3)
    ok(pos.refund(sold, 100), 201)

    for day in (4, 5, 8):
        on(night, day)

    assert deposits()[0][:2] == (8, "sent")


def work_out_on(clock, *days):
    for day in days:
        clock.set(datetime(2026, 6, day, 20, tzinfo=UTC))
        rounds.work_out(now=clock.now())


def test_each_sale_of_a_payout_is_funded_by_its_own_date_and_its_refunds_at_once(payer, pos, clock):
    older = pos.sold(1000)
    clock.advance(days=1)
    newer = pos.sold(2000)
    clock.advance(days=1)
    refund = ok(pos.refund(older, 100), 201)

    payer.pay(row("sale", older, 1000), row("sale", newer, 2000), row("refund", refund, -100))
    work_out_on(clock, 4, 5, 8)

    funded = [(day, parts.get("sales"), parts.get("refunds")) for day, _, _, parts in deposits()]
    assert funded[:2] == [(4, 1000, -100), (5, 2000, None)]
    assert not failed_checks()


def test_a_reserve_is_held_once_on_a_sale_that_is_rejected_and_sent_again(pos, banks, clock):
    def settle(*sales):
        part = file_and_send(clock)
        bring(result(part.id, *(line(each, each["amount_captured"]) for each in sales)))
        return part

    Terms.objects.create(merchant=pos.store, reserve_basis_points=1000)
    open_account(banks, pos.store)
    part = settle(sold := pos.sold(10_000))
    work_out_on(clock, 4)
    bring(result(part.id, line(sold, 10_000, "rejected"), sequence=2))
    work_out_on(clock, 5)
    resolutions.send_line_again(raised("rejected"), decided())
    settle(sold, pos.sold(5000))
    work_out_on(clock, 9)
    settle(pos.sold(2000))
    work_out_on(clock, 11)

    assert [each.amount for each in Reserve.objects.order_by("pk")] == [1000, 500, 200]
    assert not failed_checks()


def test_a_debt_that_keeps_growing_is_as_old_as_its_start(pos, night, banks):
    open_account(banks, pos.store)
    sale = pos.sold(90000)
    on(night, 4)
    for day in (8, 15, 22, 29):
        ok(pos.refund(sale, 10000), 201)
        on(night, day)

    rounds.watch(now=night.clock.now())

    assert Alert.objects.filter(kind="store_in_debt").exists()
