"""Reverses what a person decided about a deposit or a bank entry.

Each function requires a transaction, and raises Refusal if there is no such decision to reverse.
"""

from collections.abc import Iterable
from datetime import datetime

from django.db.models import Q

from core.problems import Refusal
from funding import acquirer_payouts, deposits, pairing
from funding.models import BankEntry, Deposit, Expectation
from funding.records import lock_funding, save_and_announce
from ledger import reversals
from ledger.kinds import JournalKind
from webhooks.models import EventType
from worklist.exceptions import raise_anew
from worklist.models import WorkException


def is_confirmed_by_hand(deposit: Deposit) -> bool:
    """Books in stored format 1 do not say who confirmed, so there the bank's silence tells."""
    if not deposit.acquirer_id or deposit.state != Deposit.State.PAID:
        return False
    return bool(deposit.confirmed_by) or _as_the_bank_shows(deposit) != deposit.amount_received


def is_matched_by_hand(entry: BankEntry) -> bool:
    return entry.matched_by not in (None, pairing.BY_REFERENCE, pairing.BY_AMOUNT)


def undo_confirmation(deposit_id: str, *, cause_id: str, now: datetime) -> None:
    """The acquirer owes the deposit again, unless a statement has shown it since."""
    lock_funding()
    deposit = Deposit.objects.get(pk=deposit_id)
    if not is_confirmed_by_hand(deposit):
        raise Refusal("Nobody has confirmed this deposit by hand.")
    _owe_again(deposit, cause_id, now)
    if (received := _as_the_bank_shows(deposit)) is not None:
        deposits.mark_paid_by_acquirer(deposit, received, now=now)
    else:
        _raise_anew((each.id for each in _movements(deposit) if not each.entry_id), now)


def undo_match(entry_id: str, *, cause_id: str, now: datetime) -> None:
    """The entry and its movements are unmatched again, and so is whatever they marked paid."""
    lock_funding()
    entry = BankEntry.objects.get(pk=entry_id)
    if not is_matched_by_hand(entry):
        raise Refusal("Nobody has matched this entry by hand.")
    for journal in reversals.standing(entry.id, JournalKind.STATEMENT):
        reversals.reverse(journal, cause_id=cause_id, now=now)
    met = list(entry.expectations.all())
    entry.expectations.update(entry=None)
    entry.matched_by, entry.difference = None, 0
    entry.save()
    for deposit in _paid_by(met):
        if deposit.acquirer_id:
            _owe_again(deposit, cause_id, now)
        else:
            deposit.unconfirm_payout()
            save_and_announce(deposit, EventType.DEPOSIT_REOPENED, now=now)
    _raise_anew([entry.id, *(each.id for each in met)], now)


def _movements(deposit: Deposit) -> list[Expectation]:
    return [*deposit.expectations.all(), *acquirer_payouts.payouts_in(deposit).exclude(amount=0)]


def _as_the_bank_shows(deposit: Deposit) -> int | None:
    """None until every movement that holds it is on a statement."""
    entries = [each.entry for each in _movements(deposit)]
    if not all(entries):
        return None
    return deposit.amount + sum(each.difference for each in entries if each)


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
