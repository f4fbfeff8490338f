"""A customer can be refunded only what they have paid, as the bank has posted it."""

from collections.abc import Iterator

from django.db.models import QuerySet

from acquirers.protocol import CallType
from core.db.sql import execute
from core.money import Money
from ledger import manual_keys
from payments.models import Payment, Refund, RefundState
from payments.queries import refunded_in_all, undecided_postings
from payments.services import LockedPayment, note_shortfalls
from settlement.models import Channel, Line
from settlement.revisions import standing_postings
from worklist.kinds import ExceptionKind
from worklist.models import WorkException

# What the bank has charged short on a sale, and given back too much on its refunds. A difference
# that settled by itself, as a rounding, is the acquirer's and not the customer's. A refund that has
# failed has given back nothing.
UNPOSTED = """
    WITH touched AS (
        SELECT DISTINCT coalesce(payment_id, source_id) AS id FROM unnest(%s::text[]) source_id
        LEFT JOIN payments_refund refund ON refund.id = source_id
    )
    SELECT sale.id, sale.merchant_id, (
        SELECT coalesce(sum(greatest(0, CASE kind WHEN 'sale' THEN 1 ELSE -1 END
            * (amount - amount_posted))), 0)::bigint
        FROM settlement_line line
        WHERE merchant_id = sale.merchant_id AND source_id = ANY (
            sale.id || ARRAY(SELECT id FROM payments_refund WHERE payment_id = sale.id)
        ) AND (kind, status) <> ('refund', 'returned') AND (status = 'exception' OR EXISTS (
            SELECT FROM worklist_workexception
            WHERE (kind, subject_id) = ('amount_mismatch', source_id)
        ))
    )
    FROM touched JOIN payments_payment sale USING (id)
"""


def recount(source_ids: list[str]) -> None:
    """Requires a transaction. What the bank has posted of these sales or refunds has changed."""
    if not source_ids:
        return
    rows = execute(UNPOSTED, [source_ids])
    unposted = {payment_id: amount for payment_id, _, amount in rows}
    for payment_id in manual_keys.payments_named({store for _, store, _ in rows}) & unposted.keys():
        # What makes up a short refund is counted in that refund.
        made_up = sum(rest for _, _, rest in _short_refunds(payment_id))
        given_back = _passed_on(payment_id, Line.Kind.REFUND) - made_up
        charged = _passed_on(payment_id, Line.Kind.SALE)
        unposted[payment_id] = max(0, unposted[payment_id] + given_back - charged)
    note_shortfalls(unposted)


def still_owed(payment_id: str) -> dict[Refund, int]:
    """What the customer has yet to get of each refund that staff have settled short."""
    return {
        refund: of_refund(line) - rest
        for refund, line, rest in _short_refunds(payment_id)
        if line.status == Line.Status.SETTLED
    }


def owed_on(line: Line, payment_id: str) -> int:
    """What the customer has yet to get of this short refund, which staff are about to settle."""
    rests = (rest for _, each, rest in _short_refunds(payment_id) if each == line)
    return of_refund(line) - sum(rests)


def _short_refunds(payment_id: str) -> Iterator[tuple[Refund, Line, int]]:
    """Those that staff have settled short, or have yet to decide. Each comes with its line, and
    with how much of what that lacks a passed-on posting makes up."""
    left = _passed_on(payment_id, Line.Kind.REFUND)
    for line, extra in standing_postings.extra_postings(payment_id, Line.Kind.REFUND).items():
        refund = Refund.objects.get(pk=line.source_id)
        is_left_short = line.status == Line.Status.SETTLED and refund.replaceable_after
        if of_refund(line) and (is_left_short or line.status == Line.Status.EXCEPTION):
            rest = min(of_refund(line), extra, left)
            left -= rest
            yield refund, line, rest


def _passed_on(payment_id: str, kind: Line.Kind) -> int:
    """How much of its unmatched postings of this kind manual journals have passed on."""
    if not (extra := standing_postings.extra_postings(payment_id, kind)):
        return 0
    # Its lines all have the same journals.
    journals = standing_postings.journals_passing_on(next(iter(extra)))
    return min(sum(extra.values()), sum(journals.values()))


