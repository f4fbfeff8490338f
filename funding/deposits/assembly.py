"""One deposit for each store, payer and funding day."""

from collections import Counter
from datetime import date, datetime, timedelta

from django.db import transaction
from django.db.models import Exists, F, Max, Min, OuterRef, Q, QuerySet, Sum

from core.db.locks import Lock
from core.money import BASIS_POINTS, Money, share
from core.refusals import Refusal
from funding.calendars import funding_day
from funding.deposits import detail, paydays
from funding.journals import owe, post, save_and_announce
from funding.models import Deposit, DepositItem, Expectation, Reserve, Terms
from funding.models.deposit import COMPONENTS
from funding.reconciliation import acquirer_payouts, expectations, void_movements
from ledger.kinds import JournalKind
from ledger.models import Account
from merchants.business_days import business_date
from merchants.models import Merchant
from settlement.queries import split_among_stores
from webhooks.models import EventType
from worklist.exceptions import Decision, Finding, raise_exceptions, resolve_exceptions
from worklist.isolation import isolating
from worklist.kinds import ExceptionKind, Work
from worklist.models import WorkException

PAYABLE, RESERVE = Account.MERCHANT_PAYABLE, Account.MERCHANT_RESERVE
RECEIVABLE = Account.ACQUIRER_RECEIVABLE
FEE_TOLERANCE_BASIS_POINTS = 1000


class OutOfBalance(Exception):
    pass


def release_reserves(*, now: datetime) -> None:
    """Opens a transaction for each."""
    held = Reserve.objects.filter(
        released_at=None, release_date__lte=now.date() + timedelta(days=2)
    )
    with isolating(Work.RESERVES, now=now) as isolation:
        for reserve in held:
            with isolation.of(reserve.merchant_id):
                if reserve.release_date <= business_date(reserve.merchant, now):
                    _release(reserve, now)


def _release(reserve: Reserve, now: datetime) -> None:
    with transaction.atomic(durable=True):
        Lock.FUNDING.take()
        if Reserve.objects.filter(pk=reserve.pk, released_at=None).update(released_at=now):
            deposit, amount = reserve.deposit, reserve.amount
            post(
                JournalKind.RESERVE_RELEASED,
                deposit,
                amount,
                debit=RESERVE,
                credit=PAYABLE,
                now=now,
            )
            owe(deposit, reserve.id, reserve_released=amount)


def make_deposits(*, now: datetime) -> None:
    """Opens a transaction for each. A funding day begins at the store's cutoff before it."""
    # A debt that is carried forward waits for something to set it against.
    owed = DepositItem.objects.filter(deposit=None, brought_forward__gte=0)
    payers = owed.values_list("merchant", "acquirer").annotate(Min("due_date"))
    with isolating(Work.DEPOSITS, now=now) as isolation:
        theirs = Merchant.objects.filter(pk__in=owed.values("merchant"))
        stores = {store.id: store for store in isolation.readable(theirs)}
        for merchant_id, acquirer_id, first_due in payers:
            if store := stores.get(merchant_id):
                with isolation.of(merchant_id):
                    _make_if_due(store, acquirer_id, first_due, now)


def _make_if_due(store: Merchant, acquirer_id: str | None, first_due: date, now: datetime) -> None:
    today = business_date(store, now)
    if first_due > today or funding_day(terms := Terms.of(store), today) != today:
        return
    try:
        with transaction.atomic(durable=True):
            Lock.FUNDING.take()
            _make_deposit(terms, acquirer_id, today, now)
    except OutOfBalance as error:
        finding = Finding(
            kind=ExceptionKind.DEPOSIT_OUT_OF_BALANCE,
            severity=WorkException.Severity.HIGH,
            merchant_id=store.id,
            subject_id=store.id,
            occasion=str(today),
            detail=f"The deposit of {today} is not released: {error}",
        )
        raise_exceptions([finding], now=now)


def could_be_fee(*, expected: int, received: int) -> bool:
    """Whether the acquirer's real fee could explain the difference."""
    return abs(received - expected) * BASIS_POINTS <= abs(received) * FEE_TOLERANCE_BASIS_POINTS


def confirm_received(
    deposit: Deposit, amount: int, *, by: str | None = None, now: datetime
) -> None:
    """Opens a transaction. The acquirer has paid the store this amount for this deposit."""
    with transaction.atomic(durable=True):
        Lock.FUNDING.take()
        deposit = Deposit.objects.get(pk=deposit.pk)
        if deposit.acquirer_id is None or deposit.state != Deposit.State.DUE:
            raise Refusal("Only a deposit that an acquirer still owes can be confirmed.")
        if not could_be_fee(expected=deposit.amount, received=amount):
            raise Refusal(
                f"The deposit is {Money(deposit.amount, deposit.currency)}, not "
                f"{Money(amount, deposit.currency)}. "
                "Only a difference of up to a tenth can pass as a fee."
            )
        mark_paid_by_acquirer(deposit, amount, by=by, now=now)


