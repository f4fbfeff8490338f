"""Bank accounts, payouts and their files, and the brakes that hold a payout."""

import re
from enum import StrEnum
from typing import ClassVar, Self, TypeVar

from django.core.exceptions import ValidationError
from django.core.files.storage import default_storage
from django.db import models
from django.db.models import Exists, F, OuterRef, Q
from django_fsm import transition

from core import triggers
from core.db.jobs import Job, due_index
from core.encryption import EncryptedField
from core.ids import IdField
from funding.models.deposit import Deposit
from funding.payouts import bank_details
from merchants.models import Merchant, User
from settlement.models import FileState, OutgoingFile
from settlement.models.channel import SftpAccess
from settlement.models.outgoing import file_guards

CURRENCIES = [("EUR", "EUR"), ("USD", "USD")]
WITHDRAWN = ".withdrawn"
Row = TypeVar("Row", bound=models.Model)


class SecretsOnDemand(models.Manager[Row]):
    """A row is decrypted only when its secrets are used, so one that cannot be breaks no list."""

    def get_queryset(self) -> models.QuerySet[Row]:
        secrets = [f.name for f in self.model._meta.fields if isinstance(f, EncryptedField)]
        return super().get_queryset().defer(*secrets)


class BankDetails(models.Model):
    holder = models.CharField("account holder", max_length=255)
    bank_code = EncryptedField("routing number or BIC", blank=True)
    number = EncryptedField("account number or IBAN")

    class Meta:
        abstract = True

    def check_details(self, currency: str) -> None:
        """Raises ValidationError. Spaces and letter case are put right."""
        self.bank_code, self.number = bank_details.checked(currency, self.bank_code, self.number)
        if not bank_details.fitted(self.holder, 70):
            raise ValidationError("The account holder's name needs letters or digits.")


class PayoutBankSettings(SftpAccess, BankDetails):
    company_id = models.CharField(
        max_length=10, blank=True, help_text="For USD: the ten characters that the bank assigns."
    )
    currency: "models.CharField[str, str]"

    class Meta:
        abstract = True

    def clean(self) -> None:
        super().clean()
        self.check_details(self.currency)
        is_plain = self.company_id.isascii() and self.company_id.isalnum()
        if self.currency == "USD" and not (is_plain and len(self.company_id) == 10):
            raise ValidationError("USD needs a company id of ten letters or digits.")
        if not self.bank_code:
            raise ValidationError("The operator's own account needs its BIC.")


class PayoutBank(Job, PayoutBankSettings):
    """The operator's account, from which stores are paid. Its job is to fetch returns."""

    currency = models.CharField(primary_key=True, choices=CURRENCIES)

    objects: ClassVar[SecretsOnDemand[Self]] = SecretsOnDemand()

    def __str__(self) -> str:
        return self.currency


class PayoutBankChange(PayoutBankSettings):
    """Settings for a payout bank, which it takes once a second person approves. None is edited."""

    currency = models.CharField(choices=CURRENCIES)
    proposed_by = models.ForeignKey(
        User,
        models.PROTECT,
        null=True,
        related_name="+",
        help_text="Empty: the settings that were in force before the first change.",
    )
    proposed_at = models.DateTimeField()
    approved_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    approved_at = models.DateTimeField(null=True)
    declined_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")

    objects: ClassVar[SecretsOnDemand[Self]] = SecretsOnDemand()

    class Meta:
        permissions = [("approve_payoutbankchange", "Can approve another's payout bank change")]
        constraints = [
            models.CheckConstraint(
                name="payout_bank_takes_two", condition=~Q(approved_by=F("proposed_by"))
            )
        ]
        triggers = [
            triggers.never_deleted(),
            triggers.frozen(
                "details_are_final",
                *("currency", "holder", "bank_code", "number", "company_id", "proposed_by_id"),
                *("sftp_url", "sftp_host_key", "sftp_secret"),
            ),
            triggers.frozen(
                "decided_once",
                *("approved_by_id", "approved_at", "declined_by_id"),
                once="OLD.approved_at IS NOT NULL OR OLD.declined_by_id IS NOT NULL",
            ),
        ]

    def __str__(self) -> str:
        way = f"by {self.sftp_url}" if self.uses_sftp else "by hand"
        return f"{self.holder}'s {self.currency} payout bank, with files delivered {way}"


