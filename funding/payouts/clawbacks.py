"""Staff take a payout from the store by a manual journal, if it was counted as returned in error.

If the bank returns it after all, the store has lost money that it never had. The journal, the
return file and the statement can come in any order, so each of them ends with this check.
"""

from collections.abc import Iterator
from datetime import datetime

from django.db.models import F

from core.db.locks import Lock
from funding.models import Expectation, Payout
from funding.payouts import bank_accounts
from ledger.kinds import JournalKind
from ledger.models import Account, Journal
from worklist.exceptions import Finding, raise_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException


def raise_contradicted(merchant_id: str, *, now: datetime) -> bool:
    """Requires a transaction. Raises `payout_notice` once for each unreversed journal and each
    returned payout that it may have taken from the store. Says whether it raised any."""
    Lock.FUNDING.take()
    journals = Journal.objects.filter(
        kind=JournalKind.MANUAL,
        merchant=merchant_id,
        reversed_by=None,
        entries__account=Account.PAYOUT_IN_TRANSIT,
        entries__amount__lt=0,
    ).annotate(taken=-F("entries__amount"))
    findings = [
        finding for each in journals.order_by("pk") for finding in _notify(each, each.taken)
    ]
    raise_exceptions(findings, now=now)
    return bool(findings)


def _notify(journal: Journal, taken: int) -> Iterator[Finding]:
    """Yields this journal's new notices, and pauses the account if a payout has its amount."""
    # A notice that an earlier version raised may name several journals.
    told = WorkException.objects.filter(
        kind=ExceptionKind.PAYOUT_NOTICE, occasion__contains=journal.source_id
    )
    for payout in _may_have_taken(journal, taken):
        if not (how := _banks_word(payout)) or told.filter(subject_id=payout.reference).exists():
            continue
        detail = (
            f"The bank has returned {payout} {how}. If a manual journal ({journal.source_id}) took "
            "this payout from the store, reverse that journal, since the store never had the money."
        )
        if payout.deposit.amount == taken:
            bank_accounts.mark_paused(payout.account, f"A payout came back {how}.")
            detail += f" Payouts to {payout.account} are paused."
        yield Finding(
            kind=ExceptionKind.PAYOUT_NOTICE,
            severity=WorkException.Severity.HIGH,
            merchant_id=payout.merchant_id,
            subject_id=payout.reference,
            occasion=journal.source_id,
            detail=detail,
        )


def _may_have_taken(journal: Journal, taken: int) -> list[Payout]:
    """A journal names no payout. Of those that counted as returned by then, it is about one of its
    own amount or, if there is none, about any."""
    came_back = Journal.objects.filter(
        kind=JournalKind.PAYOUT_RETURNED,
        merchant=journal.merchant_id,
        occurred_at__lte=journal.occurred_at,
    )
    payouts = Payout.objects.filter(deposit__in=came_back.values("source_id")).order_by("pk")
    return list(payouts.filter(deposit__amount=taken) or payouts)


def _banks_word(payout: Payout) -> str | None:
    """How the bank itself has shown that it came back, if it has."""
    if payout.is_in_a_return_file:
        return f"with {payout.return_code}"
    shown = payout.deposit.expectations.filter(kind=Expectation.Kind.RETURN, entry__isnull=False)
    return "on the statement" if shown.exists() else None
