"""Makes real payments of the records that wait. What they do not prove goes before a person."""

import logging
from collections.abc import Collection, Iterator
from datetime import datetime

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import Count, Max, Q, QuerySet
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
from payments.models.payment import UNDECIDED
from payments.restores import bookings, evidence
from payments.restores.bookings import Story, Unproved, of_type
from worklist.exceptions import Decision, Finding, raise_exceptions, resolve_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException

logger = logging.getLogger(__name__)

Outcome = AcquirerRecord.Outcome
ORDER = (CallType.AUTHORIZE, CallType.INCREMENT, CallType.CAPTURE, CallType.CANCEL, CallType.REFUND)
LOST = ExceptionKind.LOST_IN_RESTORE
# A refund in one of Till's files does not name its hold, and so is a story by itself.
HOLD = Coalesce("hold_ref", "id", output_field=AcquirerRecord._meta.get_field("reference"))


def undecided_records() -> QuerySet[AcquirerRecord]:
    """Those that wait, and those whose exception staff have yet to close. A refund has one of its
    own, and a hold's other records share one."""
    raised = WorkException.objects.filter(kind=LOST, resolved_at=None).values("subject_id")
    holds = AcquirerRecord.objects.filter(pk__in=raised).exclude(type=CallType.REFUND)
    is_open = Q(pk__in=raised) | ~Q(type=CallType.REFUND) & Q(hold_ref__in=holds.values("hold_ref"))
    return AcquirerRecord.objects.filter(
        Q(outcome=Outcome.WAITING) | Q(is_open, outcome=Outcome.UNPROVED)
    )


def rebuild(records: QuerySet[AcquirerRecord], *, now: datetime) -> Iterator[None]:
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
            stores[acquirer_id] = evidence.store_ids(acquirer)
        own = records.filter(Q(hold_ref=hold) | Q(pk=hold), acquirer=acquirer)
        with transaction.atomic(durable=True):
            Lock.ACQUIRER_RECORDS.take()
            _decide(_story(own, acquirer), stores[acquirer_id], now)
        yield


def complete_record(
    record: AcquirerRecord, *, store: Merchant | None, payment_id: str, decision: Decision
) -> None:
    """Opens a transaction. Staff say which store's sale it is, or which payment it refunds."""
    with transaction.atomic(durable=True):
        Lock.ACQUIRER_RECORDS.take()
        is_its_story = Q(pk=record.pk)
        if record.type != CallType.REFUND:
            is_its_story = Q(hold_ref=record.hold_ref) & ~Q(type=CallType.REFUND)
        story = _story(undecided_records().filter(is_its_story), record.acquirer)
        if record not in story:
            raise Refusal("It has been dealt with already.")
        sale = Payment.objects.filter(pk=payment_id, acquirer=record.acquirer).first()
        if payment_id and not sale:
            raise Refusal(f"{record.acquirer} has no payment {payment_id}.")
        stores = evidence.store_ids(record.acquirer)
        if (record.type == CallType.REFUND) != (sale is not None):
            raise Refusal("Name the payment for a refund, and only the store for anything else.")
        for each in story:
            stated = stores.get(each.store)
            if stated and stated != (sale.merchant_id if sale else store and store.id):
                raise Refusal(f"The record is {stated}'s.")
            each.store = store.id if store else each.store
            if sale:
                each.stated_payment_id, each.hold_ref = sale.id, sale.provider_ref
        if doubt := _try_to_book(story, stores, decision.now):
            raise Refusal(doubt)
        resolve_exceptions(decision, kind=LOST, subject_id__in=[each.id for each in story])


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


def _story(records: QuerySet[AcquirerRecord], acquirer: Acquirer) -> Story:
    story = list(records.filter(acquirer=acquirer))
    for each in story:
        each.acquirer = acquirer

    def place(record: AcquirerRecord) -> tuple[object, ...]:
        rising = record.amount if record.type == CallType.INCREMENT else 0
        return ORDER.index(CallType(record.type)), rising, record.occurred_at, record.id

    return sorted(story, key=place)


def _decide(story: Story, stores: dict[str | None, str], now: datetime) -> None:
    """A refund that does not fit must not keep its sale, or another refund, out of the books."""
    refunds = [[each] for each in story if each.type == CallType.REFUND]
    for part in filter(None, [[each for each in story if each.type != CallType.REFUND], *refunds]):
        ids = [each.id for each in part]
        if doubt := _try_to_book(part, stores, now):
            AcquirerRecord.objects.filter(pk__in=ids).update(outcome=Outcome.UNPROVED)
            raise_exceptions([_finding(part[-1], doubt)], now=now)
        else:
            decision = Decision.automatic(by="restore", reason="It is rebuilt.", now=now)
            resolve_exceptions(decision, kind=LOST, subject_id__in=ids)


