"""All that the seed decides. Where each fault lands within a request is up to the machine."""

from dataclasses import dataclass
from itertools import cycle, islice
from random import Random

from sandbox.drill.checkouts import DECK, Checkout, deal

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


@dataclass(frozen=True)
class Script:
    taps: list[Tap]
    faults: list[tuple[int, str]]
    """Each comes before the tap of that number."""
    checkouts: list[tuple[int, Checkout]]
    """Likewise."""


def write(*, seed: int, taps: int, stores: int, lanes: int) -> Script:
    random = Random(seed)

    def pick(weights: dict[str, int]) -> str:
        return random.choices(list(weights), list(weights.values()))[0]

    sales = [
        Tap(
            story=pick(STORIES),
            store=random.randrange(stores),
            token=f"{pick(TOKENS)}__{number}",
            amount=random.randrange(200, 5000),
            tip=random.choice([0, 0, 30, 100, 1500]),
            refund_percents=random.choice([()] * 12 + [(100,), (30,), (40, 60)]),
            network_seed=random.random(),
        )
        for number in range(taps)
    ]
    count = max(len(FAULTS), taps // TAPS_PER_FAULT)
    kinds = islice(cycle(random.sample(FAULTS, len(FAULTS))), count)
    spacing = taps / count
    faults = [(int((n + random.random()) * spacing), kind) for n, kind in enumerate(kinds)]
    checkouts = deal(random, count=taps * len(DECK) // TAPS_PER_DECK, lanes=lanes)
    arrivals = [(n * taps // len(checkouts), each) for n, each in enumerate(checkouts)]
    return Script(sales, faults, arrivals)
