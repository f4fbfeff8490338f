"""Compares an acquirer's records with the books."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import timedelta
from itertools import islice

from django.db.models import Q, QuerySet

from acquirers.capabilities.records import Record
from acquirers.models import Acquirer
from acquirers.protocol import CallType
from acquirers.services import connector_for
from core.ids import is_mark, mark_in
from merchants.models import Merchant
from payments.models import AcquirerRecord, Attempt, Payment, Refund, RefundState
from payments.models.record import STORED_FILES

RECORDS_PER_ROUND = 1000
# No call on a hold comes later than this, and no acquirer uses a reference again sooner.
REFERENCE_LIFE = timedelta(days=35)
# An offline sale is authorized at most this long after Till has received it.
LONGEST_TRY = timedelta(days=4)
RENAMED = {"payment_id": "stated_payment_id", "refund_id": "stated_refund_id"}


def first_forgotten(acquirer: Acquirer, records: Iterable[Record]) -> AcquirerRecord | None:
    """Finds a call that this very Till made, and of which its books know nothing. Every call is
    committed before it is sent, so that can only follow a restore. Forbids a transaction."""
    stores = store_ids(acquirer)
    for row in _never_seen(acquirer, records):
        is_ours = row.store in stores and (row.stated_payment_id or row.bank_key)
        if is_ours and not _was_sent(row, stores[row.store]):
            return row
    return None


def first_missing_money(acquirer: Acquirer, records: Iterable[Record]) -> AcquirerRecord | None:
    """Finds a capture or a refund that the books lack."""
    for row in _never_seen(acquirer, records):
        is_refund = row.type == CallType.REFUND
        if is_refund and row.reference == row.hold_ref:
            is_refund = not payments_of_hold(row).filter(refunds__amount=row.amount).exists()
        if is_refund or row.type == CallType.CAPTURE:
            return row
    return None


def _never_seen(acquirer: Acquirer, records: Iterable[Record]) -> Iterator[AcquirerRecord]:
    for rows in missing(acquirer, records, source=""):
        seen = set(map(likeness, stored_like(acquirer, rows)))
        yield from (each for each in rows if likeness(each) not in seen)


def store_ids(acquirer: Acquirer) -> dict[str | None, str]:
    """Gives each store's id, under both names that a record may use: that id, and its code."""
    ids, connector = list(Merchant.objects.values_list("pk", flat=True)), connector_for(acquirer)
    return {name: each for each in ids for name in (connector.store_code(each), each)}


def payments_of_hold(record: AcquirerRecord) -> QuerySet[Payment]:
    """An acquirer that knows messages by their trace may give one reference to several holds."""
    payments = Payment.objects.filter(acquirer=record.acquirer, provider_ref=record.hold_ref)
    if record.acquirer.is_traced and record.type != CallType.REFUND:
        payments = payments.filter(created_at__gte=record.occurred_at - REFERENCE_LIFE)
    return payments.order_by("-created_at") if record.hold_ref else payments.none()


def attempts_under_key(record: AcquirerRecord, merchant_id: str) -> QuerySet[Attempt]:
    """Bank keys have no index, so the search goes by the hold, or else by the store's payments."""
    payments = payments_of_hold(record)
    if record.type == CallType.AUTHORIZE:
        around = (record.occurred_at - LONGEST_TRY, record.occurred_at + LONGEST_TRY)
        payments = Payment.objects.filter(
            merchant=merchant_id, created_at__range=around, captured_at=None
        )
    return Attempt.objects.filter(payment__in=payments, bank_key=record.bank_key)


def _was_sent(record: AcquirerRecord, merchant_id: str) -> bool:
    if not record.stated_payment_id:
        return attempts_under_key(record, merchant_id).exists()
    is_its_payment = Q(payment=record.stated_payment_id) | Q(
        payment__in=list(payments_of_hold(record))
    )
    attempts = Attempt.objects.filter(is_its_payment, acquirer=record.acquirer)
    if record.bank_key:
        return attempts.filter(bank_key=record.bank_key).exists()
    if record.type == CallType.REFUND:
        return attempts.filter(type=record.type, amount=record.amount).exists()
    return attempts.filter(type=record.type).exists()


def missing(
    acquirer: Acquirer, records: Iterable[Record], *, source: str
) -> Iterator[list[AcquirerRecord]]:
    """Gives, round by round, those that the books do not plainly have. They are not saved."""
    rows = _rows(acquirer, records, source)
    while some := list(islice(rows, RECORDS_PER_ROUND)):
        payments = defaultdict(list)
        holds = Payment.objects.filter(
            acquirer=acquirer, provider_ref__in=[each.hold_ref for each in some]
        )
        for payment in holds:
            payments[payment.provider_ref].append(payment)
        refunds = Refund.objects.filter(
            payment__acquirer=acquirer, provider_ref__in=[each.reference for each in some]
        )
        made = set(refunds.exclude(state=RefundState.PENDING).values_list("provider_ref", "amount"))
        yield [each for each in some if not _is_booked(each, payments[each.hold_ref], made)]


def _rows(acquirer: Acquirer, records: Iterable[Record], source: str) -> Iterator[AcquirerRecord]:
    for record in records:
        fields = {RENAMED.get(name, name): value for name, value in vars(record).items()}
        row = AcquirerRecord(**fields, acquirer=acquirer, source=source, occurrence=1)
        mark = record.key_mark or mark_in(record.payment_id or "")
        row.key_mark = mark if is_mark(mark) else None
        row.is_filed = source == STORED_FILES
        yield row


def _is_booked(
    record: AcquirerRecord, payments: list[Payment], refunds: set[tuple[str | None, int]]
) -> bool:
    if record.type == CallType.REFUND:
        has_own_reference = record.hold_ref not in (record.reference, None)
        return has_own_reference and (record.reference, record.amount) in refunds
    if record.acquirer.is_traced:
        payments = [
            each for each in payments if each.created_at >= record.occurred_at - REFERENCE_LIFE
        ]
    match record.type:
        case CallType.AUTHORIZE:
            return bool(payments)
        case CallType.INCREMENT:
            return any(each.amount_authorized >= record.amount for each in payments)
        case CallType.CAPTURE:
            return any(each.amount_captured == record.amount for each in payments)
    return any(not each.is_open for each in payments)


def stored_like(acquirer: Acquirer, rows: list[AcquirerRecord]) -> QuerySet[AcquirerRecord]:
    references = [each.reference for each in rows]
    return AcquirerRecord.objects.filter(acquirer=acquirer, reference__in=references)


def likeness(record: AcquirerRecord) -> tuple[str, str, int]:
    return record.reference, str(record.type), record.amount
