from datetime import datetime, time
from zoneinfo import ZoneInfo

import pytest
from django.conf import settings as django_settings
from django.core.files.storage import default_storage

from payments.models import Payment
from settlement.models import Batch, Line, Part
from tests.support.books import assert_refused, balances, events, failed_checks, open_exceptions
from tests.support.factories import StoreFactory
from tests.support.faults import together
from tests.support.point_of_sale import Caller, PointOfSale, ok, problem

PACIFIC = ZoneInfo("America/Los_Angeles")


def run(**body):
    return Caller(django_settings.INTERNAL_TOKEN).post("/internal/settlement/run", **body)


def paths():
    return sorted(Part.objects.values_list("path", flat=True))


def test_the_night_files_a_sale_and_the_banks_result_settles_it(pos, night, banks):
    sold = pos.sold(475, tip=100)
    night.passes()

    part, reference = Part.objects.get(), Payment.objects.get().provider_ref
    assert (part.path, part.state) == ("harbor/2026-06-02/shard_0/part_1.csv", "result_applied")
    assert default_storage.open(part.path).read().decode().splitlines() == [
        f"header,{part.id},{part.batch_id},2026-06-02,USD,0,1",
        f"sale,{sold['payment_id']},{pos.store.id},{reference},575,100,2026-06-02",
        "trailer,1,575,0,0",
    ]
    assert part.receipt
    assert pos.read(sold)["state"] == "settled"
    assert balances() == {"acquirer_receivable": 575, "merchant_payable": -533, "fee_revenue": -42}
    assert banks.books() == {"captured": 575, "filed_sales": 575}
    assert events()[-1] == "payment.settled"
    assert not failed_checks()


def test_nothing_is_filed_before_the_cutoff_and_a_missed_tick_loses_nothing(pos, night, clock):
    sold = pos.sold()
    clock.set(datetime(2026, 6, 2, 21, 50, tzinfo=PACIFIC))
    night.work()
    assert paths() == []

    clock.set(datetime(2026, 6, 3, 3, tzinfo=PACIFIC))
    tomorrows = pos.sold()
    night.work()

    assert [pos.read(each)["state"] for each in (sold, tomorrows)] == ["settled", "captured"]


def test_a_missed_night_goes_out_with_the_next(pos, night, clock):
    pos.sold()
    clock.advance(days=1)
    pos.sold()
    night.passes()

    assert paths() == ["harbor/2026-06-03/shard_0/part_1.csv"]
    assert Part.objects.get().sales_count == 2


@pytest.mark.slow
@pytest.mark.parametrize("cutoff", [time(22), time(1, 30), time(2, 30)])
@pytest.mark.parametrize("eve", [(2026, 3, 7), (2026, 10, 31)])
def test_across_a_clock_change_every_sale_is_filed_once_under_its_date(night, banks, cutoff, eve):
    pos = PointOfSale(StoreFactory(cutoff=cutoff))
    night.clock.set(datetime(*eve, 21, 15, tzinfo=PACIFIC))
    for _ in range(14):
        pos.sold(100)
        night.clock.advance(minutes=30)
        night.tick()
    night.passes()

    dates = Line.objects.values_list("business_date", "part__batch__business_date")
    assert len(set(dates)) == 2
    assert all(own == filed for own, filed in dates)
    assert banks.books() == {"captured": 1400, "filed_sales": 1400}


def test_a_sale_refunded_in_full_still_goes_out_with_its_refund(pos, night, banks):
    sold = pos.sold(475)
    pos.refund(sold, 475)
    night.passes()

    payment = pos.read(sold)
    assert (payment["state"], payment["refunds"][0]["state"]) == ("refunded", "settled")
    assert set(banks.books().values()) == {475}
    assert len(banks.books()) == 4
    assert not failed_checks()


def test_a_later_refund_goes_out_as_a_credit_line_of_its_own_night(pos, night):
    sold = pos.sold(475)
    night.passes()
    pos.refund(sold, 100)
    night.passes()

    part = Part.objects.latest("pk")
    assert (part.sales_count, part.refunds_count, part.refunds_total) == (0, 1, 100)
    assert balances()["acquirer_receivable"] == 375
    assert not failed_checks()


