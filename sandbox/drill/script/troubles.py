"""The sales of the script that go wrong after the counter has finished with them."""

from dataclasses import dataclass
from enum import StrEnum, auto
from random import Random


class Trouble(StrEnum):
    REJECTED_LATER = auto()
    """The bank rejects a sale that has settled. Staff send it again."""
    REJECTED_FOR_GOOD = auto()
    """The same, and staff write it off."""
    REJECTED_AT_ONCE = auto()
    """The rejection overtakes the acceptance that it contradicts. Staff send the sale again."""
    POSTED_LATE = auto()
    """The bank leaves a sale out, staff write it off, and then the bank posts it."""
    POSTED_DURING_WRITE_OFF = auto()
    """The same, but the write-off races the posting."""
    SHORT_AND_REFUNDED = auto()
    """The store refunds it in full while the bank is posting less. Staff accept that amount."""
    SHORT_AND_MISJUDGED = auto()
    """Staff write the difference off, reverse that, and accept the amount. The store then tries
    to refund it in full."""
    REFUNDED_THEN_DISPUTED = auto()
    """The chargeback comes while a refund that the bank has made is unanswered."""
    DISPUTED_THEN_REFUNDED = auto()
    """The refund races the chargeback's notice."""


CARDS = {
    Trouble.POSTED_LATE: "tok_settle_missing",
    Trouble.POSTED_DURING_WRITE_OFF: "tok_settle_rejected",
    Trouble.SHORT_AND_REFUNDED: "tok_settle_short",
    Trouble.SHORT_AND_MISJUDGED: "tok_settle_short",
}


@dataclass(frozen=True, kw_only=True)
class TroubledSale:
    trouble: Trouble
    store: int
    token: str
    amount: int
    operator_bears: bool
    """A write-off is the operator's loss, if it funds the store."""
    is_contested: bool
    delay: float
    """From 0 to 1: how long after the bank the staff or the store make their move in a race."""
    network_seed: float


def deal(random: Random, *, count: int, stores: int) -> list[TroubledSale]:
    """Every kind comes once before any comes again."""
    troubles: list[Trouble] = []
    while len(troubles) < count:
        troubles += random.sample(list(Trouble), len(Trouble))
    return [
        TroubledSale(
            trouble=trouble,
            store=random.randrange(stores),
            token=f"{CARDS.get(trouble, 'tok_troubled')}__{trouble}_{number}",
            amount=random.randrange(200, 5000),
            operator_bears=random.random() < 0.5,
            is_contested=random.random() < 0.5,
            delay=random.random(),
            network_seed=random.random(),
        )
        for number, trouble in enumerate(troubles[:count])
    ]
