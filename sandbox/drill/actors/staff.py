"""The drill's two members of staff. They call what the back office's pages call."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path

from django.db.models import QuerySet
from django.utils import timezone

from core.money import Money
from core.refusals import Refusal
from corrections import approvals
from corrections.manual_journals import ManualJournal
from funding.models import BankAccount, PayoutFile
from funding.payouts import bank_accounts, withdrawals
from ledger.models import Account
from merchants.models import Merchant, User
from sandbox.bank.sftp import TREASURY
from sandbox.drill.faults.kills import Havoc
from settlement.delivery import departures, interventions
from settlement.exceptions import resolutions
from settlement.models import FileState, Manifest, OutgoingFile, Part
from settlement.models.outgoing import UNRECEIVED
from worklist.exceptions import Decision
from worklist.kinds import ExceptionKind
from worklist.models import WorkException

RECEIPT_PATIENCE = timedelta(seconds=2)
REASON = "The drill's script says so."


def open_exceptions(*kinds: ExceptionKind, subject_id: str) -> QuerySet[WorkException]:
    return WorkException.objects.filter(kind__in=kinds, subject_id=subject_id, resolved_at=None)


class Staff:
    def __init__(self, havoc: Havoc) -> None:
        self.counts, self.banks_folder = havoc.counts, havoc.world.banks_folder
        self.clerk = User.objects.get(username="clerk")
        self.approver = User.objects.get(username="staff")
        self.downloads: dict[str, bytes] = {}

    def decision(self) -> Decision:
        return Decision(by=self.clerk.get_username(), reason=REASON, now=timezone.now())

    @contextmanager
    def in_a_race(self) -> Iterator[None]:
        """Till may refuse what is done here, since a worker or the bank has got there first."""
        try:
            yield
        except Refusal:
            self.counts["staff_refused"] += 1
        self.counts["staff_races"] += 1

    def write_off(self, exception: WorkException, account: Account) -> None:
        now = timezone.now()
        proposed = resolutions.propose_write_off(
            exception, account=account, reason=REASON, by=self.clerk, now=now
        )
        resolutions.approve_write_off(proposed, by=self.approver, now=now)

    def reverse(self, exception: WorkException) -> None:
        """It may have been proposed already, by a try that the database cut short."""
        now = timezone.now()
        proposed = exception.correction_set.first() or approvals.propose_reversal(
            exception, reason=REASON, by=self.clerk, now=now
        )
        if not proposed.decided_at:
            approvals.approve(proposed, by=self.approver, now=now)

    def give_goodwill(self, store: Merchant, amount: int) -> None:
        journal = ManualJournal(
            amount=Money(amount, store.currency),
            debit=Account.SETTLEMENT_LOSS,
            credit=Account.MERCHANT_PAYABLE,
            store=store,
        )
        now = timezone.now()
        proposed = approvals.propose_manual_journal(journal, reason=REASON, by=self.clerk, now=now)
        approvals.approve(proposed, by=self.approver, now=now)

    def enter_bank_details(self, store: Merchant, *, bank_code: str, number: str) -> None:
        details, now = {"bank_code": bank_code, "number": number}, timezone.now()
        account = BankAccount(merchant=store, holder=store.name, **details)
        bank_accounts.propose(account, by=self.clerk, now=now)
        bank_accounts.approve(account, **details, by=self.approver, now=now)

    def download(self, file: PayoutFile) -> None:
        """They will give it to the bank themselves, if it does not get there otherwise."""
        by = self.clerk.get_username()
        with self.in_a_race(), departures.download(file, by=by, now=timezone.now()) as copy:
            self.downloads[file.pk] = copy.read()

    def withdraw_in_haste(self, file: Part | PayoutFile) -> None:
        """Without asking the bank."""
        with self.in_a_race():
            self._withdraw(file)

    def see_to_files(self) -> None:
        """Do as docs/guides/stopped-files.md says about each refused or unconfirmed file."""
        for model in (Part, PayoutFile):
            for refused in model.objects.filter(stopped_by__in=interventions.REFUSALS):
                with suppress(Refusal):
                    self._withdraw(refused)
        for kind in (Part, Manifest, PayoutFile):
            unreceived = kind.objects.filter(state__in=UNRECEIVED, stopped_by=None)
            overdue = unreceived.filter(submitted_at__lt=timezone.now() - RECEIPT_PATIENCE)
            for file in overdue.filter(state=FileState.SUBMITTED):
                if open_exceptions(ExceptionKind.FILE_UNCONFIRMED, subject_id=file.pk).exists():
                    self._ask_the_bank(file)

    def _withdraw(self, file: Part | PayoutFile) -> None:
        if isinstance(file, PayoutFile):
            withdrawals.withdraw(file, self.decision())
        else:
            interventions.withdraw(file, self.decision())

    def _ask_the_bank(self, file: OutgoingFile) -> None:
        """It throws away any unfinished upload before it answers."""
        folder = self._folder_for(file)
        for upload in folder.glob(f"incoming/.{file.pk}.*"):
            upload.unlink(missing_ok=True)
        if any(folder.glob(f"incoming/{file.pk}.*")) or any(folder.glob(f"receipts/{file.pk}.*")):
            return
        if file.pk in self.downloads:
            self.upload(file)
        else:
            with suppress(Refusal):
                interventions.send_again(file, self.decision())

    def upload(self, file: OutgoingFile) -> None:
        folder = self._folder_for(file)
        (folder / ".by_hand").write_bytes(self.downloads.pop(file.pk))
        (folder / ".by_hand").replace(folder / f"incoming/{file.pk}.{file.format}")

    def _folder_for(self, file: OutgoingFile) -> Path:
        user = file.batch.acquirer_id if isinstance(file, Part | Manifest) else TREASURY
        return self.banks_folder / user
