"""Makes real payments of the records that wait. What they do not prove goes before a person."""

import logging
from collections.abc import Collection, Iterator
from datetime import datetime

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import Count, Exists, Max, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce

from acquirers.models import Acquirer
from acquirers.protocol import CallType
from acquirers.services import connector_for
from core.db.locks import Lock
from core.ids import new_id, new_marked_id
from core.money import Money
from core.refusals import Refusal
from merchants.models import Merchant
from payments.engine.steps import Caller, Step
from payments.models import AcquirerRecord, Attempt, Payment
from payments.restores import bookings, comparison
from payments.restores.bookings import Unproved
from payments.restores.matching import HoldRecords, of_type, payment_of
from worklist.exceptions import Decision, resolve_exceptions
from worklist.losses import RESTORE, Loss, by_restore, open_losses, raise_loss

logger = logging.getLogger(__name__)

Outcome = AcquirerRecord.Outcome
ORDER = (CallType.AUTHORIZE, CallType.INCREMENT, CallType.CAPTURE, CallType.CANCEL, CallType.REFUND)
# A refund in one of Till's files does not name its hold, and so stands by itself.
HOLD = Coalesce("hold_ref", "id", output_field=AcquirerRecord._meta.get_field("reference"))


def undecided_records() -> QuerySet[AcquirerRecord]:
    """Those that wait, and those whose exception staff have yet to close. A refund has one of its
    own, and a hold's other records share one."""
    raised, is_refund = open_losses(Loss.RECORD).values("subject_id"), Q(type=CallType.REFUND)
    holds = AcquirerRecord.objects.filter(~is_refund, pk__in=raised).values("hold_ref")
    is_open = Q(pk__in=raised) | Q(~is_refund, hold_ref__in=holds)
    return AcquirerRecord.objects.filter(
        Q(outcome=Outcome.WAITING) | Q(is_open, outcome=Outcome.UNPROVED)
    )


def refunds_to_retry(*, now: datetime) -> QuerySet[AcquirerRecord]:
    """The acquirer has made them, on sales that the books have. One may not fit until Till hears
    that an earlier refund has failed, so it is tried again even once its exception is closed."""
    sales = Payment.objects.filter(acquirer=OuterRef("acquirer"), provider_ref=OuterRef("hold_ref"))
    return AcquirerRecord.objects.filter(
        Exists(sales),
        outcome=Outcome.UNPROVED,
        type=CallType.REFUND,
        is_filed=False,
        occurred_at__gt=now - comparison.REFERENCE_LIFE,
    )


def is_filed_and_unplaced(record_id: str) -> bool:
    """Till's own file proves it, and it lacks only its store or its sale. If it were given up, its
    part would be rebuilt without it, and it could never be booked."""
    filed = AcquirerRecord.objects.filter(pk=record_id, is_filed=True, outcome=Outcome.UNPROVED)
    if not (record := filed.first()):
        return False
    return not payment_of([record], None)


def rebuild_holds(records: QuerySet[AcquirerRecord], *, now: datetime) -> Iterator[None]:
    """Opens transactions, and yields after each hold, so that the caller may stop.

    A payment may have had holds that were reversed, so those that were captured claim its id first.
    Among equals the latest come first, since those are the ones that a register may repeat.
    """
    holds = (
        records.values("acquirer", hold=HOLD)
        .annotate(
            captures=Count("pk", filter=Q(type=CallType.CAPTURE)),
            cancels=Count("pk", filter=Q(type=CallType.CANCEL)),
            last=Max("occurred_at"),
        )
        .order_by("cancels", "-captures", "-last")
    )
    acquirers = Acquirer.objects.in_bulk()
    stores = {}
    for acquirer_id, hold in list(holds.values_list("acquirer", "hold")):
        acquirer = acquirers[acquirer_id]
        if acquirer_id not in stores:
            stores[acquirer_id] = comparison.store_ids(acquirer)
        own = records.filter(Q(hold_ref=hold) | Q(pk=hold), acquirer=acquirer)
        with transaction.atomic(durable=True):
            Lock.ACQUIRER_RECORDS.take()
            _decide(_in_order(own, acquirer), stores[acquirer_id], now)
        yield


