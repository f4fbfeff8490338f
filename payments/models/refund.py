"""A refund and its states."""

from typing import Any

import pgtrigger
from django.db import models
from django.db.models import F, Q
from django_fsm import FSMField, FSMModelMixin, transition

from core import triggers
from core.ids import IdField
from core.tenancy import TenantAccess
from merchants.models import Merchant, Terminal
from payments.models.payment import Payment, late_index


class RefundState(models.TextChoices):
    PENDING = "pending"
    FAILED = "failed"
    SUCCEEDED = "succeeded"
    SETTLING = "settling"
    SETTLED = "settled"


S = RefundState

# What a refund counts for in its payment's total.
AMOUNT_POSTED = models.F("amount") - models.F("amount_unposted")


def _within(limit: str, **when: Any) -> triggers.Guard:
    """A payment's refunds that have not failed stay within this expression of its columns."""
    return triggers.Guard(
        **when,
        when=pgtrigger.After,
        declare=[("most", "bigint")],
        func=f"""
            SELECT {limit} INTO most FROM payments_payment
            WHERE (id, merchant_id, currency) = (NEW.payment_id, NEW.merchant_id, NEW.currency)
            FOR NO KEY UPDATE;
            IF coalesce(most, 0) < (
                SELECT sum(amount - amount_unposted) FROM payments_refund
                WHERE payment_id = NEW.payment_id AND state <> 'failed'
            ) THEN
                {triggers.refuse("refunds exceed the capture")}
            END IF;
            RETURN NULL;
        """,
    )


def _was_written_off(refund: Any) -> bool:
    return refund.written_off_at is not None


class Refund(FSMModelMixin, models.Model):
    id = IdField(prefix="ref", primary_key=True)
    merchant = models.ForeignKey(Merchant, models.PROTECT, db_index=False, verbose_name="store")
    payment = models.ForeignKey(Payment, models.PROTECT, related_name="refunds")
    terminal = models.ForeignKey(Terminal, models.PROTECT, null=True, db_index=False)
    state = FSMField(choices=RefundState, default=S.PENDING.value, protected=True)
    currency = models.CharField(max_length=3)
    amount = models.PositiveBigIntegerField()
    amount_unposted = models.PositiveBigIntegerField(
        default=0,
        db_default=0,
        help_text="It has settled short by this much, which can be refunded anew.",
    )
    tip = models.PositiveBigIntegerField(help_text="The tip's share of the amount.")
    employee = models.CharField(null=True, help_text="As the register says.")
    given_by = models.CharField(null=True, help_text="The user or key that Till authenticated.")
    access_from = models.CharField(
        null=True, help_text="Who invited that user, or issued that key."
    )
    is_by_staff = models.BooleanField("by staff", default=False, db_default=False)
    reason = models.CharField(null=True)
    provider_ref = IdField(null=True, db_index=True)
    created_at = models.DateTimeField()
    refunded_at = models.DateTimeField(null=True)
    business_date = models.DateField(null=True)
    batch_part_id = IdField(null=True, db_index=True)
    written_off_at = models.DateTimeField(
        null=True, help_text="It failed because a person gave it up, or gave up its sale."
    )
    replaceable_after = models.PositiveIntegerField(
        "replaceable after attempt",
        null=True,
        help_text="The payment's last attempt when this first came short or was written off.",
    )

    class Meta:
        indexes = [
            models.Index(fields=["merchant", "created_at"], name="refunds_by_store"),
            late_index("late_refunds", "refunded_at"),
            models.Index(
                fields=["merchant", "business_date"],
                name="unfiled_refunds",
                condition=Q(state="succeeded"),
            ),
        ]
        constraints = [
            models.CheckConstraint(
                name="refund_covers_its_tip", condition=Q(amount__gt=0, tip__lte=F("amount"))
            ),
            models.CheckConstraint(
                name="refund_done_has_a_date",
                condition=Q(state__in=[S.PENDING, S.FAILED]) | Q(business_date__isnull=False),
            ),
            TenantAccess(name="refund_tenant", privileges="SELECT, INSERT, UPDATE"),
        ]
        triggers = [
            *triggers.legal_moves(),
            triggers.never_deleted(),
            triggers.frozen(
                "order_is_final", "id", "merchant_id", "payment_id", "currency", "amount", "tip"
            ),
            triggers.frozen("author_is_final", "given_by", "access_from", "is_by_staff"),
            triggers.frozen("dated_once", "business_date", once="OLD.business_date IS NOT NULL"),
            # Only the bank's own word can take an existing refund over, unless it is revived.
            _within(
                "amount_captured - amount_disputed - amount_unposted",
                name="within_capture",
                operation=pgtrigger.Insert,
            ),
            # One that the bank has made after all has happened, whatever was given since.
            _within(
                "amount_captured + (SELECT coalesce(sum(amount), 0) FROM payments_attempt"
                " WHERE (payment_id, raw_code) = (NEW.payment_id, 'refund_remade'))",
                name="revived_within_capture",
                operation=pgtrigger.UpdateOf("state"),
                condition=pgtrigger.Condition("OLD.state = 'failed' AND NEW.state <> 'failed'"),
            ),
        ]

    def __str__(self) -> str:
        return self.id

    @transition(state, S.PENDING, S.SUCCEEDED)
    def succeed(self) -> None: ...

    @transition(state, S.PENDING, S.FAILED)
    def fail(self) -> None: ...

    @transition(state, (S.SUCCEEDED, S.SETTLING, S.SETTLED), S.FAILED)
    def fail_late(self) -> None: ...

    @transition(state, S.SETTLING, S.SUCCEEDED)
    def send_again(self) -> None: ...

    @transition(state, S.SUCCEEDED, S.SETTLING)
    def file(self) -> None: ...

    @transition(state, S.SETTLING, S.SETTLED)
    def settle(self) -> None: ...

    @transition(state, S.SETTLED, S.SETTLING)
    def reopen(self) -> None: ...

    @transition(state, S.FAILED, S.SUCCEEDED, conditions=[_was_written_off])
    def revive(self) -> None:
        """Its write-off is reversed."""

    @transition(state, S.FAILED, S.SUCCEEDED)
    def remake(self) -> None:
        """The bank had failed it, and has made it after all."""

    @transition(state, S.FAILED, S.SETTLED)
    def remake_as_settled(self) -> None: ...
