"""Where corrections show. A store's own pages may ask too, within its scope."""

from django.db.models import Q, QuerySet

from corrections.models import Correction
from funding.models import Deposit
from ledger.models import Reversal
from settlement.models import Reopening


def in_deposit(deposit: Deposit) -> QuerySet[Correction]:
    """Those that changed what it comes to, or that reversed its confirmation."""
    journals = deposit.items.values("journal")
    return Correction.objects.filter(
        Q(pk__in=deposit.items.values("journal__source_id"))
        | Q(pk__in=Reversal.objects.filter(journal__in=journals).values("cause_id"))
        | Q(pk__in=Reopening.objects.filter(reversal_id__in=journals).values("cause_id"))
        | Q(deposit=deposit),
        state=Correction.State.APPROVED,
    ).order_by("pk")
