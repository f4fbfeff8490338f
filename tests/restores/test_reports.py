"""Where an acquirer lists nothing, staff bring its report, and finish what that leaves unproved."""

from datetime import UTC, datetime
from io import BytesIO
from zoneinfo import ZoneInfo

import pytest

from acquirers.records import ReportStyle, read_report
from core.db import restores
from core.files.tables import UnreadableFile
from operations.models import Gap
from payments.models import AcquirerRecord, Payment, Refund
from settlement.models import Part
from tests.support.books import failed_checks, guards_off, open_exceptions
from tests.support.factories import StoreFactory
from tests.support.point_of_sale import PointOfSale, ok, problem
from tests.support.restores import act, close, look, reconcile, resume, upload_report
from tests.support.shops import Shop

CLEAN = "type,hold_ref,amount,currency,at,last4\ncapture,H1,1234.50,USD,2026-06-02T19:00:00Z,0042\n"
STYLE = ReportStyle(has_minor_units=False, time_zone=ZoneInfo("Europe/Berlin"))


def read(text, style=STYLE):
    return list(read_report(BytesIO(text.encode()), style))


def report(*rows):
    """As an acquirer that knows nothing of Till's ids would give it."""
    return "type,hold_ref,reference,amount,currency,at,token\n" + "\n".join(map(",".join, rows))


def row_of(kind, payment, amount, reference=""):
    stored = Payment.objects.get(pk=payment["payment_id"])
    at = stored.created_at.isoformat()
    return kind, stored.provider_ref, reference, amount, "USD", at, stored.token


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeffReport of June\r\n\r\nType;Hold ref;Amount;Currency;At;Last4\r\n"
        "Sale;H1;1234,5;usd;02.06.2026 21:00:00;42\r\n;;;;;\r\n",
        "LAST4\tAT\tCURRENCY\tAMOUNT\tHOLD_REF\tTYPE\n"
        "0042\t2026/6/2 21:00\t840\t$1,234.50\tH1\tCAPTURE",
    ],
)
def test_a_report_reads_the_same_however_it_was_saved(saved):
    assert read(saved) == read(CLEAN)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("capture", "fee", "type is 'fee'"),
        ("H1", "1.23457E+11", "a spreadsheet has taken it for a number"),
        ("H1", "615319000587.0", "a spreadsheet has taken it for a number"),
        ("capture", "refund", "reference is empty"),
        ("1234.50", "12.345", "amount is '12.345'"),
        ("1234.50", "-5.00", "amount is '-5.00'"),
        ("2026-06-02T19:00:00Z", "06/02/2026 19:00", "at is '06/02/2026 19:00'"),
        ("2026-06-02T19:00:00Z", "2026-06-02", "at is '2026-06-02'"),
        ("USD", "US$", "currency is 'US\\$'"),
    ],
)
def test_a_row_that_is_unclear_is_refused_with_its_line_and_cause(old, new, cause):
    with pytest.raises(UnreadableFile, match=f"Line 2: .*{cause}"):
        read(CLEAN.replace(old, new))


def test_a_card_number_in_a_report_is_not_taken_for_a_token():
    [record] = read(CLEAN.replace("last4", "token").replace("0042", "4111111111111111"))

    assert record.token is None


@pytest.mark.slow
def test_an_uploaded_report_and_the_stored_files_together_rebuild_the_gap(
    pos, banks, night, disk, finance
):
    known = pos.sold(700)
    with disk.forgetting():
        filed = pos.sold(400, tip=100)
        night.passes()
        sold = ok(pos.sale(300, "tok_visa__2", key="unfiled"), 201)
        ok(pos.refund(known, 200), 201)
        table = report(
            row_of("sale", known, "7.00"),
            row_of("sale", filed, "5.00"),
            row_of("sale", sold, "3.00"),
            row_of("refund", known, "-2.00", Refund.objects.get().provider_ref),
        )
    banks.set(lists_records=False)
    assert "Harbor does not list its records" in reconcile()

    said = upload_report(finance(), "harbor", table, store=pos.store.id, dry_run=True)
    assert "capture $15.00; refund $2.00" in said
    for _ in range(2):
        upload_report(finance(), "harbor", table, store=pos.store.id)
    resume()

    assert pos.read(filed)["tip"] == 100
    assert problem(pos.sale(300, "tok_visa__2", key="unfiled")) == (409, "invalid_state")
    night.passes()
    assert banks.books() == {
        **dict.fromkeys(("captured", "filed_sales"), 1200),
        **dict.fromkeys(("refunded", "filed_refunds"), 200),
    }
    assert banks.books("tok_visa__2") == {"captured": 300, "filed_sales": 300}
    assert (open_exceptions(), failed_checks()) == ([], set())
    assert "bank.csv" in finance().get(f"/admin/operations/gap/{Gap.objects.get().pk}/change/").text


