"""The demo's banks, stores and logins. What is there from an earlier run is kept."""

import json
import secrets
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from django.contrib.auth.hashers import make_password
from django.db import transaction
from django.utils import timezone

from acquirers.models import Acquirer, Route
from core.money import about_dollars
from funding.models import BankAccount, PayoutBank, StatementAccount, Terms
from funding.models.bank import account_digest
from funding.payouts import bank_accounts
from merchants.access.keys import find_key, issue_key
from merchants.models import FeePlan, Membership, Merchant, Organisation, Terminal, User
from sandbox.accounts import OPERATOR_ACCOUNTS, READERS
from sandbox.bank import iso
from sandbox.bank.acquirers import all_banks
from sandbox.demo import processors
from sandbox.world import World
from settlement.models import Channel
from stack.home import write_private

CALLS_IN_FLIGHT = 50
FEE_BASIS_POINTS = 200
FIXED_FEES = {"USD": 30, "EUR": 25, "JPY": 40}
CHARGEBACK_FEE_DOLLARS = 15
# Made-up numbers with the right check digits.
STORE_ACCOUNTS = {
    "USD": {"bank_code": "110000000", "number": "000123456789"},
    "EUR": {"bank_code": "", "number": "DE75512108001245126199"},
}
# Where Adyen and Stripe send their payouts.
PAYOUT_ACCOUNTS = {"store_amsterdam_7": "NL91ABNA0417164300", "store_portland_2": "000987654321"}


class Store(NamedTuple):
    id: str
    name: str
    currency: str
    time_zone: str
    funding: str
    primary: str = "harbor"
    backup: str | None = None
    organisation: str = "Latte Lane"

    @property
    def has_reader(self) -> bool:
        """It sells by checkouts. Any other store's terminal sends tokens."""
        return self.primary in READERS


PACIFIC = "America/Los_Angeles"
STORES = (
    Store("store_oakland_12", "Oakland", "USD", PACIFIC, "platform", backup="summit"),
    Store("store_berkeley_3", "Berkeley", "USD", PACIFIC, "direct", primary="summit"),
    Store("store_berlin_5", "Berlin", "EUR", "Europe/Berlin", "platform"),
    Store("store_tokyo_1", "Tokyo", "JPY", "Asia/Tokyo", "direct"),
    Store("rival_reno_1", "Reno", "USD", PACIFIC, "direct", organisation="Rival Roasters"),
    Store("store_amsterdam_7", "Amsterdam", "EUR", "Europe/Amsterdam", "direct", primary="adyen"),
    Store("store_portland_2", "Portland", "USD", PACIFIC, "direct", primary="stripe"),
)


class Password:
    """Hashing takes half a second by design, so all of the demo's owners share one password."""

    def __init__(self) -> None:
        self.text = secrets.token_urlsafe(12)

    @cached_property
    def hashed(self) -> str:
        return make_password(self.text)


def seed(world: World) -> dict[str, Any]:
    """Gives the logins and keys. They stay the same from run to run, unless revoked."""
    path: Path = world.server.home.path / "logins.json"
    known = json.loads(path.read_text()) if path.exists() else {"merchants": {}}
    owners_password = Password()
    with transaction.atomic(durable=True):
        seed_acquirers(world)
        processors.seed_accounts(world, max_calls_in_flight=CALLS_IN_FLIGHT)
        logins = {
            "staff": _login(
                "staff", known.get("staff"), Password(), is_staff=True, is_superuser=True
            ),
            "merchants": {
                store.id: _access(
                    seed_store(store, number % 2),
                    known["merchants"].get(store.id, {}),
                    owners_password,
                )
                for number, store in enumerate(STORES)
            },
        }
        seed_payout_banks(world)
        write_private(path, json.dumps(logins))
    _seed_funding()
    for store in (each for each in STORES if each.has_reader):
        terminal = Terminal.objects.filter(merchant=store.id).earliest("pk")
        reference = READERS[store.primary]
        processors.install_reader(world, terminal, store.primary, reference=reference)
        _seed_payout_account(terminal.merchant)
    return logins


def seed_acquirers(world: World) -> None:
    for bank in all_banks().values():
        reach: dict[str, Any] = {
            "url": f"{world.sandbox_url}/{bank.id}",
            "secret": world.sandbox_secret,
        }
        if bank.id == "summit":
            reach |= _iso(world)
        terms = {
            "bars_cancelled_keys": bank.bars_cancelled_keys,
            "name": bank.id.title(),
            "overcapture_basis_points": bank.overcapture_percent * 100,
            "max_calls_in_flight": CALLS_IN_FLIGHT,
        }
        Acquirer.objects.update_or_create(id=bank.id, defaults=reach, create_defaults=reach | terms)
    sftp = _sftp(world, "summit")
    way = {"transport": Channel.Transport.SFTP, "format": Channel.Format.FIXED_WIDTH}
    Channel.objects.update_or_create(
        acquirer_id="summit", defaults=sftp, create_defaults=sftp | way
    )


