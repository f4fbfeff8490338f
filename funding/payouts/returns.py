"""A payout that comes back returns to the store's balance, and its account is paused."""

from collections import Counter
from datetime import datetime
from functools import partial
from typing import IO

from django.conf import settings
from django.db import transaction

from core.db.locks import Lock
from core.files.storage import require_allowed_size, sha256, store_once
from core.files.tables import UnreadableFile
from core.money import Money
from core.refusals import Refusal
from funding.models import BankAccount, Payout, PayoutBank, ReturnFile
from funding.models.payout import OwnReturnCode
from funding.payouts import bank_accounts, clawbacks, withdrawals
from funding.payouts.formats import read_status_reports
from funding.payouts.formats.status_reports import StatusReport
from pci.card_numbers import masked
from settlement.models.outgoing import UNRECEIVED
from settlement.services import collect_results, connect_by_sftp, take_as_received
from worklist.exceptions import Decision, Finding, raise_exceptions
from worklist.isolation import cause_of
from worklist.kinds import ExceptionKind
from worklist.models import WorkException

POLLS_BETWEEN_VISITS = 4
HIGH = WorkException.Severity.HIGH


def collect_next(*, now: datetime) -> bool:
    """Opens transactions. Says whether a bank was due to be asked."""
    PayoutBank.objects.filter(due_at=None).exclude(sftp_url="").update(due_at=now)
    return PayoutBank.work_on_next(_collect, now)


def _collect(bank: PayoutBank, now: datetime) -> None:
    if not bank.uses_sftp:
        bank.look_again(None)
        return
    with connect_by_sftp(bank) as transport:
        collect_results(transport, partial(receive, now=now))
    bank.look_again(now + settings.NIGHT_POLL * POLLS_BETWEEN_VISITS)


def receive(name: str, file: IO[bytes], *, now: datetime) -> None:
    try:
        import_returns(name, file, now=now)
    except Refusal as refusal:
        kept = _keep(name, file, now)
        detail = f"{kept.name} changes nothing. {refusal}"
        finding = Finding(
            kind=ExceptionKind.RETURNS_REFUSED, severity=HIGH, subject_id=kept.id, detail=detail
        )
        raise_exceptions([finding], now=now)


def import_returns(name: str, file: IO[bytes], *, now: datetime) -> str:
    """Opens a transaction. Says what it did. A report that has come before changes nothing."""
    require_allowed_size(file)
    try:
        reports = read_status_reports(file.read())
    except UnreadableFile as error:
        raise Refusal(str(error)) from None
    kept = _keep(name, file, now)
    for answered in {payout.file for each in reports for payout in _payouts_of(each)}:
        take_as_received(answered, f"Answered by {kept.name}", now=now)
    with transaction.atomic(durable=True):
        Lock.FUNDING.take()
        outcomes = sum((_apply(each, kept, now) for each in reports), Counter[str]())
    return ", ".join(f"{count} {what}" for what, count in sorted(outcomes.items())) or "No returns"


def _keep(name: str, file: IO[bytes], now: datetime) -> ReturnFile:
    path = f"payouts.returns/{sha256(file)}"
    plain_name = masked("".join(filter(str.isprintable, name)))[:255]
    details = {"name": plain_name, "sha256": store_once(path, file), "received_at": now}
    return ReturnFile.objects.get_or_create(path=path, defaults=details)[0]


def _payouts_of(report: StatusReport) -> list[Payout]:
    sent = Payout.objects.select_related("deposit", "file")
    if report.file_id:
        return list(sent.filter(file_id=report.file_id))
    # Trace numbers wrap around in the end, so it is the latest that is meant.
    return list(sent.filter(reference=report.reference).order_by("-pk")[:1])


def _apply(report: StatusReport, source: ReturnFile, now: datetime) -> Counter[str]:
    found = _payouts_of(report)
    if not (found and report.returns_money and report.amount in (None, found[0].deposit.amount)):
        about = report.file_id or report.reference or "no reference"
        finding = Finding(
            kind=ExceptionKind.PAYOUT_NOTICE,
            severity=HIGH,
            merchant_id=found[0].merchant_id if found and not report.file_id else None,
            subject_id=about,
            occasion=report.code,
            detail=f"The bank says {report.code} of {about}, and Till moved no money. "
            f"See {source}.",
        )
        raise_exceptions([finding], now=now)
        return Counter({"left for a person": 1})
    return Counter(_return(payout, report.code, source, now) for payout in found)


def _return(payout: Payout, code: str, source: ReturnFile, now: datetime) -> str:
    """One that fails holds up no other. Its file is not fetched again, so a person is told."""
    try:
        with transaction.atomic():
            if not withdrawals.take_back(payout, code, now=now):
                return _return_again(payout, code, now)
            _pause(payout, code, now)
            return "returned"
    except Exception as error:  # noqa: BLE001
        finding = Finding(
            kind=ExceptionKind.PAYOUT_NOTICE,
            severity=HIGH,
            subject_id=payout.reference,
            occasion=f"{code} failed",
            detail=(
                f"{payout} came back with {code}, but Till could not book that. "
                f"Import {source} again once this is put right: {cause_of(error)}"
            ),
        )
        raise_exceptions([finding], now=now)
        return "left for a person"


def _return_again(payout: Payout, code: str, now: datetime) -> str:
    """Staff may have taken it for paid after all, and had it back from the store by a journal."""
    Payout.objects.filter(pk=payout.pk).update(return_code=code)
    is_news = clawbacks.raise_contradicted(payout.merchant_id, now=now)
    return "left for a person" if is_news else "returned before"


def mark_returned(payout: Payout, decision: Decision) -> None:
    """Opens transactions. The bank has told a person that the store did not get this payout."""
    if payout.file.state in UNRECEIVED:
        raise Refusal("Its file has no receipt. Withdraw that, or mark it delivered first.")
    with transaction.atomic(durable=True):
        Lock.FUNDING.take()
        code = f"{OwnReturnCode.CONFIRMED_BY} {decision.by}"
        if not withdrawals.take_back(payout, code, now=decision.now):
            raise Refusal("It has come back already.")
        _pause(payout, "a person's word", decision.now)


def _pause(payout: Payout, code: str, now: datetime) -> None:
    account = BankAccount.objects.get(pk=payout.account_id)
    bank_accounts.mark_paused(account, f"A payout came back with {code}.")
    amount = Money(payout.deposit.amount, payout.deposit.currency)
    finding = Finding(
        kind=ExceptionKind.PAYOUT_RETURNED,
        merchant_id=payout.merchant_id,
        subject_id=payout.account_id,
        occasion=payout.deposit_id,
        detail=f"{amount} came back with {code}. Payouts to {account} are paused.",
    )
    raise_exceptions([finding], now=now)
