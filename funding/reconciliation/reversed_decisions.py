"""Reverses a person's confirmation of a deposit, or the match of a bank entry.

Each function requires a transaction, and raises Refusal if there is no such decision to reverse.
"""

from collections.abc import Iterable
from datetime import datetime

from django.db.models import Q

from core.db.locks import Lock
from core.money import Money
from core.refusals import Refusal
from funding.deposits import assembly
from funding.journals import save_and_announce
from funding.models import BankEntry, Deposit, Expectation, Payout, PayoutFile
from ledger import reversals
from ledger.kinds import JournalKind
from settlement.services import raise_unconfirmed
from webhooks.models import EventType
from worklist.exceptions import Finding, raise_anew, raise_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException


def is_confirmed_by_hand(deposit: Deposit) -> bool:
    """Books in stored format 1 do not say who confirmed, so there the bank's silence tells."""
    if not deposit.acquirer_id or deposit.state != Deposit.State.PAID:
        return False
    if deposit.confirmed_by or not deposit.expectations.exists():
        return bool(deposit.confirmed_by)
    return assembly.as_the_bank_shows(deposit) != deposit.amount_received


def undo_confirmation(deposit_id: str, *, cause_id: str, now: datetime) -> None:
    """The acquirer owes the deposit again, unless a statement has shown it since."""
    Lock.FUNDING.take()
    deposit = Deposit.objects.get(pk=deposit_id)
    if not is_confirmed_by_hand(deposit):
        raise Refusal("Nobody has confirmed this deposit by hand.")
    _owe_again(deposit, cause_id, now)
    assembly.mark_paid_if_arrived(deposit, now=now)
    _raise_anew((each.id for each in assembly.movements_of(deposit) if not each.entry_id), now)


def undo_match(entry_id: str, *, cause_id: str, now: datetime) -> None:
    """The entry and its movements are unmatched, and whatever they marked paid is unpaid. It may
    have been Till's own match, so Till does not match that entry again."""
    Lock.FUNDING.take()
    entry = BankEntry.objects.get(pk=entry_id)
    if not entry.matched_by:
        raise Refusal("This entry is not matched.")
    for journal in reversals.standing(entry.id, JournalKind.STATEMENT):
        reversals.reverse(journal, cause_id=cause_id, now=now)
    met = list(entry.expectations.all())
    entry.expectations.update(entry=None)
    entry.matched_by, entry.difference, entry.is_left_to_staff = None, 0, True
    entry.save()
    for deposit in _paid_by(met):
        if deposit.acquirer_id:
            _owe_again(deposit, cause_id, now)
        else:
            deposit.unconfirm_payout()
            save_and_announce(deposit, EventType.DEPOSIT_REOPENED, now=now)
    _doubt_receipts(met, now)
    _raise_anew([entry.id, *(each.id for each in met)], now)
    for deposit in Deposit.objects.filter(expectations__in=met, acquirer__isnull=False):
        assembly.end_void_movements(deposit, now=now)
    if not WorkException.objects.filter(subject_id=entry.id).exists():
        what = f"{Money(entry.amount, entry.currency)} on {entry.booked_on} at {entry.account}"
        detail = f"{what} matches nothing, now that its match has been reversed."
        finding = Finding(kind=ExceptionKind.DEPOSIT_UNEXPECTED, subject_id=entry.id, detail=detail)
        raise_exceptions([finding], now=now)


def _doubt_receipts(movements: list[Expectation], now: datetime) -> None:
    """A payout file waits for a person again, if nothing else shows that the bank has it."""
    payouts = Payout.objects.filter(deposit__expectations__in=movements)
    files = PayoutFile.objects.filter(
        pk__in=payouts.values("file"), receipt__in=BankEntry.objects.values("pk")
    )
    for file in files.select_for_update(no_key=True).order_by("pk"):
        if not file.payouts.exclude(deposit__state=Deposit.State.SENT).exists():
            file.receipt = file.received_at = None
            file.submitted_at, file.due_at = file.submitted_at or now, now
            file.doubt_receipt()
            file.save()
            raise_unconfirmed(file, "The match of its debit was reversed.", now=now)


def _paid_by(movements: list[Expectation]) -> list[Deposit]:
    own = [each for each in movements if each.kind != Expectation.Kind.RETURN]
    stated = Q(items__remittance__in=[each for each in movements if each.store_id])
    paid = Deposit.objects.filter(
        Q(expectations__in=own) | stated, state=Deposit.State.PAID, confirmed_by=None
    )
    return list(paid.distinct().order_by("pk"))


def _owe_again(deposit: Deposit, cause_id: str, now: datetime) -> None:
    paid = reversals.standing(deposit.id, JournalKind.DEPOSIT_PAID, JournalKind.FEES_WITHHELD)
    for journal in paid:
        reversals.reverse(journal, cause_id=cause_id, now=now)
    deposit.amount_received = deposit.confirmed_by = None
    deposit.unconfirm()
    save_and_announce(deposit, EventType.DEPOSIT_REOPENED, now=now)


def _raise_anew(subject_ids: Iterable[str], now: datetime) -> None:
    """The exceptions that the decision had resolved."""
    for subject_id in subject_ids:
        last = WorkException.objects.filter(subject_id=subject_id).order_by("round", "pk").last()
        if last and last.resolved_at:
            raise_anew(last, now=now)
