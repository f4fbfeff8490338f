"""The third side of the reconciliation. Our lines met the acquirer's result in settlement; here,
what that result promised meets the bank's statement."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime, timedelta

from django.db import transaction
from django.db.models import Exists, Min, OuterRef, Q

from core.db.locks import Lock
from core.db.rows import persist
from core.money import Money
from core.refusals import Refusal
from funding.calendars import bank_day
from funding.deposits import assembly
from funding.journals import noon_of, save_and_announce
from funding.models import BankEntry, Deposit, Expectation, PayoutFile, StatementAccount
from funding.models.bank import Expectations
from funding.payouts import bank_accounts, clawbacks
from funding.reconciliation import match_rules, unmatched_entries, void_movements
from funding.reconciliation.candidates import Candidates
from ledger.journals import Leg, journal_rows, transfer
from ledger.kinds import JournalKind
from ledger.models import Account
from ledger.reversals import key_last_reversed_on, last_reversed_on, next_key
from merchants.models import Merchant
from settlement.models.outgoing import UNRECEIVED
from settlement.services import take_as_received
from webhooks.models import EventType
from worklist.exceptions import Decision, Finding, raise_exceptions, resolve_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException

Kind = Expectation.Kind
# An entry and the movement that it names are never further apart than this.
REACH = timedelta(days=45)
GRACE_BANK_DAYS = 2


def reconcile(account: StatementAccount, *, now: datetime) -> None:
    """Opens a transaction. An unmatched entry is tried again while a movement might yet meet it."""
    if account.covered_through is None:
        return
    with transaction.atomic(durable=True):
        Lock.FUNDING.take()
        unmatched = account.bankentry_set.filter(matched_by=None).order_by("booked_on", "pk")
        expected = _expected_on(account)
        within_reach = expected.unmet().filter(
            expected_on__range=(OuterRef("booked_on") - REACH, OuterRef("booked_on") + REACH),
        )
        if entries := list(unmatched.filter(Q(examined_at=None) | Exists(within_reach))):
            days = (entries[0].booked_on - REACH, entries[-1].booked_on + REACH)
            nearby = Candidates(list(expected.filter(expected_on__range=days).order_by("pk")))
            entries = [e for e in entries if not _is_a_stray_debit(e) or nearby.may_explain(e)]
            # Those with a reference go first, so that no guess by amount takes what they name.
            for way in (match_rules.BY_REFERENCE, match_rules.BY_AMOUNT):
                for entry in (
                    each for each in entries if not (each.matched_by or each.is_left_to_staff)
                ):
                    if (
                        found := match_rules.find_match(entry, nearby.for_entry(entry))
                    ).verdict == way:
                        _match(
                            entry,
                            found.expectations,
                            Decision.automatic(by=way, reason="It matches.", now=now),
                        )
            left = [each for each in entries if not each.matched_by]
            unmatched_entries.raise_all(account, left, nearby, now=now)
            examined = BankEntry.objects.filter(pk__any=[each.id for each in entries])
            examined.filter(examined_at=None).update(examined_at=now)
        _end_void_movements(account, now)
        _book_fees_that_left_nothing(account, account.covered_through, now)
        _raise_missing(account, account.covered_through, now)
    _take_debits_as_receipts(now)


def _is_a_stray_debit(entry: BankEntry) -> bool:
    """It was tried before, and named nothing unmet. One such as the rent is never matched."""
    return entry.amount < 0 and entry.examined_at is not None and entry.disputed is None


def match_by_hand(entry: BankEntry, expectation_ids: Sequence[str], decision: Decision) -> None:
    """Opens a transaction. Any difference is taken for the acquirer's real fee."""
    with transaction.atomic(durable=True):
        Lock.FUNDING.take()
        entry.refresh_from_db()
        unmet = _expected_on(entry.account).unmet().filter(currency=entry.currency)
        if expectation_ids:
            chosen = list(unmet.filter(pk__in=expectation_ids).order_by("pk"))
        else:
            found = match_rules.find_match(entry, list(unmet.order_by("pk")))
            chosen = found.expectations if found.verdict != ExceptionKind.DEPOSIT_UNEXPECTED else []
        if entry.matched_by or not chosen or len(chosen) < len(set(expectation_ids)):
            raise Refusal("Choose an unmatched entry, and unmet movements of the same account.")
        entry.difference = entry.amount - sum(each.amount for each in chosen)
        if entry.difference and not all(each.acquirer_id for each in chosen):
            raise Refusal("A payout must match to the cent.")
        if entry.difference and (
            len(chosen) > 1
            or not assembly.could_be_fee(expected=chosen[0].amount, received=entry.amount)
        ):
            raise Refusal("Only a difference of up to a tenth, on one movement, can pass as a fee.")
        _match(entry, chosen, decision)
        _end_void_movements(entry.account, decision.now)
    _take_debits_as_receipts(decision.now)


