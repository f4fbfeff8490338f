"""The operator's own account, and the server that takes its payout files.

Whoever controls these controls every payout, so one person proposes them and another approves.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import QuerySet

from core import witness
from core.db.locks import Lock
from core.db.sql import execute
from core.refusals import Refusal
from funding.models import PayoutBank, PayoutBankChange, PayoutFile
from funding.payouts.bank_details import compact
from merchants.models import User
from settlement.models.outgoing import UNRECEIVED
from worklist.alerts import AlertCause
from worklist.kinds import AlertKind
from worklist.models import Alert

ACCOUNT = ("holder", "bank_code", "number", "company_id")
SETTINGS = (*ACCOUNT, "sftp_url", "sftp_host_key", "sftp_secret")
ALERTED_FOR = timedelta(days=1)

# It copies the ciphertext, so that details which can no longer be decrypted can still be replaced.
KEEP_FIRST_SETTINGS = f"""
    INSERT INTO funding_payoutbankchange (currency, proposed_at, approved_at, {", ".join(SETTINGS)})
    SELECT currency, %(at)s, %(at)s, {", ".join(SETTINGS)} FROM funding_payoutbank bank
    WHERE currency = %(currency)s AND NOT EXISTS (
        SELECT FROM funding_payoutbankchange
        WHERE currency = bank.currency AND approved_at IS NOT NULL
    )
"""


def unapproved_bank_changes() -> QuerySet[PayoutBankChange]:
    return PayoutBankChange.objects.filter(approved_at=None, declined_by=None)


def propose(change: PayoutBankChange, *, by: User, now: datetime) -> None:
    """Raises ValidationError. It replaces any proposal that still waits for that currency."""
    change.clean()
    with transaction.atomic():
        Lock.FUNDING.take()
        execute(KEEP_FIRST_SETTINGS, {"currency": change.currency, "at": now})
        unapproved_bank_changes().filter(currency=change.currency).update(declined_by=by)
        change.proposed_by, change.proposed_at = by, now
        change.save(force_insert=True)


def approve(
    change: PayoutBankChange, *, bank_code: str, number: str, sftp_url: str, by: User, now: datetime
) -> None:
    """Opens a transaction. The approver types where the money comes from and where files go."""
    if by == change.proposed_by or not by.has_perm("funding.approve_payoutbankchange"):
        raise Refusal("A payout bank needs a second person, who may approve it.")
    typed = (compact(bank_code), compact(number), sftp_url)
    if typed != (change.bank_code, change.number, change.sftp_url):
        raise Refusal("Those are not the details that were entered.")
    with transaction.atomic(durable=True):
        Lock.FUNDING.take()
        if (
            not unapproved_bank_changes()
            .filter(pk=change.pk)
            .update(approved_by=by, approved_at=now)
        ):
            raise Refusal("It has been approved, declined or replaced already.")
        on_its_way = PayoutFile.objects.filter(bank=change.currency, state__in=UNRECEIVED).first()
        if on_its_way and any(getattr(on_its_way.bank, n) != getattr(change, n) for n in ACCOUNT):
            raise Refusal(f"{on_its_way} draws on the old account. Deliver or withdraw it first.")
        settings = {name: getattr(change, name) for name in SETTINGS}
        PayoutBank.objects.update_or_create(currency=change.currency, defaults=settings)
        witness.note(witness.Kind.PAYOUT_BANK_CHANGED, change.currency)


def decline(change: PayoutBankChange, *, by: User) -> None:
    if not unapproved_bank_changes().filter(pk=change.pk).update(declined_by=by):
        raise Refusal("It has been approved, declined or replaced already.")


def alert_causes(now: datetime) -> Iterator[AlertCause]:
    """The staff hear of each proposal, and of each approval however late the watcher runs."""
    for change in unapproved_bank_changes():
        detail = f"{change.proposed_by} has proposed {change}. It waits for a second person."
        yield AlertCause(AlertKind.PAYOUT_BANK_PROPOSED, str(change.pk), detail)
    heard = Alert.objects.filter(
        kind=AlertKind.PAYOUT_BANK_CHANGED, raised_at__lt=now - ALERTED_FOR
    )
    approved = PayoutBankChange.objects.exclude(approved_by=None)
    for change in approved.exclude(pk__in=[*map(int, heard.values_list("subject", flat=True))]):
        detail = f"{change.proposed_by} proposed and {change.approved_by} approved {change}."
        yield AlertCause(AlertKind.PAYOUT_BANK_CHANGED, str(change.pk), detail)
