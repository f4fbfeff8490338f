"""A journal that a person writes, for money that no record of Till's explains."""

from dataclasses import dataclass

from acquirers.capabilities.payouts import reports_payouts
from acquirers.models import Acquirer
from core.db.rows import persist
from core.money import MAX_AMOUNT, Money
from core.refusals import Refusal
from corrections.models import Correction
from funding.services import raise_contradicted
from ledger import manual_keys
from ledger.journals import journal_rows, transfer
from ledger.kinds import JournalKind
from ledger.models import Account
from ledger.reversals import reverse, standing
from merchants.models import Merchant
from payments.models import Payment
from settlement.services import recount_pass_throughs
from worklist.exceptions import Decision

# The others only mirror open holds and the stores' reserves.
ACCOUNTS = [
    account
    for account in Account
    if account not in (Account.CUSTOMER_HOLD, Account.MERCHANT_RECEIVABLE, Account.MERCHANT_RESERVE)
]
ACQUIRERS_ACCOUNTS = {
    Account.ACQUIRER_CLEARING,
    Account.ACQUIRER_RECEIVABLE,
    Account.ACQUIRER_RESERVE,
}
# Between these two, a journal changes what an acquirer is expected to pay for a store.
PASSED_ON = {Account.MERCHANT_PAYABLE, Account.ACQUIRER_RECEIVABLE}


@dataclass(frozen=True, kw_only=True)
class ManualJournal:
    amount: Money
    debit: Account
    credit: Account
    store: Merchant | None = None
    payment: Payment | None = None
    acquirer: Acquirer | None = None


def draft(journal: ManualJournal) -> Correction:
    """Raises Refusal. A payment brings its own store and acquirer."""
    payment, amount = journal.payment, journal.amount
    store = journal.store or (payment.merchant if payment else None)
    acquirer = journal.acquirer or (payment.acquirer if payment else None)
    accounts = {journal.debit, journal.credit}
    if len(accounts) < 2 or not accounts <= set(ACCOUNTS):
        raise Refusal("Choose two different accounts, other than those of holds and reserves.")
    if not 0 < amount.amount <= MAX_AMOUNT:
        raise Refusal(
            f"The amount must be above zero, and at most {Money(MAX_AMOUNT, amount.currency)}."
        )
    if payment and (store, acquirer) != (payment.merchant, payment.acquirer):
        raise Refusal(f"That payment is {payment.merchant}'s, and went to {payment.acquirer}.")
    if store and store.currency != amount.currency:
        raise Refusal(f"The books of {store} are in {store.currency}.")
    if Account.MERCHANT_PAYABLE in accounts and not store:
        raise Refusal("Choose the store whose balance changes.")
    if accounts & ACQUIRERS_ACCOUNTS and not acquirer:
        raise Refusal("Choose the acquirer whose account changes.")
    if accounts == PASSED_ON and acquirer and reports_payouts(acquirer):
        raise Refusal(f"{acquirer} states what it pays for {store}. Book the row of its payout.")
    correction = Correction(
        kind=Correction.Kind.MANUAL_JOURNAL,
        merchant=store,
        payment=payment,
        acquirer=acquirer,
        currency=amount.currency,
        amount=amount.amount,
        debit=journal.debit,
        credit=journal.credit,
    )
    correction.summary = _summary(correction, journal)
    return correction


def post(correction: Correction, decision: Decision) -> None:
    """Requires a transaction."""
    assert correction.amount
    debit, credit = Account(str(correction.debit)), Account(str(correction.credit))
    rows = journal_rows(
        kind=JournalKind.MANUAL,
        posting_key=manual_keys.key_for(correction.id, correction.payment_id),
        source_id=correction.id,
        store=correction.merchant,
        acquirer_id=correction.acquirer_id,
        currency=str(correction.currency),
        legs=transfer(correction.amount, debit=debit, credit=credit),
        occurred_at=decision.now,
        counts_in_deposit=_counts_in_deposit(correction),
    )
    persist(rows)
    if correction.merchant_id and credit == Account.PAYOUT_IN_TRANSIT:
        raise_contradicted(correction.merchant_id, now=decision.now)
    _recount_payment(correction, decision)


def take_back(correction: Correction, decision: Decision, *, cause_id: str) -> None:
    """Requires a transaction. Reverses the journal that this correction posted."""
    journal = standing(correction.id, JournalKind.MANUAL).get()
    reverse(journal, cause_id=cause_id, now=decision.now)
    _recount_payment(correction, decision)


def _recount_payment(correction: Correction, decision: Decision) -> None:
    if correction.payment_id and {correction.debit, correction.credit} == PASSED_ON:
        recount_pass_throughs(correction.payment_id, decision)


def _counts_in_deposit(correction: Correction) -> bool:
    """The operator pays whatever a platform store is owed. A direct store's deposit only foretells
    what its acquirer pays, so it changes only if the acquirer owes more or less."""
    accounts = {correction.debit, correction.credit}
    if not correction.merchant or Account.MERCHANT_PAYABLE not in accounts:
        return False
    is_platform = correction.merchant.funding == Merchant.Funding.PLATFORM
    return is_platform or Account.ACQUIRER_RECEIVABLE in accounts


def _summary(correction: Correction, journal: ManualJournal) -> str:
    debit, credit = journal.debit.label.lower(), journal.credit.label.lower()
    entries = f"Debit {debit} and credit {credit} with {journal.amount}."
    if not _counts_in_deposit(correction):
        return f"{entries} No deposit changes."
    change = "more" if journal.credit == Account.MERCHANT_PAYABLE else "less"
    summary = f"{entries} The next deposit of {correction.merchant} is {journal.amount} {change}."
    if {journal.debit, journal.credit} == PASSED_ON:
        return f"{summary} {correction.acquirer} is expected to pay that much {change}."
    return summary