@pytest.mark.slow
def test_more_than_any_tip_could_be_is_taken_for_a_raised_tab(pos, banks, disk, finance):
    tab, tipped = pos.held(1000), pos.held(1000)
    with disk.forgetting():
        ok(pos.raise_hold(tab, 9000)), ok(pos.capture(tab)), ok(pos.capture(tipped, tip=200))
        table = report(row_of("sale", tab, "90.00"), row_of("sale", tipped, "12.00"))
    banks.set(lists_records=False)
    reconcile(), upload_report(finance(), "harbor", table), resume()

    totals = [(each["amount_captured"], each["tip"]) for each in map(pos.read, (tab, tipped))]
    assert (totals, failed_checks()) == ([(9000, 0), (1200, 200)], set())


@pytest.mark.slow
def test_a_report_that_comes_after_the_resume_still_rebuilds_its_sales(
    pos, banks, night, disk, finance
):
    with disk.forgetting():
        table = report(row_of("sale", pos.sold(300), "3.00"))
    banks.set(lists_records=False)
    reconcile(), close("records_needed"), resume()
    night.clock.advance(hours=5)
    restores.pause(by="test", reason="Another."), reconcile(), close("records_needed"), resume()

    assert "no record from the gap" in upload_report(finance(), "harbor", CLEAN.replace("26", "25"))
    upload_report(finance(), "harbor", table)
    look()
    assert "done" in act(
        finance(), "rebuild_record", AcquirerRecord.objects.get().id, store=pos.store.id
    )
    night.passes()

    assert banks.books() == {"captured": 300, "filed_sales": 300}
    assert (open_exceptions(), failed_checks()) == ([], set())


@pytest.mark.slow
def test_staff_name_the_sale_of_a_refund_that_only_a_file_tells_of(
    lane, banks, night, disk, finance
):
    sold, small = lane.sold(1000), lane.sold(100)
    with disk.forgetting():
        refund_id = ok(lane.refund(sold, 300), 201)["refund_id"]
        night.passes()
    banks.set(lane.store.route.primary_id, lists_records=False)
    reconcile(), close("records_needed"), reconcile()
    record_id = AcquirerRecord.objects.get().id

    assert "it must be rebuilt" in act(finance(), "close", record_id)
    refusal = act(finance(), "rebuild_record", record_id, payment_id=small["payment_id"])
    act(finance(), "rebuild_record", record_id, payment_id=sold["payment_id"])
    resume()
    night.passes()

    assert "At most 100 may still be refunded" in refusal
    assert Refund.objects.values_list("pk", "state").get() == (refund_id, "settled")
    assert (banks.books()["filed_refunds"], open_exceptions(), failed_checks()) == (300, [], set())


@pytest.mark.slow
def test_staff_upload_the_banks_copy_of_a_part_that_is_lost_with_the_disk(
    lane, banks, night, disk, finance, tmp_path
):
    lane.sold(500)
    with disk.forgetting(files_too=True):
        night.passes()
        part = Part.objects.get()
        copy = (tmp_path / "files" / part.path).read_bytes()
    banks.set(lane.store.route.primary_id, lists_records=False)
    reconcile(), close("records_needed")

    refusal = act(finance(), "upload_copy", part.id, file=copy.replace(b"500", b"501", 1))
    act(finance(), "upload_copy", part.id, file=b"\xef\xbb\xbf" + copy.replace(b"\n", b"\r\n"))
    resume()
    night.passes()

    assert "as Till sent it" in refusal
    assert Part.objects.values_list("pk", "state").get() == (part.id, "ack_receipt")
    assert (banks.books()["filed_sales"], failed_checks()) == (500, set())


