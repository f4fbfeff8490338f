"""The operator pays the stores: each deposit in one file, and each file to the bank once."""

import json
from datetime import UTC, datetime
from functools import partial
from io import BytesIO
from itertools import accumulate
from typing import IO

from django.db import transaction
from django.db.models import F

from core import restores
from core.db import execute
from core.money import MAX_AMOUNT
from core.storage import store_once
from funding import accounts, expecting
from funding.calendars import bank_day
from funding.formats import FORMATS
from funding.models import Deposit, Payout, PayoutBank, PayoutFile
from funding.records import lock_funding, owe, post, save_and_announce
from ledger.kinds import JournalKind
from ledger.models import Account
from settlement import interventions, sending
from settlement.transports import sftp
from webhooks.models import EventType
from worklist.exceptions import Decision

PAYABLE, IN_TRANSIT = Account.MERCHANT_PAYABLE, Account.PAYOUT_IN_TRANSIT
PAYOUTS_PER_FILE = 1000
# NACHA tells one day's files apart by a single letter or digit.
FILES_PER_DAY = 36
MEMO = ".memo"


def make_files(*, now: datetime) -> None:
    """Opens a transaction for each of the operator's banks."""
    for bank in PayoutBank.objects.all():
        with transaction.atomic(durable=True):
            lock_funding()
            _make_file(bank, now)


def send_next_file(*, now: datetime) -> bool:
    return PayoutFile.work_on_next(_send, now)


def withdraw(file: PayoutFile, decision: Decision) -> None:
    """Give up a file that the bank refused. Its money joins each store's next deposit."""
    restores.refuse_withdrawal_while_paused()
    with interventions.withdrawing(file, decision):
        lock_funding()
        for payout in file.payouts.select_related("deposit"):
            take_back(payout, "file_refused", now=decision.now)


def take_back(payout: Payout, code: str, *, now: datetime) -> bool:
    """Requires funding's lock. The store did not get it. Says whether that is news."""
    deposit = Deposit.objects.get(pk=payout.deposit_id)
    if deposit.state == Deposit.State.RETURNED:
        return False
    post(
        JournalKind.PAYOUT_RETURNED,
        deposit,
        deposit.amount,
        debit=IN_TRANSIT,
        credit=PAYABLE,
        now=now,
    )
    deposit.come_back()
    save_and_announce(deposit, EventType.DEPOSIT_RETURNED, now=now)
    owe(deposit, deposit.id, brought_forward=deposit.amount)
    expecting.payout(payout, returned_on=max(now.date(), payout.file.effective_date))
    Payout.objects.filter(pk=payout.pk).update(return_code=code)
    return True


def _make_file(bank: PayoutBank, now: datetime) -> None:
    layout, today = FORMATS[bank.currency], now.astimezone(UTC).date()
    due = Deposit.objects.filter(
        state=Deposit.State.DUE,
        acquirer=None,
        currency=bank.currency,
        amount__lte=layout.MAX_AMOUNT,
    )
    theirs = accounts.in_use().filter(merchant__in=due.values("merchant"))
    open_accounts = {each.merchant_id: each for each in theirs if not each.paused_for}
    ready = due.filter(merchant__in=list(open_accounts)).order_by("pk")[:PAYOUTS_PER_FILE]
    totals = accumulate(deposit.amount for deposit in ready)
    deposits = [
        deposit for deposit, total in zip(ready, totals, strict=True) if total <= MAX_AMOUNT
    ]
    earlier = PayoutFile.objects.filter(bank=bank)
    number = earlier.filter(created_at__date=today).count()
    if not deposits or number >= FILES_PER_DAY:
        return
    latest = max(today, *(deposit.funding_date for deposit in deposits))
    file = PayoutFile.objects.create(
        bank=bank,
        number=number,
        # With no date in it, the name is taken if a restore has made us forget a file. No
        # acquirer's folder has a dot.
        path=f"payouts.{bank.currency}/payouts_{earlier.count() + 1}.{layout.EXTENSION}",
        effective_date=bank_day(bank.currency, "", latest),
        count=len(deposits),
        total=sum(deposit.amount for deposit in deposits),
        created_at=now,
        due_at=now,
    )
    for deposit in deposits:
        [(serial,)] = execute("SELECT nextval(pg_get_serial_sequence('funding_payout', 'id'))")
        payout = Payout(
            id=serial,
            merchant_id=deposit.merchant_id,
            deposit=deposit,
            file=file,
            account=open_accounts[deposit.merchant_id],
            reference=layout.reference(bank, deposit, serial),
        )
        record(payout, now=now)


def record(payout: Payout, *, now: datetime) -> None:
    """Requires funding's lock."""
    deposit = payout.deposit
    payout.save(force_insert=True)
    expecting.payout(payout)
    post(JournalKind.PAYOUT, deposit, deposit.amount, debit=PAYABLE, credit=IN_TRANSIT, now=now)
    deposit.send()
    save_and_announce(deposit, EventType.DEPOSIT_SENT, now=now)


def _send(file: PayoutFile, now: datetime) -> None:
    connection = sftp.connect(file.bank) if file.bank.uses_sftp else None
    sending.send(file, partial(_write, file), connection, now=now)


def _write(file: PayoutFile, into: IO[bytes]) -> None:
    """Its memo is stored first, for `adopting` to read after a restore."""
    payouts = file.payouts.order_by("pk")
    names = ("id", "bank_id", "number", "effective_date", "count", "total", "created_at")
    entries = payouts.values(
        *("id", "merchant_id", "deposit_id", "account_id", "reference"),
        amount=F("deposit__amount"),
        funding_date=F("deposit__funding_date"),
    )
    memo = {name: getattr(file, name) for name in names} | {"payouts": list(entries)}
    store_once(f"{file.path}{MEMO}", BytesIO(json.dumps(memo, default=str).encode()))
    FORMATS[file.currency].write(file, list(payouts.select_related("deposit", "account")), into)
