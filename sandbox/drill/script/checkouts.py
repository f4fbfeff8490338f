"""The checkouts of the script: what each register and its customer will do."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from itertools import cycle, islice
from random import Random


class Clerk(StrEnum):
    """What the register does, besides ringing the sale up."""

    CAPTURES = auto()
    RAISES = auto()
    """It doubles the hold, and then captures."""
    ADDS_A_TIP = auto()
    """It captures with a larger tip than the reader's, so the hold must rise."""
    CANCELS_THE_HOLD = auto()
    CANCELS_AT_ONCE = auto()
    """As soon as the reader asks for a card, so the cancel races the tap."""
    CANCELS_AFTER_THE_TAP = auto()
    GIVES_UP = auto()
    """It does not wait for the answer to its request, and cancels by key."""
    DIES = auto()
    """It sends its request once, and is never heard from again."""


class Customer(StrEnum):
    PAYS = auto()
    PAYS_AT_THE_LAST_MOMENT = auto()
    """About when Till gives up waiting."""
    PAYS_WHILE_TILL_IS_DEAD = auto()
    PAYS_ON_A_SILENT_READER = auto()
    """For a few seconds, nothing that the reader says gets through."""
    FINDS_THE_READER_OFFLINE = auto()
    """It comes back, and they pay."""
    PRESSES_CANCEL = auto()
    WALKS_AWAY = auto()


class LateFailure(StrEnum):
    CAPTURE = auto()
    REFUND = auto()


@dataclass(frozen=True, kw_only=True)
class Checkout:
    clerk: Clerk = Clerk.CAPTURES
    customer: Customer = Customer.PAYS
    is_automatic: bool = False
    token: str = "tok_visa"
    """In a script, no other sale has this card. It is also the sale's reference."""
    refund_percents: tuple[int, ...] = ()
    late_failure: LateFailure | None = None
    fails_after_payout: bool = False

    # The seed decides these.
    lane: int = 0
    amount: int = 0
    """The customer knows their own sale on the screen by it, so the next few have other amounts."""
    tip: int = 0
    seed: float = 0


KILL = Checkout(customer=Customer.PAYS_WHILE_TILL_IS_DEAD)
EARLY = 8
# Each acquirer is dealt all of these, in a shuffled order, before it gets any of them again.
DECK = (
    Checkout(),
    Checkout(is_automatic=True, token="tok_mastercard"),
    Checkout(token="tok_declined"),
    Checkout(token="tok_needs_pin", is_automatic=True),
    Checkout(token="tok_partial"),
    Checkout(token="tok_lost_hold", refund_percents=(100,)),
    Checkout(token="tok_lost_capture", is_automatic=True),
    Checkout(token="tok_lost_refund", refund_percents=(40, 60)),
    Checkout(token="tok_refund_declined", refund_percents=(30,)),
    Checkout(clerk=Clerk.RAISES, refund_percents=(30,)),
    Checkout(clerk=Clerk.RAISES, token="tok_no_increment"),
    Checkout(clerk=Clerk.ADDS_A_TIP),
    Checkout(clerk=Clerk.CANCELS_THE_HOLD),
    Checkout(clerk=Clerk.CANCELS_AT_ONCE),
    Checkout(clerk=Clerk.CANCELS_AT_ONCE, is_automatic=True),
    Checkout(clerk=Clerk.CANCELS_AFTER_THE_TAP, token="tok_slow"),
    Checkout(clerk=Clerk.CANCELS_AFTER_THE_TAP, token="tok_slow", is_automatic=True),
    Checkout(clerk=Clerk.CANCELS_AFTER_THE_TAP, is_automatic=True),
    Checkout(clerk=Clerk.GIVES_UP),
    Checkout(clerk=Clerk.DIES),
    Checkout(clerk=Clerk.DIES, is_automatic=True),
    Checkout(customer=Customer.PAYS_AT_THE_LAST_MOMENT, token="tok_slow"),
    KILL,
    Checkout(customer=Customer.PAYS_ON_A_SILENT_READER),
    Checkout(customer=Customer.FINDS_THE_READER_OFFLINE, is_automatic=True),
    Checkout(customer=Customer.PRESSES_CANCEL),
    Checkout(customer=Customer.WALKS_AWAY),
    Checkout(late_failure=LateFailure.CAPTURE),
    Checkout(late_failure=LateFailure.CAPTURE, fails_after_payout=True, is_automatic=True),
    Checkout(late_failure=LateFailure.REFUND, refund_percents=(100,)),
    Checkout(late_failure=LateFailure.REFUND, fails_after_payout=True, refund_percents=(40, 60)),
)


def deal(random: Random, *, count: int, lanes: int) -> list[Checkout]:
    """The lanes take turns. The even ones are at one acquirer, and the odd ones at the other."""
    decks = cycle([_shuffled(random), _shuffled(random)])
    checkouts = []
    for number, deck in enumerate(islice(decks, count)):
        checkout = next(deck)
        if checkout == KILL:
            checkout = replace(checkout, is_automatic=random.random() < 0.5)
        checkouts.append(
            replace(
                checkout,
                lane=number % lanes,
                token=f"{checkout.token}__checkout_{number}",
                amount=100 * random.randrange(2, 50) + number % 100,
                tip=random.choice([0, 30, 100, 1500]),
                seed=random.random(),
            )
        )
    return checkouts


def _shuffled(random: Random) -> Iterator[Checkout]:
    """The kill comes early in each deck, so that a drill too short for a whole one has it too."""
    while True:
        deck = random.sample(DECK, len(DECK))
        deck.remove(KILL)
        deck.insert(random.randrange(EARLY), KILL)
        yield from deck
