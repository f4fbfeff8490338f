"""No file or payout goes twice after a real dump is restored into a new database."""

import shutil
from contextlib import contextmanager

import pytest
from django.core.management import CommandError
from django.db import connection

from core.db import restores
from core.db.sql import execute
from core.refusals import Refusal
from funding import rounds
from funding.models import PayoutFile
from funding.payouts import bank_accounts, withdrawals
from payments.models import Payment, Refund
from settlement.batches import claims, planner
from settlement.exceptions import resolutions
from settlement.models import Part
from stack import dumps
from stack.home import Home
from tests.support import stripe
from tests.support.books import balances, failed_checks, open_exceptions
from tests.support.factories import StoreFactory
from tests.support.funding import on, open_account
from tests.support.night import Night
from tests.support.point_of_sale import PointOfSale, ok, problem
from tests.support.restores import close, database_url, reconcile, resume, use_database
from tests.support.results import bring, file_and_send, line, result
from worklist.exceptions import Decision
from worklist.models import WorkException

pytestmark = pytest.mark.slow


@pytest.fixture
def forgetting(tmp_path):
    """Back up on the way in, and restore on the way out."""
    home, name = Home(tmp_path), connection.settings_dict["NAME"]

    @contextmanager
    def gap():
        dumps.back_up(home, database_url(), tmp_path / "backup")
        yield
        execute(f"CREATE DATABASE {name}_restored")
        use_database(f"{name}_restored")
        dumps.restore(home, database_url(), tmp_path / "backup")

    restores.begin_lineage()
    yield gap
    use_database(name)
    execute(f"DROP DATABASE IF EXISTS {name}_restored (FORCE)")


def test_after_a_restore_taps_go_on_and_all_that_could_repeat_itself_waits(
    pos, banks, night, recover, forgetting, tmp_path
):
    sold, _ = pos.sold(500), pos.held(token="tok_mastercard")
    with forgetting():
        night.passes()
        shutil.rmtree(tmp_path / "files")

    pos.sold(300, "tok_visa__2")
    assert problem(pos.refund(sold, 100)) == (503, "service_unavailable")
    recover(days=1)
    night.passes()

    assert not Part.objects.exists()
    assert banks.books("tok_mastercard") == {"open_holds": 1}
    assert banks.books() == {"captured": 500, "filed_sales": 500}


@pytest.mark.parametrize("acquirer", ["harbor", "summit"])
def test_a_restore_to_before_the_night_sends_no_file_or_payout_twice(
    banks, night, forgetting, acquirer
):
    on(night, 2)
    pos = PointOfSale(StoreFactory(with_route__primary_id=acquirer))
    open_account(banks, pos.store)
    ok(pos.refund(pos.sold(10_000), 1000), 201)
    held = pos.held(500)
    with forgetting():
        pos.capture(held, tip=400)
        for day in (3, 4):
            on(night, day)
        paid, books = banks.payouts(), balances()

    resume()
    for day in (5, 8, 9, 10):
        on(night, day)

    assert banks.payouts() == paid == [10_900 - 1000 - 230 - 48]
    assert banks.books() == {
        "captured": 10_900,
        "filed_sales": 10_900,
        "refunded": 1000,
        "filed_refunds": 1000,
    }
    assert balances() == books
    assert {*Payment.objects.values_list("state", flat=True)} == {"settled"}
    assert (open_exceptions(), failed_checks()) == ([], set())


def test_files_that_were_about_to_be_sent_wait_for_their_receipts(banks, night, clock, forgetting):
    on(night, 2)
    pos = PointOfSale(StoreFactory(with_route__primary_id="summit"))
    open_account(banks, pos.store)
    pos.sold(10_000)
    on(night, 3)
    pos.sold(500)
    clock.advance(days=1)
    planner.plan(now=clock.now())
    claims.claim_next_part(now=clock.now())
    rounds.work_out(now=clock.now())
    assert PayoutFile.objects.get().state == Part.objects.latest("pk").state == "writing"
    with forgetting():
        night.work(), night.funds()

    with pytest.raises(Refusal, match="may have gone out"):
        withdrawals.withdraw(
            PayoutFile.objects.get(), Decision(by="ops", reason="r", now=clock.now())
        )
    resume()
    night.work(), night.funds()

    assert (banks.payouts(), banks.books()["filed_sales"]) == ([9770], 10_500)
    assert (PayoutFile.objects.get().state, failed_checks()) == ("ack_receipt", set())


def test_a_restore_never_overwrites_a_database(tmp_path):
    dumps.back_up(Home(tmp_path), database_url(), tmp_path / "backup")

    with pytest.raises(Exception, match="not empty"):
        dumps.restore(Home(tmp_path), database_url(), tmp_path / "backup")


def days(night, *numbers):
    for day in numbers:
        on(night, day)


def resume_despite_losses():
    """Closing some exceptions may bring on those that waited behind them."""
    with pytest.raises(CommandError, match="lost_in_restore"):
        resume()
    while "lost_in_restore" in reconcile():
        close("lost_in_restore")
    resume()


@pytest.mark.parametrize("days_later", [0, 1])
def test_a_night_that_ran_before_the_restore_was_noticed_files_each_sale_once(
    pos, banks, night, forgetting, clock, days_later
):
    pos.sold(500)
    with forgetting():
        night.passes()
    restores.resume(by="test", reason="A snapshot leaves no trace.")
    clock.advance(days=days_later)
    night.work()
    assert Part.objects.get().stopped_by == "unknown_file"

    restores.pause(by="test", reason="It was a snapshot.")
    resume()
    night.passes()

    assert (Payment.objects.get().state, banks.books()["filed_sales"]) == ("settled", 500)
    assert (open_exceptions(), failed_checks()) == ([], set())


