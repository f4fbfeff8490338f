import csv
import json
import re
from io import BytesIO
from itertools import groupby

import pytest
from django.core.management import call_command

from core.files import xml
from core.refusals import Refusal
from funding.statements import formats
from funding.statements.formats import records
from tests.support.statements import mt940

CAMT = """<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.08"><BkToCstmrStmt><Stmt>
<NotInTheSchema/><Acct><Id><IBAN>KW1</IBAN></Id></Acct>
<Bal><Tp><CdOrPrtry><Cd>PRCD</Cd></CdOrPrtry></Tp><Amt
    Ccy="KWD">1</Amt><CdtDbtInd>DBIT</CdtDbtInd></Bal>
<Bal><Tp><CdOrPrtry><Cd>CLBD</Cd></CdOrPrtry></Tp><Amt
    Ccy="KWD">0.250</Amt><CdtDbtInd>CRDT</CdtDbtInd>
<Dt><Dt>2026-06-02</Dt></Dt></Bal>
<Ntry><Amt Ccy="KWD">1.250</Amt><CdtDbtInd>CRDT</CdtDbtInd><RvslInd>true</RvslInd>
<Sts><Cd>BOOK</Cd></Sts></Ntry>
<Ntry><Amt Ccy="KWD">9</Amt><CdtDbtInd>CRDT</CdtDbtInd><Sts><Cd>PDNG</Cd></Sts></Ntry>
</Stmt></BkToCstmrStmt></Document>"""
BAI2 = """01,B,C,260602,0100,1,,,2/
02,C,B,1,260602,,JPY,2/
03,77,,010,100,,/
16,165,500,D,2,0,200,1,300,REF1,,Paid 06/03, thanks/
88,more text
16,475,30,Z,,,/ 16,890,,,,,A message/
49,630,6/
98,630,1,8/
99,630,1,10/
"""
MT940 = mt940(2, (5000, "one"), opening=1000)


def summary(text):
    found = formats.read(BytesIO(text.encode() if isinstance(text, str) else text)).summary()
    return found["format"], found["balanced"], [tuple(each.values()) for each in found["totals"]]


def test_every_public_statement_gives_its_expected_figures(bank_files):
    with (bank_files / "expected.tsv").open() as table:
        rows = list(csv.reader(table, delimiter="\t"))[1:]

    assert rows
    for name, own in groupby(rows, lambda row: row[0]):
        expected = list(own)
        found = json.loads(
            call_command("import_statement", bank_files / name, "--dry-run", "--json")
        )
        totals = {tuple(map(str, each.values())) for each in found["totals"]}
        assert totals == {tuple(row[1:5]) for row in expected}, name
        assert found["format"] == name.partition("/")[0]
        assert found["balanced"] == expected[0][5].startswith("TIES"), name


def test_camt_needs_no_schema_may_open_with_prcd_and_is_signed_by_its_indicator_alone():
    assert summary(CAMT) == ("camt053", True, [("KWD", 1, 1250, 0)])


def test_bai2_is_read_past_its_continuations_and_availability_fields():
    assert summary(BAI2) == ("bai2", True, [("JPY", 2, 500, 30)])


def test_a_reversed_credit_in_mt940_is_money_out():
    text = ":20:X\n:25:1\n:60F:C260602EUR1000,\n:61:260602RC100,NTRFNONREF\n:62F:C260602EUR900,"

    assert summary(text) == ("mt940", True, [("EUR", 1, 0, 10_000)])


@pytest.mark.parametrize("clean", [CAMT, BAI2, MT940])
def test_a_mark_line_ends_and_blank_lines_change_nothing(clean):
    assert summary("\ufeff\r\n" + clean.replace("\n", " \r\n\r\n")) == summary(clean)


