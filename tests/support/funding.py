from datetime import datetime
from zoneinfo import ZoneInfo

from django.utils import timezone

from funding.models import BankAccount, Deposit
from funding.models.deposit import COMPONENTS
from funding.payouts import bank_accounts
from sandbox.demo.seed import STORE_ACCOUNTS, seed_payout_banks
from tests.support.factories import UserFactory


def open_account(banks, store, holder="Latte Lane", **changes):
    seed_payout_banks(banks)
    details = STORE_ACCOUNTS[store.currency] | changes
    account = BankAccount(merchant=store, holder=holder, **details)
    bank_accounts.propose(account, by=UserFactory(), now=timezone.now())
    bank_accounts.approve(account, **details, by=UserFactory(is_superuser=True), now=timezone.now())
    return account


def on(night, day, month=6):
    """Noon in California on that day of 2026, with all that is due by then done."""
    night.clock.set(datetime(2026, month, day, 12, tzinfo=ZoneInfo("America/Los_Angeles")))
    night.work(3)
    night.funds()


def deposits():
    """Each as its day of the month, its state, its amount and its parts that are not zero."""
    return [
        (
            each.funding_date.day,
            each.state,
            each.amount,
            {n: v for n in COMPONENTS if (v := getattr(each, n))},
        )
        for each in Deposit.objects.order_by("pk")
    ]
