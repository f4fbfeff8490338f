"""The Settlement details report. The sample beside this file is Till's own, in Adyen's columns."""

import csv
import re
from datetime import UTC, date, datetime
from io import BytesIO, StringIO
from pathlib import Path

import pytest

from acquirers.capabilities.payouts import Movement, Payout
from acquirers.protocol import TryLater
from core.files.tables import UnreadableFile
from settlement.formats.movements import records
from tests.support import adyen

Kind = Movement.Kind
REPORT = (Path(__file__).parent / "settlement_detail_report_batch_118.csv").read_text()
HEADER = REPORT.splitlines()[0]


def read(text):
    file = BytesIO(text.encode())
    found = [each for _, each in adyen.connector().report_files.read(file)]
    assert not file.closed
    return found


def row(kind, *, net, gross="", currency="EUR", fee=""):
    def sides(amount):
        return f"{amount[1:]}," if amount.startswith("-") else f",{amount}"

    return (
        f"Co,LatteLanePOS,PSP,key,visa,2026-06-02 09:15:00,UTC,{kind},MOD,{currency},"
        f"{sides(gross)},1,EUR,{sides(net)},{fee},,,,,,7"
    )


def resaved(change, **dialect):
    rows = [[change(cell) for cell in each] for each in csv.reader(StringIO(REPORT))]
    csv.writer(text := StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def test_each_row_is_a_movement_with_its_real_fee_and_they_add_up_to_the_payout():
    *movements, payout = read(REPORT)

    assert [(each.kind, each.reference, each.amount, each.fee) for each in movements] == [
        (Kind.RESERVE, "batch-118-row-1", -400, 0),
        (Kind.SALE, "NC6HT9CRT65ZGN82", 125000, 1187),
        (Kind.SALE, "8515565295894301", 575, 17),
        (Kind.REFUND, "RF4ZVZ7LFTGLNK82", -10000, -30),
        (Kind.CHARGEBACK, "KHQC5N7G84BLNK43", -2000, 750),
        (Kind.FEE, "batch-118-row-6", 0, 33),
        (Kind.RESERVE, "batch-118-row-7", -5000, 0),
    ]
    assert payout == Payout(
        id="LatteLanePOS-118",
        currency="EUR",
        amount=sum(each.amount - each.fee for each in movements),
        created_at=datetime(2026, 6, 3, 0, 0, 5, tzinfo=UTC),
        paid_on=date(2026, 6, 3),
        bank_reference="TX4313726XT",
    )


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (row("CaptureFailed", gross="-5", net="-4.90"), (Kind.CAPTURE_FAILURE, "PSP", -500, -10)),
        (row("SettledReversed", gross="-5", net="-5"), (Kind.CAPTURE_FAILURE, "PSP", -500, 0)),
        (row("RefundFailed", gross="5", net="5"), (Kind.REFUND_FAILURE, "MOD", 500, 0)),
        (row("RefundedReversed", gross="5", net="5"), (Kind.REFUND_FAILURE, "MOD", 500, 0)),
        (row("BankInstructionReturned", net="5"), (Kind.PAYOUT_RETURN, "batch-7-row-1", 500, 0)),
        (
            row("BankInstructionReturned", net="5").replace("MOD", "TX431XT batch 6"),
            (Kind.PAYOUT_RETURN, "TX431XT", 500, 0),
        ),
        (row("SecondChargeback", gross="-5", net="-5"), (Kind.CHARGEBACK, "PSP", -500, 0)),
        (row("ChargebackReversed", gross="5", net="5"), (Kind.CHARGEBACK, "PSP", 500, 0)),
        (row("InvoiceDeduction", net="2"), (Kind.FEE, "batch-7-row-1", 0, -200)),
        (row("MiscCosts", net="-2"), (Kind.FEE, "batch-7-row-1", 0, 200)),
        (row("PaymentCost", net="-2"), (Kind.FEE, "batch-7-row-1", 0, 200)),
        (row("ReserveAdjustment", net="2"), (Kind.RESERVE, "batch-7-row-1", 200, 0)),
        (row("Settled", gross="9", currency="USD", net="7", fee="1"), (Kind.SALE, "PSP", 800, 100)),
        (row("Settled", gross="-5", net="-5"), (Kind.OTHER, "PSP", -500, 0)),
        (row("SettledExternallyWithInfo", gross="5", net="0"), (Kind.OTHER, "PSP", 0, 0)),
        (row("ManualCorrected", net="3"), (Kind.OTHER, "PSP", 300, 0)),
    ],
    ids=lambda value: value.split(",")[7] if isinstance(value, str) else "",
)
def test_each_type_has_its_kind_and_a_batch_may_pay_out_nothing(line, expected):
    net = expected[2] - expected[3]
    carried = row("Balancetransfer", net=f"{'-' * (net > 0)}{abs(net) // 100}.{abs(net) % 100:02}")

    movement, transfer, payout = read(f"{HEADER}\n{line}\n{carried}")

    assert (movement.kind, movement.reference, movement.amount, movement.fee) == expected
    assert (transfer.amount, payout.amount, payout.id) == (-net, 0, "LatteLanePOS-7")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffJune's payout\n\n" + REPORT.replace("\n", "\r\n,,,\r\n"),
        resaved(lambda cell: re.sub(r"^(-?\d+)\.(\d\d)$", r"\1,\2", cell), delimiter=";"),
        resaved(lambda cell: re.sub(r"^(\d)(\d{3}\.\d\d)$", r"\1,\2", cell)),
        resaved(lambda cell: re.sub(r"^(\d)(\d{3})\.(\d\d)$", r"\1.\2,\3", cell)),
        resaved(lambda cell: re.sub(r"\.00$|(?<=\.\d)0$", "", cell), delimiter="\t"),
        resaved(lambda cell: re.sub(r"^(\d{4})-(\d\d)-(\d\d) 0?", r"\3.\2.\1 ", cell)),
        REPORT.replace("\n", ",\n").replace("Batch Number,", "Batch Number,Store"),
    ],
    ids=[
        "title",
        "decimal comma",
        "thousands",
        "points",
        "no zeros",
        "dotted dates",
        "extra column",
    ],
)
def test_a_report_that_a_spreadsheet_saved_reads_the_same(text):
    assert read(text) == read(REPORT)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("8515565295894301", "8.51557E+15", "Line 4: Psp Reference .* spreadsheet has rounded"),
        ("2026-06-02 09:15:00", "6/2/2026 9:15", "Line 3: Creation Date .* year first"),
        ("5.58", "5.585", r"Line 4: Net Credit \(NC\) is '5.585'"),
        ("5.58", "5.59", "does not balance.* credits exceed its debits by €0.01"),
        (REPORT.splitlines()[-1], "", "does not balance.* €1,062.18"),
        (
            "LatteLane,LatteLanePOS,KHQ",
            "LatteLane,Other,KHQ",
            "Line 6: Merchant Account is 'Other'",
        ),
        ("key-5,118", "key-5,119", "Line 5: batch 119 follows batch 118"),
        ("EUR,0.33", "USD,0.33", "Line 7: the batch is in both EUR and USD"),
        ("RF4ZVZ7LFTGLNK82", "", "Line 5: Modification Reference is empty"),
        ("Batch Number", "Batch", "no column named batch_number"),
        (REPORT, HEADER, "no row with a net amount"),
    ],
    ids=range(11),
)
def test_a_report_that_cannot_be_trusted_is_refused_with_the_cause(old, new, words):
    with pytest.raises(UnreadableFile, match=words):
        read(REPORT.replace(old, new))


