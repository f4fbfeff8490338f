"""Finds the few movements that can bear on a bank entry, so that its match reads no others."""

from collections import defaultdict
from datetime import date, timedelta

from funding.models import BankEntry, Expectation
from funding.reconciliation import match_rules

Kind = Expectation.Kind


class Candidates:
    """Movements, met or not. Each index holds their positions."""

    def __init__(self, movements: list[Expectation]) -> None:
        self._movements = movements
        self._by_reference = defaultdict[str, list[int]](list)
        self._by_day = defaultdict[date, list[int]](list)
        self._debits = defaultdict[int, list[int]](list)
        payouts = {e.deposit_id: n for n, e in enumerate(movements) if e.kind == Kind.PAYOUT}
        for position, each in enumerate(movements):
            for reference in (each.reference, *each.groups):
                self._by_reference[match_rules.plain(reference)].append(position)
            self._by_day[each.expected_on].append(position)
            if each.amount < 0:
                self._debits[each.amount].append(position)
            if each.kind == Kind.RETURN and each.deposit_id in payouts:
                # A return counts only once its payout has left, however long before.
                self._by_day[each.expected_on].append(payouts[each.deposit_id])
        self._lengths = {
            len(e) for e in self._by_reference if len(e) >= match_rules.SHORTEST_REFERENCE
        }

    def for_entry(self, entry: BankEntry) -> list[Expectation]:
        """Those that it names, those of its days, and any debit that it may repeat."""
        found = {*self._named(entry), *self._timely(entry), *self._debits.get(entry.amount, [])}
        return [self._movements[each] for each in sorted(found)]

    def may_explain(self, entry: BankEntry) -> bool:
        """It names one, or one of its days is still unmet."""
        timely = (self._movements[each] for each in self._timely(entry))
        return bool(self._named(entry)) or any(not each.entry_id for each in timely)

    def _named(self, entry: BankEntry) -> list[int]:
        text = match_rules.plain(f"{entry.bank_reference} {entry.text}")
        pieces = (text[at : at + n] for n in self._lengths for at in range(len(text) - n + 1))
        named = {piece for piece in pieces if piece in self._by_reference}
        return [each for reference in named for each in self._by_reference[reference]]

    def _timely(self, entry: BankEntry) -> list[int]:
        offsets = range(-match_rules.LATEST.days, match_rules.EARLIEST.days + 1)
        days = (entry.booked_on + timedelta(days=each) for each in offsets)
        return [each for day in days for each in self._by_day.get(day, [])]
