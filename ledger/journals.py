"""The only way into the books."""

from collections.abc import Iterable
from datetime import UTC, date, datetime

from django.db.models import Model

from ledger.kinds import JournalKind
from ledger.models import Account, Entry, Journal
from merchants.business_days import business_date
from merchants.models import Merchant
from merchants.time_zones import UnknownZone

Leg = tuple[Account, int]


def transfer(amount: int, *, debit: Account, credit: Account) -> list[Leg]:
    return [(debit, amount), (credit, -amount)]


def journal_rows(
    *,
    kind: JournalKind,
    posting_key: str,
    source_id: str,
    store: Merchant | None,
    acquirer_id: str | None,
    currency: str,
    legs: Iterable[Leg],
    occurred_at: datetime,
    book_date: date | None = None,
    counts_in_deposit: bool = False,
) -> list[Model]:
    """A journal and its entries, for the caller to persist in the commit that caused them."""
    journal = Journal(
        kind=kind,
        posting_key=posting_key,
        source_id=source_id,
        merchant=store,
        acquirer_id=acquirer_id,
        occurred_at=occurred_at,
        book_date=book_date or usual_book_date(store, occurred_at),
        counts_in_deposit=counts_in_deposit,
    )
    entries = [
        Entry(
            journal_id=journal.id,
            merchant_id=journal.merchant_id,
            account=account,
            currency=currency,
            amount=amount,
        )
        for account, amount in legs
        if amount
    ]
    return [journal, *entries]


def usual_book_date(store: Merchant | None, occurred_at: datetime) -> date:
    """A bank's result is posted for many stores at once, so one unknown zone must not stop it."""
    if store is None or isinstance(store.time_zone, UnknownZone):
        return occurred_at.astimezone(UTC).date()
    return business_date(store, occurred_at)


def fee_earned(fee: int, tax: int, *, funding: str) -> list[Leg]:
    """The credit side of a fee: the operator's revenue, or what the acquirer will withhold."""
    if funding == Merchant.Funding.PLATFORM:
        return [(Account.FEE_REVENUE, -fee), (Account.TAX_PAYABLE, -tax)]
    return [(Account.FEES_WITHHELD, -(fee + tax))]
