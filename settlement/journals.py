"""What the night writes to the ledger."""

from collections import Counter
from collections.abc import Iterable
from datetime import date, datetime

from django.db.models import F, Model, Sum

from ledger.journals import Leg, journal_rows, transfer, usual_book_date
from ledger.kinds import JournalKind
from ledger.models import Account
from ledger.reversals import last_reversed_on, next_key
from merchants.models import Merchant
from payments.models import Payment
from settlement.models import Adjustment, Line, ResultFile, WriteOff

CLEARING, RECEIVABLE = Account.ACQUIRER_CLEARING, Account.ACQUIRER_RECEIVABLE
PAYABLE = Account.MERCHANT_PAYABLE


def result_posted(
    result: ResultFile,
    key: str,
    store: Merchant,
    lines: Iterable[tuple[str, int, int]],
    difference_to: Account,
    *,
    not_before: date,
) -> list[Model]:
    """Each line is its kind, what we sent and what the bank posted. Refunds have their own legs."""
    sent, posted = Counter[str](), Counter[str]()
    for kind, ours, theirs in lines:
        sent[kind] += ours
        posted[kind] += theirs
    legs = []
    for kind, sign in ((Line.Kind.SALE, 1), (Line.Kind.REFUND, -1)):
        legs += [
            (RECEIVABLE, sign * posted[kind]),
            (difference_to, sign * (sent[kind] - posted[kind])),
            (CLEARING, -sign * sent[kind]),
        ]
    return journal_rows(
        kind=JournalKind.RESULT,
        posting_key=f"result:{result.id}:{key}",
        source_id=result.id,
        store=store,
        acquirer_id=result.acquirer_id,
        currency=str(result.currency),
        legs=legs,
        occurred_at=result.received_at,
        book_date=max(usual_book_date(store, result.received_at), not_before),
        counts_in_deposit=True,
    )


def result_reversed(result: ResultFile, line: Line, *, now: datetime) -> list[Model]:
    """Takes back one settled line's share of its journal, and then of the real fee's."""
    store = line.merchant
    rows = journal_rows(
        kind=JournalKind.RESULT_REVERSED,
        posting_key=f"result_reversed:{line.journal_id}:{line.source_id}",
        source_id=result.id,
        store=store,
        acquirer_id=result.acquirer_id,
        currency=line.currency,
        legs=_share_taken_back(line),
        occurred_at=now,
        counts_in_deposit=True,
    )
    if line.fee_posted is None:
        return rows
    today = usual_book_date(store, now)
    if store.funding == Merchant.Funding.DIRECT:
        excess = line.fee_posted - _estimated_fees([line.source_id])
        return rows + _fee_correction(result, rows[0].pk, store, -excess, now, today)
    if result.payout is not None:
        return rows + operators_fees(result, rows[0].pk, -line.fee_posted, not_before=today)
    return rows


def _share_taken_back(line: Line) -> list[Leg]:
    """The bank's amount comes back, and any difference returns to whoever bore it."""
    assert line.amount_posted is not None
    sign = 1 if line.kind == Line.Kind.SALE else -1
    legs = [(RECEIVABLE, -sign * line.amount_posted), (CLEARING, sign * line.amount)]
    if line.difference_to:
        legs.append((Account(line.difference_to), sign * (line.amount_posted - line.amount)))
    return legs


def fees_corrected(
    result: ResultFile,
    journal_id: str,
    store: Merchant,
    real_fees: dict[str, int],
    *,
    not_before: date,
) -> list[Model]:
    """For a store that the bank pays: what it really withheld on that journal's lines, beyond
    the estimate."""
    if not real_fees:
        return []
    excess = sum(real_fees.values()) - _estimated_fees(list(real_fees))
    return _fee_correction(result, journal_id, store, excess, result.received_at, not_before)


def _estimated_fees(source_ids: list[str]) -> int:
    sales = Payment.objects.filter(pk__any=source_ids)
    return int(sales.aggregate(fee=Sum(F("fee") + F("fee_tax"), default=0))["fee"])


