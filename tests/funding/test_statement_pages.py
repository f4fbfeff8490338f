"""An account's balance runs on through its statements, in whatever order and shape they come."""

from io import BytesIO
from itertools import permutations

import pytest

from core.db import execute
from funding import statements
from funding.models import BankEntry, StatementAccount
from funding.models.bank import account_digest
from tests.support.books import guards_off
from tests.support.statements import mt940, take
from worklist.models import WorkException

pytestmark = pytest.mark.usefixtures("database")

DEBIT, RENT = (-950, "Wages"), (-70, "Rent")


def open_account(number, currency="USD"):
    return StatementAccount.objects.get_or_create(digest=account_digest(number), currency=currency)


def page(day, opening, *entries):
    return lambda number: mt940(day, *entries, opening=opening, account=number)


def joined(*pages):
    return lambda number: "\n".join(each(number) for each in pages)


def bai2(day, debit, closing=None):
    balance, total = ("", debit) if closing is None else (f"015,{closing}", debit + closing)
    return lambda number: (
        f"01,A,B,2606{day:02},0000,1,,,2/\n02,B,A,1,2606{day:02},,USD,2/\n"
        f"03,{number},USD,{balance},,/\n16,495,{debit},,,,Rent\n"
        f"49,{total},3/\n98,{total},1,5/\n99,{total},1,7/\n"
    )


def bring(*pages, number="77"):
    open_account(number)
    for each in pages:
        take(each(number))


def gaps():
    return WorkException.objects.filter(kind="statement_missing", resolved_at=None).count()


FIRST, SECOND, THIRD = page(4, 5000, DEBIT), page(4, 4050, RENT), page(4, 3980, DEBIT)
RUNS = {
    "days": [page(3, 0, RENT), page(4, -70, (70, "Back")), page(5, 0, DEBIT)],
    "one day's pages": [FIRST, SECOND, THIRD],
    "a day's last page": [FIRST, SECOND, page(5, 3980)],
    "no balances": [FIRST, bai2(5, 50), page(8, 4000)],
    "only closing balances": [bai2(3, 10, 500), bai2(4, 20, 480), bai2(5, 30, 450)],
}


@pytest.mark.parametrize("run", RUNS.values(), ids=RUNS)
def test_a_skipped_statement_is_raised_until_it_comes(run):
    before, skipped, after = run
    bring(after, before, after)
    assert gaps() == 1

    bring(skipped)

    assert gaps() == 0


@pytest.mark.parametrize(
    "pages",
    [
        pytest.param([FIRST, SECOND, THIRD], id="three pages"),
        pytest.param([FIRST, THIRD, joined(FIRST, SECOND)], id="two in one file"),
        pytest.param([FIRST, THIRD, page(4, 5000, DEBIT, RENT, DEBIT)], id="the whole day"),
        pytest.param(
            [FIRST, page(4, 4050, DEBIT, RENT), page(4, 3030, (1970, "Sweep"))], id="a swept day"
        ),
    ],
)
def test_twins_on_a_days_pages_each_count_once_in_any_order(pages):
    for number, order in enumerate(permutations(pages), start=1):
        bring(*order, *order, number=str(number))

        debits = BankEntry.objects.filter(account=open_account(str(number))[0], amount__lt=0)
        assert (sorted(each.amount for each in debits), gaps()) == ([-950, -950, -70], 0), number


def test_a_statement_may_overlap_those_before_it():
    def week(number):
        return (
            f":20:X\n:25:{number}\n:60F:C260603USD50,00\n:61:260604D9,50NTRFNONREF\n:86:Wages\n"
            ":61:260605D0,70NTRFNONREF\n:86:Rent\n:62F:C260609USD39,80"
        )

    bring(page(3, 5000), FIRST, week, page(10, 3980))

    assert (BankEntry.objects.count(), gaps()) == (2, 0)


def test_statements_from_before_pages_were_kept_leave_no_gap_and_hide_no_twin():
    bring(page(2, 5070, RENT), FIRST)
    with guards_off():
        execute("DELETE FROM funding_statementpage")

    bring(page(4, 4050, DEBIT), page(5, 3100), page(2, 5070, RENT))

    assert (BankEntry.objects.count(), gaps()) == (3, 0)


def test_only_the_public_statements_whose_balances_do_not_run_on_are_raised(bank_files):
    with_gaps, mismatched = set(), set()
    for path in sorted(
        e for kind in ("bai2", "camt053", "mt940") for e in bank_files.glob(f"{kind}/*")
    ):
        content = path.read_bytes()
        live = [each for each in statements.read(BytesIO(content)).statements if each.is_live]
        for each in live:
            open_account(each.account, each.currency)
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
