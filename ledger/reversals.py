"""A journal is never edited. It is undone, once, by another with the opposite entries."""

from datetime import date, datetime

from django.db.models import Max, QuerySet

from core.db.rows import persist
from ledger.journals import journal_rows
from ledger.kinds import JournalKind
from ledger.models import Account, Journal, Reversal


def standing(source_id: str, *kinds: JournalKind) -> QuerySet[Journal]:
    """This source's journals of these kinds that have not been reversed."""
    journals = Journal.objects.filter(source_id=source_id, kind__in=kinds, reversed_by=None)
    return journals.order_by("pk")


def reverse(journal: Journal, *, cause_id: str, now: datetime) -> str:
    """Requires a transaction. Gives the id of the new journal, which has the same source."""
    entries = list(journal.entries.order_by("pk"))
    rows = journal_rows(
        kind=JournalKind.REVERSAL,
        posting_key=f"{JournalKind.REVERSAL}:{journal.id}",
        source_id=journal.source_id,
        store=journal.merchant,
        acquirer_id=journal.acquirer_id,
        currency=entries[0].currency,
        legs=[(Account(entry.account), -entry.amount) for entry in entries],
        occurred_at=now,
        counts_in_deposit=journal.counts_in_deposit,
    )
    record = Reversal(
        journal_id=rows[0].pk, original=journal, merchant_id=journal.merchant_id, cause_id=cause_id
    )
    persist([*rows, record])
    return record.journal_id


def last_reversed_on(*source_ids: str) -> date:
    """A reversed journal stays in the books until its reversal's day, so whatever takes its place
    is booked no sooner. Gives the earliest date there is, if these sources have no reversal."""
    reversals = Journal.objects.filter(source_id__in=source_ids, kind=JournalKind.REVERSAL)
    return reversals.aggregate(day=Max("book_date"))["day"] or date.min


def key_last_reversed_on(posting_key: str) -> date:
    """Likewise for the journals that `next_key` has named, whatever their sources."""
    reversals = Reversal.objects.filter(original__posting_key__startswith=posting_key)
    return reversals.aggregate(day=Max("journal__book_date"))["day"] or date.min


def next_key(posting_key: str) -> str:
    """For a journal that happens once, unless it is reversed. Then it may happen once more."""
    times = Reversal.objects.filter(original__posting_key__startswith=posting_key).count()
    return f"{posting_key}:{times + 1}" if times else posting_key