def mark_paid_by_acquirer(
    deposit: Deposit, amount: int, *, by: str | None = None, now: datetime
) -> None:
    """Requires funding's lock. A real fee that differs from the estimate is the store's affair."""
    banks_day = _day_shown(deposit)
    post(
        JournalKind.DEPOSIT_PAID,
        deposit,
        deposit.amount,
        debit=PAYABLE,
        credit=RECEIVABLE,
        now=now,
        banks_day=banks_day,
    )
    _post_fees_withheld(deposit, now, banks_day)
    deposit.amount_received, deposit.confirmed_by = amount, by
    deposit.confirm()
    save_and_announce(deposit, EventType.DEPOSIT_PAID, now=now)
    decision = Decision.automatic(by="funding", reason="It has been paid.", now=now)
    for expected in (deposit.expectations, acquirer_payouts.payouts_in(deposit)):
        resolve_exceptions(
            decision, subject_id__in=expected.filter(is_accounted_for()).values("pk")
        )


def is_accounted_for() -> Q:
    """Matches a movement that pays direct stores' deposits, if all of those are paid. A deposit
    that staff have confirmed counts only once the movement has been raised as `deposit_missing`."""
    was_missing = WorkException.objects.filter(
        kind=ExceptionKind.DEPOSIT_MISSING, subject_id=OuterRef(OuterRef("pk"))
    )
    is_paid = Q(Q(confirmed_by=None) | Exists(was_missing), state=Deposit.State.PAID)
    its_own = Deposit.objects.filter(pk=OuterRef("deposit"))
    in_its_payout = Deposit.objects.filter(items__remittance=OuterRef("pk"))
    all_are_paid = Exists(in_its_payout) & ~Exists(in_its_payout.filter(~is_paid))
    return Q(Exists(its_own.filter(is_paid)) | all_are_paid, store__isnull=False)


def _day_shown(deposit: Deposit) -> date | None:
    """When the last of it reached the store's bank, if statements show it all. An entry whose match
    was reversed gives no day, since the books had it paying another deposit until the reversal."""
    entries = [each.entry for each in movements_of(deposit)]
    days = [each.booked_on for each in entries if each and not each.is_left_to_staff]
    return max(days, default=None) if len(days) == len(entries) else None


def meet_payout(payout: Expectation, *, now: datetime) -> None:
    """Requires funding's lock. The stores' bank statement shows an acquirer's payout."""
    holding = Deposit.objects.filter(pk__in=payout.deposititem_set.values("deposit"))
    for deposit in holding.order_by("pk"):
        mark_paid_if_arrived(deposit, now=now)


def mark_paid_if_arrived(deposit: Deposit, *, now: datetime) -> None:
    """Requires funding's lock. For a deposit that an acquirer owes, or is said to have paid."""
    if (received := as_the_bank_shows(deposit)) is None:
        return
    if deposit.state == Deposit.State.DUE:
        mark_paid_by_acquirer(deposit, received, now=now)
    elif deposit.state == Deposit.State.PAID and deposit.amount_received != received:
        _replace_confirmation(deposit, received, now)


def _replace_confirmation(deposit: Deposit, received: int, now: datetime) -> None:
    """The statements overrule a person. The journals stand, as they have the deposit's own sum."""
    deposit.amount_received = deposit.confirmed_by = None
    deposit.unconfirm()
    save_and_announce(deposit, EventType.DEPOSIT_REOPENED, now=now)
    deposit.amount_received = received
    deposit.confirm()
    save_and_announce(deposit, EventType.DEPOSIT_PAID, now=now)


def end_void_movements(deposit: Deposit, *, now: datetime) -> None:
    """Requires funding's lock. No deposit waits for movements that cancel out with this one's."""
    stop_waiting_for(void_movements.on_days_of(deposit), now=now)


def stop_waiting_for(void: list[str], *, now: datetime) -> None:
    """Requires funding's lock. For movements that cancel out."""
    void_movements.resolve_missing(void, now=now)
    is_not_shown = Q(state=Deposit.State.DUE) | Q(confirmed_by__isnull=False)
    waiting = Deposit.objects.filter(is_not_shown, expectations__in=void)
    for each in waiting.distinct().order_by("pk"):
        mark_paid_if_arrived(each, now=now)


