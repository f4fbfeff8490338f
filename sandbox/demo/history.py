"""Past days, played through the same services as today's, with the time passed in."""

import json
from collections.abc import Callable
from datetime import date, datetime, timedelta
from io import BytesIO
from random import Random
from uuid import uuid4

import urllib3

import progress
from core.api.inputs import Key
from core.money import about_dollars
from disputes import correspondence
from funding import rounds
from funding.deposits.assembly import confirm_received
from funding.models import Deposit
from funding.payouts import payout_files, returns
from funding.statements.imports import import_statement
from merchants.business_days import business_date, closes_at
from merchants.models import Merchant
from payments import holds, money_calls, refunds
from payments.engine.idempotency import IdempotentRequest
from payments.engine.steps import Caller
from sandbox.accounts import OPERATOR_ACCOUNTS, READERS
from sandbox.client import wait_for
from sandbox.world import World
from settlement import night
from settlement.batches import planner
from settlement.models import Filing, Part

NightStep = Callable[..., bool]
PAYOUT_STEPS = (payout_files.send_next_file, returns.collect_next)
DISPUTE_STEPS = (correspondence.collect_next_notices, correspondence.follow_up_next)
MENU = {"latte": 475, "espresso": 300, "croissant": 425, "lunch": 1450, "beans": 1800}
# Each night's clock starts this much early, so that the last one does not run into the present.
HEAD_START = timedelta(minutes=10)


def play(
    world: World,
    *,
    days: int,
    nights: int,
    sales_a_day: int,
    troubles: dict[tuple[str, int], str],
    pays_out: bool,
    now: datetime,
) -> None:
    """Only the last `nights` are played, and the first of them catches up on the days before it.
    `troubles` gives an extra sale's token, by its store and how many days ago it was.

    The stores with readers have no past, since the pretend processors keep to the real clock.
    """
    stores = Merchant.objects.exclude(route__primary__in=list(READERS)).order_by("pk")
    random, start = Random(days), now - HEAD_START
    steps = (*night.STEPS, *DISPUTE_STEPS, *(PAYOUT_STEPS if pays_out else ()))
    urllib3.request("POST", f"{world.sandbox_url}/pace", json={"is_hurried": True})
    for days_ago in progress.track(range(days, 0, -1), "Playing past days"):
        for store in stores:
            cutoff = closes_at(store, business_date(store, start) - timedelta(days=days_ago))
            tokens = random.choices(
                ["tok_visa", "tok_mastercard"], k=sales_a_day + random.randrange(sales_a_day)
            )
            tokens += filter(None, [troubles.get((store.id, days_ago))])
            for number, token in enumerate(tokens):
                at = cutoff - timedelta(hours=14 - 9 * number / len(tokens))
                _sell(
                    store, token, "latte" if number == 0 else random.choice(list(MENU)), at, random
                )
        if days_ago <= nights:
            night_at = start - timedelta(days=days_ago - 1)
            _pass_the_night(night_at, steps)
            if pays_out:
                _see_the_money_arrive(world.sandbox_url, night_at + HEAD_START / 2)
    urllib3.request("POST", f"{world.sandbox_url}/pace", json={"is_hurried": False})


def _sell(store: Merchant, token: str, item: str, at: datetime, random: Random) -> None:
    terminal_id = store.terminals.earliest("pk").id
    caller = Caller(merchant=store, name=terminal_id, terminal_id=terminal_id, is_register=True)

    def keyed(seconds: int) -> IdempotentRequest:
        return IdempotentRequest(
            caller=caller, key=Key(uuid4().hex, ""), now=at + timedelta(seconds=seconds)
        )

    amount = MENU[item] * about_dollars(1, store.currency) // 100
    order = holds.HoldOrder(
        amount=amount,
        currency=store.currency,
        token=f"{token}__{uuid4().hex[:8]}",
        reference=item,
        employee=random.choice(["barista 1", "barista 2"]),
        entry_mode="contactless",
    )
    payment_id = json.loads(money_calls.place_hold(keyed(0), order).body)["payment_id"]
    money_calls.capture(
        keyed(20), payment_id=payment_id, tip=amount * random.choice([0, 10, 20]) // 100
    )
    if token == "tok_visa" and random.random() < 0.05:
        back = refunds.RefundOrder(amount=amount, reason="Wrong order.")
        money_calls.refund(keyed(300), payment_id=payment_id, order=back)


def _pass_the_night(now: datetime, steps: tuple[NightStep, ...]) -> None:
    def tick() -> bool:
        nonlocal now
        now += timedelta(seconds=5)
        planner.plan(now=now)
        while sum(_exhaust(step, now) for step in steps):
            pass
        return not (Filing.objects.exists() or Part.objects.filter(answered_at=None).exists())

    wait_for(tick, "a past night")
    rounds.work_out(now=now)
    tick()


def _exhaust(step: NightStep, now: datetime) -> int:
    """Gives how much work it did. With every file sent before any bank is asked for results, one
    tick does most of a night."""
    done = 0
    while step(now=now):
        done += 1
    return done


def import_operators_statements(sandbox_url: str, *, now: datetime) -> None:
    for currency in OPERATOR_ACCOUNTS:
        statement = BytesIO(fetch_statement(sandbox_url, currency, now.date()))
        import_statement(f"{currency} {now.date()}.sta", statement, despite_faults=False, now=now)


def _see_the_money_arrive(sandbox_url: str, now: datetime) -> None:
    import_operators_statements(sandbox_url, now=now)
    for deposit in Deposit.objects.filter(
        state=Deposit.State.DUE, funding_date__lt=now.date()
    ).exclude(acquirer=None):
        confirm_received(deposit, deposit.amount, now=now)


def fetch_statement(sandbox_url: str, currency: str, day: date) -> bytes:
    stores = Merchant.objects.filter(funding=Merchant.Funding.PLATFORM).values_list("pk", flat=True)
    account = OPERATOR_ACCOUNTS[currency]["number"]
    order = {"account": account, "currency": currency, "stores": list(stores), "date": str(day)}
    return urllib3.request("POST", f"{sandbox_url}/statements", json=order).data
