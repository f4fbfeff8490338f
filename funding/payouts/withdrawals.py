"""Taking back a payout that will not arrive, and a payout file that will not go."""

from contextlib import suppress
from datetime import datetime
from io import BytesIO

from cryptography.fernet import InvalidToken
from django.core.files.storage import default_storage

from core.db.locks import Lock
from core.files.storage import store_once
from core.refusals import Refusal
from funding.deposits import assembly
from funding.journals import owe, post, save_and_announce
from funding.models import BankAccount, Deposit, Payout, PayoutFile
from funding.models.payout import OwnReturnCode
from funding.payouts import bank_accounts, memos
from funding.reconciliation import expectations
from ledger.kinds import JournalKind
from ledger.models import Account
from settlement.models import FileState
from settlement.services import refuse_withdrawal_while_paused, withdrawing
from webhooks.models import EventType
from worklist.exceptions import Decision


def withdraw(file: PayoutFile, decision: Decision, *, bank_agrees: bool = False) -> None:
    """Opens a transaction. The file's money joins each store's next deposit."""
    refuse_withdrawal_while_paused()
    with withdrawing(file, decision, bank_agrees=bank_agrees, first_take=Lock.FUNDING):
        code = OwnReturnCode.FILE_REFUSED if file.may_have_left else OwnReturnCode.WITHDRAWN
        _empty(file, code, decision.now)


def repeat_withdrawal(file: PayoutFile, decision: Decision) -> None:
    """Opens a transaction. For a restored database, which has forgotten that it was withdrawn."""
    with withdrawing(file, decision, bank_agrees=True, first_take=Lock.FUNDING):
        _empty(file, OwnReturnCode.WITHDRAWN, decision.now)


def recall_if_held(file: PayoutFile, *, now: datetime) -> bool:
    """Opens a transaction. A file cannot be changed, so one that a brake holds is withdrawn whole,
    if it has not left. Its other stores are paid by the next file. Says whether it is held."""
    if file.may_have_left or file.stopped_by:
        return False
    if not (reason := file.held_for() or _unreadable(file)):
        return False
    decision = Decision.automatic(by="funding", reason=reason, now=now)
    # It is refused only if another worker or a person has got there first.
    with suppress(Refusal), withdrawing(file, decision, bank_agrees=False, first_take=Lock.FUNDING):
        _empty(file, OwnReturnCode.RECALLED, now)
        free = file.payouts.filter(merchant__in=bank_accounts.payable().values("merchant"))
        for deposit in Deposit.objects.filter(payout__in=free).order_by("pk"):
            assembly.follow_up(deposit, deposit.id, now=now)
    return True


def take_back(payout: Payout, code: str, *, now: datetime) -> bool:
    """Requires funding's lock. The store did not get it. Says whether that is news."""
    deposit = Deposit.objects.get(pk=payout.deposit_id)
    if deposit.state == Deposit.State.RETURNED:
        return False
    post(
        JournalKind.PAYOUT_RETURNED,
        deposit,
        deposit.amount,
        debit=Account.PAYOUT_IN_TRANSIT,
        credit=Account.MERCHANT_PAYABLE,
        now=now,
    )
    deposit.come_back()
    save_and_announce(deposit, EventType.DEPOSIT_RETURNED, now=now)
    owe(deposit, deposit.id, brought_forward=deposit.amount)
    expectations.payout(payout, returned_on=max(now.date(), payout.file.effective_date))
    Payout.objects.filter(pk=payout.pk).update(return_code=code)
    return True


def _empty(file: PayoutFile, code: OwnReturnCode, now: datetime) -> None:
    """Requires funding's lock and the file's. Storage is told too, or a restore would take the file
    for sent, or use its name again."""
    for payout in file.payouts.select_related("deposit"):
        take_back(payout, code, now=now)
    if file.state == FileState.WRITING and not default_storage.exists(file.withdrawal_path):
        memos.store(file)
    store_once(file.withdrawal_path, BytesIO(b"withdrawn\n"))


def _unreadable(file: PayoutFile) -> str | None:
    if file.state == FileState.WRITING:
        try:
            list(BankAccount.objects.filter(payout__file=file).values_list("bank_code", "number"))
        except InvalidToken:
            return "One of its accounts cannot be decrypted."
    return None
