"""Decides which expected movements a bank entry stands for. It reads and writes nothing."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from funding.models import BankEntry, Expectation
from worklist.kinds import ExceptionKind

BY_REFERENCE, BY_AMOUNT = "reference", "amount and date"
EARLIEST, LATEST = timedelta(days=3), timedelta(days=5)
# With more groups than this, some of them add up to almost any amount by chance.
MOST_GROUPS = 8
# A shorter reference could turn up in any text.
SHORTEST_REFERENCE = 6
SHORTEST_NAME = 5
# What Till writes on each payout, which banks repeat on the debit.
PAYOUT_WORDS = "CARDSALES"

Set = list[Expectation]


class Match(NamedTuple):
    verdict: str
    """How it matched, or else the kind of exception."""
    expectations: Set


def find_match(entry: BankEntry, nearby: Sequence[Expectation]) -> Match:
    """`nearby` includes those that have been met, so that a second payment is seen as one.
    `Candidates.for_entry` must give each movement that this could use."""
    nearby = [each for each in nearby if each.currency == entry.currency]
    text = plain(f"{entry.bank_reference} {entry.text}")
    named = [each for each in nearby if _is_in(text, each.reference, *each.groups)]
    if not named:
        return _by_amount(entry, nearby)
    unmet = [each for each in named if not each.entry_id]
    own = [each for each in unmet if _is_in(text, each.reference)]
    for chosen in filter(None, (own, unmet, *_by_sign(own), *_by_sign(unmet))):
        if _total(chosen) == entry.amount:
            return Match(BY_REFERENCE, chosen)
    # An acquirer may set its chargebacks against the batch that it names.
    debts = [each for each in _timely(entry, nearby) if each.amount < 0 and each not in unmet]
    net = unmet + [
        each for each in debts if each.acquirer_id in {e.acquirer_id for e in unmet} - {None}
    ]
    if unmet and _total(net) == entry.amount:
        return Match(BY_REFERENCE, net)
    # Several stores may share one account, and their deposits one batch.
    if len(alone := [each for each in unmet if each.amount == entry.amount]) == 1:
        return Match(BY_REFERENCE, alone)
    if unmet:
        return Match(ExceptionKind.DEPOSIT_MISMATCH, own or unmet)
    return Match(ExceptionKind.DEPOSIT_DOUBLED, named)


def looks_like_a_payout(entry: BankEntry) -> bool:
    return entry.amount < 0 and PAYOUT_WORDS in plain(entry.text)


def names_acquirer(entry: BankEntry, acquirer_id: str) -> bool:
    """A short name could turn up inside any word, so it must stand alone."""
    name = _name_of(acquirer_id)
    if len(name) < SHORTEST_NAME:
        return name in re.findall("[0-9A-Z]+", entry.text.upper())
    return name in plain(entry.text)


def _by_amount(entry: BankEntry, nearby: Sequence[Expectation]) -> Match:
    ways = _ways(entry, _timely(entry, nearby))
    if entry.amount > 0:
        verdict = BY_AMOUNT if len(ways) == 1 else ExceptionKind.DEPOSIT_UNEXPECTED
        return Match(verdict, _members(ways))
    # A NACHA file does not hold its id, so only the amount shows that the bank has paid one that
    # was withdrawn, or has paid one again.
    payouts = [e for e in nearby if e.kind == Expectation.Kind.PAYOUT and _is_near(entry, e)]
    ways = ways or _ways(entry, [e for e in payouts if not e.entry_id and _may_have_left(e)])
    candidates = _members(ways)
    # An account has debits of its own, so a debit must at least look like the one that is expected.
    if len(ways) == 1 and all(_names_originator(entry, each) for each in candidates):
        return Match(BY_AMOUNT, candidates)
    drawn = [e for e in nearby if e.acquirer_id and names_acquirer(entry, e.acquirer_id)]
    repeated = [each for each in drawn if each.amount == entry.amount]
    suspects = candidates or _members(_ways(entry, payouts)) or repeated
    return Match(ExceptionKind.DEPOSIT_UNEXPECTED, suspects)


def _ways(entry: BankEntry, expectations: Set) -> set[frozenset[Expectation]]:
    return {frozenset(chosen) for chosen in _sets(expectations) if _total(chosen) == entry.amount}


def _members(ways: set[frozenset[Expectation]]) -> Set:
    return sorted({each for way in ways for each in way}, key=str)


def _may_have_left(payout: Expectation) -> bool:
    return bool(payout.deposit and payout.deposit.payout.file.may_have_left)


def _names_originator(debit: BankEntry, expected: Expectation) -> bool:
    if expected.acquirer_id:
        return names_acquirer(debit, expected.acquirer_id)
    return looks_like_a_payout(debit)


def _name_of(acquirer_id: str) -> str:
    """An acquirer's id begins with its name."""
    return plain(re.split("[_-]", acquirer_id)[0])


def _is_near(entry: BankEntry, expected: Expectation) -> bool:
    return -EARLIEST <= entry.booked_on - expected.expected_on <= LATEST


def _timely(entry: BankEntry, nearby: Sequence[Expectation]) -> Set:
    """What a guess by amount tries first. Nothing comes back before it has left, and nothing is
    expected of a withdrawn file."""
    have_left = {each.deposit_id for each in nearby if each.entry_id}
    unmet = (
        each
        for each in nearby
        if not (each.entry_id or each.is_withdrawn)
        and (each.kind != Expectation.Kind.RETURN or each.deposit_id in have_left)
    )
    return [each for each in unmet if _is_near(entry, each)]


def _sets(expectations: Set) -> Iterator[Set]:
    """What one entry could cover: one movement, a payout file, or one acquirer's batches."""
    yield from ([each] for each in expectations)
    files: dict[str, Set] = defaultdict(list)
    acquirers: dict[str, Set] = defaultdict(list)
    for each in expectations:
        (acquirers[each.acquirer_id] if each.acquirer_id else files[each.groups[0]]).append(each)
    for file in files.values():
        yield from filter(None, (file, _by_sign(file)[1]))
    for own in acquirers.values():
        sizes = range(2, len(own) + 1) if len(own) <= MOST_GROUPS else [len(own)]
        yield from (list(chosen) for size in sizes for chosen in combinations(own, size))


def _by_sign(expectations: Set) -> tuple[Set, Set]:
    return [e for e in expectations if e.amount > 0], [e for e in expectations if e.amount < 0]


def _total(expectations: Set) -> int:
    return sum(each.amount for each in expectations)


def _is_in(text: str, *references: str) -> bool:
    return any(len(each) >= SHORTEST_REFERENCE and each in text for each in map(plain, references))


@lru_cache(maxsize=100_000)
def plain(text: str) -> str:
    """Banks change the case, drop punctuation and break lines."""
    return re.sub(r"[^0-9A-Z]", "", text.upper())
