"""What should appear on a bank's statement, and what did."""

import re
from typing import Self

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.utils.crypto import salted_hmac

from acquirers.models import Acquirer
from core import triggers
from core.ids import IdField
from core.money import currency_choices
from funding.models.deposit import Deposit
from merchants.models import Merchant
from settlement.models import FileState, ResultFile


def account_digest(identifier: str) -> str:
    plain = re.sub(r"[^0-9A-Z]", "", identifier.upper()).lstrip("0")
    return salted_hmac("statement account", plain, algorithm="sha256").hexdigest()


class StatementAccount(models.Model):
    """An account whose statements are imported: the operator's, or that of some direct stores."""

    name = models.CharField(max_length=255)
    digest = IdField(editable=False)
    currency = models.CharField(max_length=3, choices=currency_choices)
    stores = models.ManyToManyField(
        Merchant,
        blank=True,
        limit_choices_to={"funding": Merchant.Funding.DIRECT},
        help_text="None, for the operator's own account.",
    )
    covered_from = models.DateField(null=True, editable=False)
    covered_through = models.DateField(null=True, editable=False)

    class Meta:
        constraints = [models.UniqueConstraint("digest", "currency", name="account_known_once")]

    def __str__(self) -> str:
        return self.name


class StatementFile(models.Model):
    """Kept as it came."""

    id = IdField(prefix="stm", primary_key=True)
    name = models.CharField()
    path = models.CharField(unique=True)
    sha256 = models.CharField("SHA-256")
    format = models.CharField()
    faults = models.TextField(blank=True, help_text="How it disagrees with itself.")
    received_at = models.DateTimeField()

    class Meta:
        verbose_name = "statement"
        triggers = [triggers.append_only()]

    def __str__(self) -> str:
        return self.name


class StatementPage(models.Model):
    """The balances of one account's statement, or of one of its pages."""

    account = models.ForeignKey(
        StatementAccount, models.PROTECT, db_index=False, related_name="pages"
    )
    file = models.ForeignKey(
        StatementFile, models.PROTECT, related_name="pages", help_text="The first to show it."
    )
    closed_on = models.DateField()
    opening = models.BigIntegerField()
    closing = models.BigIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["account", "closed_on", "opening", "closing"], name="page_kept_once"
            )
        ]
        triggers = [triggers.append_only()]

    def __str__(self) -> str:
        return f"{self.account} on {self.closed_on}"

    @property
    def currency(self) -> str:
        return self.account.currency


class ReplacedDay(models.Model):
    """A day that an imported file corrects or deletes. A file that was refused has none."""

    file = models.ForeignKey(
        StatementFile, models.PROTECT, db_index=False, related_name="replaced_days"
    )
    day = models.DateField()

    class Meta:
        constraints = [models.UniqueConstraint("file", "day", name="day_replaced_once_by_file")]
        triggers = [triggers.append_only()]

    def __str__(self) -> str:
        return f"{self.day} in {self.file}"