def _fee_correction(
    result: ResultFile,
    journal_id: str,
    store: Merchant,
    excess: int,
    at: datetime,
    not_before: date,
) -> list[Model]:
    if not excess:
        return []
    return journal_rows(
        kind=JournalKind.FEE_CORRECTION,
        posting_key=f"fee_correction:{journal_id}",
        source_id=journal_id,
        store=store,
        acquirer_id=result.acquirer_id,
        currency=str(result.currency),
        legs=transfer(excess, debit=PAYABLE, credit=RECEIVABLE),
        occurred_at=at,
        book_date=max(usual_book_date(store, at), not_before),
        counts_in_deposit=True,
    )


def operators_fees(
    report: ResultFile, journal_id: str, fees: int, *, not_before: date
) -> list[Model]:
    """For a store that the operator pays: what the acquirer withheld on that journal's lines."""
    legs = transfer(fees, debit=Account.ACQUIRER_FEES, credit=RECEIVABLE)
    return _in_payout(
        JournalKind.ACQUIRER_FEE, report, journal_id, None, legs, not_before=not_before
    )


def adjustment_cleared(row: Adjustment, payment: Payment) -> list[Model]:
    """The payout has carried a chargeback, or a sale or refund that failed or was reversed."""
    legs = transfer(row.amount, debit=RECEIVABLE, credit=CLEARING)
    store, is_passed_on = payment.merchant, _deposits_follow_payouts(payment)
    return _in_payout(
        JournalKind.ADJUSTMENT_CLEARED, row.result, row.id, store, legs, is_passed_on=is_passed_on
    )


def _deposits_follow_payouts(payment: Payment) -> bool:
    """The operator does not pay a store for a checkout that was never a sale."""
    return bool(payment.captured_at) or payment.merchant.funding == Merchant.Funding.DIRECT


def fee_withheld(row: Adjustment, store: Merchant | None, fee: int) -> list[Model]:
    """A direct store's share of the row's fee or, with no store, the operator's."""
    legs = transfer(fee, debit=PAYABLE if store else Account.ACQUIRER_FEES, credit=RECEIVABLE)
    return _in_payout(JournalKind.ACQUIRER_FEE, row.result, row.id, store, legs)


def reserve_moved(row: Adjustment, store: Merchant | None, released: int) -> list[Model]:
    """Likewise for a reserve. A direct store's statement shows its share as its own reserve."""
    legs = transfer(released, debit=RECEIVABLE, credit=Account.ACQUIRER_RESERVE)
    if store:
        legs += transfer(released, debit=Account.MERCHANT_RESERVE, credit=PAYABLE)
    return _in_payout(JournalKind.ACQUIRER_RESERVE, row.result, row.id, store, legs)


def adjustment_booked(row: Adjustment, *, now: datetime) -> list[Model]:
    """The operator bears the fee on a platform store's chargeback or failure, as it would if the
    row had posted by itself."""
    store = row.booked_to
    is_platform = store is not None and store.funding == Merchant.Funding.PLATFORM
    is_chargeback_or_failure = row.kind == Adjustment.Kind.CHARGEBACK or row.payment is not None
    operators_fee = row.fee if is_platform and is_chargeback_or_failure else 0
    credit = PAYABLE if store else Account.UNALLOCATED
    legs = transfer(row.net + operators_fee, debit=RECEIVABLE, credit=credit)
    booked = _in_payout(JournalKind.ADJUSTMENT_BOOKED, row.result, row.id, store, legs, at=now)
    return booked + fee_withheld(row, None, operators_fee)


def adjustment_waived(
    payment: Payment, uncleared: int, *, cause_id: str, now: datetime
) -> list[Model]:
    """Where the store's deposits have followed the payouts already, only its balance changes.

    The cause is an exception, a booked row that a dispute has since explained, or a sale or refund
    that has failed after it settled at another amount.
    """
    return journal_rows(
        kind=JournalKind.ADJUSTMENT_WAIVED,
        posting_key=next_key(f"adjustment_waived:{cause_id}"),
        source_id=payment.id,
        store=payment.merchant,
        acquirer_id=payment.acquirer_id,
        currency=payment.currency,
        legs=transfer(uncleared, debit=PAYABLE, credit=CLEARING),
        occurred_at=now,
        counts_in_deposit=not _deposits_follow_payouts(payment),
    )


