"""Takes away again the rights that were taken away in the gap, as the witness tells of them."""

from datetime import datetime

from django.db import transaction

from core import witness
from core.db.locks import Lock
from core.models import Restriction
from core.witness import Kind
from funding.models import BankAccount
from funding.services import mark_paused
from merchants.access import keys
from merchants.models import ApiKey, Membership, Merchant, Terminal, User
from worklist.exceptions import Finding, raise_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException


def repeat_forgotten(*, now: datetime) -> None:
    """Opens a transaction. Of each right, the last word counts. A right that was only given back
    stays as the backup has it, since a stored file must never grant one."""
    with transaction.atomic(durable=True):
        Lock.ACQUIRER_RECORDS.take()
        forgotten = list(witness.forgotten())
        Restriction.objects.bulk_create(forgotten)
        last_words = {(each.kind, each.subject_id): each for each in forgotten}
        for each in last_words.values():
            if not each.is_lifted:
                _take_access_away(each, now)
                _stop_payouts(each, now)


def _take_access_away(restriction: Restriction, now: datetime) -> None:
    subject, facts = restriction.subject_id, restriction.facts
    match restriction.kind:
        case Kind.KEY_REVOKED:
            for key in ApiKey.objects.filter(pk=subject):
                keys.revoke_key(key, now=now)
        case Kind.TERMINAL_REVOKED:
            for terminal in Terminal.objects.filter(pk=subject):
                keys.revoke_terminal(terminal, now=now)
        case Kind.ROLE_LIMITED:
            higher = Membership.objects.filter(**facts["of"], role__gt=facts["role"] or 0)
            if facts["role"]:
                higher.update(role=facts["role"])
            else:
                higher.delete()
        case Kind.USER_DEACTIVATED:
            User.objects.filter(pk=subject, username=facts["username"]).update(is_active=False)
        case Kind.STORE_SUSPENDED:
            Merchant.objects.filter(pk=subject).update(status=Merchant.Status.SUSPENDED)


def _stop_payouts(restriction: Restriction, now: datetime) -> None:
    subject, facts = restriction.subject_id, restriction.facts
    match restriction.kind:
        case Kind.ACCOUNT_PAUSED:
            for account in BankAccount.objects.filter(pk=subject):
                mark_paused(account, "It was paused in the gap of a restore.")
        case Kind.ACCOUNT_REPLACED:
            for account in BankAccount.objects.filter(pk=subject).select_related("merchant"):
                mark_paused(account, "It was replaced in the gap of a restore.")
                detail = (
                    f"{account.merchant} replaced its bank account in the gap, with one ending "
                    f"{facts['last4']}. Till has paused the old one. Enter the new one again, and "
                    "have it approved."
                )
                _tell_a_person(account.id, restriction, detail, now)
        case Kind.PAYOUT_BANK_CHANGED:
            detail = (
                f"The payout bank for {subject} was changed in the gap, and the books have its "
                "earlier settings. Propose the change again, and have it approved."
            )
            _tell_a_person(subject, restriction, detail, now)


def _tell_a_person(subject_id: str, restriction: Restriction, detail: str, now: datetime) -> None:
    finding = Finding(
        kind=ExceptionKind.LOST_IN_RESTORE,
        severity=WorkException.Severity.HIGH,
        subject_id=subject_id,
        occasion=restriction.id,
        detail=detail,
    )
    raise_exceptions([finding], now=now)
