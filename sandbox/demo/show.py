"""Runs the demo, and tells what happened."""

import json
import shlex
from typing import Any

from django.conf import settings
from django.db import connection
from django.utils import timezone

import progress
from core.db.restores import is_paused
from core.money import Money
from payments.models import Payment
from reports.audit import audit
from reports.story import Story, final_deposit, story_of
from sandbox.client import Client, Controls, wait_for
from sandbox.demo import day, history, receiver, statements
from sandbox.demo.seed import STORES, seed
from sandbox.world import World
from stack import processes
from stack.home import write_private
from stack.server import Server

PAST_DAYS = 14
# A night takes several times as long to play as its day's sales.
PAST_NIGHTS = 5
TROUBLES = {
    ("store_oakland_12", 6): "tok_chargeback",
    ("store_oakland_12", 2): "tok_settle_short",
    ("store_berkeley_3", 2): "tok_settle_missing",
    ("store_berlin_5", 1): "tok_settle_rejected",
}


def run(world: World, *, serves: bool) -> bool:
    """Says whether the audit holds."""
    server, demo_file = world.server, world.server.home.path / "demo.json"
    demo_file.unlink(missing_ok=True)
    is_new = not Payment.objects.exists()
    # They load while the past is played, and cannot disturb it: only beat gives them work. Books
    # that have a past may have been restored, so their web server waits until Till has looked.
    later = ("beat",) if is_new else ("beat", "web")
    server.launch(name for name in processes.NAMES if name not in later)
    with progress.step("Setting up the stores"):
        logins = seed(world)
    if is_new:
        history.play(
            world,
            days=PAST_DAYS,
            nights=PAST_NIGHTS,
            sales_a_day=2,
            troubles=TROUBLES,
            pays_out=True,
            now=timezone.now(),
        )
    server.start()
    if not is_paused():
        _play_the_day(server, logins, Controls(world.sandbox_url))

    verdicts = audit()
    connection.close()
    failures = [verdict.detail for verdict in verdicts if not verdict.ok]
    print("\n".join(["The audit fails.", *failures]) if failures else "The audit holds.")

    addresses = {"url": server.url, "sandbox_url": world.sandbox_url}
    document = {**addresses, "internal_token": settings.INTERNAL_TOKEN, **logins}
    write_private(demo_file, json.dumps(document, indent=2))
    _point_the_way(world, logins, serves=serves)
    return not failures


def _play_the_day(server: Server, logins: dict[str, Any], controls: Controls) -> None:
    with receiver.listening(
        Client(server.url, logins["merchants"][STORES[0].id]["api_key"])
    ) as got:
        with progress.step("Playing a trading day"):
            registers, latte_id = day.trade(server.url, logins["merchants"], controls)
        with progress.step("Settling it"):
            day.settle(Client(server.url, settings.INTERNAL_TOKEN), registers)
            statements.import_payouts(controls, now=timezone.now())
        latte = story_of(Payment.objects.get(pk=latte_id))
        wait_for(lambda: {e.id for e in latte.events} <= {e["id"] for e in got}, "the webhooks")
    _tell(latte)
    if paid_out := _latest_latte_paid_out():
        _tell_the_rest(paid_out)


def _tell(story: Story) -> None:
    payment, [line], [result] = story.payment, story.lines, story.results

    def money(amount: int) -> str:
        return str(Money(amount, payment.currency))

    print(f"\nA latte at {payment.merchant.name}: {payment.id}")
    print(f"  Hold      {money(payment.amount)} on {payment.card_brand} {payment.card_last4}")
    tip, fee = money(payment.tip), money(payment.fee)
    print(f"  Capture   {money(payment.amount_captured)}, with a {tip} tip; the fee is {fee}")
    print(f"  File      {line.part.path}")
    print(f"  Result    {result.name} posts {money(line.amount_posted or 0)}: {payment.state}")
    print(f"  Webhooks  {', '.join(event.type for event in story.events)} (signatures verified)")
    print(f"  Ledger    {'':31}{'debit':>9}{'credit':>9}")
    for entry in story.entries:
        column = f"{money(abs(entry.amount)):>{9 if entry.amount > 0 else 18}}"
        print(f"            {entry.journal.kind:9}{entry.account:22}{column}")
    print("            The result's journal covers all of this store's lines in the file.\n")


def _latest_latte_paid_out() -> Story | None:
    """There is none if the first run was stopped before it had played its past nights."""
    lattes = Payment.objects.filter(merchant=STORES[0].id, reference="latte")
    stories = map(story_of, lattes.order_by("-created_at"))
    return next((it for it in stories if any(each.amount < 0 for each in it.bank_entries)), None)


def _tell_the_rest(story: Story) -> None:
    payment = story.payment
    print(f"A latte of {payment.business_date} has gone all the way: {payment.id}")
    print(f"  File      {story.lines[0].part.path}")
    for deposit in filter(None, map(final_deposit, story.items[:1])):
        amount = Money(deposit.amount, deposit.currency)
        print(f"  Deposit   {amount} on {deposit.funding_date}: {deposit.state}")
    for entry in story.bank_entries:
        who = "the acquirer pays for the batch" if entry.amount > 0 else "the store is paid"
        print(f"  Statement {Money(entry.amount, entry.currency)} in {entry.file}: {who}")
    print()


def _point_the_way(world: World, logins: dict[str, Any], *, serves: bool) -> None:
    url, home = world.server.url, world.server.home.path
    if serves:
        print(f"\nBack office    {url}/admin/   as {logins['staff']['username']}")
        owner = logins["merchants"][STORES[0].id]["owner"]["username"]
        print(f"Portal         {url}/portal/  as {owner}")
        print(f"Register       {url}/register/")
        print(f"API reference  {url}/docs/")
        print(f"Sandbox banks  {world.sandbox_url}")
    print(f"\nPasswords and keys are in {home / 'demo.json'}. To point other commands here:")
    print(f"  export TILL_HOME={shlex.quote(str(home))}", flush=True)