@pytest.mark.parametrize(
    "text",
    [
        CAMT.replace("0.250", "0.251"),
        BAI2.replace("49,630", "49,631"),
        BAI2[:-14],
        MT940.partition(":62F")[0],
    ],
)
def test_a_file_that_is_cut_short_or_disagrees_with_itself_is_read_and_flagged(text):
    assert summary(text)[1] is False


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("date,amount\n", "not a camt.053, BAI2 or MT940"),
        ('<!DOCTYPE a [<!ENTITY b "c">]>' + CAMT, "XML entities"),
        (CAMT[:-20], "not well-formed"),
        (CAMT.replace("1.250", "1,250"), "entry 1: '1,250' is not an amount"),
        (CAMT.replace("1.250", "1.2505"), "not an amount of KWD"),
        (CAMT.replace("KWD", "K1"), "not a currency"),
        (CAMT.replace("Stmt>", "Rpt>"), "no account's statement"),
        (BAI2.replace(",500,", ",5.00,"), "Line 4: this 16 record"),
        (MT940.replace("C50,00", "Cfifty"), "Statement 1 has a field"),
        (CAMT.replace("2026-06-02", "0001-01-01"), "0001-01-01 is not between 2000 and 2999"),
        (CAMT.replace("2026-06-02", "9999-12-31"), "9999-12-31 is not between"),
        (BAI2.replace("88,", f"16,165,{'9' * 18}\n" * 10 + "88,"), "more than 18 digits"),
        (BAI2.replace("88,more text", "02,C,B,1,260603,,JPY,2/"), "Line 6: this 16 record"),
        (MT940.replace("C50,00", "C50.75"), "has a point or is too long"),
        (MT940.replace("USD10,00", "USD10.75"), "has a point or is too long"),
        (MT940.replace("C50,00", "C0000000000050,75"), "has a point or is too long"),
        ('<!DOCTYPE a [<!ATTLIST Ntry b CDATA "c">]>' + CAMT, "DOCTYPE"),
        ("<a>" * 51, "nested 50 deep"),
        ("<a" + " b=''" * 1_000_001, "at most 1,000,000 attributes"),
        (BAI2.replace("more text", "a\n88," * 40_000), "Line 4: a record may have at most"),
        (MT940.replace(":86:", ":86:a\n" * 20_000), "Statement 1: a record may have at most"),
        ("\n" * 2_000_001 + BAI2, "at most 2,000,000 lines"),
        ("\n" * 2_000_001 + MT940, "at most 2,000,000 lines"),
        (b" " * (formats.MAX_BYTES + 1), "at most"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_read_is_refused_with_its_cause(text, message):
    with pytest.raises(Refusal, match=message):
        summary(text)


@pytest.mark.parametrize("text", [CAMT, BAI2, MT940], ids=["camt", "bai2", "mt940"])
def test_reading_stops_at_the_most_records(text, monkeypatch):
    monkeypatch.setattr(records, "MOST_RECORDS", 3)

    with pytest.raises(Refusal, match="at most 3 records"):
        summary(text)


def test_reading_xml_stops_at_the_most_elements(monkeypatch):
    monkeypatch.setattr(xml, "MOST_ELEMENTS", 10)

    with pytest.raises(Refusal, match="at most 10 elements"):
        summary(CAMT)


def test_camt_reads_the_same_with_a_prefix_on_its_names():
    prefixed = re.sub("<(/?)", r"<\1c:", CAMT).replace("xmlns=", "xmlns:c=")

    assert summary(prefixed) == summary(CAMT)


def test_mt940_entries_with_no_type_code_all_count():
    text = mt940(2, 500, -500, 40).replace("NTRFNONREF", "//1")

    assert summary(text) == ("mt940", True, [("USD", 3, 540, 500)])


def test_mt940_survives_a_wrapped_time_an_old_currency_and_a_careless_closing_balance():
    text = (
        ":20:X@@:25:77@@:60F:C021101DEM0,@@:61:021101C5,NTRFNONREF"
        "@@:86:AT 10@@:25:11 UHR@@:62F:C0211315,"
    )

    [statement] = formats.read(BytesIO(text.encode())).statements

    assert (statement.account, statement.faults, statement.closing) == ("77", [], 500)


def test_a_statement_runs_from_the_date_of_its_opening_balance():
    dated = CAMT.replace("DBIT</CdtDbtInd>", "DBIT</CdtDbtInd><Dt><Dt>2026-05-01</Dt></Dt>")
    texts = (dated, MT940.replace(":60F:C260602", ":60F:C260501"), CAMT, BAI2)

    read = [formats.read(BytesIO(text.encode())).statements[0] for text in texts]

    assert [str(each.since) for each in read] == ["2026-05-01", "2026-05-01", "None", "None"]
