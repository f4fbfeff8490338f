import pytest

from core.refusals import Refusal
from payments.models import Payment, Refund
from settlement.models import Channel, Manifest, Part
from tests.support.books import balances, failed_checks, open_exceptions
from tests.support.results import bring, line, result


@pytest.fixture(autouse=True)
def harbor_settles_by_itself(banks):
    Channel.objects.create(acquirer_id="harbor", settles_itself=True)


def theirs(payment):
    return Payment.objects.get(pk=payment["payment_id"]).provider_ref


def report(clock, name, *lines, **options):
    return result(name, *lines, report=f"USD,{clock.now().isoformat()}", **options)


def test_no_file_is_built_and_the_banks_report_is_reconciled_like_a_result(
    pos, night, banks, clock, settings
):
    settings.RESULT_CHUNK_LINES = 2
    good, short, left_out = (pos.sold(500) for _ in range(3))
    pos.refund(good, 100)
    night.passes()
    assert (Part.objects.count(), "filed_sales" in banks.books()) == (0, False)
    just_now = pos.sold(500)
    credit = ("refund", Refund.objects.get().provider_ref, "accepted", 100)
    lines = [line(theirs(good), 500), line(theirs(short), 400), credit, line("H404", 9)]
    assert "2 settled" in bring(report(clock, "batch-7", *lines), dry_run=True)

    said = bring(report(clock, "batch-7", *lines))
    night.work()

    assert "1 amount_mismatch, 1 extra_theirs, 2 settled" in said
    assert [pos.read(each)["state"] for each in (good, just_now)] == ["settled", "captured"]
    assert open_exceptions() == [
        ("amount_mismatch", short["payment_id"]),
        ("extra_theirs", "H404"),
        ("missing_theirs", left_out["payment_id"]),
    ]
    assert (balances()["acquirer_receivable"], Manifest.objects.count()) == (400, 0)
    assert not failed_checks()


def test_a_sale_that_one_report_leaves_out_settles_with_the_next_and_only_once(pos, clock):
    sold = pos.sold(500)
    clock.advance(hours=10)
    bring(report(clock, "batch-1"))
    assert open_exceptions() == [("missing_theirs", sold["payment_id"])]

    bring(report(clock, "batch-2", line(theirs(sold), 500)))
    assert open_exceptions() == []
    bring(report(clock, "batch-3", line(theirs(sold), 500)))

    assert open_exceptions() == [("extra_theirs", sold["payment_id"])]
    assert balances()["acquirer_receivable"] == 500
    assert not failed_checks()


@pytest.mark.parametrize("header", [",", "USD,", "USD,2026-06-01 22:00", "USD,2036-06-01T22:00Z"])
def test_a_report_must_say_its_currency_and_exactly_when_it_closed(clock, header):
    with pytest.raises(Refusal, match="closed_at"):
        bring(result("batch-1", report=header))
