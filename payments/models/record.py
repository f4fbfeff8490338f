"""What an acquirer's own records, or a stored file, say happened in the gap of a restore."""

from django.db import models
from django.db.models import Q

from acquirers.models import Acquirer
from acquirers.protocol import CallType
from core import triggers
from core.ids import IdField
from core.tenancy import TenantAccess
from merchants.models import Merchant
from payments.models.attempt import Attempt
from payments.models.payment import Payment

STORED_FILES = "Till's stored files"
"""The `source` that knows the least, and has only the day of each call."""
IS_REBUILT_TAP = Q(began_payment=True)


class AcquirerRecord(models.Model):
    """One call that an acquirer approved, and that the restored books did not plainly have.

    Several sources may tell of one call. Each fills in what the others have left empty.
    """

    class Outcome(models.TextChoices):
        WAITING = "waiting"
        REBUILT = "rebuilt"
        KNOWN = "known", "The books needed no change"
        UNPROVED = "unproved", "It needs a person"

    id = IdField(prefix="rec", primary_key=True)
    acquirer = models.ForeignKey(Acquirer, models.PROTECT, db_index=False)
    source = models.CharField(help_text="What first told of it.")
    type = models.CharField(choices=CallType)
    hold_ref = models.CharField("hold's reference", null=True)
    reference = models.CharField(help_text="A refund's own. Otherwise the hold's.")
    occurrence = models.PositiveIntegerField(
        help_text="Among equal refunds, where a refund has no reference of its own."
    )
    amount = models.PositiveBigIntegerField()
    currency = models.CharField(max_length=3)
    occurred_at = models.DateTimeField()

    store = models.CharField("store, as stated", null=True)
    terminal = models.CharField("terminal, as stated", null=True)
    stated_payment_id = IdField("payment, as stated", null=True)
    stated_refund_id = IdField("refund, as stated", null=True)
    key_mark = IdField(null=True)
    bank_key = IdField(null=True)
    stan = models.PositiveIntegerField("STAN", null=True)
    tip = models.PositiveBigIntegerField(null=True)
    is_filed = models.BooleanField(default=False, help_text="One of Till's own files has it.")
    is_checkout = models.BooleanField(default=False)
    token = models.CharField(null=True)
    card_brand = models.CharField(null=True)
    card_last4 = models.CharField(max_length=4, null=True)
    approval_code = models.CharField(null=True)
    network_transaction_id = models.CharField(null=True)

    outcome = models.CharField(choices=Outcome, default=Outcome.WAITING)
    decided_at = models.DateTimeField(null=True)
    merchant = models.ForeignKey(
        Merchant, models.PROTECT, null=True, db_index=False, verbose_name="store"
    )
    payment = models.ForeignKey(Payment, models.PROTECT, null=True, related_name="records")
    attempt = models.ForeignKey(
        Attempt, models.PROTECT, null=True, db_index=False, related_name="+"
    )
    began_payment = models.BooleanField(
        default=False, help_text="The payment was made from it, and has no idempotency key."
    )
    repeated_at = models.DateTimeField(
        null=True, help_text="When a request came that repeated it, or may have."
    )

    class Meta:
        verbose_name = "acquirer's record"
        indexes = [
            models.Index(fields=["hold_ref"], name="records_by_hold"),
            models.Index(
                fields=["outcome"],
                name="undecided_records",
                condition=Q(outcome__in=["waiting", "unproved"]),
            ),
            *(
                models.Index(fields=[name], name=f"rebuilt_by_{name}", condition=IS_REBUILT_TAP)
                for name in ("key_mark", "bank_key", "token")
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                *("acquirer", "reference", "type", "amount", "occurrence"), name="record_kept_once"
            ),
            models.CheckConstraint(
                name="rebuilt_record_has_its_attempt",
                condition=~Q(outcome="rebuilt") | Q(attempt__isnull=False, payment__isnull=False),
            ),
            TenantAccess(name="record_tenant", privileges="SELECT, UPDATE (repeated_at)"),
        ]
        triggers = [
            triggers.never_deleted(),
            triggers.frozen("call_is_final", "acquirer_id", "type", "reference", "amount"),
            triggers.frozen(
                "rebuilt_once",
                "outcome",
                "payment_id",
                "attempt_id",
                once="OLD.outcome = 'rebuilt'",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.type} {self.reference}"