def complete_record(
    record: AcquirerRecord, *, store: Merchant | None, payment_id: str, decision: Decision
) -> None:
    """Opens a transaction. Staff say which store's sale it is, or which payment it refunds."""
    with transaction.atomic(durable=True):
        Lock.ACQUIRER_RECORDS.take()
        is_of_its_hold = Q(pk=record.pk)
        if record.type != CallType.REFUND:
            is_of_its_hold = Q(hold_ref=record.hold_ref) & ~Q(type=CallType.REFUND)
        records = _in_order(undecided_records().filter(is_of_its_hold), record.acquirer)
        if record not in records:
            raise Refusal("It has been dealt with already.")
        sale = Payment.objects.filter(pk=payment_id, acquirer=record.acquirer).first()
        if payment_id and not sale:
            raise Refusal(f"{record.acquirer} has no payment {payment_id}.")
        stores = comparison.store_ids(record.acquirer)
        if (record.type == CallType.REFUND) != (sale is not None):
            raise Refusal("Name the payment for a refund, and only the store for anything else.")
        for each in records:
            stated = stores.get(each.store)
            if stated and stated != (sale.merchant_id if sale else store and store.id):
                raise Refusal(f"The record is {stated}'s.")
            each.store = store.id if store else each.store
            if sale:
                each.stated_payment_id, each.hold_ref = sale.id, sale.provider_ref
        try:
            _book_or_undo(records, stores, decision.now)
        except Unproved as doubt:
            raise Refusal(str(doubt)) from None
        resolve_exceptions(decision, subject_id__in=[each.id for each in records])


def source_ids_in_books(acquirer: Acquirer, stated: Collection[str]) -> dict[str, str | None]:
    """For the sales and refunds of a file: the id that each has in the books, where its record has
    been decided. None means that staff have given it up."""
    is_stated = Q(type=CallType.CAPTURE, stated_payment_id__any=stated)
    is_stated |= Q(stated_refund_id__any=stated)
    decided = AcquirerRecord.objects.filter(is_stated, acquirer=acquirer).exclude(
        outcome=Outcome.WAITING
    )
    sales = decided.filter(type=CallType.CAPTURE).values_list("stated_payment_id", "payment")
    refunds = decided.filter(type=CallType.REFUND).values_list(
        "stated_refund_id", "attempt__refund"
    )
    return {str(stated_id): source_id for stated_id, source_id in (*sales, *refunds)}


def _in_order(records: QuerySet[AcquirerRecord], acquirer: Acquirer) -> HoldRecords:
    found = list(records.filter(acquirer=acquirer))
    for each in found:
        each.acquirer = acquirer

    def place(record: AcquirerRecord) -> tuple[object, ...]:
        rising = record.amount if record.type == CallType.INCREMENT else 0
        return ORDER.index(CallType(record.type)), rising, record.occurred_at, record.id

    return sorted(found, key=place)


def _decide(records: HoldRecords, stores: dict[str | None, str], now: datetime) -> None:
    """A refund that does not fit must not keep its sale, or another refund, out of the books."""
    refunds = [[each] for each in records if each.type == CallType.REFUND]
    for part in filter(
        None, [[each for each in records if each.type != CallType.REFUND], *refunds]
    ):
        ids = [each.id for each in part]
        try:
            _book_or_undo(part, stores, now)
        except Unproved as doubt:
            AcquirerRecord.objects.filter(pk__in=ids).update(outcome=Outcome.UNPROVED)
            raise_loss(Loss.RECORD, part[-1].id, f"{_in_words(part[-1])} {doubt}", now=now)
        else:
            resolve_exceptions(by_restore("It is rebuilt.", now), subject_id__in=ids)


def _book_or_undo(records: HoldRecords, stores: dict[str | None, str], now: datetime) -> None:
    """Raises Unproved, even for a fault of Till's own, which must not keep it paused for good."""
    try:
        with transaction.atomic():
            _book(records, stores, now)
    except (Unproved, OperationalError, InterfaceError):
        raise
    except Exception as error:
        logger.exception("%s could not be booked.", records[0].id)
        raise Unproved(
            f"Till has failed to book it, and has logged a {type(error).__name__}."
        ) from error


