"""A store's bank details. One person enters them, and they count once another approves."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Max, Q, QuerySet

from core import witness
from core.db.locks import Lock
from core.refusals import Refusal
from funding.models import BankAccount, Deposit, Payout
from funding.models.payout import brakes, is_replaced
from funding.payouts.bank_details import compact
from merchants.models import User
from settlement.models.outgoing import UNRECEIVED
from worklist.exceptions import Decision, resolve_exceptions
from worklist.kinds import ExceptionKind


def in_use() -> QuerySet[BankAccount]:
    return BankAccount.objects.filter(~is_replaced(), approved_at__isnull=False)


def payable() -> QuerySet[BankAccount]:
    """Those that no brake holds. A store has at most one."""
    return BankAccount.objects.filter(*(~each for each in brakes().values())).exclude(
        approved_at=None
    )


def propose(account: BankAccount, *, by: User, now: datetime) -> None:
    """Raises ValidationError."""
    account.check_details(account.merchant.currency)
    account.last4, account.proposed_by = account.number[-4:], by
    # The latest details are the ones in use, so their times keep order even if a clock was fast.
    earlier = BankAccount.objects.filter(merchant=account.merchant)
    latest = earlier.aggregate(at=Max("proposed_at"))["at"]
    account.proposed_at = max(now, latest + timedelta.resolution) if latest else now
    account.save(force_insert=True)


def approve(account: BankAccount, *, bank_code: str, number: str, by: User, now: datetime) -> None:
    """The approver types the details too, so that two people have read them from their source."""
    if by == account.proposed_by or not by.has_perm("funding.approve_bankaccount"):
        raise Refusal("Bank details need a second person, who may approve them.")
    if tuple(map(compact, (bank_code, number))) != (account.bank_code, account.number):
        raise Refusal("Those are not the details that were entered.")
    waiting = BankAccount.objects.filter(pk=account.pk, approved_at=None)
    with transaction.atomic(durable=True):
        Lock.FUNDING.take()
        current = in_use().filter(merchant=account.merchant).first()
        if current and current.proposed_at > account.proposed_at:
            raise Refusal("Newer details have been approved since.")
        if not waiting.update(approved_by=by, approved_at=now):
            raise Refusal("They have been approved already.")
        if current:
            witness.note(witness.Kind.ACCOUNT_REPLACED, current.id, last4=account.last4)
            decision = Decision(by=by.get_username(), reason=f"Replaced by {account}.", now=now)
            resolve_exceptions(decision, subject_id=current.id)


def pause(account: BankAccount, reason: str, *, now: datetime) -> list[Payout]:
    """Opens transactions. Gives the store's payouts that have not arrived but are past stopping."""
    with transaction.atomic(durable=True):
        Lock.FUNDING.take()
        current = in_use().filter(merchant=account.merchant_id).first()
        if current != account:
            instead = f" Payouts go to {current}, so pause that one." if current else ""
            raise Refusal(f"This account is not in use.{instead}")
        mark_paused(account, reason)
        witness.note(witness.Kind.ACCOUNT_PAUSED, account.id)
    on_their_way = Payout.objects.filter(
        Q(file__state__in=UNRECEIVED) | Q(file__effective_date__gte=now.date()),
        merchant=account.merchant_id,
        deposit__state=Deposit.State.SENT,
    )
    gone = []
    for payout in on_their_way.select_related("file", "deposit").order_by("pk"):
        with payout.file.locked():  # Whoever takes this lock next will see the pause.
            if payout.file.may_have_left or payout.file.received_at:
                gone.append(payout)
    return gone


def mark_paused(account: BankAccount, reason: str) -> None:
    BankAccount.objects.filter(pk=account.pk).update(paused_for=reason)


def resume(account: BankAccount, decision: Decision) -> None:
    with transaction.atomic(durable=True):
        BankAccount.objects.filter(pk=account.pk).update(paused_for=None)
        witness.note(witness.Kind.ACCOUNT_PAUSED, account.id, is_lifted=True)
        resolve_exceptions(decision, subject_id=account.id, kind=ExceptionKind.PAYOUT_RETURNED)
