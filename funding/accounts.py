"""A store's bank details. One person enters them, and they count once another approves."""

from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet

from core.problems import Refusal
from funding.bank_details import compact
from funding.models import BankAccount
from funding.records import lock_funding
from merchants.models import User
from worklist.exceptions import Decision, resolve_exceptions
from worklist.kinds import ExceptionKind


def in_use() -> QuerySet[BankAccount]:
    approved = BankAccount.objects.filter(approved_at__isnull=False)
    return approved.order_by("merchant_id", "-proposed_at").distinct("merchant_id")


def propose(account: BankAccount, *, by: User, now: datetime) -> None:
    """Raises ValidationError."""
    account.check_details(account.merchant.currency)
    account.last4, account.proposed_by, account.proposed_at = account.number[-4:], by, now
    account.save(force_insert=True)


def approve(account: BankAccount, *, bank_code: str, number: str, by: User, now: datetime) -> None:
    """The approver types the details too, so that two people have read them from their source."""
    if by == account.proposed_by or not by.has_perm("funding.approve_bankaccount"):
        raise Refusal("Bank details need a second person, who may approve them.")
    if tuple(map(compact, (bank_code, number))) != (account.bank_code, account.number):
        raise Refusal("Those are not the details that were entered.")
    waiting = BankAccount.objects.filter(pk=account.pk, approved_at=None)
    with transaction.atomic(durable=True):
        lock_funding()
        current = in_use().filter(merchant=account.merchant).first()
        if current and current.proposed_at > account.proposed_at:
            raise Refusal("Newer details have been approved since.")
        if not waiting.update(approved_by=by, approved_at=now):
            raise Refusal("They have been approved already.")
        if current:
            decision = Decision(by=by.get_username(), reason=f"Replaced by {account}.", now=now)
            resolve_exceptions(decision, subject_id=current.id)


def pause(account: BankAccount, reason: str) -> None:
    BankAccount.objects.filter(pk=account.pk).update(paused_for=reason)


def resume(account: BankAccount, decision: Decision) -> None:
    with transaction.atomic(durable=True):
        BankAccount.objects.filter(pk=account.pk).update(paused_for=None)
        resolve_exceptions(decision, subject_id=account.id, kind=ExceptionKind.PAYOUT_RETURNED)
