"""What each thing that a shop does writes to the ledger."""

from datetime import datetime

from django.db.models import Model

from ledger.journals import Leg, fee_earned, journal_rows, transfer
from ledger.kinds import JournalKind
from ledger.models import Account
from ledger.reversals import next_key
from payments.models import Payment, Refund


def hold(payment: Payment, *, now: datetime) -> list[Model]:
    return _journal(JournalKind.HOLD, payment, _held(payment.amount_authorized), now)


def increment(payment: Payment, *, by: int, now: datetime) -> list[Model]:
    # A hold only rises, so its new total tells one increment from another.
    return _journal(
        JournalKind.INCREMENT, payment, _held(by), now, once_per=payment.amount_authorized
    )


def release(payment: Payment, *, now: datetime) -> list[Model]:
    return _journal(JournalKind.RELEASE, payment, _held(-payment.amount_authorized), now)


def capture(payment: Payment, *, funding: str, now: datetime) -> list[Model]:
    legs = [*_held(-payment.amount_authorized), *_sold(payment, funding)]
    return _journal(JournalKind.CAPTURE, payment, legs, now)


def capture_failed(payment: Payment, *, counts_in_deposit: bool, now: datetime) -> list[Model]:
    """The capture is reversed. Once the sale has settled, its fee has been paid, and is kept."""
    legs = [(account, -amount) for account, amount in _sold(payment, payment.merchant.funding)]
    if payment.settled_at:
        legs = transfer(
            payment.amount_captured,
            debit=Account.MERCHANT_PAYABLE,
            credit=Account.ACQUIRER_CLEARING,
        )
    return _journal(
        JournalKind.CAPTURE_FAILED, payment, legs, now, counts_in_deposit=counts_in_deposit
    )


def refund(payment: Payment, refund: Refund, *, now: datetime) -> list[Model]:
    legs = transfer(refund.amount, debit=Account.MERCHANT_PAYABLE, credit=Account.ACQUIRER_CLEARING)
    return _journal(JournalKind.REFUND, payment, legs, now, source_id=refund.id)


def refund_failed(
    payment: Payment, refund: Refund, *, counts_in_deposit: bool, now: datetime
) -> list[Model]:
    legs = transfer(refund.amount, debit=Account.ACQUIRER_CLEARING, credit=Account.MERCHANT_PAYABLE)
    return _journal(
        JournalKind.REFUND_FAILED,
        payment,
        legs,
        now,
        source_id=refund.id,
        counts_in_deposit=counts_in_deposit,
    )


def _sold(payment: Payment, funding: str) -> list[Leg]:
    total, fee, tax = payment.amount_captured, payment.fee, payment.fee_tax
    return [
        (Account.ACQUIRER_CLEARING, total),
        (Account.MERCHANT_PAYABLE, -(total - fee - tax)),
        *fee_earned(fee, tax, funding=funding),
    ]


def _held(amount: int) -> list[Leg]:
    return transfer(amount, debit=Account.CUSTOMER_HOLD, credit=Account.MERCHANT_RECEIVABLE)


def _journal(
    kind: JournalKind,
    payment: Payment,
    legs: list[Leg],
    now: datetime,
    *,
    source_id: str | None = None,
    once_per: int | None = None,
    counts_in_deposit: bool = False,
) -> list[Model]:
    source_id = source_id or payment.id
    posting_key = f"{kind}:{source_id}" + (f":{once_per}" if once_per else "")
    if kind in (JournalKind.CAPTURE_FAILED, JournalKind.REFUND_FAILED):
        posting_key = next_key(posting_key)  # What was revived or remade may fail again.
    return journal_rows(
        kind=kind,
        posting_key=posting_key,
        source_id=source_id,
        store=payment.merchant,
        acquirer_id=payment.acquirer_id,
        currency=payment.currency,
        legs=legs,
        occurred_at=now,
        counts_in_deposit=counts_in_deposit,
    )