def _try_to_book(story: Story, stores: dict[str | None, str], now: datetime) -> str | None:
    """Says why not, if it cannot. One hold's fault must not keep Till paused for good."""
    try:
        with transaction.atomic():
            _book(story, stores, now)
    except Unproved as doubt:
        return str(doubt)
    except (OperationalError, InterfaceError):
        raise
    except Exception as error:
        logger.exception("%s could not be booked.", story[0].id)
        return f"Till has failed to book it, with a {type(error).__name__} that is in its log."
    return None


def _book(story: Story, stores: dict[str | None, str], now: datetime) -> None:
    """Requires the records' lock. Raises Unproved."""
    store_id = next((stores[each.store] for each in story if each.store in stores), None)
    payment = _payment_of(story, store_id)
    if not payment and _needs_no_payment(story, store_id):
        for record in story:
            _conclude(record, None, None, now)
        return
    store = payment.merchant if payment else _store_for_new_payment(story, store_id)
    caller = Caller(merchant=store, name="restore", is_restore=True)
    with Step.within(caller, min(now, story[0].occurred_at)) as step:
        hold = None
        if payment:
            step.lock(payment.id)
        else:
            first = of_type(story, CallType.AUTHORIZE) or of_type(story, CallType.CAPTURE)
            assert first
            step.payment, first.began_payment = _new_payment(step, first, story), True
            hold = bookings.begin_payment(step, first)
        booked = []
        for record in story:
            step.now = max(step.now, step.payment.created_at, min(now, record.occurred_at))
            is_begun = hold and record.type == CallType.AUTHORIZE
            booked.append(hold if is_begun else bookings.book(step, record, story))
    for record, attempt in zip(story, booked, strict=True):
        _conclude(record, step.payment, attempt, now)


def _payment_of(story: Story, store_id: str | None) -> Payment | None:
    """The one that has this hold or, if Till had no answer at the backup, that asked for it."""
    first = story[0]
    if payment := evidence.payments_of_hold(first).first():
        return payment
    if not (first.hold_ref or first.acquirer.is_traced):  # It may share its sale's reference.
        sales = Payment.objects.filter(acquirer=first.acquirer, provider_ref=first.reference)
        if payment := sales.first():
            return payment
    stated_ids = [each.stated_payment_id for each in story]
    asking = Payment.objects.filter(pk__in=stated_ids)
    if first.stated_refund_id:
        asking = Payment.objects.filter(refunds=first.stated_refund_id)
    elif not any(stated_ids) and first.bank_key and store_id:
        asking = Payment.objects.filter(attempts__in=evidence.attempts_under_key(first, store_id))
    if not (payment := asking.first()) or first.type == CallType.REFUND:
        return payment if not first.hold_ref else None
    is_own = bookings.own_attempt(list(payment.attempts.all()), first) is not None
    is_reversed = of_type(story, CallType.CANCEL) is not None
    return payment if payment.state in UNDECIDED or is_own or is_reversed else None


def _needs_no_payment(story: Story, store_id: str | None) -> bool:
    """It is a hold that has been given back, and of which too little is known to rebuild it."""
    return bool(of_type(story, CallType.CANCEL)) and not (
        story[0].type == CallType.AUTHORIZE and store_id
    )


def _store_for_new_payment(story: Story, store_id: str | None) -> Merchant:
    first = story[0]
    if first.type == CallType.REFUND:
        raise Unproved("Till cannot tell which sale it refunds.")
    if not (of_type(story, CallType.AUTHORIZE) or of_type(story, CallType.CAPTURE)):
        raise Unproved("No record tells of its hold.")
    if not store_id:
        raise Unproved(f"Till has no store {first.store}." if first.store else "It names no store.")
    store = Merchant.objects.get(pk=store_id)
    if store.currency != first.currency:
        raise Unproved(f"{store} takes {store.currency}.")
    return store


def _new_payment(step: Step, first: AcquirerRecord, story: Story) -> Payment:
    """It keeps its id, which its register, its file and its acquirer all know."""
    for name in ("stated_payment_id", "key_mark", "token", "terminal", "card_last4"):
        setattr(first, name, next(filter(None, (getattr(each, name) for each in story)), None))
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


def _finding(record: AcquirerRecord, doubt: str) -> Finding:
    card = f" on the card ending {record.card_last4}" if record.card_last4 else ""
    known_as = record.stated_refund_id or record.stated_payment_id
    detail = (
        f"{record.acquirer} has a {record.type} of {Money(record.amount, record.currency)}{card} "
        f"at {record.occurred_at:%Y-%m-%d %H:%M} UTC, under {record.reference}"
        f"{f' and {known_as}' if known_as else ''}, which the restored books lack. {doubt}"
    )
    return Finding(
        kind=LOST, severity=WorkException.Severity.HIGH, subject_id=record.id, detail=detail
    )