def test_a_report_is_read_a_row_at_a_time():
    file = BytesIO("\n".join([HEADER, *[row("Settled", gross="5", net="5")] * 5000]).encode())

    rows = adyen.connector().report_files.read(file)

    assert next(rows)[0] == 2
    assert file.tell() < len(file.getvalue()) // 10


def test_a_report_is_downloaded_with_the_report_users_key(stand_in, connector):
    stand_in.script(REPORT)

    connector.report_files.download(f"{stand_in.url}/reports/download/x.csv", file := BytesIO())

    assert file.getvalue().decode() == REPORT
    assert stand_in.requests[0].headers["X-API-Key"] == adyen.ACCOUNT["report_key"]


@pytest.mark.parametrize(
    "given",
    [(302, "", {"Location": "/reports/b"}), (401, ""), (200, "cut", {"Content-Length": 100})],
)
def test_a_download_follows_no_redirect_and_takes_no_part_for_the_whole(stand_in, connector, given):
    stand_in.script(given)

    with pytest.raises(TryLater):
        connector.report_files.download(f"{stand_in.url}/reports/a", BytesIO())
    assert len(stand_in.requests) == 1


def test_a_download_stops_at_the_largest_file(stand_in, connector, settings):
    settings.MAX_FILE_BYTES = len(REPORT) - 1
    stand_in.script(REPORT)

    with pytest.raises(TryLater, match="at most"):
        connector.report_files.download(f"{stand_in.url}/reports/a", BytesIO())


@pytest.mark.parametrize("address", ["{}/reports/../x", "{}/reportsx/y", "{}/x", "{}:x/", ""])
def test_the_key_goes_to_no_address_but_that_of_the_reports(stand_in, address):
    with pytest.raises(TryLater, match="is not under"):
        adyen.connector(stand_in.url).report_files.download(address.format(stand_in.url), BytesIO())
    with pytest.raises(TryLater, match="is not under"):
        adyen.connector().report_files.download(f"{stand_in.url}/reports/x", BytesIO())
    assert stand_in.requests == []


def test_a_payout_beyond_the_largest_amount_is_refused():
    most = "9999999999.99"
    rows = [row("Settled", net=most), row("MerchantPayout", net=f"-{most}")] * 2

    with pytest.raises(UnreadableFile, match="the payout's amount cannot be right"):
        list(records(enumerate(read("\n".join([HEADER, *rows])))))
