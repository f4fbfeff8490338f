"""The bank may reject or correct a posting that a manual journal has passed on to the store.

Only two people can reverse that journal, so Till asks them to.
"""

from datetime import datetime

from core.money import Money
from ledger import manual_keys
from payments.models import Payment, Refund
from settlement import standing
from settlement.models import Line
from worklist.exceptions import Finding, raise_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException


def raise_if_passed_on(source_ids: list[str], *, now: datetime) -> None:
    """Requires a transaction. The bank has answered these sales or refunds anew."""
    if not source_ids:
        return
    answered = [
        *Payment.objects.filter(pk__any=source_ids).values_list("merchant_id", "id", "pk"),
        *Refund.objects.filter(pk__any=source_ids).values_list("merchant_id", "payment_id", "pk"),
    ]
    named = manual_keys.payments_named({store for store, _, _ in answered})
    for _, payment_id, source_id in answered:
        if payment_id in named and (line := standing.lines_for([source_id]).first()):
            _raise_if_too_much(line, payment_id, now)


def _raise_if_too_much(line: Line, payment_id: str, now: datetime) -> None:
    journals = standing.passed_on(line)
    passed_on, posted = sum(journals.values()), _extra_postings(line, payment_id)
    if passed_on > posted:
        names = " and ".join(journals)
        finding = Finding(
            kind=ExceptionKind.POSTING_TAKEN_BACK,
            severity=WorkException.Severity.HIGH,
            merchant_id=line.merchant_id,
            subject_id=payment_id,
            occasion=f"{names} {posted}",
            detail=(
                f"The bank has answered a {line.kind} anew, and the extra postings that stand come "
                f"to {Money(posted, line.currency)}. But {Money(passed_on, line.currency)} was "
                f"passed on to the store. Reverse {names}, and pass on anew whatever still stands."
            ),
        )
        raise_exceptions([finding], now=now)


def _extra_postings(line: Line, payment_id: str) -> int:
    """The total of those that stand: of this sale, or of all its payment's refunds."""
    lines = [line]
    if line.kind == Line.Kind.REFUND:
        refunds = Refund.objects.filter(payment=payment_id).values_list("pk", flat=True)
        lines = list(standing.lines_for(list(refunds)).order_by("source_id").distinct("source_id"))
    return sum(stray.amount_posted or 0 for each in lines for stray in standing.unmatched(each))
