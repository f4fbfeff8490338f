"""The operator pays the stores: each deposit in one file, and each file to the bank once."""

from datetime import UTC, datetime
from functools import partial
from itertools import accumulate
from typing import IO

from django.db import transaction
from django.db.models import QuerySet

from core.db.locks import Lock
from core.db.sql import execute
from core.money import MAX_AMOUNT
from funding.calendars import bank_day
from funding.deposits import assembly
from funding.journals import post, save_and_announce
from funding.models import BankAccount, Deposit, Payout, PayoutBank, PayoutFile
from funding.payouts import bank_accounts, memos, withdrawals
from funding.payouts.formats import FORMATS
from funding.reconciliation import expectations
from ledger.kinds import JournalKind
from ledger.models import Account
from merchants.models import Merchant
from settlement.models.outgoing import UNRECEIVED
from settlement.services import connect_by_sftp, require_totals, send_file
from webhooks.models import EventType
from worklist.isolation import Isolation, isolating
from worklist.kinds import Work

PAYABLE, IN_TRANSIT = Account.MERCHANT_PAYABLE, Account.PAYOUT_IN_TRANSIT
PAYOUTS_PER_FILE = 1000
# NACHA tells one day's files apart by a single letter or digit.
FILES_PER_DAY = 36


def make_files(*, now: datetime) -> None:
    """Opens transactions."""
    with isolating(Work.PAYOUTS, now=now) as isolation:
        for file in PayoutFile.objects.filter(state__in=UNRECEIVED):
            with isolation.of(file.id):
                withdrawals.recall_if_held(file, now=now)
        for currency in PayoutBank.objects.values_list("currency", flat=True):
            with isolation.of(currency), transaction.atomic(durable=True):
                Lock.FUNDING.take()
                _make_file(PayoutBank.objects.defer(None).get(pk=currency), isolation, now)


def send_next_file(*, now: datetime) -> bool:
    return PayoutFile.work_on_next(_send, now)


def _accounts_to_pay(
    due: QuerySet[Deposit], largest: int, isolation: Isolation, now: datetime
) -> dict[str, BankAccount]:
    """By store, for those that can be paid. Their deposits first meet any debt that is waiting,
    and are cut to the format's size."""
    stores = isolation.stores(Merchant.objects.filter(pk__in=due.values("merchant")))
    theirs = bank_accounts.payable().filter(merchant__in=stores)
    found = {}
    for merchant_id, pk in theirs.values_list("merchant", "pk"):
        with isolation.of(merchant_id):
            # An account that cannot be decrypted fails here, and not in the file.
            account = BankAccount.objects.defer(None).get(pk=pk)
            assembly.set_against_debts(due.filter(merchant=merchant_id), now=now)
            for deposit in due.filter(merchant=merchant_id, amount__gt=largest):
                assembly.split(deposit, largest=largest, now=now)
            found[merchant_id] = account
    return {key: account for key, account in found.items() if key not in isolation.stopped}


def _make_file(bank: PayoutBank, isolation: Isolation, now: datetime) -> None:
    layout, today = FORMATS[bank.currency], now.astimezone(UTC).date()
    due = Deposit.objects.filter(state=Deposit.State.DUE, acquirer=None, currency=bank.currency)
    open_accounts = _accounts_to_pay(due, layout.MAX_AMOUNT, isolation, now)
    ready = due.filter(merchant__in=list(open_accounts)).order_by("pk")[:PAYOUTS_PER_FILE]
    totals = accumulate(deposit.amount for deposit in ready)
    paid = [deposit for deposit, total in zip(ready, totals, strict=True) if total <= MAX_AMOUNT]
    earlier = PayoutFile.objects.filter(bank=bank)
    number = earlier.filter(created_at__date=today).count()
    if not paid or number >= FILES_PER_DAY:
        return
    latest = max(today, *(deposit.funding_date for deposit in paid))
    file = PayoutFile.objects.create(
        bank=bank,
        number=number,
        # With no date in it, the name is taken if a restore has made us forget a file. No
        # acquirer's folder has a dot.
        path=f"payouts.{bank.currency}/payouts_{earlier.count() + 1}.{layout.EXTENSION}",
        effective_date=bank_day(bank.currency, "", latest),
        count=len(paid),
        total=sum(deposit.amount for deposit in paid),
        created_at=now,
        due_at=now,
    )
    for deposit in paid:
        serial = next_serial()
        payout = Payout(
            id=serial,
            merchant_id=deposit.merchant_id,
            deposit=deposit,
            file=file,
            account=open_accounts[deposit.merchant_id],
            reference=layout.reference(bank, deposit, serial),
        )
        record(payout, now=now)


def next_serial() -> int:
    """A payout's id, from which its trace number is made."""
    return int(execute("SELECT nextval(pg_get_serial_sequence('funding_payout', 'id'))")[0][0])


def record(payout: Payout, *, now: datetime) -> None:
    """Requires funding's lock."""
    deposit = payout.deposit
    payout.save(force_insert=True)
    expectations.payout(payout)
    post(JournalKind.PAYOUT, deposit, deposit.amount, debit=PAYABLE, credit=IN_TRANSIT, now=now)
    deposit.send()
    save_and_announce(deposit, EventType.DEPOSIT_SENT, now=now)


def _send(file: PayoutFile, now: datetime) -> None:
    if not withdrawals.recall_if_held(file, now=now):
        connection = connect_by_sftp(file.bank) if file.bank.uses_sftp else None
        send_file(file, partial(_write, file), connection, now=now)


def _write(file: PayoutFile, into: IO[bytes]) -> None:
    payouts = list(file.payouts.order_by("pk").select_related("deposit", "account"))
    found = [len(payouts), sum(payout.deposit.amount for payout in payouts)]
    require_totals(stated=file.totals, found=found)
    memos.store(file)  # First, so that no stored file lacks one.
    FORMATS[file.currency].write(file, payouts, into)
