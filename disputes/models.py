from datetime import datetime

from django.db import models

from acquirers.models import Acquirer
from core import triggers
from core.db.jobs import Job, due_index
from core.ids import IdField
from core.money import Money
from core.tenancy import TenantAccess
from disputes.reasons import dispute_reason
from merchants.models import Merchant
from payments.models import Payment


class Dispute(Job):
    """One case at the bank. It changes only under its payment's lock."""

    class Kind(models.TextChoices):
        CHARGEBACK = "chargeback"
        RETRIEVAL = "retrieval", "Request for information"

    class State(models.TextChoices):
        OPEN = "open", "Needs an answer"
        UNDER_REVIEW = "under_review"
        WON = "won"
        LOST = "lost"
        CLOSED = "closed"

    class Answer(models.TextChoices):
        ACCEPTED = "accepted"
        CONTESTED = "contested"
        MISSED = "missed", "The deadline passed"

    id = IdField(prefix="dsp", primary_key=True)
    merchant = models.ForeignKey(Merchant, models.PROTECT, verbose_name="store")
    payment = models.ForeignKey(Payment, models.PROTECT, related_name="disputes")
    acquirer = models.ForeignKey(Acquirer, models.PROTECT, db_index=False)
    case = models.CharField(db_index=True, help_text="The bank's reference.")
    kind = models.CharField(choices=Kind)
    state = models.CharField(choices=State)
    reason_code = models.CharField()
    respond_by = models.DateTimeField()
    deadline_is_assumed = models.BooleanField(
        default=False, db_default=False, help_text="The bank gave none, so it closes nothing."
    )

    currency = models.CharField(max_length=3)
    amount = models.PositiveBigIntegerField()
    foreign_currency = models.CharField(
        max_length=3, null=True, help_text="The bank's, if it is not the sale's."
    )
    foreign_amount = models.PositiveBigIntegerField(
        null=True, help_text="What the bank states in it. The amount is then the whole sale."
    )
    awaits_review = models.BooleanField(
        default=False, db_default=False, help_text="Its sale cannot explain it."
    )
    amount_agreed = models.PositiveBigIntegerField(
        null=True, help_text="How much of it a person has decided to book."
    )
    amount_debited = models.PositiveBigIntegerField(default=0)
    fee = models.PositiveBigIntegerField(default=0)
    fee_tax = models.PositiveBigIntegerField(default=0)

    answer = models.CharField(choices=Answer, null=True)
    evidence = models.TextField(blank=True)
    suggested_evidence = models.TextField(
        blank=True, default="", db_default="", help_text="The refunds that it overlooks."
    )
    answered_by = models.CharField(null=True)
    answer_sent_at = models.DateTimeField(null=True)
    answer_number = models.PositiveIntegerField(
        default=0, db_default=0, help_text="Counts the times that it has been contested."
    )
    answer_refusal = models.CharField(
        blank=True,
        default="",
        db_default="",
        help_text="Why the acquirer would not take the last answer.",
    )

    created_at = models.DateTimeField()
    charged_back_on = models.DateField(null=True, db_index=True)
    bank_status = models.CharField(help_text="In its latest notice.")
    notice_sequence = models.PositiveBigIntegerField(default=0)
    last_sequence = models.PositiveIntegerField(default=0, help_text="Of its webhook events.")
    emailed_sequence = models.PositiveIntegerField(default=0)

    may_wait_for_a_date = True

    class Meta:
        indexes = [due_index("disputes_due")]
        constraints = [
            models.UniqueConstraint("merchant", "acquirer", "case", name="one_dispute_per_case"),
            TenantAccess(name="dispute_tenant", privileges="SELECT, INSERT, UPDATE"),
        ]
        triggers = [
            triggers.never_deleted(),
            triggers.frozen("case_is_final", "merchant_id", "payment_id", "currency"),
        ]

    def __str__(self) -> str:
        return self.id

    @property
    def as_stated(self) -> Money:
        return Money(self.foreign_amount or self.amount, self.foreign_currency or self.currency)

    @property
    def stands_charged_back(self) -> bool:
        return self.kind == self.Kind.CHARGEBACK and self.state != self.State.WON

    @property
    def amount_barred(self) -> int:
        """What cannot be refunded. While it awaits review, the customer may have had it back."""
        if not self.awaits_review:
            return self.amount_debited
        return max(self.amount_debited, min(self.amount, self.payment.amount_captured))

    @property
    def reason_in_words(self) -> str:
        return dispute_reason(self.reason_code)

    def is_overdue(self, now: datetime) -> bool:
        return now >= self.respond_by and not self.deadline_is_assumed


class MoneyChange(models.Model):
    """One change to what a dispute costs its store. The dispute's journals follow from these."""

    merchant = models.ForeignKey(Merchant, models.PROTECT, db_index=False, verbose_name="store")
    dispute = models.ForeignKey(Dispute, models.PROTECT, related_name="money_changes")
    sequence = models.PositiveIntegerField(help_text="It ends the posting keys of its journals.")
    debit = models.BigIntegerField(help_text="Negative when money comes back.")
    fee = models.BigIntegerField()
    fee_tax = models.BigIntegerField()
    awaits_report = models.BooleanField(
        help_text="The debit stays in clearing until a payout report carries it into a deposit."
    )
    changed_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint("merchant", "dispute", "sequence", name="one_change_a_step"),
            TenantAccess(name="money_change_tenant", privileges="SELECT, INSERT"),
        ]
        triggers = [triggers.append_only()]

    def __str__(self) -> str:
        return f"{self.dispute_id}:{self.sequence}"

    @property
    def currency(self) -> str:
        return self.dispute.currency


class Attachment(models.Model):
    merchant = models.ForeignKey(Merchant, models.PROTECT, db_index=False)
    dispute = models.ForeignKey(Dispute, models.PROTECT, related_name="attachments")
    answer_number = models.PositiveIntegerField(default=0, db_default=0)
    name = models.CharField()
    path = models.CharField()

    class Meta:
        constraints = [TenantAccess(name="attachment_tenant", privileges="SELECT, INSERT")]

    def __str__(self) -> str:
        return self.name


class NoticeBoard(Job):
    """The chore of asking one acquirer for its notices."""

    acquirer = models.OneToOneField(Acquirer, models.CASCADE, primary_key=True)
    listed_at = models.DateTimeField(null=True, help_text="When it last listed its new cases.")

    def __str__(self) -> str:
        return self.acquirer_id


class ChargebackRate(models.Model):
    """A store's month, by count, as the card networks measure it."""

    merchant = models.ForeignKey(Merchant, models.PROTECT, db_index=False, verbose_name="store")
    month = models.DateField()
    sales = models.PositiveIntegerField()
    chargebacks = models.PositiveIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint("merchant", "month", name="one_rate_a_month"),
            TenantAccess(name="rate_tenant", privileges="SELECT"),
        ]

    def __str__(self) -> str:
        return f"{self.chargebacks} in {self.sales} sales in {self.month:%B %Y}"
