"""The stored entries make up the difference between the bank's balances, or a person is told."""

from itertools import permutations

import pytest

from core.refusals import Refusal
from funding.models import Payout
from settlement.exceptions import resolutions
from tests.support.books import failed_checks, open_exceptions
from tests.support.decisions import decided, raised
from tests.support.funding import on, open_account
from tests.support.statement_pages import CREDIT, DEBIT, REFERENCED, RENT, bai2, bring, page, told
from tests.support.statements import OPERATOR

pytestmark = pytest.mark.usefixtures("database")

FIRST, TWICE = page(2, 4, 5000, DEBIT), [-950, -950]
RUNS = {
    "the next day's, with the same date": ([FIRST, page(4, 5, 4050, DEBIT)], TWICE),
    "pages of several days": ([page(2, 5, 5000, DEBIT), page(5, 5, 4050, DEBIT)], TWICE),
    "one bank reference": ([page(4, 4, 5000, REFERENCED), page(4, 4, 4050, REFERENCED)], TWICE),
    "a last page that ends as it began": ([FIRST, page(4, 4, 4050, DEBIT, CREDIT)], [*TWICE, 950]),
    "a first page that ends as it began": (
        [page(4, 4, 5000, DEBIT, CREDIT), FIRST, page(5, 5, 4050)],
        [*TWICE, 950],
    ),
    "three days": ([FIRST, page(4, 5, 4050, DEBIT), page(5, 6, 3100, DEBIT)], [-950] * 3),
    "both, and then the week": (
        [FIRST, page(4, 5, 4050, DEBIT), page(2, 9, 5000, DEBIT, DEBIT)],
        TWICE,
    ),
    "no twin: a part and the whole day": (
        [FIRST, page(4, 4, 5000, DEBIT, CREDIT), page(5, 5, 5000)],
        [-950, 950],
    ),
    "no twin: a backdated entry and the week": (
        [FIRST, page(4, 5, 4050, RENT), page(2, 9, 5000, DEBIT, RENT)],
        [-950, -70],
    ),
    "no twin: a month that begins earlier": (
        [FIRST, page(1, 30, 5070, (1, -70, "NONREF"), DEBIT)],
        [-950, -70],
    ),
    "no twin: a swept account and its week": (
        [page(4, 4, 0, DEBIT, CREDIT), page(4, 9, 0, DEBIT, CREDIT)],
        [-950, 950],
    ),
    "no twin: an entry dated ahead": ([page(2, 3, 5000, DEBIT), page(3, 4, 4050)], [-950]),
}


@pytest.mark.slow
@pytest.mark.parametrize(("texts", "amounts"), RUNS.values(), ids=RUNS)
def test_an_identical_entry_counts_again_only_where_the_balances_prove_it(texts, amounts):
    for number, order in enumerate(permutations(texts), start=1):
        for when in ("at first", "imported again"):
            assert (bring(*order, number=str(number)), told()) == (amounts, []), (number, when)


def test_a_payout_that_the_next_statement_debits_again_is_raised(pos, night, banks):
    open_account(banks, pos.store)
    pos.sold(1000)
    on(night, 4)
    debit = (4, -950, f"NONREF\n:86:CARD SALES {Payout.objects.get().reference}")

    bring(page(2, 4, 5000, debit), page(4, 5, 4050, debit), number=OPERATOR)

    assert "deposit_doubled" in dict(open_exceptions())
    assert not failed_checks()


def test_an_entry_that_was_taken_twice_is_raised_until_a_person_closes_it():
    bring(FIRST, page(2, 4, 5000, REFERENCED))
    assert "$9.50 higher" in raised("statement_mismatch").detail

    resolutions.close_exception(raised("statement_mismatch"), decided())
    bring(page(4, 5, 4050))

    assert told() == []


@pytest.mark.parametrize("earlier", [[], [bai2(2, opening=5000, closing=5000)]])
def test_a_bai2_day_that_misses_its_balances_is_raised_until_its_entries_come(earlier):
    bring(*earlier, bai2(3, 300, opening=5000, closing=6000), bai2(4, opening=6000, closing=6000))
    assert told() == ["statement_mismatch"]

    amounts = bring(bai2(3, 300, 700, status=3, opening=5000, closing=6000))

    assert (amounts, told()) == ([300, 700], [])


@pytest.mark.parametrize("order", [1, -1], ids=["in order", "the correction first"])
@pytest.mark.parametrize(
    ("later", "removed"),
    [
        pytest.param(bai2(3, 300, status=3), 1, id="a correction without one"),
        pytest.param(bai2(3, status=2), 2, id="a deletion"),
        pytest.param(bai2(3, 300, 700, 50, status=3), 0, id="a correction that adds one"),
        pytest.param(bai2(4, status=2), 0, id="another day's deletion"),
        pytest.param(bai2(3, status=4), 0, id="a test"),
    ],
)
def test_each_entry_that_a_bai2_bank_takes_back_is_raised_once(later, removed, order):
    texts = [bai2(3, 300, 700), later][::order]

    bring(*texts, *texts)

    assert told() == ["statement_corrected"] * removed


def test_a_missing_statement_does_not_hide_that_the_next_one_misses_its_balances():
    bring(bai2(1, opening=0, closing=0), bai2(3, 300, opening=5000, closing=6000))

    assert told() == ["statement_mismatch", "statement_missing"]


def test_a_gap_that_a_longer_statement_has_filled_hides_no_later_mismatch():
    bring(page(2, 3, 5000), page(4, 5, 4050), page(5, 8, 4050, (8, -70, "NONREF")))
    assert told() == ["statement_missing"]
    bring(page(2, 9, 5000, DEBIT, (8, -70, "NONREF")))
    assert told() == []

    bring(page(5, 8, 4050, (8, -70, "NONREF//ACH0608")))

    assert told() == ["statement_mismatch"]


def test_a_refused_correction_replaces_nothing_until_it_is_imported_despite_its_faults():
    faulty = bai2(3, 300, status=3).replace("99,300", "99,301")
    with pytest.raises(Refusal, match="Nothing was posted"):
        bring(faulty)

    assert (bring(bai2(3, 300, 700)), told()) == ([300, 700], [])

    bring(faulty, despite_faults=True)
    assert told() == ["statement_corrected"]
    bring(bai2(3, 300, 700, 50))
    assert told() == ["statement_corrected"] * 2


def test_a_gap_that_till_has_cleared_is_raised_whenever_it_opens_again():
    bring(FIRST, page(8, 8, 4000), bai2(5, -50))
    assert told() == []

    doubled = bai2(5, -50, reference="OTHER")
    bring(doubled, doubled)
    assert told() == ["statement_missing"]

    bring(bai2(6, 50))
    assert told() == []
    bring(bai2(7, -20))
    assert told() == ["statement_missing"]


def test_a_gap_that_a_person_has_closed_stays_closed():
    bring(FIRST, page(8, 8, 4000), bai2(5, -50), bai2(5, -50, reference="OTHER"))

    resolutions.close_exception(raised("statement_missing"), decided())
    bring(page(9, 9, 4000))

    assert told() == []
