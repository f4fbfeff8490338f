"""An account's balance runs on through its statements, in whatever order and shape they come."""

from io import BytesIO
from itertools import permutations

import pytest

from core.db.sql import execute
from funding.models import BankEntry
from funding.statements import formats
from tests.support.books import guards_off
from tests.support.statement_pages import DEBIT, RENT, bai2, bring, page, statement_account, told
from tests.support.statements import take
from worklist.models import WorkException

pytestmark = pytest.mark.usefixtures("database")


def gaps():
    return told().count("statement_missing")


FIRST, SECOND, THIRD = page(4, 4, 5000, DEBIT), page(4, 4, 4050, RENT), page(4, 4, 3980, DEBIT)
RUNS = {
    "days": [
        page(3, 3, 0, (3, -70, "NONREF")),
        page(4, 4, -70, (4, 70, "NONREF")),
        page(5, 5, 0, (5, -950, "NONREF")),
    ],
    "one day's pages": [FIRST, SECOND, THIRD],
    "a day's last page": [FIRST, SECOND, page(5, 5, 3980)],
    "no balances": [FIRST, bai2(5, -50), page(8, 8, 4000)],
    "only closing balances": [
        bai2(3, -10, closing=500),
        bai2(4, -20, closing=480),
        bai2(5, -30, closing=450),
    ],
}


@pytest.mark.parametrize("run", RUNS.values(), ids=RUNS)
def test_a_skipped_statement_is_raised_until_it_comes(run):
    before, skipped, after = run
    bring(after, before, after)
    assert gaps() == 1

    bring(skipped)

    assert gaps() == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    "pages",
    [
        pytest.param([FIRST, SECOND, THIRD], id="three pages"),
        pytest.param([FIRST, THIRD, f"{FIRST}\n{SECOND}"], id="two in one file"),
        pytest.param([FIRST, THIRD, page(4, 4, 5000, DEBIT, RENT, DEBIT)], id="the whole day"),
        pytest.param(
            [FIRST, page(4, 4, 4050, DEBIT, RENT), page(4, 4, 3030, (4, 1970, "NONREF"))],
            id="a swept day",
        ),
    ],
)
def test_twins_on_a_days_pages_each_count_once_in_any_order(pages):
    for number, order in enumerate(permutations(pages), start=1):
        amounts = bring(*order, *order, number=str(number))

        assert ([each for each in amounts if each < 0], gaps()) == ([-950, -950, -70], 0), number


def test_a_statement_may_overlap_those_before_it():
    week = page(3, 9, 5000, DEBIT, (5, -70, "NONREF"))

    bring(page(3, 3, 5000), FIRST, week, page(10, 10, 3980))

    assert (BankEntry.objects.count(), gaps()) == (2, 0)


def test_statements_from_before_pages_were_kept_leave_no_gap_and_hide_no_twin():
    earlier = page(2, 2, 5070, (2, -70, "NONREF"))
    bring(earlier, FIRST)
    with guards_off():
        execute("DELETE FROM funding_statementpage")

    bring(page(4, 4, 4050, DEBIT), page(5, 5, 3100), earlier)

    assert (BankEntry.objects.count(), gaps()) == (3, 0)


def test_only_the_public_statements_whose_balances_do_not_run_on_are_raised(bank_files):
    with_gaps, mismatched = set(), set()
    for path in sorted(
        e for kind in ("bai2", "camt053", "mt940") for e in bank_files.glob(f"{kind}/*")
    ):
        content = path.read_bytes()
        live = [each for each in formats.read(BytesIO(content)).statements if each.is_live]
        for each in live:
            statement_account(each.account, each.currency)
        if live:
            take(content, despite_faults=True)
        if gaps():
            with_gaps.add(path.name)
        if WorkException.objects.filter(kind="statement_mismatch").exists():
            mismatched.add(path.name)
        with guards_off():  # Several samples have one account number.
            for table in ("worklist_workexception", "funding_statementpage", "funding_bankentry"):
                execute(f"DELETE FROM {table}")

    assert with_gaps == {"knab.sta"}
    assert mismatched == {  # Each of these misses its own closing balance.
        *("citi.bai2", "moov_sample4_goldman.bai2"),
        *("genkgo_v08.xml", "goldman_us_v02.xml", "ubs_v08.xml"),
        *("dresdner_sepa_snippet.sta", "knab.sta", "postfinance.sta", "triodos.sta"),
    }