def movements_of(deposit: Deposit) -> list[Expectation]:
    """Those by which an acquirer pays it. What comes to nothing shows on no statement."""
    own = deposit.expectations.exclude(pk__in=void_movements.on_days_of(deposit))
    return [*own, *acquirer_payouts.payouts_in(deposit).exclude(amount=0)]


def as_the_bank_shows(deposit: Deposit) -> int | None:
    """None until each of its movements is on a statement."""
    movements = movements_of(deposit)
    if not all(each.entry for each in movements):
        return None
    return deposit.amount + sum(_share_of_difference(deposit, each) for each in movements)


def _share_of_difference(deposit: Deposit, movement: Expectation) -> int:
    """The stores in one payout share it by their sales, each in its first deposit from there."""
    assert movement.entry
    if movement.deposit_id or not movement.entry.difference:
        return movement.entry.difference
    items = movement.deposititem_set.all()
    if items.filter(merchant=deposit.merchant_id, deposit__lt=deposit.pk).exists():
        return 0
    stores = Merchant.objects.filter(pk__in=items.values("merchant")).order_by("pk")
    sold = dict(items.values_list("merchant").annotate(Sum("sales")))
    weights = {store: max(1, sold[store.id]) for store in stores}
    return split_among_stores(movement.entry.difference, weights)[deposit.merchant]


def _make_deposit(terms: Terms, acquirer_id: str | None, day: date, now: datetime) -> None:
    store = terms.merchant
    payer = {"merchant": store, "acquirer_id": acquirer_id}
    earlier = Deposit.objects.filter(**payer)
    items = DepositItem.objects.filter(**payer, deposit=None, due_date__lte=day)
    # What a report has given so far waits for the rest of it.
    items = items.exclude(
        remittance__in=Expectation.objects.filter(report__isnull=False, report__applied_at=None)
    )
    if earlier.filter(funding_date=day).exists() or not items.exists():
        return
    if acquirer_id is None:  # Whatever could not be paid out must still meet later debts.
        for unpaid in earlier.filter(state=Deposit.State.DUE, funding_date__lt=day):
            carry_forward(unpaid, now)

    sums = items.aggregate(*(Sum(name) for name in COMPONENTS))
    deposit = Deposit(**payer, currency=store.currency, funding_date=day, created_at=now)
    for name in COMPONENTS:
        setattr(deposit, name, sums[f"{name}__sum"])
    # An acquirer that states its payouts has held back, carried or debited what it saw fit.
    is_stated = bool(acquirer_id) and items.filter(remittance__isnull=False).exists()
    reserve_basis_points = 0 if is_stated else terms.reserve_basis_points
    held_before = _sales_held_before(earlier) if reserve_basis_points else 0
    bearing_reserve = max(0, sum(item.sales_paid for item in items) - held_before)
    held = min(share(bearing_reserve, reserve_basis_points), max(0, deposit.net))
    deposit.reserve_held = -held
    days = paydays.of_new_deposit(deposit, items) if acquirer_id and not is_stated else []
    # What the acquirer pays beyond the net is a later day's debt, which it still carries.
    paid = sum(each.amount for each in days)
    debt = paid - deposit.net if paid > 0 else 0
    deposit.brought_forward += debt
    deposit.amount = deposit.net
    save_and_announce(deposit, EventType.DEPOSIT_CREATED, now=now)
    items.update(deposit=deposit)
    if debt:
        _pass_on_debt(deposit, debt)
    if (lines := detail.total_of(deposit.id)) != deposit.amount:
        raise OutOfBalance(f"it comes to {deposit.amount}, but its detail to {lines}.")
    if held:
        _hold_reserve(deposit, terms, held_before, now)
    if is_stated:
        mark_paid_if_arrived(deposit, now=now)
    else:
        _carry_or_expect(deposit, days, now)


def _carry_or_expect(deposit: Deposit, days: list[paydays.Payday], now: datetime) -> None:
    if deposit.amount <= 0:
        carry_forward(deposit, now)
    elif deposit.acquirer_id:
        expectations.direct_deposit(deposit, days)
        end_void_movements(deposit, now=now)


def _pass_on_debt(deposit: Deposit, debt: int) -> None:
    """The acquirer has paid for an earlier day, and carries a later day's debt. So this deposit
    leaves that debt to the next, by a pair of opposite items: one in each deposit."""
    left_out = f"{deposit.id}.left_out"
    owe(deposit, left_out, brought_forward=debt)
    deposit.merchant.deposititem_set.filter(source_id=left_out).update(deposit=deposit)
    owe(deposit, f"{deposit.id}.debt", brought_forward=-debt)