def test_a_line_that_was_sent_again_in_the_gap_cannot_be_sent_a_third_time(
    pos, night, forgetting, clock
):
    sold = pos.sold(500)
    bring(result(file_and_send(clock).id, line(sold, 500, "rejected")))
    with forgetting():
        decision = Decision(by="ops", reason="Try again.", now=clock.now())
        resolutions.send_line_again(WorkException.objects.get(), decision)
        file_and_send(clock)

    reconcile()

    assert Payment.objects.get().batch_part_id == Part.objects.latest("pk").pk
    assert (open_exceptions(), failed_checks()) == ([], set())


def test_a_banks_copy_of_a_part_is_rebuilt_after_the_rest_of_its_batch(
    pos, banks, night, forgetting, settings, tmp_path
):
    settings.PART_MAX_LINES = 1
    pos.sold(500), pos.sold(300)
    with forgetting():
        night.passes()
    [second] = (tmp_path / "files").rglob("part_2.*")
    second.rename(tmp_path / "at the bank")
    banks.set(lists_records=False)
    reconcile(), close("records_needed"), close("lost_in_restore"), reconcile()

    (tmp_path / "at the bank").rename(second)
    resume()
    night.passes()

    assert {*Payment.objects.values_list("state", flat=True)} == {"settled"}
    assert (banks.books()["filed_sales"], failed_checks()) == (800, set())


def test_payouts_to_an_account_and_a_store_that_were_lost_do_not_pause_till_for_ever(
    banks, night, forgetting, clock
):
    on(night, 2)
    pos = PointOfSale(StoreFactory())
    open_account(banks, pos.store)
    pos.sold(10_000)
    with forgetting():
        clock.advance(hours=1)
        open_account(banks, pos.store, number="55550000")
        open_account(banks, (newcomer := PointOfSale(StoreFactory())).store)
        newcomer.sold(2000)
        days(night, 3, 4)
        paid = banks.payouts()

    resume_despite_losses()
    days(night, 5, 8)

    assert (len(paid), banks.payouts(), failed_checks()) == (2, paid, set())


def test_a_payout_file_whose_name_a_forgotten_one_has_goes_before_a_person(
    banks, night, forgetting, clock
):
    on(night, 2)
    pos = PointOfSale(StoreFactory())
    open_account(banks, pos.store)
    pos.sold(10_000)
    on(night, 3)
    with forgetting():
        on(night, 4)
    restores.resume(by="test", reason="A snapshot leaves no trace.")
    on(night, 5)
    assert PayoutFile.objects.get().stopped_by == "unknown_file"

    restores.pause(by="test", reason="It was a snapshot.")
    resume_despite_losses()
    on(night, 8)

    assert banks.payouts() == [9770]


def test_a_refund_that_stripe_failed_in_the_gap_is_taken_back(forgetting, clock):
    with stripe.running() as fake:
        night, pos = (
            Night(clock),
            PointOfSale(StoreFactory(with_route__primary_id=fake.acquirer.id)),
        )
        ok(pos.refund(pos.sold(1000, fake.good_token()), 400), 201)
        with forgetting():
            fake.fail_refund(Refund.objects.get().provider_ref)
            clock.advance(days=1)
            fake.pay_out()
            night.work()

        resume()
        night.passes()

    assert (Refund.objects.get().state, failed_checks()) == ("failed", set())


def test_a_lost_sale_that_its_reader_repeats_is_not_filed_again(pos, banks, night, forgetting):
    with forgetting():
        ok(pos.sale(300, key="first"), 201)
        night.passes()
    ok(pos.sale(300, key="first"), 201)

    resume()
    night.passes()

    assert (banks.books(), failed_checks()) == ({"captured": 300, "filed_sales": 300}, set())
    assert [kind for kind, _ in open_exceptions()] == ["extra_theirs", "missing_theirs"]


@pytest.mark.parametrize("is_file_in_backup", [False, True])
def test_a_payout_file_that_was_recalled_in_the_gap_stays_withdrawn(
    banks, night, forgetting, clock, is_file_in_backup
):
    on(night, 2)
    paused, other = (PointOfSale(StoreFactory()) for _ in range(2))
    account, _ = (open_account(banks, each.store) for each in (paused, other))
    paused.sold(1000), other.sold(2000)
    on(night, 3)
    clock.advance(days=1)
    if is_file_in_backup:
        rounds.work_out(now=clock.now())
    with forgetting():
        rounds.work_out(now=clock.now())
        bank_accounts.pause(account, "Fraud.", now=clock.now())
        night.funds()

    resume()
    days(night, 5, 8)

    assert PayoutFile.objects.earliest("pk").state == "withdrawn"
    assert (banks.payouts(), failed_checks()) == ([1930], set())


def test_a_store_that_was_added_and_paid_in_the_gap_is_not_paid_again(pos, banks, night, disk):
    on(night, 2)
    open_account(banks, pos.store)
    with disk.forgetting():
        open_account(banks, (newcomer := PointOfSale(StoreFactory(id="store_new"))).store)
        newcomer.sold(10_000)
        days(night, 3, 4)
    reconcile()

    open_account(banks, StoreFactory(id="store_new"))
    resume_despite_losses()
    days(night, 5, 8, 9)

    assert (banks.payouts(), open_exceptions(), failed_checks()) == ([9770], [], set())
