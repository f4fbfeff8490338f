"""Compares an acquirer's records with the books, and keeps those that the books may lack."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import timedelta
from itertools import islice

from django.db import transaction
from django.db.models import Q, QuerySet

from acquirers.capabilities.records import Record
from acquirers.models import Acquirer
from acquirers.protocol import CallType
from acquirers.services import connector_for
from core.db.locks import Lock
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
DETAILS = [
    each.name
    for each in AcquirerRecord._meta.fields
    if each.null and each.name in (*Record.__dataclass_fields__, *RENAMED.values())
]


def keep_records(acquirer: Acquirer, records: Iterable[Record], *, source: str) -> None:
    """Opens transactions. `records` are all that one source has, and may be given again."""
    for rows in _missing(acquirer, records, source):
        with transaction.atomic(durable=True):
            Lock.ACQUIRER_RECORDS.take()
            _merge(acquirer, rows)


def first_forgotten(acquirer: Acquirer, records: Iterable[Record]) -> AcquirerRecord | None:
    """Finds a call that this very Till made, and of which its books know nothing. Every call is
    committed before it is sent, so that can only follow a restore. Forbids a transaction."""
    stores = store_ids(acquirer)
    for rows in _missing(acquirer, records, source=""):
        seen = _stored(acquirer, rows)
        for row in rows:
            is_ours = row.store in stores and (row.stated_payment_id or row.bank_key)
            if (
                is_ours
                and _identity(row) not in seen
                and not _was_sent(row, stores[str(row.store)])
            ):
                return row
    return None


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


def _missing(
    acquirer: Acquirer, records: Iterable[Record], source: str
) -> Iterator[list[AcquirerRecord]]:
    """Round by round, those that the books do not plainly have."""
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
    equal_refunds = Counter[tuple[str, int]]()
    for record in records:
        fields = {RENAMED.get(name, name): value for name, value in vars(record).items()}
        row = AcquirerRecord(**fields, acquirer=acquirer, source=source, occurrence=1)
        mark = record.key_mark or mark_in(record.payment_id or "")
        row.key_mark = mark if is_mark(mark) else None
        if record.type == CallType.REFUND and record.hold_ref in (record.reference, None):
            equal_refunds[record.reference, record.amount] += 1
            row.occurrence = equal_refunds[record.reference, record.amount]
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


def _merge(acquirer: Acquirer, rows: list[AcquirerRecord]) -> None:
    """Requires the records' lock."""
    known, new = _stored(acquirer, rows), []
    for row in rows:
        if (kept := known.setdefault(_identity(row), row)) is row:
            new.append(row)
        elif _fill_in(kept, row) and not kept._state.adding:
            kept.save()
    AcquirerRecord.objects.bulk_create(new)


def _fill_in(kept: AcquirerRecord, row: AcquirerRecord) -> bool:
    """Says whether the row has told anything new."""
    news = {name: getattr(row, name) for name in DETAILS if getattr(kept, name) is None}
    news = {name: value for name, value in news.items() if value is not None}
    is_only_from_a_file = kept.source == STORED_FILES
    if is_only_from_a_file and row.source != STORED_FILES:
        news |= {"occurred_at": row.occurred_at, "source": row.source}
    vars(kept).update(news)
    return bool(news)


def _stored(
    acquirer: Acquirer, rows: list[AcquirerRecord]
) -> dict[tuple[object, ...], AcquirerRecord]:
    references = [each.reference for each in rows]
    stored = AcquirerRecord.objects.filter(acquirer=acquirer, reference__in=references)
    return {_identity(each): each for each in stored}


def _identity(record: AcquirerRecord) -> tuple[object, ...]:
    return record.reference, str(record.type), record.amount, record.occurrence