def test_parts_are_split_by_acquirer_currency_shard_and_size(store, night, settings):
    settings.PART_MAX_LINES = 2
    for options in ({"shard": 1}, {"currency": "EUR"}, {"with_route__primary_id": "summit"}):
        PointOfSale(StoreFactory(**options)).sold()
    for _ in range(3):
        PointOfSale(store).sold()
    night.passes()

    assert paths() == [
        *(f"harbor/2026-06-02/shard_0/part_{number}.csv" for number in (1, 2, 3)),
        "harbor/2026-06-02/shard_1/part_1.csv",
        "summit/2026-06-02/shard_0/part_1.txt",
    ]
    assert Batch.objects.filter(closed_at__isnull=False).count() == 3
    assert set(Payment.objects.values_list("state", flat=True)) == {"settled"}


def test_stores_in_different_zones_share_one_batch(pos, night, clock):
    pos.sold()
    PointOfSale(StoreFactory(time_zone="America/New_York")).sold()
    for hour in (19, 22):
        clock.set(datetime(2026, 6, 2, hour, 1, tzinfo=PACIFIC))
        night.work()

    assert Batch.objects.get().parts.count() == 2


@pytest.mark.parametrize(("currency", "amount"), [("JPY", 500), ("KWD", 1250)])
def test_an_amount_is_the_same_in_api_ledger_and_file(night, currency, amount):
    sold = PointOfSale(StoreFactory(currency=currency)).sold(amount)
    night.passes()

    assert sold["amount_captured"] == balances(currency=currency)["acquirer_receivable"] == amount
    assert f"trailer,1,{amount},0,0" in default_storage.open(paths()[0]).read().decode()


def test_workers_that_run_at_once_send_each_sale_once(pos, night, banks, settings):
    settings.PART_MAX_LINES = settings.RESULT_CHUNK_LINES = 2
    for _ in range(7):
        pos.sold(100)
    night.clock.advance(days=1)

    together(*[night.work] * 4)
    night.work()

    assert banks.books() == {"captured": 700, "filed_sales": 700}
    assert (balances()["acquirer_receivable"], open_exceptions()) == (700, [])
    assert not failed_checks()


def test_a_run_files_an_open_day_only_with_close_early(pos, night):
    sold = pos.sold()
    ok(run(business_date="2026-06-02"), 202)
    night.work()
    assert paths() == []

    ok(run(business_date="2026-06-02", close_early=True), 202)
    later = pos.sold()
    night.work()

    assert [pos.read(each)["state"] for each in (sold, later)] == ["settled", "captured"]
    assert later["business_date"] == "2026-06-02"


def test_running_twice_changes_nothing_and_late_lines_join_the_next_batch(pos, night, banks):
    pos.sold(100)
    for _ in range(2):
        run(business_date="2026-06-02", close_early=True)
        night.work()
    assert len(paths()) == 1

    pos.sold(100)
    night.passes()

    assert sorted(Batch.objects.values_list("number", flat=True)) == [1, 2]
    assert banks.books()["filed_sales"] == 200


def test_a_runs_key_is_replayed_and_cannot_be_reused():
    first, again = (run(business_date="2026-06-02", key="k") for _ in range(2))

    assert (again.content, again["Idempotent-Replayed"]) == (first.content, "true")
    assert problem(run(business_date="2026-06-03", key="k")) == (422, "idempotency_key_reused")
    assert problem(run(business_date="June")) == (400, "invalid_request")


@pytest.mark.parametrize("day", ["0001-01-01", "9999-12-31"])
def test_a_run_for_a_far_date_does_not_stop_the_night(pos, night, day):
    sold = pos.sold()
    run(business_date=day, close_early=True)
    night.passes()

    assert pos.read(sold)["state"] == "settled"


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("sql", "message"),
    [
        (
            "INSERT INTO settlement_line (part_id, merchant_id, kind, source_id, provider_ref,"
            " currency, amount, tip, business_date) SELECT 'other', merchant_id, kind, source_id,"
            " provider_ref, currency, amount, tip, business_date FROM settlement_line",
            "one_live_line",
        ),
        ("UPDATE settlement_line SET amount = 1", "cannot change"),
        ("UPDATE settlement_line SET status = 'filed'", "cannot change"),
        ("UPDATE settlement_part SET sha256 = 'other'", "cannot change"),
        ("UPDATE settlement_part SET state = 'uploaded'", "illegal move"),
        ("UPDATE settlement_batch SET closed_at = NULL", "cannot change"),
    ],
)
def test_raw_sql_cannot_rewrite_the_night(pos, night, sql, message):
    pos.sold()
    night.passes()

    assert_refused(sql, message)
