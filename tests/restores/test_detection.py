"""A disk that has been rolled back, or a copy of the machine, is noticed without being told."""

import pytest
from urllib3 import HTTPResponse

from acquirers.services import http_request
from core.db import restores
from core.db.sql import execute
from core.models import Lineage
from funding.models import Payout
from payments.models import Payment
from settlement.batches import claims, planner
from settlement.delivery import transmission
from settlement.models import Part
from tests.support.books import failed_checks, open_exceptions
from tests.support.funding import on, open_account
from tests.support.point_of_sale import ok
from tests.support.restores import act, look, reconcile, resume, start

pytestmark = pytest.mark.slow


def why_paused():
    assert restores.is_paused()
    return Lineage.objects.latest("pk").reason


def record_payout(client, payout, amount, *, total=None):
    table = f"Store;Amount;Reference\n\n{payout.merchant_id.upper()};{amount};{payout.reference}\n"
    typed = {"file": table, "total": total or amount, "paid_on": "2026-06-04"}
    return act(client, "record_payouts", payout.file_id, **typed)


def test_a_restart_in_the_middle_of_trade_pauses_nothing(lane, banks, night, disk, clock):
    look()
    open_account(banks, lane.store)
    ok(lane.refund(lane.sold(500, tip=2000), 100), 201), ok(lane.cancel(lane.held()))
    assert lane.hold(300, "tok_lost_hold").status_code == 504
    start()
    on(night, 3), on(night, 4)

    start()

    assert (restores.is_paused(), len(banks.payouts())) == (False, 1)


def test_stored_files_that_are_newer_than_the_database_pause_till(pos, disk):
    with disk.unnoticed():
        look()

    look()

    assert "newer than the database" in why_paused()
    resume(), look(), look()
    assert not restores.is_paused()


def test_a_sale_that_only_the_acquirer_remembers_pauses_till_as_it_starts(lane, disk):
    with disk.unnoticed(files_too=True):
        sold = lane.sold(500)

    start()

    assert "which the database lacks" in why_paused()
    assert lane.read(sold)["state"] == "captured"


def test_an_acquirer_that_is_down_at_the_start_is_asked_until_it_answers(pos, banks, disk, clock):
    with disk.unnoticed(files_too=True):
        sold = pos.sold(500)
    clock.advance(hours=3)
    banks.set(mode="down")
    start(), look()
    assert not restores.is_paused()

    banks.set(mode="up")
    look()

    assert (restores.is_paused(), pos.read(sold)["state"]) == (True, "captured")


@pytest.mark.parametrize("is_noticed_at_start", [True, False])
def test_a_night_that_the_whole_machine_has_forgotten_is_neither_filed_nor_paid_twice(
    lane, banks, night, disk, finance, is_noticed_at_start
):
    on(night, 2)
    open_account(banks, lane.store)
    ok(lane.refund(lane.sold(10_000), 1000), 201)
    with disk.unnoticed(files_too=True):
        on(night, 3), on(night, 4)
        paid, payout = banks.payouts(), Payout.objects.get()
    if is_noticed_at_start:
        start()
    else:
        on(night, 5)
        assert Part.objects.get().stopped_by == "unknown_file"
        look()
    assert "part_" in why_paused()

    assert "1 are open" in reconcile()
    record_payout(finance(), payout, "87,70")
    resume()
    on(night, 8), on(night, 9)

    assert banks.payouts() == paid == [10_000 - 1000 - 230]
    assert (banks.books()["filed_sales"], banks.books()["filed_refunds"]) == (10_000, 1000)
    assert Payment.objects.get().state == "settled"
    assert (open_exceptions(), failed_checks()) == ([], set())


def test_a_payout_file_is_held_back_while_the_bank_has_one_that_till_has_forgotten(
    pos, banks, night, disk, finance
):
    on(night, 2)
    open_account(banks, pos.store)
    pos.sold(10_000)
    on(night, 3)
    with disk.unnoticed(files_too=True):
        on(night, 4)
        payout = Payout.objects.get()
    on(night, 5)
    look()
    assert "pof_" in why_paused()

    reconcile()
    assert "not the total" in record_payout(finance(), payout, "977.00", total="97.70")
    record_payout(finance(), payout, "97.70")
    resume()
    pos.sold(1000)
    for day in (8, 9, 10):
        on(night, day)

    assert (banks.payouts(), open_exceptions(), failed_checks()) == ([9770, 950], [], set())


@pytest.mark.parametrize(("status", "state"), [(404, "result_applied"), (500, "uploaded")])
def test_a_file_waits_for_a_list_that_fails_but_not_for_one_that_is_not_offered(
    pos, night, monkeypatch, status, state
):
    def request(acquirer, method, path, **options):
        is_list = (method, path) == ("GET", "files")
        return (
            HTTPResponse(status=status)
            if is_list
            else http_request(acquirer, method, path, **options)
        )

    monkeypatch.setattr("settlement.transports.http.http_request", request)
    pos.sold(500)

    night.passes()

    assert Part.objects.get().state == state


def test_a_stored_file_that_left_in_the_gap_does_not_leave_again(lane, banks, night, disk, clock):
    lane.sold(500)
    clock.advance(days=1)
    planner.plan(now=clock.now()), claims.claim_next_part(now=clock.now())
    transmission.send_file(
        part := Part.objects.get(),
        lambda into: transmission.render(part, into),
        None,
        now=clock.now(),
    )
    Part.objects.update(due_at=clock.now())
    with disk.unnoticed(files_too=True):
        night.work()

    night.work()

    assert (Part.objects.get().state, banks.books()["filed_sales"]) == ("ack_receipt", 500)


@pytest.mark.parametrize(("started", "is_paused"), [(0, False), (1, True)])
def test_only_the_server_that_was_promoted_can_say_that_it_lost_nothing(disk, started, is_paused):
    system, table, _ = Lineage.objects.get().copy.split()
    Lineage.objects.create(copy=f"{system} {table} 00000000", vouched_for_by="test", reason="")
    second = f"floor(extract(epoch FROM pg_postmaster_start_time())) - {started}"
    execute(f"SELECT set_config('till.whole_timeline', '00000000 ' || {second}, false)")

    restores.record_whole_copy()
    execute("RESET till.whole_timeline")

    assert restores.is_paused() == is_paused
