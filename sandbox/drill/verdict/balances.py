"""Follows each store's money to its bank account.

What a store should have comes from the sandbox's books, its price list and the staff's decisions.
None of it is Till's arithmetic.
"""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator, Mapping

from django.db.models import Sum

from core.money import about_dollars
from funding.models import Deposit, DepositItem
from sandbox.bank.cards import behaviour
from sandbox.demo.seed import (
    CHARGEBACK_FEE_DOLLARS,
    FEE_BASIS_POINTS,
    FIXED_FEES,
    PAYOUT_ACCOUNTS,
    STORE_ACCOUNTS,
    STORES,
    Store,
)
from sandbox.drill.actors.lanes import DEMO_STORES, SECOND_STORES

ISO_MERCHANT_IDS = {store.id: f"{number:015}" for number, store in enumerate(STORES)}
"""What the ISO 8583 host knows each store by."""


def wrong_balances(books: sqlite3.Connection, *, gifts: Mapping[str, int]) -> Iterator[str]:
    """`gifts` has, by store, the goodwill that staff gave and the losses that they spared it."""
    for store in STORES:
        paid_together = [store.id]
        if store.has_reader:  # Its acquirer takes its own fees, and pays one account for two.
            paid_together.append(SECOND_STORES[DEMO_STORES.index(store)].id)
            statement = f"balance of {PAYOUT_ACCOUNTS[store.id]}"
            due = {"paid out": _owed(books, store.id) + _owed(books, statement)}
        else:
            case_fee = about_dollars(CHARGEBACK_FEE_DOLLARS, store.currency)
            due = {
                "posted": _owed(books, store.id),
                "fees": -_fees(books, store),
                "chargeback fees": -_lost_cases(books)[store.id] * case_fee,
                "from staff": gifts.get(store.id, 0),
            }
        if store.funding == "platform":
            received = _credited(books, STORE_ACCOUNTS[store.currency]["number"])
        else:
            received = _deposits(paid_together)
        debt, total = _debt(paid_together), sum(due.values())
        if received - debt != total:
            yield f"{store.id} got {received} and owes {debt}, but is due {total}: {due}"


def _owed(books: sqlite3.Connection, whose: str) -> int:
    """Sales less refunds and chargebacks, as the bank has posted them."""
    query = "SELECT coalesce(sum(amount), 0) FROM owed WHERE merchant_id = ?"
    return int(books.execute(query, [whose]).fetchone()[0])


def _fees(books: sqlite3.Connection, store: Store) -> int:
    """The operator charges for each capture, and an acquirer for each that it has posted."""
    sales = books.execute(
        "SELECT token, captured, (SELECT sum(posted) FROM kept_lines WHERE token = holds.token)"
        " FROM holds WHERE merchant_id IN (?, ?) AND captured > 0",
        [store.id, ISO_MERCHANT_IDS[store.id]],
    )
    return sum(
        (captured * FEE_BASIS_POINTS + 5000) // 10_000 + FIXED_FEES[store.currency]
        for token, captured, posted in sales
        if store.funding == "platform" or posted or behaviour(token).settles == "in_full"
    )


def _lost_cases(books: sqlite3.Connection) -> Counter[str]:
    notices = (json.loads(body) for (body,) in books.execute("SELECT body FROM notices"))
    return Counter(each["merchant_id"] for each in notices if each["status"] == "lost")


def _credited(books: sqlite3.Connection, account: str) -> int:
    query = "SELECT coalesce(sum(amount), 0) FROM credits WHERE account = ? AND NOT is_returned"
    return int(books.execute(query, [account]).fetchone()[0])


def _deposits(store_ids: list[str]) -> int:
    """What Till has told direct stores to find on their statements."""
    told = Deposit.objects.filter(merchant__in=store_ids).exclude(state=Deposit.State.CARRIED)
    return int(told.aggregate(total=Sum("amount", default=0))["total"])


def _debt(store_ids: list[str]) -> int:
    """After the last payday only a store can honestly still owe. Nobody may still owe the store."""
    debts = DepositItem.objects.filter(merchant__in=store_ids, deposit=None, brought_forward__lt=0)
    return -int(debts.aggregate(total=Sum("brought_forward", default=0))["total"])
