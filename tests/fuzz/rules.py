"""What must hold of everything that a parser accepts, and of every refusal."""

from collections.abc import Callable, Iterable
from contextlib import contextmanager
from dataclasses import dataclass, fields, is_dataclass
from datetime import date, datetime

from acquirers.protocol import Approved
from core.money import MAX_AMOUNT

# Till adds days to a date and moves a time between zones, so neither may be near Python's limits.
YEARS = range(1970, 4000)
BIGINT = range(-(2**63), 2**63)
LONGEST_CAUSE = 5000


@dataclass(frozen=True)
class Target:
    read: Callable[[bytes], object]
    """Raises only on a finding. It gives what was accepted, and something false for a refusal."""
    seeds: Callable[[], Iterable[bytes]]


def storable(value):
    """Gives the value, once PostgreSQL can take every text, number and date in it."""
    match value:
        case str():
            assert "\0" not in value, f"a NUL in {value[:80]!a}"
            value.encode()  # Raises on half of a surrogate pair.
        case int():
            assert value in BIGINT, "a number of more than 64 bits"
        case date():
            assert value.year in YEARS, f"the year {value.year}"
            assert not isinstance(value, datetime) or value.tzinfo, "a time with no zone"
        case dict():
            storable([*value, *value.values()])
        case list() | tuple():
            for each in value:
                storable(each)
        case _ if is_dataclass(value):
            storable([getattr(value, each.name) for each in fields(value)])
    return value


def check_amount(amount, *, least=0):
    assert type(amount) is int, f"an amount of type {type(amount).__name__}"
    assert least <= amount <= MAX_AMOUNT, "an amount beyond the limit"


def check_answer(answer):
    if isinstance(answer, Approved):
        check_amount(answer.amount)
        assert 0 <= answer.tip <= answer.amount, "a tip beyond its amount"
        assert isinstance(answer.provider_ref, str), "a reference that is not text"
        assert answer.provider_ref, "an approval with no reference"
    return storable(answer)


def check_cause(cause):
    """It is shown to a person, and is often stored."""
    assert storable(cause).strip(), "a refusal with no cause"
    assert len(cause) <= LONGEST_CAUSE, "a cause too long to read"


@contextmanager
def refusing(*kinds):
    """Each of these ends the block, and must give its cause."""
    try:
        yield
    except kinds as refusal:
        check_cause(str(refusal))
