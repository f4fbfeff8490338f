"""What a change to a deposit writes to the ledger and the outbox. Each requires a transaction."""

from datetime import UTC, date, datetime, time

from core.db.rows import persist
from funding.documents import deposit_document
from funding.models import Deposit, DepositItem
from ledger.journals import journal_rows, transfer
from ledger.kinds import JournalKind
from ledger.models import Account
from ledger.reversals import last_reversed_on, next_key
from webhooks.models import EventType
from webhooks.outbox import EventDraft, event_row


def post(
    kind: JournalKind,
    deposit: Deposit,
    amount: int,
    *,
    debit: Account,
    credit: Account,
    now: datetime,
    banks_day: date | None = None,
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
            occurred_at=noon_of(banks_day) if banks_day else now,
            book_date=max(banks_day, last_reversed_on(deposit.id)) if banks_day else None,
        )
        persist(rows)


def noon_of(banks_day: date) -> datetime:
    """A statement gives no time of day."""
    return datetime.combine(banks_day, time(12), UTC)


def save_and_announce(deposit: Deposit, event_type: EventType, *, now: datetime) -> None:
    deposit.last_sequence += 1
    draft = EventDraft(
        type=event_type,
        merchant_id=deposit.merchant_id,
        subject_id=deposit.id,
        sequence=deposit.last_sequence,
        data=deposit_document(deposit),
    )
    persist([deposit, event_row(draft, now=now)])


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
