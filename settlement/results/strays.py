"""Keeps the rows of a result that none of our lines takes as strays, and raises `extra_theirs`.

Each function requires a transaction. `strays` are such rows, each with its position in its result.
A rejection of another amount than its line's is kept too, and raises nothing here.
"""

from datetime import datetime

from django.db.models import CharField, Exists, OuterRef, Value
from django.db.models.functions import Concat

from core.money import Money
from payments.models import Refund
from pci.card_numbers import masked
from settlement.formats.records import ResultLine
from settlement.models import Line, ResultFile, StrayLine
from settlement.revisions import standing_postings
from worklist.exceptions import Finding, raise_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException


def keep(result: ResultFile, strays: list[tuple[int, ResultLine]]) -> None:
    StrayLine.objects.bulk_create(
        (
            StrayLine(
                result=result,
                position=position,
                kind=theirs.kind,
                # A report's reference may look like a card's number, and is needed whole later.
                their_id=masked(theirs.source_id) if result.payout is None else theirs.source_id,
                amount_posted=theirs.posted,
                fee_posted=theirs.fee,
                amount_rejected=None if theirs.posted else theirs.amount,
            )
            for position, theirs in strays
        ),
        batch_size=1000,
    )


def raise_outdated_that_stand(ids: list[str], now: datetime) -> None:
    """Raises `extra_theirs` for each posting under these ids that stands and has never had one.

    A row is outdated if a later result about its line was applied first. It is kept with no
    exception, since the bank has usually rejected or corrected it in that later result.
    """
    # `ResultFile.occasion`, in SQL.
    occasion = Concat(
        OuterRef("result"), Value(" "), OuterRef("position"), output_field=CharField()
    )
    raised = WorkException.objects.filter(subject_id=OuterRef("their_id"), occasion=occasion)
    never_raised = StrayLine.objects.filter(~Exists(raised), their_id__in=ids)
    for stray in standing_postings.unmatched_postings_among(never_raised):
        row = ResultLine(stray.kind, stray.their_id, True, stray.amount_posted or 0, "")
        raise_exceptions(findings(stray.result, [(stray.position, row)]), now=now)


def findings(result: ResultFile, strays: list[tuple[int, ResultLine]]) -> list[Finding]:
    """An `extra_theirs` for each, which the caller raises."""
    # `payments.refunds` counts an undecided posting of a refund as given back. It cannot import
    # this app and sees only its store's rows, so the exception carries the amount and the store.
    refunds = Refund.objects.filter(
        pk__in=[each.source_id for _, each in strays if each.kind == Line.Kind.REFUND]
    )
    stores = dict(refunds.values_list("pk", "merchant_id"))
    return [
        Finding(
            kind=ExceptionKind.EXTRA_THEIRS,
            severity=WorkException.Severity.HIGH,
            merchant_id=stores.get(theirs.source_id),
            amount_posted=theirs.posted if theirs.source_id in stores else None,
            subject_id=masked(theirs.source_id),
            occasion=result.occasion(position),
            detail=(
                f"The bank {'posted' if theirs.is_accepted else 'rejected'} a {theirs.kind} of "
                f"{Money(theirs.amount, str(result.currency))} that is unknown to us, or that has "
                f"been dealt with already. See {result.name}."
            ),
        )
        for position, theirs in strays
    ]