def seed_payout_banks(world: World) -> None:
    sftp = _sftp(world, "treasury")
    for currency, details in OPERATOR_ACCOUNTS.items():
        own = {"holder": "Till Demo Payments", **details, **sftp}
        PayoutBank.objects.update_or_create(currency=currency, defaults=sftp, create_defaults=own)
        StatementAccount.objects.get_or_create(
            digest=account_digest(details["number"]),
            currency=currency,
            defaults={"name": f"Operator's {currency} account"},
        )


def _iso(world: World) -> dict[str, Any]:
    return {
        "connector": "iso8583",
        "options": {"host": "127.0.0.1", "port": world.iso_port, **iso.OPTIONS},
        "tls_trusted": (world.banks_folder / "ca.pem").read_text(),
        "tls_identity": (world.banks_folder / "client.pem").read_text(),
    }


def _sftp(world: World, user: str) -> dict[str, Any]:
    return {
        "sftp_url": f"sftp://{user}@127.0.0.1:{world.sftp_port}/",
        "sftp_host_key": (world.banks_folder / "host_key.pub").read_text(),
        "sftp_secret": world.sandbox_secret,
    }


def _seed_funding() -> None:
    """Through the same two people as any other bank details."""
    if BankAccount.objects.exists():
        return
    Terms.objects.create(merchant_id="store_berlin_5", country="DE", reserve_basis_points=600)
    clerk = User.objects.create_user("clerk", is_staff=True)
    approver, now = User.objects.get(username="staff"), timezone.now()
    for store in Merchant.objects.filter(funding=Merchant.Funding.PLATFORM):
        details = STORE_ACCOUNTS[store.currency]
        account = BankAccount(merchant=store, holder=store.name, **details)
        bank_accounts.propose(account, by=clerk, now=now)
        bank_accounts.approve(account, **details, by=approver, now=now)


def _seed_payout_account(store: Merchant) -> None:
    with transaction.atomic(durable=True):
        account, _ = StatementAccount.objects.get_or_create(
            digest=account_digest(PAYOUT_ACCOUNTS[store.id]),
            currency=store.currency,
            defaults={"name": store.name},
        )
        account.stores.add(store)


def seed_store(store: Store, shard: int) -> Merchant:
    if merchant := Merchant.objects.filter(pk=store.id).first():
        return merchant
    organisation = Organisation.objects.filter(name=store.organisation).first()
    merchant = Merchant.objects.create(
        id=store.id,
        organisation=organisation or Organisation.objects.create(name=store.organisation),
        name=f"{store.organisation}, {store.name}",
        currency=store.currency,
        time_zone=store.time_zone,
        funding=store.funding,
        shard=shard,
    )
    Route.objects.create(merchant=merchant, primary_id=store.primary, backup_id=store.backup)
    FeePlan.objects.create(
        merchant=merchant,
        start_date=date(2020, 1, 1),
        basis_points=FEE_BASIS_POINTS,
        chargeback_fee=about_dollars(CHARGEBACK_FEE_DOLLARS, store.currency),
        fixed=FIXED_FEES[store.currency],
    )
    Terminal.objects.create(merchant=merchant, name="Front counter")
    return merchant


def _access(merchant: Merchant, known: dict[str, Any], password: Password) -> dict[str, Any]:
    owner = _login(f"owner_{merchant.id}", known.get("owner"), password)
    Membership.objects.get_or_create(
        user=User.objects.get(username=owner["username"]), store=merchant
    )
    return {
        "terminal_key": _key(merchant.terminals.earliest("pk"), known.get("terminal_key")),
        "api_key": _key(merchant, known.get("api_key")),
        "owner": owner,
    }


def _key(owner: Merchant | Terminal, known: str | None) -> str:
    return known if known and find_key(known) else issue_key(owner)


def _login(
    username: str, known: dict[str, str] | None, password: Password, **rights: bool
) -> dict[str, str]:
    user, is_new = User.objects.get_or_create(username=username, defaults=rights)
    if known and not is_new:
        return known
    user.password = password.hashed
    user.save()
    return {"username": username, "password": password.text}
