"""Compares three sets of books: what the counters were told, Till's, and the banks'."""

from collections import Counter
from collections.abc import Iterator

import urllib3

from funding.models import BankEntry, Expectation, Payout
from inbox.models import InboundEvent
from payments.models import Payment, RefundState
from reports.audit import audit
from sandbox.drill.told import Told
from stack.console import progress
from worklist.models import WorkException

FAULTS = ("double_charges", "lost_sales", "orphan_holds", "server_errors", "other_faults")
# Half of the script's checkouts are meant to end with no sale, so a handful may all do so.
FEWEST_TO_JUDGE = 20


def count_faults(
    *, taps: dict[str, Told], checkouts: dict[str, Told], sandbox_url: str
) -> dict[str, int]:
    """`taps` and `checkouts` say what was told about each card."""
    counts = Counter(dict.fromkeys(FAULTS, 0))
    unexplained = WorkException.objects.filter(resolved_at=None)
    for token, told in (taps | checkouts).items():
        bank = urllib3.request("GET", f"{sandbox_url}/books", fields={"token": token}).json()
        # Till never learns the token of a checkout's card.
        found = Payment.objects.filter(**{"reference" if token in checkouts else "token": token})
        payments = list(found.prefetch_related("refunds"))
        faults = set(_faults(told, payments, bank))
        if told.late_failures:
            raised = _exceptions_about(payments)
            unexplained = unexplained.exclude(pk__in=[each.pk for each in raised])
            if sorted(each.kind for each in raised) != sorted(told.late_failures):
                faults.add("other_faults")
        for fault in faults:
            counts[fault] += 1
            progress(f"{fault}: {token} {told} {bank} {[(p.id, p.state) for p in payments]}")
    counts["wrong_payouts"] = _wrong_payouts(sandbox_url) + _wrong_acquirer_payouts()
    others = [verdict.detail for verdict in audit() if not verdict.ok]
    others += [each.detail for each in unexplained]
    others += [
        f"{event.type} from {event.acquirer_id} is unhandled: {event.last_error}"
        for event in InboundEvent.objects.filter(handled_at=None)
    ]
    if _count_sales(taps) < len(taps) // 2:
        others.append("Fewer than half of the taps became sales, which proves too little.")
    if len(checkouts) >= FEWEST_TO_JUDGE and _count_sales(checkouts) < len(checkouts) // 4:
        others.append("Under a quarter of the checkouts became sales, which proves too little.")
    for detail in others:
        counts["other_faults"] += 1
        progress(detail)
    return dict(counts)


def _count_sales(cards: dict[str, Told]) -> int:
    return sum(told.captured > 0 for told in cards.values())


def _exceptions_about(payments: list[Payment]) -> list[WorkException]:
    subjects = [payment.id for payment in payments]
    subjects += [refund.id for payment in payments for refund in payment.refunds.all()]
    return list(WorkException.objects.filter(subject_id__in=subjects, resolved_at=None))


def _wrong_payouts(sandbox_url: str) -> int:
    """Those that the bank paid twice, did not pay, or paid without our knowing."""
    paid = Counter(map(tuple, urllib3.request("GET", f"{sandbox_url}/payouts").json()))
    ordered = Counter(Payout.objects.values_list("reference", "deposit__amount"))
    assert ordered, "The drill must have payouts to check."
    return ((paid - ordered) + (ordered - paid)).total()


def _wrong_acquirer_payouts() -> int:
    """Those that a report states and no bank statement shows, or the other way round."""
    stated = Expectation.objects.filter(kind=Expectation.Kind.ACQUIRER_PAYOUT).exclude(amount=0)
    return stated.filter(entry=None).count() + BankEntry.objects.filter(matched_by=None).count()


def _faults(told: Told, payments: list[Payment], bank: dict[str, int]) -> Iterator[str]:
    standing = [payment for payment in payments if not payment.written_off_at]
    settled = [payment for payment in standing if payment.settled_at]
    refunds = [refund for payment in payments for refund in payment.refunds.all()]
    captured = sum(payment.amount_captured for payment in standing)
    told_captured = captured if 0 < captured == told.may_be_captured else told.captured
    sales = (
        captured,
        sum(p.amount_captured for p in settled),
        bank["captured"],
        bank["filed_sales"],
    )
    credits_ = (
        sum(payment.amount_refunded for payment in payments),
        sum(refund.amount for refund in refunds if refund.state == RefundState.SETTLED),
        bank["refunded"],
        bank["filed_refunds"],
    )
    if max(sales) > told_captured or max(credits_) > told.refunded or len(payments) > 1:
        yield "double_charges"
    if min(sales) < told_captured or min(credits_) < told.refunded or told.is_unfinished:
        yield "lost_sales"
    if bank["open_holds"] or any(payment.is_open or payment.recover_at for payment in payments):
        yield "orphan_holds"
    if told.server_errors:
        yield "server_errors"
    if told.surprises:
        yield "other_faults"
