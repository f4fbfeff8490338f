"""Everything that has happened to one payment, gathered from each app that has a part in it."""

from dataclasses import dataclass

from django.db.models import Q

from corrections.models import Correction
from disputes.models import Dispute
from funding.models import BankEntry, Deposit, DepositItem
from ledger.models import Entry, Journal
from payments.models import Payment
from settlement.models import Line, Reopening, ResultFile
from webhooks.models import Event
from worklist.models import WorkException


@dataclass(frozen=True, kw_only=True)
class Story:
    payment: Payment
    lines: list[Line]
    reopenings: list[Reopening]
    results: list[ResultFile]
    entries: list[Entry]
    """A result's entries cover the store's other lines in that chunk too."""
    items: list[DepositItem]
    bank_entries: list[BankEntry]
    """The acquirer's payment for its batch, and then its deposit."""
    disputes: list[Dispute]
    corrections: list[Correction]
    events: list[Event]
    exceptions: list[WorkException]


def final_deposit(item: DepositItem) -> Deposit | None:
    """A deposit that was carried forward, or that came back, is paid as part of a later one."""
    deposit = item.deposit
    while deposit and deposit.state in (Deposit.State.CARRIED, Deposit.State.RETURNED):
        later = DepositItem.objects.filter(merchant=deposit.merchant_id, source_id=deposit.id)
        if not (successor := later.exclude(deposit=None).first()):
            break
        deposit = successor.deposit
    return deposit


def story_of(payment: Payment) -> Story:
    store, disputes = payment.merchant_id, list(payment.disputes.order_by("pk"))
    adjustments = list(payment.adjustments.all())
    corrections = list(payment.corrections.order_by("pk"))
    ids = [
        payment.id,
        *payment.refunds.values_list("pk", flat=True),
        *(each.id for each in disputes),
        *(each.id for each in adjustments),
        *(each.id for each in corrections),
    ]
    lines = Line.objects.filter(merchant_id=store, source_id__in=ids).select_related("part")
    entries = Entry.objects.select_related("journal").order_by("pk")
    reopenings = list(Reopening.objects.filter(line__in=lines).order_by("pk"))
    of_lines = [
        *(line.journal_id for line in lines),
        *(each for was in reopenings for each in (was.journal_id, was.reversal_id)),
    ]
    own_journals = Journal.objects.filter(source_id__in=ids).values_list("pk", flat=True)
    journal_ids = [*of_lines, *own_journals]
    own_items = DepositItem.objects.filter(journal_id__in=journal_ids)
    items = list(own_items.select_related("deposit").order_by("pk"))
    met = Q(expectations__in=[item.remittance_id for item in items]) | Q(
        expectations__deposit__in=[final_deposit(item) for item in items]
    )
    result_ids = [
        *(line.result_id for line in lines),
        *(was.result_id for was in reopenings),
        *(each.result_id for each in adjustments),
    ]
    return Story(
        items=items,
        disputes=disputes,
        bank_entries=list(
            BankEntry.objects.filter(met)
            .select_related("account", "file")
            .distinct()
            .order_by("booked_on", "pk")
        ),
        payment=payment,
        lines=list(lines.order_by("pk")),
        results=list(ResultFile.objects.filter(pk__in=result_ids)),
        entries=list(entries.filter(journal_id__in=journal_ids)),
        reopenings=reopenings,
        corrections=corrections,
        events=list(
            Event.objects.filter(merchant_id=store, subject_id__in=ids)
            .prefetch_related("deliveries__endpoint")
            .order_by("pk")
        ),
        exceptions=list(WorkException.objects.filter(subject_id__in=ids).order_by("pk")),
    )
