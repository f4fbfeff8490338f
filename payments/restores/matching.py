"""Finds the payment, and the attempt, that an acquirer's record is about, if the books have one."""

from collections.abc import Sequence

from acquirers.protocol import CallType
from core.clock import CLOCKS_AGREE_WITHIN
from payments.models import AcquirerRecord, Attempt, Payment
from payments.models.payment import UNDECIDED
from payments.restores import comparison

HoldRecords = Sequence[AcquirerRecord]
"""The records of one hold, in the order in which they must be booked."""


def of_type(records: HoldRecords, call_type: CallType) -> AcquirerRecord | None:
    return next((each for each in records if each.type == call_type), None)


def payment_of(records: HoldRecords, store_id: str | None) -> Payment | None:
    """The payment that has this hold or, if it had no answer at the backup, that asked for it.

    A payment that has gone on with another hold takes these records only if they change nothing,
    because Till knows of this hold or has reversed it. Otherwise they are a second sale.
    """
    first = records[0]
    if payment := comparison.payments_of_hold(first).first():
        return payment
    if first.type == CallType.REFUND:
        return None if first.hold_ref else _sale_of_filed_refund(first)
    if not (payment := _asker_of(records, store_id)):
        return None
    is_known = own_attempt(list(payment.attempts.all()), first) is not None
    is_reversed = of_type(records, CallType.CANCEL) is not None
    return payment if payment.state in UNDECIDED or is_known or is_reversed else None


def own_attempt(attempts: Sequence[Attempt], record: AcquirerRecord) -> Attempt | None:
    """The attempt that sent this very call."""
    for each in attempts:
        has_its_key = each.bank_key == record.bank_key and each.sends_in_doubt > 0
        has_its_trace = each.stan is not None and each.stan == record.stan
        are_holds = record.type == CallType.AUTHORIZE and each.type == CallType.AUTHORIZE
        is_its_hold = are_holds and record.hold_ref in (each.rrn, each.provider_ref)
        if each.acquirer_id == record.acquirer_id and (has_its_key or has_its_trace or is_its_hold):
            return each
    return None


def refund_attempt(
    payment: Payment, attempts: Sequence[Attempt], record: AcquirerRecord
) -> Attempt | None:
    """The attempt that this refund's record stands for. No attempt stands for two.

    It is known by its key or trace, else by its refund's id, else by its reference. A record with
    neither a key nor an id is taken for the answer to an unanswered refund of the same amount.
    """
    if own := own_attempt(attempts, record):
        return own
    taken = set(payment.records.values_list("attempt", flat=True))
    refunds = (each for each in attempts if each.type == CallType.REFUND)
    equal = [each for each in refunds if each.amount == record.amount and each.id not in taken]
    for each in equal:
        if each.refund_id == record.stated_refund_id:
            return each
    for each in equal:
        if each.status == Attempt.Status.SUCCESS and _is_the_same_refund(each, record):
            return each
    if record.stated_refund_id or (record.bank_key and not record.acquirer.is_traced):
        return None
    return next((each for each in equal if not each.processed_at), None)


def _is_the_same_refund(made: Attempt, record: AcquirerRecord) -> bool:
    """If the record has only its sale's reference, a key, an id or else its time must decide."""
    assert made.processed_at
    if record.reference != record.hold_ref:
        return made.provider_ref == record.reference
    if record.bank_key or record.stated_refund_id:
        return False
    first, last = made.created_at - CLOCKS_AGREE_WITHIN, made.processed_at + CLOCKS_AGREE_WITHIN
    return first <= record.occurred_at <= last


def _sale_of_filed_refund(record: AcquirerRecord) -> Payment | None:
    """A file does not name it. But the refund may have been waiting for its answer at the backup,
    or may share its sale's reference."""
    sales = Payment.objects.filter(acquirer=record.acquirer)
    if sale := sales.filter(refunds=record.stated_refund_id).first():
        return sale
    return (
        None if record.acquirer.is_traced else sales.filter(provider_ref=record.reference).first()
    )


def _asker_of(records: HoldRecords, store_id: str | None) -> Payment | None:
    first, stated_ids = records[0], [each.stated_payment_id for each in records]
    if any(stated_ids):
        return Payment.objects.filter(pk__in=stated_ids).first()
    if first.bank_key and store_id:
        attempts = comparison.attempts_under_key(first, store_id)
        return Payment.objects.filter(attempts__in=attempts).first()
    return None
