"""Finds the batch with which an acquirer pays the money that a manual journal passes on.

`posted` is how much more the journal has the acquirer pay, and is negative if it is to pay less.
This module only reads.
"""

from collections import Counter

from django.db.models import QuerySet

from funding.models import DepositItem
from ledger import manual_keys
from ledger.models import Journal
from payments.models import Refund
from settlement.models import Line, ResultFile, StrayLine
from settlement.queries import unmatched_postings_among


def result_with_extra_posting(journal: Journal, posted: int) -> ResultFile | None:
    """The result with an unmatched posting of the journal's payment that no journal has passed on
    yet. Of several batches, it takes the last with just the journal's amount left, or the last."""
    left, results = Counter[str](), dict[str, ResultFile]()
    for stray in _unmatched_postings(journal, posted):
        batch, amount = batch_of(stray.result), stray.amount_posted or 0
        left[batch] += amount if stray.kind == Line.Kind.SALE else -amount
        results[batch] = stray.result
    journals = manual_keys.journals_about(journal.merchant_id, manual_keys.payment_id_of(journal))
    passed_on = DepositItem.objects.filter(merchant=journal.merchant_id, journal__in=journals)
    for item in passed_on.filter(reference__in=list(results)):
        left[item.reference] -= item.net
    same_way = [batch for batch in results if left[batch] * posted > 0]
    batches = [batch for batch in same_way if left[batch] == posted] or same_way
    return results[batches[-1]] if batches else None


def last_settled_item(journal: Journal, posted: int) -> DepositItem | None:
    """The deposit item of the batch that last settled one of `_lines`."""
    items = DepositItem.objects.filter(journal__in=_lines(journal, posted).values("journal_id"))
    return items.exclude(reference="").order_by("pk").last()


def batch_of(result: ResultFile) -> str:
    """The id of the batch that it answers, or the bank's own if that settles by itself."""
    return result.part.batch_id if result.part else str(result.file_id)


def _lines(journal: Journal, posted: int) -> QuerySet[Line]:
    """Those of its payment and, if the acquirer is to pay less, of that payment's refunds."""
    payment_id = manual_keys.payment_id_of(journal)
    refunds = Refund.objects.filter(payment=payment_id).values_list("pk", flat=True)
    sources = [payment_id, *refunds] if posted < 0 else [payment_id]
    return Line.objects.filter(merchant=journal.merchant_id, source_id__in=sources)


def _unmatched_postings(journal: Journal, posted: int) -> list[StrayLine]:
    names = _lines(journal, posted).values_list("source_id", "provider_ref")
    strays = StrayLine.objects.filter(
        result__acquirer=journal.acquirer_id, their_id__in=[name for both in names for name in both]
    )
    return unmatched_postings_among(strays)