def of_refund(line: Line) -> int:
    """By how much the bank has posted this line short, if it is a refund's."""
    if line.kind != Line.Kind.REFUND or not line.amount_posted:
        return 0
    return max(0, line.amount - line.amount_posted)


def possible_replacements(refund: Refund) -> QuerySet[Refund]:
    """Those that were asked for since it first came short or was written off, and have not failed.
    The attempts' numbers give the order, since a clock may have gone back."""
    if refund.replaceable_after is None:
        return Refund.objects.none()
    since = refund.payment.attempts.filter(
        type=CallType.REFUND, number__gt=refund.replaceable_after
    )
    return Refund.objects.filter(pk__in=since.values("refund")).exclude(state=RefundState.FAILED)


def waiting_refunds() -> list[str]:
    """The refunds that must not go out until staff have decided a posting of another one: those
    that may replace it, and those for which it may leave no room. They then fail if the posting
    counts, and are free if it does not."""
    replacements = [
        refund.id
        for earlier in standing_postings.refunds_that_may_be_posted()
        for refund in possible_replacements(earlier)
    ]
    return [*replacements, *_refunds_without_room()]


def _refunds_without_room() -> Iterator[str]:
    """If a payment's refunds and their undecided postings together exceed what its customer has
    paid, gives those of its refunds that have no such posting."""
    undecided = WorkException.objects.filter(kind=ExceptionKind.EXTRA_THEIRS, resolved_at=None)
    posted = undecided.filter(amount_posted__isnull=False).values("subject_id")
    for payment in Payment.objects.filter(refunds__in=posted).distinct():
        if refunded_in_all(payment) + undecided_postings(payment) > payment.amount_paid:
            yield from payment.refunds.exclude(pk__in=posted).values_list("pk", flat=True)


def hold_back_excess_refunds(locked: LockedPayment) -> None:
    """When staff accept such a difference, and before the refunds that waited can go out."""
    payment = locked.payment
    paid = max(0, payment.amount_paid)
    waiting = locked.unfiled_refunds()
    if not Channel.of(payment.acquirer).settles_itself:
        for refund in reversed(waiting):
            if refunded_in_all(payment) > paid:
                locked.fail_refund(refund)
                detail = (
                    f"A refund of {Money(refund.amount, refund.currency)} was not sent, since the "
                    f"customer of {payment.id} paid only {Money(paid, payment.currency)}. The "
                    "store should refund again, within that."
                )
                locked.raise_exception(
                    ExceptionKind.REFUND_FAILED, "", detail, subject_id=refund.id
                )
    if (refunded := refunded_in_all(payment)) > paid:
        detail = (
            f"Refunds of {Money(refunded, payment.currency)} have been filed, but "
            f"what the bank has posted of {payment.id} leaves room for only "
            f"{Money(paid, payment.currency)}. Write off any refund that the bank has not posted. "
            "If it has posted them all, tell the store, which bears the difference."
        )
        locked.raise_exception(ExceptionKind.REFUND_EXCESSIVE, str(refunded - paid), detail)


def hold_back_replacements(locked: LockedPayment, posted: Refund) -> None:
    """The bank has posted a refund, or the rest of one, that the store was told had failed or come
    short. The store may have given it anew."""
    takes_files = not Channel.of(locked.payment.acquirer).settles_itself
    for refund in possible_replacements(posted).select_for_update(no_key=True).order_by("pk"):
        if takes_files and refund.state == RefundState.SUCCEEDED:
            fail_replacement(locked, refund)
        else:
            # This exception also keeps it from going out again: see `may_repeat_a_posting`.
            detail = (
                f"The bank has posted an earlier refund of {Money(posted.amount, posted.currency)} "
                "late. If this one replaced it, the customer has had both."
            )
            locked.raise_exception(ExceptionKind.REFUND_EXCESSIVE, "", detail, subject_id=refund.id)


def fail_replacement(locked: LockedPayment, refund: Refund) -> None:
    """For a refund that is in no file, and may have replaced one that the bank has now posted."""
    locked.fail_refund(refund)
    detail = (
        "The bank has posted an earlier refund late. So this one was not sent. "
        "The store may refund again if it is owed."
    )
    locked.raise_exception(ExceptionKind.REFUND_FAILED, "", detail, subject_id=refund.id)