def _book(records: HoldRecords, stores: dict[str | None, str], now: datetime) -> None:
    """Requires the records' lock. Raises Unproved."""
    store_id = next((stores[each.store] for each in records if each.store in stores), None)
    payment = payment_of(records, store_id)
    if not payment and _needs_no_payment(records, store_id):
        for record in records:
            _conclude(record, None, None, now)
        return
    store = payment.merchant if payment else _store_for_new_payment(records, store_id)
    caller = Caller(merchant=store, name=RESTORE, is_restore=True)
    with Step.within(caller, min(now, records[0].occurred_at)) as step:
        hold = None
        if payment:
            step.lock(payment.id)
        else:
            first = of_type(records, CallType.AUTHORIZE) or of_type(records, CallType.CAPTURE)
            assert first
            step.payment, first.began_payment = _new_payment(step, first, records), True
            hold = bookings.begin_payment(step, first)
        booked = []
        for record in records:
            step.now = max(step.now, step.payment.created_at, min(now, record.occurred_at))
            is_begun = hold and record.type == CallType.AUTHORIZE
            booked.append(hold if is_begun else bookings.book(step, record, records))
    for record, attempt in zip(records, booked, strict=True):
        _conclude(record, step.payment, attempt, now)


def _needs_no_payment(records: HoldRecords, store_id: str | None) -> bool:
    """It is a hold that has been given back, and of which too little is known to rebuild it."""
    return bool(of_type(records, CallType.CANCEL)) and not (
        records[0].type == CallType.AUTHORIZE and store_id
    )


def _store_for_new_payment(records: HoldRecords, store_id: str | None) -> Merchant:
    first = records[0]
    if first.type == CallType.REFUND:
        raise Unproved("Till cannot tell which sale it refunds.")
    if not (of_type(records, CallType.AUTHORIZE) or of_type(records, CallType.CAPTURE)):
        raise Unproved("No record tells of its hold.")
    if not store_id:
        raise Unproved(f"Till has no store {first.store}." if first.store else "It names no store.")
    store = Merchant.objects.get(pk=store_id)
    if store.currency != first.currency:
        raise Unproved(f"{store} takes {store.currency}.")
    return store


def _new_payment(step: Step, first: AcquirerRecord, records: HoldRecords) -> Payment:
    """It keeps its id, which its register, its file and its acquirer all know."""
    for name in ("stated_payment_id", "key_mark", "token", "terminal", "card_last4"):
        setattr(first, name, next(filter(None, (getattr(each, name) for each in records)), None))
    payment_id = first.stated_payment_id
    if not payment_id or Payment.objects.filter(pk=payment_id).exists():
        payment_id = new_marked_id("pay", first.key_mark) if first.key_mark else new_id("pay")
    tip = first.tip if first.tip and first.tip < first.amount else 0
    tip_on_reader = tip if first.is_checkout else 0
    is_from_capture = first.type == CallType.CAPTURE
    return Payment(
        id=payment_id,
        merchant=step.merchant,
        acquirer=first.acquirer,
        terminal_id=_terminal_id(step.merchant, first),
        currency=first.currency,
        amount=first.amount - (tip if is_from_capture else tip_on_reader),
        is_checkout=first.is_checkout,
        tip_on_reader=tip_on_reader,
        token=first.token or payment_id,
        created_at=step.now,
    )


def _terminal_id(store: Merchant, record: AcquirerRecord) -> str | None:
    """None also for a terminal that was added in the gap."""
    if not record.terminal:
        return None
    code_of = connector_for(record.acquirer).terminal_code
    ids = store.terminals.values_list("pk", flat=True)
    return next((each for each in ids if record.terminal in (each, code_of(each))), None)


def _conclude(
    record: AcquirerRecord, payment: Payment | None, attempt: Attempt | None, now: datetime
) -> None:
    record.outcome, record.decided_at = Outcome.REBUILT if attempt else Outcome.KNOWN, now
    record.payment, record.attempt = payment, attempt or record.attempt
    record.merchant_id = payment.merchant_id if payment else None
    record.save()


def _in_words(record: AcquirerRecord) -> str:
    card = f" on the card ending {record.card_last4}" if record.card_last4 else ""
    known_as = record.stated_refund_id or record.stated_payment_id
    return (
        f"{record.acquirer} has a {record.type} of {Money(record.amount, record.currency)}{card} "
        f"at {record.occurred_at:%Y-%m-%d %H:%M} UTC, under {record.reference}"
        f"{f' and {known_as}' if known_as else ''}, which the restored books lack."
    )
