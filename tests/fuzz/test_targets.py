"""The fuzzer runs outside the suite. These tests keep its targets in working order."""

from datetime import date
from random import Random

import pytest

from core.refusals import Refusal
from tests.fuzz import extremes
from tests.fuzz.mutations import with_awkward_value
from tests.fuzz.rules import refusing, storable
from tests.fuzz.targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_a_target_accepts_a_seed_and_finds_nothing_in_its_seeds(name):
    target = TARGETS[name]

    assert [seed for seed in target.seeds() if target.read(seed)]


def test_each_extreme_input_is_read_or_refused_when_it_is_small():
    for name in extremes.CASES:
        assert extremes.outcome(name, extremes.made(name, size=2000)), name


@pytest.mark.parametrize("value", ["a\0", "\ud800", 2**63, date.min, date.max])
def test_what_cannot_be_stored_is_a_finding_at_any_depth(value):
    with pytest.raises((AssertionError, UnicodeError)):
        storable({"rows": [(1, value)]})


def test_a_refusal_with_no_cause_is_a_finding():
    with pytest.raises(AssertionError, match="no cause"), refusing(Refusal):
        raise Refusal("")


def test_an_awkward_value_replaces_one_field_and_leaves_the_rest():
    changed = {with_awkward_value(b"sale,575", Random(seed)) for seed in range(50)}

    assert len(changed) > 20
    assert all(each.startswith(b"sale,") or each.endswith(b",575") for each in changed)
