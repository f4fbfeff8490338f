"""The audit's checks. Each works from the rows alone, sharing no code with what wrote them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from core.db.sql import execute

MOST_NAMED = 5


@dataclass(frozen=True)
class Check:
    name: str
    claim: str
    find_faults: Callable[[], Iterable[str]]


def query(sql: str, *parameters: object) -> Callable[[], list[str]]:
    """A query whose rows each name a record that breaks the claim."""
    # The plan must suit the usual case, in which the query reads everything and finds nothing.
    limited = f"WITH fault AS MATERIALIZED ({sql}) SELECT * FROM fault LIMIT {MOST_NAMED + 1}"
    return lambda: [fault for (fault,) in execute(limited, parameters or None)]