def _take_debits_as_receipts(now: datetime) -> None:
    """A file whose payout has left the account must be neither withdrawn nor sent again. Its
    receipt is the id of the debit."""
    files = PayoutFile.objects.filter(
        state__in=UNRECEIVED, payouts__deposit__state=Deposit.State.PAID
    )
    for file in files.annotate(debit=Min("payouts__deposit__expectations__entry")):
        proof = "The bank's statement shows its debit."
        take_as_received(file, proof, receipt=file.debit, now=now)


def _expected_on(account: StatementAccount) -> Expectations:
    stores = list(account.stores.all())
    whose = Q(store__in=stores) if stores else Q(store=None)
    movements = Expectation.objects.filter(whose, currency=account.currency).exclude(amount=0)
    void = void_movements.on_account(account) if stores else []
    return movements.exclude(pk__in=void).select_related("deposit__payout__file")


def _end_void_movements(account: StatementAccount, now: datetime) -> None:
    """A match may leave the rest of a store's day cancelling out."""
    assembly.stop_waiting_for(void_movements.on_account(account), now=now)


def _book_fees_that_left_nothing(account: StatementAccount, through: date, now: datetime) -> None:
    """No entry will ever meet such a remittance, so the statements that pass its day do."""
    if account.stores.exists():
        return
    used_up = Expectation.objects.unmet().filter(
        kind=Kind.REMITTANCE,
        currency=account.currency,
        amount=0,
        expected_on__range=(account.covered_from, through),
    )
    for each in used_up.exclude(fee=0).order_by("pk"):
        if _is_overdue(each, through):
            each.fee_booked_at = now
            each.save()
            legs = transfer(
                each.fee, debit=Account.ACQUIRER_FEES, credit=Account.ACQUIRER_RECEIVABLE
            )
            _book(each, legs, source_id=each.id, day=each.expected_on)


def _match(entry: BankEntry, expectations: list[Expectation], decision: Decision) -> None:
    entry.matched_by = decision.by
    entry.save()
    for position, expected in enumerate(expectations):
        expected.entry = entry
        expected.save()
        _post(
            expected,
            entry,
            expected.amount + (entry.difference if position == 0 else 0),
            decision.now,
        )
    unmatched_entries.look_again_at_debits(entry, expectations)
    resolve_exceptions(decision, subject_id__in=[entry.id, *(each.id for each in expectations)])


