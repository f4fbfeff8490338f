"""Takes away again the rights that were taken away in the gap, as the witness tells of them."""

from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from core import witness
from core.db.locks import Lock
from core.models import Restriction
from core.witness import Kind
from funding.models import BankAccount
from funding.services import mark_paused
from merchants.access import keys
from merchants.models import ApiKey, Membership, Merchant, Terminal, User
from worklist.losses import Loss, raise_loss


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
                _add_fee_plan(each)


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
            _limit_role(Membership.objects.filter(**facts["of"]), facts["role"])
        case Kind.USER_DEACTIVATED:
            User.objects.filter(pk=subject, username=facts["username"]).update(is_active=False)
        case Kind.STAFF_RIGHTS_LIMITED:
            for user in User.objects.filter(pk=subject, username=facts["username"]):
                _limit_staff_rights(user, facts)
        case Kind.STORE_SUSPENDED:
            Merchant.objects.filter(pk=subject).update(status=Merchant.Status.SUSPENDED)


def _limit_role(memberships: QuerySet[Membership], role: int | None) -> None:
    if role:
        memberships.filter(role__gt=role).update(role=role)
    else:
        memberships.delete()


def _limit_staff_rights(user: User, kept: dict[str, Any]) -> None:
    user.is_staff &= kept["is_staff"]
    user.is_superuser &= kept["is_superuser"]
    user.save()
    user.groups.set(user.groups.filter(name__in=kept["groups"]))
    user.user_permissions.set(user.user_permissions.filter(codename__in=kept["permissions"]))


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
                raise_loss(Loss.BANK_DETAILS, account.id, detail, of=restriction.id, now=now)
        case Kind.PAYOUT_BANK_CHANGED:
            detail = (
                f"The payout bank for {subject} was changed in the gap, and the books have its "
                "earlier settings. Propose the change again, and have it approved."
            )
            raise_loss(Loss.BANK_DETAILS, subject, detail, of=restriction.id, now=now)


def _add_fee_plan(restriction: Restriction) -> None:
    facts = restriction.facts
    if restriction.kind == Kind.FEE_PLAN_ADDED:
        for store in Merchant.objects.filter(pk=facts["merchant_id"]):
            store.fee_plans.get_or_create(start_date=facts["start_date"], defaults=facts["terms"])
