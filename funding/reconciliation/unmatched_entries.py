"""Puts the bank entries that match nothing before a person. Each function requires funding's lock.

Closing an exception decides only what it said. So an entry is raised again when it turns out to be
something else, and so is a debit when Till matches a credit that it may undo. A mismatch speaks
only for the movements that it named.
"""

from collections import defaultdict
from datetime import datetime

from django.db.models import Exists, OuterRef, Q

from acquirers.models import Acquirer
from core.money import Money
from funding.models import BankEntry, Expectation, StatementAccount
from funding.reconciliation import match_rules
from funding.reconciliation.candidates import Candidates
from worklist.exceptions import Decision, Finding, raise_exceptions, resolve_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException

MISMATCH = ExceptionKind.DEPOSIT_MISMATCH
MOST_NAMED = 5
SENTENCES: dict[str, str] = {
    MISMATCH: "names {them}, which should come to {total}",
    ExceptionKind.DEPOSIT_DOUBLED: "names {them}, which has been paid already",
    ExceptionKind.DEPOSIT_UNEXPECTED: "has no certain match. It may be, repeat or undo: {them}",
}


def raise_all(
    account: StatementAccount, entries: list[BankEntry], nearby: Candidates, *, now: datetime
) -> None:
    stores = list(account.stores.values_list("pk", flat=True))
    # Where stores share an account, the entry's amount is no one store's to see.
    store_id = stores[0] if len(stores) == 1 else None
    raised = defaultdict[str, list[WorkException]](list)
    for exception in WorkException.objects.filter(subject_id__any=[each.id for each in entries]):
        raised[exception.subject_id].append(exception)
    undone, findings = _undone_by(account, entries), []
    acquirers = list(Acquirer.objects.values_list("pk", flat=True))
    for entry in entries:
        kind, named = match_rules.find_match(entry, nearby.for_entry(entry))
        named = named or undone[entry.id]
        # An account has other debits too, such as the rent, which are no business of ours.
        is_ours = (
            entry.amount > 0
            or named
            or any(match_rules.names_acquirer(entry, each) for each in acquirers)
            or (not stores and match_rules.looks_like_a_payout(entry))
        )
        if kind not in SENTENCES or not is_ours:
            continue
        earlier = raised[entry.id]
        if kind == MISMATCH and entry.disputed is None:
            _recall_disputed(entry, named, earlier)
        undoes_more = named == undone[entry.id] and not _were_named(named, earlier)
        if undoes_more:
            outdated = Decision.automatic(by="funding", reason="It is raised anew.", now=now)
            resolve_exceptions(outdated, subject_id=entry.id)
        if undoes_more or _is_new(entry, kind, named, earlier):
            if kind == MISMATCH:
                _note_disputed(entry, named)
            findings.append(
                Finding(
                    kind=ExceptionKind(kind),
                    merchant_id=store_id,
                    subject_id=entry.id,
                    occasion=str(len(earlier) or ""),
                    detail=_detail(entry, kind, named),
                )
            )
    raise_exceptions(findings, now=now)


def disputed_among(account: StatementAccount, unmet: list[Expectation]) -> set[Expectation]:
    """Those that have come but differ, as a person has been told or is about to be."""
    is_open = Exists(WorkException.objects.filter(subject_id=OuterRef("pk"), resolved_at=None))
    entries = account.bankentry_set.filter(Q(disputed__isnull=False) | is_open, matched_by=None)
    disputed = set[Expectation]()
    for entry in entries if unmet else []:
        verdict, named = match_rules.find_match(entry, unmet)
        named = [each for each in named if entry.disputed is None or each.id in entry.disputed]
        if verdict == MISMATCH and _brings_most_of(entry, named):
            disputed.update(named)
    return disputed


def _brings_most_of(entry: BankEntry, movements: list[Expectation]) -> bool:
    """One that is smaller, or goes the other way, only quotes them, as a bank's charge may."""
    total = sum(each.amount for each in movements)
    return entry.amount * total > 0 and 2 * abs(entry.amount) >= abs(total)


def look_again_at_debits(matched: BankEntry, movements: list[Expectation]) -> None:
    """A debit may have taken this entry back before it was matched."""
    amounts = (matched.amount, *(each.amount for each in movements))
    BankEntry.objects.filter(
        account=matched.account_id,
        matched_by=None,
        booked_on__gte=matched.booked_on,
        amount__in={-amount for amount in amounts if amount > 0},
    ).update(examined_at=None)


def _undone_by(account: StatementAccount, entries: list[BankEntry]) -> dict[str, list[Expectation]]:
    """By debit, the movements that it may take back, however long ago they were met: those of a
    matched credit of its amount, or one of its amount within a larger credit."""
    debits = defaultdict[int, list[BankEntry]](list)
    for entry in (each for each in entries if each.amount < 0):
        debits[-entry.amount].append(entry)
    met = Expectation.objects.filter(
        Q(entry__amount__in=debits) | Q(amount__in=debits), entry__account=account
    )
    undone = defaultdict[str, list[Expectation]](list)
    for movement in met.select_related("entry").order_by("-entry__booked_on", "pk"):
        assert movement.entry
        for amount in {movement.amount, movement.entry.amount}:
            for debit in debits.get(amount, []):
                if debit.booked_on >= movement.entry.booked_on:
                    undone[debit.id].append(movement)
    return undone


def _is_new(
    entry: BankEntry, kind: str, named: list[Expectation], earlier: list[WorkException]
) -> bool:
    """An entry has one open exception at a time."""
    if any(not each.resolved_at for each in earlier):
        return False
    if kind == MISMATCH:
        return not (entry.disputed and entry.disputed.items() <= _amounts(named).items())
    return all(each.kind != kind for each in earlier)


def _were_named(movements: list[Expectation], earlier: list[WorkException]) -> bool:
    """Whether these exceptions' texts already name each movement that a new one would."""
    said = " ".join(each.detail for each in earlier)
    return all(each.id in said for each in movements[:MOST_NAMED])


def _recall_disputed(
    entry: BankEntry, named: list[Expectation], earlier: list[WorkException]
) -> None:
    """In stored format 1, only a mismatch's text says what it named."""
    if said := " ".join(each.detail for each in earlier if each.kind == MISMATCH):
        _note_disputed(entry, [each for each in named if each.id in said])


def _note_disputed(entry: BankEntry, movements: list[Expectation]) -> None:
    entry.disputed = _amounts(movements)
    entry.save(update_fields=["disputed"])


def _amounts(movements: list[Expectation]) -> dict[str, int]:
    return {each.id: each.amount for each in movements}


def _detail(entry: BankEntry, kind: str, named: list[Expectation]) -> str:
    them = ", ".join(f"{each} ({each.id})" for each in named[:MOST_NAMED]) or "none"
    total = Money(sum(each.amount for each in named), entry.currency)
    what = f"{Money(entry.amount, entry.currency)} on {entry.booked_on} at {entry.account}"
    return f"{what} {SENTENCES[kind].format(them=them, total=total)}."