@pytest.mark.slow
def test_the_audit_finds_a_rebuilt_sale_that_differs_from_its_record(pos, disk):
    with disk.forgetting():
        pos.sold(500)
    resume()

    with guards_off():
        AcquirerRecord.objects.filter(type="capture").update(amount=501)

    assert failed_checks() == {"restores_match_records"}


@pytest.mark.slow
def test_a_gap_that_is_moved_back_needs_the_acquirers_word_anew(pos, banks, disk, clock):
    began_at = clock.now()
    with disk.unnoticed(files_too=True):
        pos.sold(300)
    banks.set(lists_records=False)
    clock.advance(hours=5)
    look(), restores.pause(by="test", reason="It was a snapshot.")
    reconcile(), close("records_needed")

    said = reconcile("--since", began_at.isoformat())
    banks.set(lists_records=True)
    resume()

    assert "from 2026-06-02 18:00" in said
    assert (Payment.objects.get().amount_captured, open_exceptions()) == (300, [])


@pytest.mark.slow
def test_a_report_that_looks_misread_is_refused_whole(banks, clock, disk, finance):
    clock.set(datetime(2030, 6, 4, 19, tzinfo=UTC))  # This year's RRNs begin with a zero.
    pos = PointOfSale(StoreFactory(with_route__primary_id="summit"))
    known = pos.sold(700)
    with disk.forgetting():
        table = report(row_of("sale", known, "7.00"), row_of("sale", pos.sold(575), "5.75"))
    banks.set("summit", lists_records=False)
    reconcile()
    head, _, last = table.rpartition("\n")
    misread = {
        "None of its amounts has decimals": table.replace("7.00", "700").replace(",5.75", ",575"),
        "as $700.00, and the books as $7.00": table.replace(",7.00", ",700"),
        "removed its first zeros": table.replace("sale,0", "sale,"),
        "Check the time zone": f"{head}\n{last.replace('+00:00', '-05:00')}",
    }

    for cause, each in misread.items():
        assert cause in upload_report(finance(), "summit", each, store=pos.store.id)
    assert not AcquirerRecord.objects.exists()


@pytest.mark.slow
def test_refunds_that_have_only_their_sales_reference_are_told_apart_by_their_times(
    pos, banks, disk, finance, clock
):
    def refund():
        ok(pos.refund(sold, 300), 201)
        reference = Payment.objects.get().provider_ref
        rows.append(("refund", reference, reference, "3.00", "USD", clock.now().isoformat(), ""))
        clock.advance(minutes=20)

    sold, rows = pos.sold(1000), []
    refund()
    with disk.forgetting():
        refund(), refund()
    banks.set(lists_records=False)
    reconcile()

    for some in (rows[:2], rows[2:], rows):
        upload_report(finance(), "harbor", report(*some))
        look()

    assert (Payment.objects.get().amount_refunded, open_exceptions()) == (900, [])


@pytest.mark.slow
def test_refunds_at_adyen_wait_for_its_report_although_till_has_resumed(
    banks, clock, disk, finance
):
    shop = Shop("adyen", banks, clock)
    ok(shop.capture(shop.read(sold := shop.paid(2000)))), shop.hear()
    with disk.forgetting():
        ok(shop.refund(sold, 500), 201), shop.hear()
        row = row_of("refund", sold, "5.00", Refund.objects.get().provider_ref)
    resume()
    assert problem(shop.refund(sold, 500)) == (503, "service_unavailable")

    upload_report(finance(), "adyen", report(row).replace("USD", "EUR")), look()

    assert problem(shop.refund(sold, 2000)) == (422, "amount_too_large")
    assert (Payment.objects.get().amount_refunded, open_exceptions()) == (500, [])


@pytest.mark.slow
def test_after_resuming_without_an_acquirer_its_earlier_payments_wait_until_it_answers(
    pos, banks, night, disk, recover
):
    sold, held = pos.sold(1000), pos.held(500)
    with disk.forgetting():
        ok(pos.refund(sold, 300), 201), ok(pos.capture(held))
    banks.set(mode="down")
    resume()
    recover(days=1)
    assert Payment.objects.get(state="authorized").release_began_at is None
    assert problem(pos.refund(sold, 300)) == (503, "service_unavailable")

    banks.set(mode="up")
    look()
    night.passes()

    assert (banks.books()["filed_sales"], banks.books()["filed_refunds"]) == (1500, 300)
    assert (open_exceptions(), failed_checks()) == ([], set())
