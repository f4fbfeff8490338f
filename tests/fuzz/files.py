"""The parsers of files, and of what a person types."""

from contextlib import suppress
from decimal import Decimal
from io import BytesIO, StringIO

from stdnum import luhn

from acquirers.models import Acquirer
from backoffice import store_list
from core.files.tables import UnreadableFile
from core.money import BASIS_POINTS, MAX_AMOUNT, decimals, typed_amount
from core.refusals import Refusal
from funding.payouts.formats import read_status_reports
from funding.statements import formats
from pci import card_numbers
from settlement.formats import FORMATS, movements, read_result
from settlement.formats.records import ResultHeader, ResultRow, ResultTrailer
from settlement.models import ResultFile
from settlement.results import intake
from tests.fuzz.rules import check_amount, refusing, storable
from tests.support import adyen

PAYS_OUT = Acquirer(id="stripe", connector="stripe")
ADYEN = adyen.connector()


def result_file(data):
    accepted = []
    for layout in FORMATS:
        with refusing(UnreadableFile):
            records = [storable(each) for _, each in read_result(BytesIO(data), layout)]
            intake.check_whole(ResultFile(acquirer=PAYS_OUT, format=layout), BytesIO(data))
            accepted += _adding_up(records)
    return accepted


def adyen_report(data):
    with refusing(UnreadableFile):
        rows = list(ADYEN.report_files.read(BytesIO(data)))
        records = _adding_up([storable(each) for _, each in movements.records(rows)])
        movements.write((row for _, row in rows), text := StringIO())
        try:
            again = [each for _, each in read_result(BytesIO(text.getvalue().encode()), "csv")]
        except UnreadableFile as error:
            raise AssertionError("Till cannot read its own copy of the report") from error
        assert again == records
        return records


def _adding_up(records):
    [header], [trailer], rows = (
        [each for each in records if isinstance(each, kind)]
        for kind in (ResultHeader, ResultTrailer, ResultRow)
    )
    assert (trailer.lines, trailer.total) == (len(rows), sum(abs(row.amount) for row in rows))
    for row in rows:
        check_amount(row.amount, least=-MAX_AMOUNT)
        check_amount(row.fee or 0, least=-MAX_AMOUNT)
    if header.payout is not None:
        check_amount(header.payout, least=-MAX_AMOUNT)
        net = sum(row.amount * (-1 if row.kind == "refund" else 1) for row in rows)
        assert net - sum(row.fee or 0 for row in rows) == header.payout
    return records


def statement(data):
    with refusing(Refusal):
        reading = formats.read(BytesIO(data))
        storable(reading.faults)
        for each in reading.statements:
            storable([each.currency, each.through, *(each.balances or ())])
            for entry in each.entries:
                texts = map(card_numbers.without_card_numbers, (entry.text, entry.bank_reference))
                storable([entry.booked_on, entry.currency, entry.amount, *texts])
        net = sum(entry.amount for each in reading.statements for entry in each.entries)
        assert net == sum(each["credit"] - each["debit"] for each in reading.summary()["totals"])
        return reading


def returns(data):
    with refusing(UnreadableFile):
        news = storable(read_status_reports(data))
        for each in news:
            assert each.code
            check_amount(each.amount or 0)
        return news


def stores(data):
    """Up to the point at which a row's acquirers are looked up."""
    accepted = []
    with refusing(Refusal):
        for _, cells in store_list.read_rows(BytesIO(data))[:1]:  # A form is slow to build.
            row = store_list.Row(store_list.respelled(cells, banks={}))
            del row.fields["acquirer"], row.fields["backup"]
            if row.is_valid():
                check_amount(row.cleaned_data["fee_fixed"])
                assert 0 <= row.cleaned_data["fee_percent"] <= BASIS_POINTS
                accepted.append(storable(row.cleaned_data))
    return accepted


def typed_text(data):
    text = data.decode(errors="replace")
    with suppress(UnicodeError):
        text = data.decode(errors="surrogatepass")  # JSON can spell half of a character.
    for currency in ("USD", "EUR", "JPY", "KWD"):
        if (amount := typed_amount(text, currency)) is not None:
            check_amount(amount)
            written = str(Decimal(amount).scaleb(-decimals(currency)))
            assert typed_amount(written, currency) == amount
            assert str(amount).strip("0") == "".join(filter(str.isdigit, text)).strip("0")
    # Whatever is around it, a card number between two words is found and hidden.
    body = f"4{int.from_bytes(data[:8]) % 10**14:014}"
    number = body + luhn.calc_check_digit(body)
    sentence = f"{text} with {number} was {text}"
    assert card_numbers.holds_card_number(sentence)
    assert f" with {number} was " not in card_numbers.masked(sentence)
    return storable(card_numbers.without_card_numbers(text))
