"""Brings the books into line with a dispute as it now stands."""

from django.db.models import Model

from acquirers.payouts import reports_payouts
from disputes.models import Dispute, MoneyChange
from ledger.journals import fee_earned, journal_rows, transfer
from ledger.kinds import JournalKind
from ledger.models import Account
from merchants.fees import Fee, chargeback_fee
from merchants.models import Merchant
from payments import corrections
from payments.steps import Step
from worklist.exceptions import Finding, raise_exceptions
from worklist.kinds import ExceptionKind


def follow(step: Step, dispute: Dispute) -> None:
    """Part of the step that has locked its payment, and has given it a new `last_sequence`."""
    fee = _fee_due(dispute, step.merchant)
    change = MoneyChange(
        merchant=step.merchant,
        dispute=dispute,
        sequence=dispute.last_sequence,
        debit=_debit_due(dispute) - dispute.amount_debited,
        fee=fee.amount - dispute.fee,
        fee_tax=fee.tax - dispute.fee_tax,
        awaits_report=reports_payouts(dispute.acquirer),
        changed_at=step.now,
    )
    if not (change.debit or change.fee or change.fee_tax):
        return
    corrections.add_to_disputed(step, change.debit - _already_reported(step, change))
    dispute.amount_debited += change.debit
    dispute.fee, dispute.fee_tax = fee.amount, fee.tax
    step.write(change, *_journals(change))
    payment = step.payment
    gone_back = payment.amount_disputed + payment.amount_refunded
    if change.debit > 0 and gone_back > payment.amount_captured:
        finding = Finding(
            kind=ExceptionKind.CHARGEBACK_EXCESSIVE,
            merchant_id=dispute.merchant_id,
            subject_id=dispute.id,
            detail=f"More has now gone back than {payment.id} was for. Contest it.",
        )
        raise_exceptions([finding], now=step.now)


def _debit_due(dispute: Dispute) -> int:
    is_debited = dispute.kind == Dispute.Kind.CHARGEBACK and dispute.state != Dispute.State.WON
    return dispute.amount if is_debited else 0


def _fee_due(dispute: Dispute, store: Merchant) -> Fee:
    """It is charged while the case stands lost, by the plan in force when it was charged back.

    For a direct store the plan only estimates the acquirer's fee, so it is not needed where a
    payout report gives the real one.
    """
    is_reported = store.funding == Merchant.Funding.DIRECT and reports_payouts(dispute.acquirer)
    if dispute.state == Dispute.State.LOST and dispute.charged_back_on and not is_reported:
        return chargeback_fee(merchant_id=store.id, business_date=dispute.charged_back_on)
    return Fee(0, 0)


def _already_reported(step: Step, change: MoneyChange) -> int:
    """How much of a new debit the payment counts already, since a payout report showed it first."""
    dispute = change.dispute
    others = step.payment.disputes.exclude(pk=dispute.pk).values_list("amount_debited", flat=True)
    reported = step.payment.amount_disputed - dispute.amount_debited - sum(others)
    return max(0, min(change.debit, reported))


def _journals(change: MoneyChange) -> list[Model]:
    """Where a payout report will carry the debit, that row moves the money and joins a deposit."""
    dispute, store = change.dispute, change.merchant
    account = Account.ACQUIRER_CLEARING if change.awaits_report else Account.ACQUIRER_RECEIVABLE
    debit = transfer(change.debit, debit=Account.MERCHANT_PAYABLE, credit=account)
    fee = [
        (Account.MERCHANT_PAYABLE, change.fee + change.fee_tax),
        *fee_earned(change.fee, change.fee_tax, funding=store.funding),
    ]
    rows = []
    for kind, legs, counts_in_deposit in (
        (JournalKind.CHARGEBACK, debit, not change.awaits_report),
        (JournalKind.CHARGEBACK_FEE, fee, True),
    ):
        if any(amount for _, amount in legs):
            rows += journal_rows(
                kind=kind,
                posting_key=f"{kind}:{dispute.id}:{change.sequence}",
                source_id=dispute.id,
                store=store,
                acquirer_id=dispute.acquirer_id,
                currency=dispute.currency,
                legs=legs,
                occurred_at=change.changed_at,
                counts_in_deposit=counts_in_deposit,
            )
    return rows
