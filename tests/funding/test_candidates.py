"""An entry is paired against only the movements that can bear on it."""

from datetime import date, timedelta
from random import Random
from unittest.mock import patch

import pytest

from funding.models import BankEntry, Expectation
from funding.reconciliation import match_rules
from funding.reconciliation.candidates import Candidates

DAY = date(2026, 6, 4)


def movement(number, days_later, amount, kind="remittance", **others):
    return Expectation(
        id=f"exp_{number:03}",
        kind=kind,
        reference=f"ref-{number}-abc",
        expected_on=DAY + timedelta(days=days_later),
        currency="USD",
        amount=amount,
        **others,
    )


def entry(amount, text):
    return BankEntry(booked_on=DAY, currency="USD", amount=amount, text=text)


@patch.object(Expectation, "is_withdrawn", False)
@patch.object(match_rules, "_may_have_left", lambda _: True)
def test_an_entry_pairs_with_its_own_few_movements_as_it_would_with_all():
    random = Random(1)

    def drawn(number, amount, **others):
        met = random.choice([None, "bke_1"])
        return movement(number, random.randint(-12, 12), amount, entry_id=met, **others)

    for _ in range(500):
        amounts = [-300, -200, -100, 100, 200, 300]
        movements = [drawn(n, random.choice(amounts), acquirer_id="harbor") for n in range(4)]
        for n in (4, 6):
            own = {"deposit_id": f"dep_{n}", "groups": ["pof_123456"]}
            movements += [
                drawn(n, -100, kind="payout", **own),
                drawn(n + 1, 100, kind="return", **own),
            ]
        text = random.choice(["", "HARBOR", "CARD SALES", "x REF 1 ABC", "REF4ABC.", "POF-123456"])
        shown = entry(random.choice(amounts), text)

        assert match_rules.find_match(
            shown, Candidates(movements).for_entry(shown)
        ) == match_rules.find_match(shown, movements)


def test_the_rent_is_not_compared_with_the_movements_of_other_weeks():
    met, far = movement(1, 0, 100, entry_id="bke_1"), movement(2, 20, 100)
    nearby, rent = Candidates([met, far]), entry(-70, "Rent")

    assert (nearby.for_entry(rent), nearby.may_explain(rent)) == ([met], False)
    assert nearby.may_explain(entry(-70, far.reference))
    assert Candidates([movement(3, -5, -70)]).may_explain(rent)


@pytest.mark.parametrize(("text", "is_matched"), [("PARKING", False), ("ING CHARGEBACK", True)])
def test_a_debit_matches_by_amount_only_if_a_short_name_stands_alone(text, is_matched):
    found = match_rules.find_match(entry(-500, text), [movement(1, 0, -500, acquirer_id="ing")])

    assert (found.verdict == match_rules.BY_AMOUNT) == is_matched