class BankAccount(BankDetails):
    """Where a store is paid: to its latest approved account. None is ever edited."""

    id = IdField(prefix="bac", primary_key=True)
    merchant = models.ForeignKey(Merchant, models.PROTECT, verbose_name="store")
    is_savings = models.BooleanField("savings account", default=False)
    last4 = models.CharField("ends with", max_length=4)
    proposed_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    proposed_at = models.DateTimeField()
    approved_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    approved_at = models.DateTimeField(null=True)
    paused_for = models.CharField(null=True, help_text="While set, nothing is paid to it.")

    objects: ClassVar[SecretsOnDemand[Self]] = SecretsOnDemand()

    class Meta:
        permissions = [("approve_bankaccount", "Can approve another's bank details")]
        constraints = [
            models.CheckConstraint(
                name="account_takes_two", condition=~Q(approved_by=F("proposed_by"))
            )
        ]
        triggers = [
            triggers.never_deleted(),
            triggers.frozen(
                "details_are_final",
                "merchant_id",
                "holder",
                "bank_code",
                "number",
                "proposed_by_id",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.holder}, ending {self.last4}"


def is_replaced() -> Exists:
    """For a query on bank accounts."""
    newer = Q(proposed_at__gt=OuterRef("proposed_at")) | Q(
        proposed_at=OuterRef("proposed_at"), pk__gt=OuterRef("pk")
    )
    approved = BankAccount.objects.filter(approved_at__isnull=False)
    return Exists(approved.filter(newer, merchant=OuterRef("merchant")))


def brakes() -> dict[str, Q]:
    """All that stops a payout to an approved bank account, and what to say of its store."""
    return {
        "is suspended": ~Q(merchant__status=Merchant.Status.ACTIVE),
        "has a new bank account": Q(is_replaced()),
        "has its payouts paused": Q(paused_for__isnull=False),
    }


class PayoutFile(OutgoingFile):
    id = IdField(prefix="pof", primary_key=True)
    bank = models.ForeignKey(PayoutBank, models.PROTECT)
    number = models.PositiveSmallIntegerField(help_text="Among that day's files, from 0.")
    effective_date = models.DateField()
    count = models.PositiveIntegerField()
    total = models.PositiveBigIntegerField()

    class Meta:
        indexes = [due_index("payout_files_due")]
        triggers = file_guards("bank_id", "number", "effective_date", "count", "total")

    @property
    def currency(self) -> str:
        return self.bank_id

    @property
    def totals(self) -> list[int]:
        return [self.count, self.total]

    @property
    def withdrawal_path(self) -> str:
        """Something is stored here before the file's withdrawal commits."""
        return f"{self.path}.{self.id}{WITHDRAWN}"

    @transition("state", FileState.ACK_RECEIPT, FileState.SUBMITTED)
    def doubt_receipt(self) -> None:
        """Only a debit's match said that the bank had it, and that match has been reversed."""

    def held_for(self) -> str | None:
        paid_to = BankAccount.objects.filter(payout__file=self)
        for reason, applies in brakes().items():
            if store := paid_to.filter(applies).values_list("merchant__name", flat=True).first():
                return f"{store} {reason}."
        return "Its withdrawal has begun." if default_storage.exists(self.withdrawal_path) else None


class OwnReturnCode(StrEnum):
    """How a payout's return code begins if it is Till's own, and not the bank's."""

    CONFIRMED_BY = "confirmed by"
    FILE_REFUSED = "file_refused"
    RECALLED = "recalled"
    WITHDRAWN = "withdrawn"


class Payout(models.Model):
    """One deposit in one file. The deposit's state is its state."""

    merchant = models.ForeignKey(Merchant, models.PROTECT, db_index=False, verbose_name="store")
    deposit = models.OneToOneField(Deposit, models.PROTECT)
    file = models.ForeignKey(PayoutFile, models.PROTECT, related_name="payouts")
    account = models.ForeignKey(BankAccount, models.PROTECT, db_index=False)
    reference = IdField(db_index=True, help_text="Its trace number, or its end-to-end id.")
    return_code = models.CharField(null=True)

    class Meta:
        triggers = [
            triggers.never_deleted(),
            triggers.frozen("order_is_final", "deposit_id", "file_id", "account_id", "reference"),
        ]

    def __str__(self) -> str:
        return self.reference

    @property
    def is_in_a_return_file(self) -> bool:
        code = self.return_code
        return code is not None and not code.startswith(tuple(OwnReturnCode))

    @property
    def is_ach_return(self) -> bool:
        """The ACH network has sent it back, so it had left the operator's account."""
        return self.file.currency == "USD" and bool(re.fullmatch(r"R\d\d", self.return_code or ""))


class ReturnFile(models.Model):
    """A file from the operator's bank, kept as it came."""

    id = IdField(prefix="rtn", primary_key=True)
    name = models.CharField()
    path = models.CharField(unique=True)
    sha256 = models.CharField("SHA-256")
    received_at = models.DateTimeField()

    class Meta:
        triggers = [triggers.append_only()]

    def __str__(self) -> str:
        return self.name
