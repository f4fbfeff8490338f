"""Result files as clerks save them."""

from io import BytesIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

from core.files import tables
from core.files.tables import UnreadableFile
from core.refusals import Refusal
from settlement.formats import read_result
from settlement.formats.records import ResultLine
from settlement.models import ResultFile
from tests.support.books import balances, events, open_exceptions
from tests.support.factories import UserFactory
from tests.support.results import COLUMNS, bring, file_and_send, line, result

CLEAN = result("part_1", line("pay_1", 1575), line("pay_2", 300, "rejected"))
FIXED = (
    f"H{'part_1':64}final   000000001\nS{'pay_1':64}accepted000000001575\nT000000001{1575:018}\n"
)


def records(text, format_name="csv"):
    file = BytesIO(text if isinstance(text, bytes) else text.encode())
    return [record for _, record in read_result(file, format_name)]


def each_row(change):
    return "\n".join(change(row) for row in CLEAN.splitlines())


SAVED_AS = {
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "case": CLEAN.replace(COLUMNS, COLUMNS.upper())
    .replace("sale", "Sale")
    .replace("final", "FINAL"),
    "blank rows": CLEAN.replace("\n", "\n,,,\n\n"),
    "a title": "Résultat; record of 2 June,,,\n\n".encode("cp1252") + CLEAN.encode(),
    "spaces": CLEAN.replace(",", " , "),
    "quotes": each_row(lambda row: ",".join(f'"{cell}"' for cell in row.split(","))),
    "columns reordered": each_row(lambda row: ",".join(reversed(row.split(",")))),
    "an extra column": each_row(lambda row: f"checked,{row}"),
    "grouped thousands": CLEAN.replace("1575", '"1,575"').replace("1875", "1.875"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_that_has_been_through_a_spreadsheet_reads_the_same(form):
    assert records(SAVED_AS[form]) == records(CLEAN)
    assert records(CLEAN)[1] == ResultLine("sale", "pay_1", True, 1575, "")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("1575", "15.75"), "Line 3: amount is '15.75', but .* minor units"),
        (CLEAN.replace("1575", "1,575"), "Line 3: count is '575', .* needs quotes"),
        (CLEAN.replace("1575", "-1575"), "Line 3: amount"),
        (CLEAN.replace("1575", ""), "Line 3: amount is empty"),
        (CLEAN.replace("rejected", "maybe"), "Line 4: status is 'maybe'"),
        (CLEAN.replace("part_1,1", "part_1,20260603010203"), "Line 2: sequence"),
        (CLEAN.replace("amount", "sum"), "Line 1: there is no column named amount"),
        (CLEAN.replace("reason", "amount"), "Line 1: two columns are named amount"),
        (CLEAN.replace("pay_2", '"pay_2'), "Line 5: unexpected end"),
        (CLEAN.encode("utf-16"), "Save the file as CSV in UTF-8"),
        (b"", "names the columns"),
        (CLEAN.replace("reason", "a\0b,a\0b"), "Line 1: two columns are named a b"),
        (result("batch", report="U\0D,"), "Line 2: currency is 'U D'"),
        (result("batch", report="USD,9999-12-31T00:00:00Z"), "Line 2: closed_at"),
        (f"{COLUMNS},paid_on\nheader,a,1,final,,,,,,2026-02-30", "Line 2: paid_on"),
    ],
)
def test_what_is_unclear_gets_a_message_with_its_line_and_cause(text, message):
    with pytest.raises(UnreadableFile, match=message):
        records(text)


@pytest.mark.parametrize(
    ("text", "layout", "message"),
    [
        ("," * 70_000, "csv", "Line 1: a record may have at most 65,536 characters"),
        (CLEAN + '"ab\n",' * 20_000, "csv", "a record may have at most"),
        (FIXED + " " * 70_000, "txt", "Line 4: a record may have at most"),
        (CLEAN + "\n" * 20_000, "csv", "at most 20,000 lines"),
        (FIXED + "\n" * 20_000, "txt", "at most 20,000 lines"),
    ],
    ids=range(5),
)
def test_reading_stops_at_the_longest_record_and_the_last_line(text, layout, message, monkeypatch):
    monkeypatch.setattr(tables, "MOST_LINES", 20_000)

    with pytest.raises(UnreadableFile, match=message):
        records(text, layout)


def test_a_file_may_be_longer_than_the_longest_record():
    assert len(records(result("part_1", *[line("pay_1", 1)] * 5000))) == 5002


def test_a_refusal_that_quotes_a_null_character_is_still_stored(banks):
    with pytest.raises(Refusal, match="two columns are named"):
        bring(CLEAN.replace("reason", "a\0b,a\0b"))

    assert "two columns are named a b" in ResultFile.objects.get().refusal


def test_a_banks_reason_is_kept_without_control_characters_or_card_numbers():
    for reason, kept in [("a\0b", "a b"), ("on 4111111111111111", "on [card]")]:
        assert records(CLEAN.replace(",300,,", f",300,,{reason}"))[2].reason == kept


def test_fixed_width_survives_an_editor_but_not_a_shifted_line():
    edited = "\ufeff" + FIXED.replace("\n", "  \r\n\r\n")
    assert records(edited, "txt")[:2] == records(CLEAN)[:2]

    with pytest.raises(UnreadableFile, match="Line 2: amount must fill columns 74 to 85"):
        records(FIXED.replace("pay_1 ", "pay_1"), "txt")


@pytest.fixture
def answer(pos, clock):
    good, bad = pos.sold(100), pos.sold(200)
    return result(file_and_send(clock).id, line(good, 100), line(bad, 200, "rejected"))


def test_a_dry_run_says_the_same_as_the_import_and_stores_nothing(answer, tmp_path):
    path = tmp_path / "result.csv"
    path.write_text(answer)
    before = (balances(), events(), sorted(tmp_path.glob("files/**/*")))

    assert "would give: 1 rejected, 1 settled" in call_command(
        "import_result", "harbor", path, "--dry-run"
    )
    assert (balances(), events(), sorted(tmp_path.glob("files/**/*"))) == before
    assert (open_exceptions(), ResultFile.objects.count()) == ([], 0)

    assert "1 rejected, 1 settled" in call_command("import_result", "harbor", path)
    assert balances()["acquirer_receivable"] == 100


def test_the_command_names_a_wrong_acquirer_a_missing_file_and_the_size_limit(banks, tmp_path):
    with (huge := tmp_path / "huge.csv").open("wb") as file:
        file.truncate(2**40)

    for acquirer, path, message in [
        ("nobody", huge, "one of: harbor, summit"),
        ("harbor", tmp_path / "absent.csv", "No such file"),
        ("harbor", huge, "at most 67108864 bytes"),
    ]:
        with pytest.raises(CommandError, match=message):
            call_command("import_result", acquirer, path)


def test_staff_with_the_right_upload_a_file_in_the_back_office(client, answer):
    def upload(text, **extra):
        data = {"acquirer": "harbor", "file": SimpleUploadedFile("r.csv", text.encode())}
        return client.post("/admin/settlement/resultfile/upload/", data, follow=True, **extra)

    client.force_login(UserFactory(is_staff=True))
    assert upload(answer).status_code == 403
    client.force_login(UserFactory(is_staff=True, is_superuser=True))

    assert upload(answer, CONTENT_LENGTH=str(2**30)).status_code == 413
    assert "Line 3: amount is" in upload(answer.replace(",100,", ",1.00,")).text
    assert "1 rejected, 1 settled" in upload(answer).text
