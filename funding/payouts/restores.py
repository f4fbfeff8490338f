"""After a restore: takes the stored payout files that the database has forgotten as paid."""

import json
from datetime import date, datetime
from typing import Any

from django.db import transaction

from core.db.locks import Lock
from core.files.storage import all_under, fetched
from core.money import Money
from core.refusals import Refusal
from funding.deposits import assembly
from funding.journals import owe
from funding.models import (
    BankAccount,
    Deposit,
    DepositItem,
    Payout,
    PayoutBank,
    PayoutFile,
    ReturnFile,
)
from funding.models.payout import WITHDRAWN
from funding.payouts import bank_accounts, memos, payout_files, returns, withdrawals
from merchants.models import Merchant
from settlement.models import FileState
from settlement.models.outgoing import UNRECEIVED
from settlement.services import lift_stop, take_as_sent, was_stopped_before_leaving
from worklist.exceptions import resolve_exceptions
from worklist.losses import Loss, by_restore, open_losses, raise_loss


def rebuild_payout_files(*, now: datetime) -> list[str]:
    """Opens transactions. Gives the paths of the files that it took on."""
    for file in filter(
        was_stopped_before_leaving, PayoutFile.objects.filter(state=FileState.UPLOADED)
    ):
        lift_stop(file)
        reason = "Forgotten files come first."
        withdrawals.repeat_withdrawal(file, by_restore(reason, now))
    stored, forgotten = _stored(), stored_payout_files_not_in_books()
    for path in list(forgotten):
        if path + memos.SUFFIX not in stored:
            raise Refusal(f"{path} has no memo beside it, so Till cannot tell whom it paid.")
        with fetched(path + memos.SUFFIX) as content, transaction.atomic(durable=True):
            Lock.FUNDING.take()
            if _waits_for_a_store(memo := json.load(content), now):
                forgotten.remove(path)
            else:
                _rebuild_file(path, memo, now)
    for file in PayoutFile.objects.filter(submitted_at=None).exclude(state=FileState.WITHDRAWN):
        if f"{file.path}{memos.SUFFIX}" in stored:
            _compare_with_memo(file, now)
        take_as_sent(file, now=now)
    for file in PayoutFile.objects.filter(state__in=UNRECEIVED):
        if file.withdrawal_path in stored:
            decision = by_restore("It was withdrawn since the backup.", now)
            withdrawals.repeat_withdrawal(file, decision)
    kept = set(ReturnFile.objects.values_list("path", flat=True))
    return_files = sorted(set(all_under("payouts.returns")) - kept)
    for path in return_files:
        with fetched(path) as content:
            returns.receive(path, content, now=now)
    return [*forgotten, *return_files]


def stored_payout_files_not_in_books() -> list[str]:
    """In the order in which they were made."""
    named = {path.removesuffix(memos.SUFFIX) for path in _stored() if not path.endswith(WITHDRAWN)}
    known = set(PayoutFile.objects.values_list("path", flat=True))
    return sorted(named - known, key=lambda path: (len(path), path))


def _stored() -> set[str]:
    return {path for bank in PayoutBank.objects.all() for path in all_under(f"payouts.{bank.pk}")}


def _waits_for_a_store(memo: dict[str, Any], now: datetime) -> bool:
    """A file is rebuilt only once. If it left out a store that staff then added again, that store
    would be paid a second time."""
    for entry in memo["payouts"]:
        if not Merchant.objects.filter(pk=(store_id := entry["merchant_id"])).exists():
            detail = (
                f"{memo['id']} paid {Money(entry['amount'], memo['bank_id'])} to {store_id}, which "
                "was added in the gap. Add that store and its bank account again, and reconcile. "
                "Close this only if the store will never be added again."
            )
            raise_loss(Loss.STORE, store_id, detail, of=memo["id"], now=now)
    lost = open_losses(Loss.STORE)
    found = lost.filter(subject_id__in=Merchant.objects.values("pk"))
    resolve_exceptions(by_restore("It has been added again.", now), pk__in=found.values("pk"))
    return lost.filter(subject_id__in=[each["merchant_id"] for each in memo["payouts"]]).exists()


def _rebuild_file(path: str, memo: dict[str, Any], now: datetime) -> None:
    entries = [entry for entry in memo.pop("payouts") if _find_account(entry, memo["id"], now)]
    memo |= {"count": len(entries), "total": sum(entry["amount"] for entry in entries)}
    file = PayoutFile.objects.create(**memo, path=path, due_at=now)
    file = PayoutFile.objects.get(pk=file.pk)
    for entry in entries:
        deposit = Deposit.objects.filter(pk=entry["deposit_id"]).first() or _advance(entry, now)
        own = {name: entry[name] for name in ("id", "merchant_id", "account_id", "reference")}
        payout_files.record(Payout(**own, deposit=deposit, file=file), now=now)
        # A trace number must not come round again.
        while payout_files.next_serial() < entry["id"]:
            pass


def _find_account(entry: dict[str, Any], file_id: str, now: datetime) -> bool:
    """If the account was lost too, the store's present one stands in. If the store was, none."""
    if BankAccount.objects.filter(pk=entry["account_id"]).exclude(approved_at=None).exists():
        return True
    if not (store := Merchant.objects.filter(pk=entry["merchant_id"]).first()):
        return False
    if not (account := bank_accounts.in_use().filter(merchant=store).first()):
        raise Refusal(f"{store} was paid in the gap. Enter and approve its account again.")
    entry["account_id"] = account.pk
    detail = (
        f"{file_id} paid {Money(entry['amount'], store.currency)} for {store} to an account that "
        "was entered in the gap. Till has counted it as paid. Check with the bank, and close this."
    )
    raise_loss(Loss.PAYOUT, store.id, detail, of=file_id, now=now)
    return True


def _compare_with_memo(file: PayoutFile, now: datetime) -> None:
    """A file made before the restore was noticed has the name of one that went out instead."""
    with fetched(f"{file.path}{memos.SUFFIX}") as content:
        memo = json.load(content)
    if memo["id"] != file.id:
        detail = (
            f"{file.path} paid {memo['total']} as {memo['id']}, and the books have {file.total} as "
            f"{file.id}. Compare its memo with each store's deposit, then mark the file delivered."
        )
        raise_loss(Loss.PAYOUT, memo["id"], detail, of=file.id, now=now)


def _advance(entry: dict[str, Any], now: datetime) -> Deposit:
    """The store has this money, but the books have yet to work out again that it was owed. So it
    is a deposit of its own, which the next one is less by."""
    account, amount = BankAccount.objects.get(pk=entry["account_id"]), entry["amount"]
    store, day = account.merchant, date.fromisoformat(entry["funding_date"])
    for unpaid in Deposit.objects.filter(merchant=store, acquirer=None, state=Deposit.State.DUE):
        assembly.carry_forward(unpaid, now)
    same = {"merchant": store, "currency": store.currency, "adjustments": amount}
    deposit = Deposit.objects.create(
        id=entry["deposit_id"],
        **same,
        amount=amount,
        funding_date=day,
        number=assembly.next_number(store.id, day),
        created_at=now,
    )
    DepositItem.objects.create(
        **same, source_id=f"paid_{entry['id']}", due_date=day, deposit=deposit
    )
    owe(deposit, f"advance_{entry['id']}", brought_forward=-amount)
    return deposit