def _sales_held_before(earlier: QuerySet[Deposit]) -> int:
    """Sales that have been taken back since the payer's last reserve, and that no later ones have
    made up for. Their reserve is still held, so as much of the next sales bears none."""
    last = earlier.exclude(reserve_held=0).aggregate(day=Max("funding_date"))["day"]
    if last is None:
        return 0
    since = DepositItem.objects.filter(deposit__in=earlier.filter(funding_date__gt=last))
    by_day = Counter[date]()
    for item in since.exclude(sales=0).annotate(day=F("deposit__funding_date")):
        by_day[item.day] += item.sales_paid
    taken_back = 0
    for day in sorted(by_day):
        taken_back = max(0, taken_back - by_day[day])
    return taken_back


def _hold_reserve(deposit: Deposit, terms: Terms, held_before: int, now: datetime) -> None:
    held = -deposit.reserve_held
    Reserve.objects.create(
        merchant=deposit.merchant,
        deposit=deposit,
        currency=deposit.currency,
        amount=held,
        basis_points=terms.reserve_basis_points,
        sales_held_before=held_before,
        release_date=funding_day(terms, deposit.funding_date + timedelta(days=terms.reserve_days)),
    )
    post(JournalKind.RESERVE_HELD, deposit, held, debit=PAYABLE, credit=RESERVE, now=now)


def carry_forward(deposit: Deposit, now: datetime) -> None:
    deposit.carry_forward()
    save_and_announce(deposit, EventType.DEPOSIT_CARRIED, now=now)
    if deposit.amount:
        owe(deposit, deposit.id, brought_forward=deposit.amount)
    if deposit.acquirer_id:
        _post_fees_withheld(deposit, now)


def set_against_debts(due: QuerySet[Deposit], *, now: datetime) -> None:
    """Requires funding's lock. For one store's deposits that the operator is about to pay. If a
    debt has fallen due that its next deposit will not cover, they are carried into that deposit,
    one by one, until it does."""
    for deposit in due.select_related("merchant").order_by("pk"):
        store = deposit.merchant
        terms = Terms.of(store)
        day = next_day = funding_day(terms, business_date(store, now))
        if Deposit.objects.filter(merchant=store, acquirer=None, funding_date=day).exists():
            next_day = funding_day(terms, day, after=1)
        waiting = store.deposititem_set.filter(acquirer=None, deposit=None, due_date__lte=next_day)
        due_now = sum(item.net for item in waiting if item.due_date <= day)
        if due_now >= 0 or sum(item.net for item in waiting) >= 0:
            return
        carry_forward(deposit, now)


def split(deposit: Deposit, *, largest: int, now: datetime) -> None:
    """Requires funding's lock. It is carried into deposits that one payout each can pay."""
    deposit.carry_forward()
    save_and_announce(deposit, EventType.DEPOSIT_CARRIED, now=now)
    for number, paid in enumerate(range(0, deposit.amount, largest)):
        source_id = f"{deposit.id}.{number}" if number else deposit.id
        owe(deposit, source_id, brought_forward=min(largest, deposit.amount - paid))
        follow_up(deposit, source_id, now=now)


def follow_up(earlier: Deposit, source_id: str, *, now: datetime) -> None:
    """Requires funding's lock. What the operator's earlier deposit has passed on under this id is
    due at once, as a deposit of its own."""
    item = DepositItem.objects.get(merchant=earlier.merchant_id, source_id=source_id, deposit=None)
    item.deposit = Deposit(
        merchant_id=earlier.merchant_id,
        currency=earlier.currency,
        funding_date=earlier.funding_date,
        number=next_number(earlier.merchant_id, earlier.funding_date),
        brought_forward=item.brought_forward,
        amount=item.brought_forward,
        created_at=now,
    )
    save_and_announce(item.deposit, EventType.DEPOSIT_CREATED, now=now)
    item.save(update_fields=["deposit"])


def next_number(merchant_id: str, day: date) -> int:
    """Requires funding's lock. Among the operator's deposits for this store and day."""
    same_day = Deposit.objects.filter(merchant=merchant_id, acquirer=None, funding_date=day)
    return same_day.count()


def _post_fees_withheld(deposit: Deposit, now: datetime, banks_day: date | None = None) -> None:
    withheld = -(deposit.fees + deposit.tax)
    post(
        JournalKind.FEES_WITHHELD,
        deposit,
        withheld,
        debit=Account.FEES_WITHHELD,
        credit=RECEIVABLE,
        now=now,
        banks_day=banks_day,
    )