class BankEntry(models.Model):
    id = IdField(prefix="bke", primary_key=True)
    account = models.ForeignKey(StatementAccount, models.PROTECT, db_index=False)
    file = models.ForeignKey(StatementFile, models.PROTECT, related_name="entries")
    identity = IdField(help_text="The same in every statement that shows this entry.")
    page_closing = models.BigIntegerField(
        null=True, help_text="The balance that its page closed on."
    )
    booked_on = models.DateField()
    currency = models.CharField(max_length=3)
    amount = models.BigIntegerField(help_text="Money in is positive.")
    bank_reference = models.CharField(blank=True)
    text = models.TextField(blank=True)
    matched_by = models.CharField(null=True, help_text="Reference, amount and date, or a person.")
    is_left_to_staff = models.BooleanField(
        default=False,
        db_default=False,
        help_text="A match of it has been reversed, or the bank has taken it back.",
    )
    examined_at = models.DateTimeField(null=True, help_text="When Till first tried to match it.")
    difference = models.BigIntegerField(default=0, help_text="What a person accepted.")
    disputed = models.JSONField(
        null=True, editable=False, help_text="What its last mismatch named: each movement's amount."
    )

    class Meta:
        verbose_name_plural = "bank entries"
        indexes = [
            models.Index(
                fields=["account", "booked_on"],
                name="unmatched_entries",
                condition=Q(matched_by=None),
            )
        ]
        constraints = [models.UniqueConstraint("account", "identity", name="entry_imported_once")]
        triggers = [
            triggers.never_deleted(),
            triggers.frozen(
                "booking_is_final", "account_id", "booked_on", "currency", "amount", "page_closing"
            ),
            triggers.frozen(
                "matched_once",
                "matched_by",
                "difference",
                once="OLD.matched_by IS NOT NULL AND NEW.matched_by IS NOT NULL",
            ),
        ]

    def __str__(self) -> str:
        return self.id


class Expectations(models.QuerySet["Expectation"]):
    def unmet(self) -> Self:
        """No entry has met them, and nor have they ended as a fee that left nothing to pay."""
        return self.filter(entry=None, fee_booked_at=None)


class Expectation(models.Model):
    """Money that should move on a bank account."""

    class Kind(models.TextChoices):
        REMITTANCE = "remittance", "An acquirer pays the operator"
        DEPOSIT = "deposit", "An acquirer pays the store"
        ACQUIRER_PAYOUT = "acquirer_payout", "An acquirer pays out what its report states"
        PAYOUT = "payout"
        RETURN = "return", "A payout comes back"

    id = IdField(prefix="exp", primary_key=True)
    kind = models.CharField(choices=Kind)
    store = models.ForeignKey(
        Merchant,
        models.PROTECT,
        null=True,
        db_index=False,
        help_text="Empty: the operator's account.",
    )
    acquirer = models.ForeignKey(Acquirer, models.PROTECT, null=True, db_index=False)
    deposit = models.ForeignKey(Deposit, models.PROTECT, null=True, related_name="expectations")
    # The payout that it stands for or, on a remittance, the report whose header's fees it bears.
    report = models.OneToOneField(ResultFile, models.PROTECT, null=True)
    reference = IdField(db_index=True, help_text="Its own.")
    groups = ArrayField(models.CharField(), default=list, help_text="Those it shares with others.")
    expected_on = models.DateField(db_index=True)
    currency = models.CharField(max_length=3)
    amount = models.BigIntegerField(help_text="Money in is positive.")
    fee = models.BigIntegerField(default=0, help_text="What the acquirer keeps back.")
    entry = models.ForeignKey(BankEntry, models.PROTECT, null=True, related_name="expectations")
    fee_booked_at = models.DateTimeField(
        null=True, help_text="When its fee was booked with no entry, as it left nothing to pay."
    )

    objects = Expectations.as_manager()

    class Meta:
        verbose_name = "expected movement"
        triggers = [
            triggers.never_deleted(),
            triggers.frozen(
                "movement_is_final",
                *("kind", "store_id", "acquirer_id", "deposit_id", "currency", "expected_on"),
            ),
            triggers.frozen(
                "met_once",
                "entry_id",
                "amount",
                "fee",
                once="OLD.entry_id IS NOT NULL AND NEW.entry_id IS NOT NULL",
            ),
            triggers.frozen(
                "fee_booked_once",
                *("fee_booked_at", "entry_id", "amount", "fee"),
                once="OLD.fee_booked_at IS NOT NULL",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.reference}"

    @property
    def is_withdrawn(self) -> bool:
        """It is a payout's, in a file that the bank has said that it will not act on."""
        if not self.deposit or self.kind not in (self.Kind.PAYOUT, self.Kind.RETURN):
            return False
        return bool(self.deposit.payout.file.state == FileState.WITHDRAWN)