def _in_payout(
    kind: JournalKind,
    report: ResultFile,
    source_id: str,
    store: Merchant | None,
    legs: list[Leg],
    *,
    at: datetime | None = None,
    not_before: date = date.min,
    is_passed_on: bool = True,
) -> list[Model]:
    if not any(amount for _, amount in legs):
        return []
    at = at or report.received_at
    return journal_rows(
        kind=kind,
        posting_key=next_key(f"{kind}:{source_id}"),
        source_id=source_id,
        store=store,
        acquirer_id=report.acquirer_id,
        currency=str(report.currency),
        legs=legs,
        occurred_at=at,
        book_date=max(usual_book_date(store, at), not_before, last_reversed_on(source_id)),
        counts_in_deposit=store is not None and is_passed_on,
    )


def refund_returned(payment: Payment, line: Line, *, now: datetime) -> list[Model]:
    """The bank had taken the money for this refund, and owes it again."""
    return _returned(JournalKind.REFUND_RETURNED, payment, line, now)


def capture_returned(payment: Payment, line: Line, *, now: datetime) -> list[Model]:
    """The bank had paid for this sale, and takes the money back."""
    return _returned(JournalKind.CAPTURE_RETURNED, payment, line, now)


def _returned(kind: JournalKind, payment: Payment, line: Line, now: datetime) -> list[Model]:
    return journal_rows(
        kind=kind,
        posting_key=f"{kind}:{line.source_id}",
        source_id=line.source_id,
        store=payment.merchant,
        acquirer_id=payment.acquirer_id,
        currency=payment.currency,
        legs=_share_taken_back(line),
        occurred_at=now,
        counts_in_deposit=True,
    )


def difference_returned(payment: Payment, line: Line, *, now: datetime) -> list[Model]:
    """A line that settled at another amount has failed, and a payout will carry back only what the
    bank had posted. The rest leaves `acquirer_clearing` now, for the store's balance, and goes on
    from there if the operator had borne it."""
    if not line.difference_to:
        return []
    assert line.amount_posted is not None
    is_sale = line.kind == Line.Kind.SALE
    borne = (line.amount - line.amount_posted) * (1 if is_sale else -1)
    rows = adjustment_waived(payment, -borne, cause_id=line.source_id, now=now)
    if line.difference_to == PAYABLE:
        return rows
    kind = JournalKind.CAPTURE_RETURNED if is_sale else JournalKind.REFUND_RETURNED
    return rows + journal_rows(
        kind=kind,
        posting_key=next_key(f"{kind}:{line.source_id}"),
        source_id=line.source_id,
        store=payment.merchant,
        acquirer_id=payment.acquirer_id,
        currency=payment.currency,
        legs=transfer(borne, debit=PAYABLE, credit=Account(line.difference_to)),
        occurred_at=now,
        counts_in_deposit=payment.merchant.funding == Merchant.Funding.PLATFORM,
    )


def sale_written_off(
    write_off: WriteOff, line: Line, payment: Payment, *, refunded: int, now: datetime
) -> list[Model]:
    """What the store had already given back is no loss to anyone, and is not paid to it."""
    legs = [
        (Account(write_off.account), line.amount - refunded),
        (PAYABLE, refunded),
        (CLEARING, -line.amount),
    ]
    is_direct = line.merchant.funding == Merchant.Funding.DIRECT
    if is_direct:  # The acquirer neither pays for this sale nor withholds a fee on it.
        fee = payment.fee + payment.fee_tax
        legs += transfer(fee, debit=Account.FEES_WITHHELD, credit=PAYABLE)
    return journal_rows(
        kind=JournalKind.WRITE_OFF,
        posting_key=next_key(f"write_off:{line.source_id}"),
        source_id=line.source_id,
        store=line.merchant,
        acquirer_id=payment.acquirer_id,
        currency=line.currency,
        legs=legs,
        occurred_at=now,
        counts_in_deposit=not is_direct,
    )
