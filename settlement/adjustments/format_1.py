"""Books in stored format 1 took a chargeback or a failed refund straight to the receivable. The row
of a payout report must not move that money again."""

from ledger.models import Account, Entry
from settlement.models import Adjustment


def moved_early(source_ids: list[str]) -> list[Entry]:
    """The entries that did so for these disputes or refunds."""
    entries = Entry.objects.filter(
        journal__source_id__in=source_ids, account=Account.ACQUIRER_RECEIVABLE
    )
    return list(entries.order_by("pk"))


def unclaimed(entries: list[Entry], row: Adjustment) -> str | None:
    """The journal of an entry for this row's amount that no other row has accounted for."""
    for entry in entries:
        claims = Adjustment.objects.filter(earlier_journal=entry.journal_id)
        if entry.amount == row.amount and not claims.exists():
            return entry.journal_id
    return None


def refund_moved_early(refund_id: str, row: Adjustment) -> str | None:
    """The journal that took this refund back. If the bank had posted another amount, the upgrade
    has added a second for the difference, and the row may be the sum of both."""
    entries = moved_early([refund_id])
    if entries and row.amount in (entries[0].amount, sum(each.amount for each in entries)):
        return entries[0].journal_id
    return None
