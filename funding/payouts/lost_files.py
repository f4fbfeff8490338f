"""Payout files that the bank has, and of which a restore has left neither a row nor a memo.

Staff say whom each one paid, from the bank's own account of it. That can only lessen what a store
is paid next, and the bank's statement checks the total.
"""

import json
from contextlib import suppress
from datetime import date, datetime
from io import BytesIO
from typing import IO, Any

from django.db import transaction

from acquirers.protocol import plain
from core.db import restores
from core.db.locks import Lock
from core.files.storage import store_once
from core.files.tables import UnreadableFile, read_bank_table
from core.ids import new_id
from core.money import Money, typed_amount
from core.refusals import Refusal
from funding.models import PayoutBank, PayoutFile
from funding.payouts import bank_accounts, memos, payout_files
from funding.payouts.restores import rebuild_payout_files
from settlement.services import connect_by_sftp, ids_not_in_books, take_as_received
from worklist.exceptions import Decision, resolve_exceptions
from worklist.losses import Loss, by_restore, open_losses, raise_loss

NEEDED = ("store", "amount", "reference")
ONLY_AT_THE_BANK = (
    "The payout bank has received {}, which is neither in the books nor among the stored files. "
    "Ask it whom that file paid, and record those payouts here. Without them, Till would pay those "
    "stores again. If any of them came back, upload those returns again afterwards."
)


def received_payout_files_not_in_books(bank: PayoutBank) -> list[str]:
    """Forbids a transaction, and raises OSError."""
    if not bank.uses_sftp:
        return []
    with connect_by_sftp(bank) as transport:
        return ids_not_in_books(transport, transport.received_files(), PayoutFile)


def raise_lost_payout_files(*, now: datetime) -> None:
    """Opens transactions. A bank that cannot be asked now is asked before any file goes to it."""
    for bank in PayoutBank.objects.all():
        with suppress(OSError):
            for file_id in received_payout_files_not_in_books(bank):
                raise_loss(Loss.PAYOUT_FILE, file_id, ONLY_AT_THE_BANK.format(file_id), now=now)
    found = open_losses(Loss.PAYOUT_FILE).filter(subject_id__in=PayoutFile.objects.values("pk"))
    resolve_exceptions(by_restore("Its memo has turned up.", now), pk__in=found.values("pk"))


def record_lost_payouts(
    file_id: str, table: IO[bytes], *, total: str, paid_on: date, decision: Decision
) -> None:
    """Opens transactions."""
    if not restores.is_paused():
        raise Refusal("Till is not paused.")
    try:
        entries = _entries(table, paid_on)
    except UnreadableFile as fault:
        raise Refusal(str(fault)) from None
    [currency, *others] = {each.pop("currency") for each in entries}
    if others or not PayoutBank.objects.filter(pk=currency).exists():
        raise Refusal("Its stores must all be paid by one payout bank.")
    if typed_amount(total, currency) != (found := sum(each["amount"] for each in entries)):
        raise Refusal(f"Its payouts come to {Money(found, currency)}, which is not the total.")
    path = f"payouts.{currency}/{file_id}.lost"
    with transaction.atomic(durable=True):
        Lock.FUNDING.take()
        if PayoutFile.objects.filter(pk=file_id).exists():
            raise Refusal("Its payouts have been recorded already.")
        for entry in entries:
            entry["id"] = payout_files.next_serial()
    memo = {"id": file_id, "bank_id": currency, "number": 0, "effective_date": paid_on}
    memo |= {"created_at": decision.now, "payouts": entries}
    # With a file beside its memo, it counts as sent, and is never written.
    store_once(path, BytesIO(b"Only the bank has this file.\n"))
    store_once(path + memos.SUFFIX, BytesIO(json.dumps(memo, default=str).encode()))
    resolve_exceptions(decision, subject_id=file_id)
    rebuild_payout_files(now=decision.now)
    file = PayoutFile.objects.get(pk=file_id)
    take_as_received(file, f"Confirmed by {decision.by}", now=decision.now)


def _entries(table: IO[bytes], paid_on: date) -> list[dict[str, Any]]:
    accounts = {each.merchant_id.lower(): each for each in bank_accounts.in_use()}
    entries = []
    for line, cells in read_bank_table(table, NEEDED):
        if not (account := accounts.get(name := cells.get("store", "").lower())):
            raise UnreadableFile(f"Line {line}: no store {name!r:.64} has an approved account.")
        store = account.merchant
        if not (amount := typed_amount(cells.get("amount", ""), store.currency)):
            raise UnreadableFile(f"Line {line}: give the amount in {store.currency}, such as 5.75.")
        if not (reference := plain(cells.get("reference"), "[A-Za-z0-9-]{15,35}")):
            raise UnreadableFile(
                f"Line {line}: give its trace number of 15 digits, or its end-to-end id. A return "
                "names its payout by that."
            )
        entries.append(
            {
                "merchant_id": store.id,
                "account_id": account.id,
                "deposit_id": new_id("dep"),
                "reference": reference,
                "amount": amount,
                "funding_date": paid_on,
                "currency": store.currency,
            }
        )
    if not entries:
        raise UnreadableFile("It lists no payouts.")
    return entries
