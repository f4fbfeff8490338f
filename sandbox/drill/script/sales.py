"""All that the seed decides. Where each fault lands within a request is up to the machine."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import cycle, islice
from random import Random
from typing import TypeVar

from sandbox.drill.script import troubles
from sandbox.drill.script.checkouts import DECK, Checkout, deal
from sandbox.drill.script.troubles import Trouble, TroubledSale

T = TypeVar("T")

STORIES = {
    "hold and capture": 50,
    "sale": 14,
    "tab": 6,
    "offline sale": 6,
    "cancel": 6,
    "impatient hold": 8,
    "impatient sale": 4,
    "reader dies": 6,
}
# An offline sale that is forwarded again under a new key after a restore needs a person.
STORIES_OF_A_GAP = {story: weight for story, weight in STORIES.items() if story != "offline sale"}
TOKENS = {
    "tok_visa": 70,
    "tok_mastercard": 15,
    "tok_declined": 4,
    "tok_partial": 2,
    "tok_no_increment": 3,
    "tok_refund_declined": 2,
    "tok_lost_hold": 1,
    "tok_lost_capture": 1,
    "tok_lost_refund": 1,
    "tok_late_hold": 1,
}
KILLS = ("web", "web", "worker-payments", "worker-night", "worker-webhooks", "beat")
FAULTS = (*KILLS, "broker", "postgres", "bank down", "bank hangs", "night")
TAPS_PER_FAULT = 45
TAPS_PER_DECK = 150
"""The two acquirers take turns, so 300 taps come with a whole deck of checkouts at both."""
NIGHT_FAULTS = ("worker-night", "postgres", "worker-night", "bank down", "beat", "broker")
TAPS_PER_HARDSHIP = 100
TAPS_PER_CUT_OFF_SALE = 10
TAPS_PER_ROUND_OF_PAYDAYS = 1000
MOST_ROUNDS_OF_PAYDAYS = 3
LOST_TAPS, FEWEST_TAPS_FOR_RESTORES = 90, 200


class Hardship(StrEnum):
    STALLED_DATABASE = "the database stalls"
    FULL_DISK = "Till's disk is full"
    FULL_DATABASE_DISK = "the database's disk is full"
    CLOCK_JUMP = "Till's clock jumps"
    DATABASE_CLOCK_JUMP = "the database's clock jumps"
    EARLY_COLLECTION = "the SFTP server collects early"
    HASTY_WITHDRAWAL = "staff withdraw parts that are on their way"


class Payday(StrEnum):
    FULL_DISK = "Till's disk is full"
    EARLY_COLLECTION = "the SFTP server collects early"
    CLOSED_ACCOUNTS = "the payouts come back"
    BRAKES = "staff pause an account and suspend a store"
    HASTY_WITHDRAWAL = "staff download the payout files, and withdraw them"


@dataclass(frozen=True, kw_only=True)
class Tap:
    story: str
    store: int
    token: str
    """No other tap has this card, so the banks' books for it are this tap's alone."""
    amount: int
    tip: int
    refund_percents: tuple[int, ...]
    network_seed: float
    is_cut_off: bool = False
    """The first try of each of its requests is."""


@dataclass(frozen=True, kw_only=True)
class Script:
    forgotten_holds: list[Tap]
    """The bank approves each, its reply is lost, and nobody asks again. They come first, so that no
    outage keeps them from the bank."""
    taps: list[Tap]
    faults: list[tuple[int, str]]
    """Each comes before the tap of that number."""
    checkouts: list[tuple[int, Checkout]]
    """Likewise, and so for the next two."""
    hardships: list[tuple[int, Hardship]]
    troubled_sales: list[tuple[int, TroubledSale]]
    night_faults: Sequence[str]
    """Each strikes a night of its own, after the last tap."""
    paydays: list[Payday]
    lost_taps: list[Tap]
    """They come after the day, around the gaps of two restores."""


def write(*, seed: int, taps: int, stores: int, lanes: int) -> Script:
    random = Random(seed)

    sales = [_tap(random, STORIES, stores=stores, number=number) for number in range(taps)]
    faults = scatter(random, FAULTS, taps=taps, taps_for_each=TAPS_PER_FAULT)
    checkouts = deal(random, count=taps * len(DECK) // TAPS_PER_DECK, lanes=lanes)
    troubled = troubles.deal(random, count=taps * len(Trouble) // TAPS_PER_DECK, stores=stores)
    rounds = min(MOST_ROUNDS_OF_PAYDAYS, 1 + taps // TAPS_PER_ROUND_OF_PAYDAYS)
    return Script(
        forgotten_holds=[_forgotten_hold(store, number=taps + store) for store in range(stores)],
        taps=sales,
        faults=faults,
        checkouts=_spread(checkouts, taps=taps),
        hardships=scatter(random, list(Hardship), taps=taps, taps_for_each=TAPS_PER_HARDSHIP),
        troubled_sales=_spread(troubled, taps=taps),
        night_faults=NIGHT_FAULTS,
        paydays=[day for _ in range(rounds) for day in random.sample(list(Payday), len(Payday))],
        lost_taps=[
            _tap(random, STORIES_OF_A_GAP, stores=stores, number=taps + stores + number)
            for number in range(LOST_TAPS if taps >= FEWEST_TAPS_FOR_RESTORES else 0)
        ],
    )


def _tap(random: Random, stories: dict[str, int], *, stores: int, number: int) -> Tap:
    def pick(weights: dict[str, int]) -> str:
        return random.choices(list(weights), list(weights.values()))[0]

    return Tap(
        story=pick(stories),
        store=random.randrange(stores),
        token=f"{pick(TOKENS)}__{number}",
        amount=random.randrange(200, 5000),
        tip=random.choice([0, 0, 30, 100, 1500]),
        refund_percents=random.choice([()] * 12 + [(100,), (30,), (40, 60)]),
        network_seed=random.random(),
        is_cut_off=number % TAPS_PER_CUT_OFF_SALE == 0,
    )


def _forgotten_hold(store: int, *, number: int) -> Tap:
    return Tap(
        story="reader dies",
        store=store,
        token=f"tok_lost_hold__{number}",
        amount=1000,
        tip=0,
        refund_percents=(),
        network_seed=number,
    )


def scatter(
    random: Random, kinds: Sequence[T], *, taps: int, taps_for_each: int
) -> list[tuple[int, T]]:
    """Every kind comes at least once."""
    count = max(len(kinds), taps // taps_for_each)
    in_turn = islice(cycle(random.sample(kinds, len(kinds))), count)
    return [(int((n + random.random()) * taps / count), kind) for n, kind in enumerate(in_turn)]


def _spread(sales: list[T], *, taps: int) -> list[tuple[int, T]]:
    return [(n * taps // len(sales), each) for n, each in enumerate(sales)]