def _post(expected: Expectation, entry: BankEntry, received: int, now: datetime) -> None:
    deposit = Deposit.objects.filter(pk=expected.deposit_id).first()
    legs: list[Leg]
    if deposit and expected.kind == Kind.DEPOSIT:
        assembly.mark_paid_if_arrived(deposit, now=now)
        return
    if expected.kind == Kind.ACQUIRER_PAYOUT and expected.store_id:
        assembly.meet_payout(expected, now=now)
        return
    if deposit:
        legs = transfer(received, debit=Account.BANK, credit=Account.PAYOUT_IN_TRANSIT)
        if deposit.state == Deposit.State.SENT:
            deposit.confirm()
            save_and_announce(deposit, EventType.DEPOSIT_PAID, now=now)
        elif expected.kind == Kind.PAYOUT and expected.is_withdrawn:
            _stop_second_payout(deposit, now)
        elif expected.kind == Kind.RETURN:
            clawbacks.raise_contradicted(deposit.merchant_id, now=now)
    else:
        gross = expected.amount + expected.fee
        legs = [
            (Account.BANK, received),
            (Account.ACQUIRER_FEES, gross - received),
            (Account.ACQUIRER_RECEIVABLE, -gross),
        ]
    store = deposit.merchant if deposit else None
    _book(expected, legs, source_id=entry.id, day=entry.booked_on, store=store)


def _book(
    expected: Expectation,
    legs: list[Leg],
    *,
    source_id: str,
    day: date,
    store: Merchant | None = None,
) -> None:
    key = f"statement:{expected.id}"
    rows = journal_rows(
        kind=JournalKind.STATEMENT,
        posting_key=next_key(key),
        source_id=source_id,
        store=store,
        acquirer_id=expected.acquirer_id,
        currency=expected.currency,
        legs=legs,
        occurred_at=noon_of(day),
        book_date=max(day, last_reversed_on(source_id), key_last_reversed_on(key)),
    )
    persist(rows)


def _stop_second_payout(deposit: Deposit, now: datetime) -> None:
    """The bank has paid a file that was withdrawn, and whose money has joined a later deposit."""
    for account in bank_accounts.in_use().filter(merchant=deposit.merchant_id):
        bank_accounts.mark_paused(account, "A payout was made although its file was withdrawn.")
    finding = Finding(
        kind=ExceptionKind.PAYOUT_NOTICE,
        severity=WorkException.Severity.HIGH,
        merchant_id=deposit.merchant_id,
        subject_id=deposit.id,
        detail=(
            f"The bank has paid {Money(deposit.amount, deposit.currency)} from a file that was "
            "withdrawn, so this store's payouts are paused. Unless that money comes back, take it "
            "from the store with a manual journal before you resume them."
        ),
    )
    raise_exceptions([finding], now=now)


def _raise_missing(account: StatementAccount, through: date, now: datetime) -> None:
    """Only for days that this account's statements cover, and not what has come but differs."""
    unmet = list(
        _expected_on(account)
        .unmet()
        .filter(expected_on__range=(account.covered_from, through))
        .exclude(assembly.is_accounted_for())
    )
    disputed = unmatched_entries.disputed_among(account, unmet)
    unbooked = _perhaps_never_booked(unmet)
    raise_exceptions(
        (
            Finding(
                kind=ExceptionKind.DEPOSIT_MISSING,
                # An acquirer's payout may hold money that is not that store's to see.
                merchant_id=None if each.report_id else each.store_id,
                subject_id=each.id,
                occasion=void_movements.next_occasion(each),
                detail=(
                    f"{account} does not show {Money(each.amount, each.currency)} for {each}, "
                    f"expected on {each.expected_on}."
                ),
            )
            for each in unmet
            if each not in disputed and each.deposit not in unbooked and _is_overdue(each, through)
        ),
        now=now,
    )


def _perhaps_never_booked(unmet: list[Expectation]) -> set[Deposit]:
    """A payout that is withdrawn or rejected before the bank books it never shows, and nor does its
    return."""
    legs = Counter(each.deposit for each in unmet if not each.acquirer_id)
    return {each for each, n in legs.items() if each and n == 2 and not each.payout.is_ach_return}


def _is_overdue(expected: Expectation, through: date) -> bool:
    return bank_day(expected.currency, "", expected.expected_on, after=GRACE_BANK_DAYS) <= through
