"""What a change to a deposit writes to the ledger and the outbox. Each requires a transaction."""

from datetime import datetime

from core.db import lock_name
from core.rows import persist
from funding.documents import deposit_document
from funding.models import Deposit, DepositItem
from ledger.journals import journal_rows, transfer
from ledger.kinds import JournalKind
from ledger.models import Account
from ledger.reversals import next_key
from webhooks.models import EventType
from webhooks.outbox import News, event_row


def lock_funding() -> None:
    """One lock for all of funding. Its transactions are short, and a few for each store a day."""
    lock_name("funding")


def post(
    kind: JournalKind,
    deposit: Deposit,
    amount: int,
    *,
    debit: Account,
    credit: Account,
    now: datetime,
) -> None:
    """Each kind happens to a deposit once, unless it is reversed."""
    if amount:
        rows = journal_rows(
            kind=kind,
            posting_key=next_key(f"{kind}:{deposit.id}"),
            source_id=deposit.id,
            store=deposit.merchant,
            acquirer_id=deposit.acquirer_id,
            currency=deposit.currency,
            legs=transfer(amount, debit=debit, credit=credit),
            occurred_at=now,
        )
        persist(rows)


def save_and_announce(deposit: Deposit, event_type: EventType, *, now: datetime) -> None:
    deposit.last_sequence += 1
    news = News(
        type=event_type,
        merchant_id=deposit.merchant_id,
        subject_id=deposit.id,
        sequence=deposit.last_sequence,
        data=deposit_document(deposit),
    )
    persist([deposit, event_row(news, now=now)])


def owe(deposit: Deposit, source_id: str, **components: int) -> None:
    """Add something of this deposit's to the same payer's next one."""
    DepositItem.objects.create(
        merchant_id=deposit.merchant_id,
        acquirer_id=deposit.acquirer_id,
        currency=deposit.currency,
        source_id=source_id,
        due_date=deposit.funding_date,
        **components,
    )
