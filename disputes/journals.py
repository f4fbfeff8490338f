"""Brings the books into line with a dispute as it now stands."""

from django.db.models import Model

from acquirers.capabilities.payouts import reports_payouts
from disputes.models import Dispute, MoneyChange
from disputes.review import plausibility
from ledger.journals import fee_earned, journal_rows, transfer
from ledger.kinds import JournalKind
from ledger.models import Account
from merchants.fees import Fee, chargeback_fee
from merchants.models import Merchant
from payments.services import LockedPayment
from worklist.exceptions import raise_exceptions


def post_changes(locked: LockedPayment, dispute: Dispute) -> None:
    """The caller has given the dispute a new `last_sequence`."""
    has_waited = dispute.awaits_review
    dispute.awaits_review = plausibility.needs_review(dispute, locked.payment)
    if dispute.awaits_review and not has_waited:
        raise_exceptions([plausibility.finding(dispute, locked.payment)], now=locked.now)
    _post(locked, dispute)
    _bar_refunds(locked, dispute)


def _post(locked: LockedPayment, dispute: Dispute) -> None:
    debit = _debit_due(dispute)
    fee = _fee_due(dispute, locked.merchant) if debit else Fee(0, 0)
    change = MoneyChange(
        merchant=locked.merchant,
        dispute=dispute,
        sequence=dispute.last_sequence,
        debit=debit - dispute.amount_debited,
        fee=fee.amount - dispute.fee,
        fee_tax=fee.tax - dispute.fee_tax,
        awaits_report=reports_payouts(dispute.acquirer),
        changed_at=locked.now,
    )
    if change.debit or change.fee or change.fee_tax:
        dispute.amount_debited, dispute.fee, dispute.fee_tax = debit, fee.amount, fee.tax
        locked.write(change, *_journals(change))


def _debit_due(dispute: Dispute) -> int:
    if not dispute.stands_charged_back:
        return 0
    if dispute.awaits_review:
        return dispute.amount_debited
    return dispute.amount if dispute.amount_agreed is None else dispute.amount_agreed


def _fee_due(dispute: Dispute, store: Merchant) -> Fee:
    """It is charged while the case stands lost, by the plan in force when it was charged back.

    For a direct store the plan only estimates the acquirer's fee, so it is not needed where a
    payout report gives the real one.
    """
    is_reported = store.funding == Merchant.Funding.DIRECT and reports_payouts(dispute.acquirer)
    if dispute.state == Dispute.State.LOST and dispute.charged_back_on and not is_reported:
        return chargeback_fee(merchant_id=store.id, business_date=dispute.charged_back_on)
    return Fee(0, 0)


def _bar_refunds(locked: LockedPayment, dispute: Dispute) -> None:
    """The payment may count a new debit already, since a payout report showed it first."""
    stored = {each.id: each.amount_barred for each in locked.payment.disputes.all()}
    explained = sum(stored.values()) + locked.payment.amount_disputed_extra
    reported = locked.payment.amount_disputed - explained
    if change := dispute.amount_barred - stored.get(dispute.id, 0):
        locked.add_to_disputed(change - max(0, min(change, reported)))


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
