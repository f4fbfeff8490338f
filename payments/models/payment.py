"""A payment, its states, and the moves between them."""

from datetime import timedelta
from typing import Any

from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Coalesce, NullIf
from django.db.models.lookups import GreaterThan
from django_fsm import FSMField, FSMModelMixin, transition

from acquirers.models import Acquirer
from acquirers.protocol import NextAction
from core import triggers
from core.ids import IdField
from core.tenancy import TenantAccess
from merchants.models import Merchant, Terminal


class PaymentState(models.TextChoices):
    CREATED = "created", "Waiting for the bank"
    PENDING = "pending", "Waiting for the customer"
    AUTHORIZED = "authorized", "On hold"
    FAILED = "failed", "Declined"
    CANCELLED = "cancelled"
    EXPIRED = "expired"
    CAPTURED = "captured", "Paid"
    SETTLING = "settling", "Sent to the bank"
    SETTLED = "settled"
    REFUNDED = "refunded"
    WRITTEN_OFF = "written_off"


S = PaymentState
ADOPTED_ONCE = "hold_adopted_once"
UNDECIDED = (S.CREATED, S.PENDING)
REFUNDABLE = (S.CAPTURED, S.SETTLING, S.SETTLED)
SOLD = (*REFUNDABLE, S.REFUNDED, S.WRITTEN_OFF)
UNUSUAL = [each.value for each in S if each not in REFUNDABLE]
SHOWN_AMOUNT = Coalesce(
    NullIf("amount_captured", 0), "amount", output_field=models.BigIntegerField()
)


def _rule(name: str, condition: Q) -> models.CheckConstraint:
    return models.CheckConstraint(name=name, condition=condition)


def _index(name: str, *fields: str, **where: Any) -> models.Index:
    return models.Index(fields=fields, name=name, condition=Q(**where))


# Few sales or refunds are confirmed more than this long after they began.
LATE = timedelta(days=30)


def late_index(name: str, confirmed_at: str) -> models.Index:
    """For the reports, which find all other sales and refunds by when they began."""
    is_late: GreaterThan[timedelta] = GreaterThan(F(confirmed_at) - F("created_at"), LATE)
    return models.Index(fields=["business_date"], name=name, condition=Q(is_late))


def _is_not_released(payment: Any) -> bool:
    return payment.release_began_at is None


class Payment(FSMModelMixin, models.Model):
    """One sale, from the tap on. Its row is the lock for everything that belongs to it."""

    class Kind(models.TextChoices):
        HOLD = "hold"
        SALE = "sale", "One-call sale"
        OFFLINE = "offline", "Offline sale"

    class EntryMode(models.TextChoices):
        CHIP = "chip"
        CONTACTLESS = "contactless"
        SWIPE = "swipe"
        KEYED = "keyed"

    class ReleaseReason(models.TextChoices):
        REQUESTED = "requested"
        ABANDONED = "abandoned", "No register came back for it"
        EXPIRED = "expired"
        RISK = "risk"
        NOT_AS_ORDERED = "not_as_ordered", "The reader did not hold what Till asked for"

    id = IdField(prefix="pay", primary_key=True)
    kind = models.CharField(choices=Kind, default=Kind.HOLD)
    merchant = models.ForeignKey(Merchant, models.PROTECT, db_index=False, verbose_name="store")
    terminal = models.ForeignKey(Terminal, models.PROTECT, null=True, db_index=False)
    acquirer = models.ForeignKey(Acquirer, models.PROTECT, db_index=False)
    state = FSMField(choices=PaymentState, default=S.CREATED.value, protected=True)
    reference = models.CharField(null=True)
    employee = models.CharField(null=True)

    currency = models.CharField(max_length=3)
    amount = models.PositiveBigIntegerField(help_text="As asked.")
    amount_base = models.PositiveBigIntegerField(default=0, help_text="Tips count from this.")
    amount_authorized = models.PositiveBigIntegerField(default=0)
    amount_captured = models.PositiveBigIntegerField(default=0)
    amount_refunded = models.PositiveBigIntegerField(default=0)
    amount_disputed = models.PositiveBigIntegerField(
        default=0, db_default=0, help_text="Charged back."
    )
    amount_disputed_extra = models.PositiveBigIntegerField(
        default=0,
        db_default=0,
        help_text="Of that, what no dispute explains, but staff have accepted from the payouts.",
    )
    amount_unposted = models.PositiveBigIntegerField(
        default=0,
        db_default=0,
        help_text="Of the capture, what the bank did not post.",
    )
    tip = models.PositiveBigIntegerField(default=0)
    fee = models.PositiveBigIntegerField(default=0)
    fee_tax = models.PositiveBigIntegerField(default=0)

    is_checkout = models.BooleanField(
        default=False, db_default=False, help_text="Till asked a reader to collect the card."
    )
    asks_for_tip = models.BooleanField(default=False, db_default=False)
    tip_on_reader = models.PositiveBigIntegerField(
        default=0, db_default=0, help_text="A capture takes it unless it is told otherwise."
    )
    next_action = models.CharField(choices=NextAction, null=True)

    token = models.CharField()
    adopts_token = models.BooleanField(
        default=False, db_default=False, help_text="The token is a hold that the reader placed."
    )
    card_token = models.CharField(
        null=True, help_text="For an adopted hold: its card's, by which a block knows that card."
    )
    allow_partial = models.BooleanField(default=False)
    card_brand = models.CharField(null=True)
    card_last4 = models.CharField(max_length=4, null=True)
    provider_ref = models.CharField(null=True, help_text="The bank's reference for the hold.")
    decline_code = models.CharField(null=True)
    approval_code = models.CharField(null=True)
    retrieval_reference = models.CharField(null=True)
    network_transaction_id = models.CharField(null=True, help_text="The card network's.")
    entry_mode = models.CharField(choices=EntryMode, null=True)
    application_id = models.CharField(null=True, help_text="The chip's.")

    created_at = models.DateTimeField()
    taken_at = models.DateTimeField(null=True, help_text="An offline sale's own time.")
    expires_at = models.DateTimeField(null=True)
    recover_at = models.DateTimeField(null=True, help_text="When recovery next looks at it.")
    needs_review = models.BooleanField(default=False)
    cancel_asked_at = models.DateTimeField(
        null=True,
        help_text="When the store first asked to cancel. Recovery makes a cancel that had to wait.",
    )
    release_began_at = models.DateTimeField(null=True)
    release_reason = models.CharField(choices=ReleaseReason, null=True)
    captured_at = models.DateTimeField(null=True)
    business_date = models.DateField(null=True)
    batch_part_id = IdField(null=True)
    settled_at = models.DateTimeField(null=True)
    written_off_at = models.DateTimeField(null=True)
    last_sequence = models.PositiveIntegerField(default=0, help_text="Of its webhook events.")

    class Meta:
        permissions = [("act_on_payment", "Can refund, cancel and check a payment")]
        indexes = [
            models.Index(fields=["merchant", "created_at", "id"], name="payments_by_store"),
            models.Index(fields=["token", "created_at"], name="payments_by_card"),
            models.Index(fields=["created_at", "id"], name="payments_by_time"),
            models.Index(SHOWN_AMOUNT, name="payments_by_amount"),
            _index("payments_by_reference", "reference", "merchant", reference__isnull=False),
            _index("payments_by_last4", "card_last4", card_last4__isnull=False),
            _index("payments_by_approval", "approval_code", approval_code__isnull=False),
            _index("unusual_payments", "state", "created_at", state__in=UNUSUAL),
            _index("offline_sales", "merchant", "created_at", kind="offline"),
            _index("payments_to_recover", "recover_at", recover_at__isnull=False),
            late_index("late_sales", "captured_at"),
            _index("payments_to_review", "id", needs_review=True),
            _index(
                "unfiled_sales",
                *("merchant", "acquirer", "business_date", "id"),
                business_date__isnull=False,
                batch_part_id=None,
            ),
            _index(
                "unsettled_sales",
                "acquirer",
                "provider_ref",
                captured_at__isnull=False,
                settled_at=None,
                written_off_at=None,
            ),
            _index("payments_by_provider_ref", "provider_ref", provider_ref__isnull=False),
            _index("sales_by_part", "batch_part_id", batch_part_id__isnull=False),
        ]
        constraints = [
            _rule("base_within_hold", Q(amount__gt=0, amount_base__lte=F("amount_authorized"))),
            _rule(
                "authorized_holds_money",
                Q(state__in=[*UNDECIDED, S.FAILED], amount_authorized=0)
                | Q(state=S.CANCELLED)
                | Q(state=S.EXPIRED, is_checkout=True)
                | Q(state__in=[S.AUTHORIZED, S.EXPIRED, *SOLD], amount_base__gt=0),
            ),
            _rule(
                "sold_exactly_when_captured",
                Q(
                    state__in=SOLD,
                    amount_captured__gt=0,
                    captured_at__isnull=False,
                    business_date__isnull=False,
                    release_began_at=None,
                )
                | ~Q(state__in=SOLD)
                & Q(amount_captured=0, captured_at=None, business_date=None, batch_part_id=None),
            ),
            _rule(
                "capture_is_base_and_tip",
                Q(tip__lte=F("amount_captured"), amount_captured__lte=F("amount_base") + F("tip")),
            ),
            _rule(
                "next_action_exactly_when_pending",
                Q(state=S.PENDING, next_action__isnull=False)
                | ~Q(state=S.PENDING) & Q(next_action=None),
            ),
            _rule("refunds_within_capture", Q(amount_refunded__lte=F("amount_captured"))),
            _rule(
                "refunded_exactly_when_in_full",
                Q(state=S.REFUNDED, amount_refunded=F("amount_captured"))
                | Q(state__in=REFUNDABLE, amount_refunded__lt=F("amount_captured"))
                | ~Q(state__in=[S.REFUNDED, *REFUNDABLE]),
            ),
            _rule("settling_is_in_a_part", ~Q(state=S.SETTLING, batch_part_id=None)),
            # Across stores, which may share one account at the bank.
            models.UniqueConstraint(
                fields=["token"],
                name=ADOPTED_ONCE,
                condition=Q(adopts_token=True) & ~Q(state=S.FAILED),
            ),
            TenantAccess(name="payment_tenant", privileges="SELECT, INSERT, UPDATE"),
        ]
        triggers = [
            *triggers.legal_moves(),
            triggers.never_deleted(),
            triggers.frozen("order_is_final", "id", "merchant_id", "currency", "amount"),
            # A checkout learns its card as it stops being pending.
            triggers.frozen("card_is_final", "token", once="OLD.state <> 'pending'"),
            triggers.frozen(
                "stays_with_its_acquirer", "acquirer_id", once="OLD.state <> 'created'"
            ),
            # Unless it turns out that the bank had captured the hold, and so cannot release it.
            triggers.frozen(
                "release_is_final",
                "release_began_at",
                once="OLD.release_began_at IS NOT NULL AND NEW.captured_at IS NULL",
            ),
            triggers.frozen(
                "capture_is_final",
                "amount_authorized",
                "amount_captured",
                "tip",
                "fee",
                "fee_tax",
                "captured_at",
                "business_date",
                once="OLD.captured_at IS NOT NULL",
            ),
        ]

    def __str__(self) -> str:
        return self.id

    @property
    def shown_amount(self) -> int:
        return self.amount_captured or self.amount

    @property
    def amount_paid(self) -> int:
        """The capture, less what the bank did not post of it or gave back beyond its refunds."""
        return self.amount_captured - self.amount_unposted

    @property
    def amount_as_held(self) -> int:
        return self.amount_base + self.tip_on_reader

    @staticmethod
    def charged() -> Q:
        """`is_charged`, as a filter."""
        return Q(captured_at__isnull=False, written_off_at=None)

    @property
    def is_charged(self) -> bool:
        """A sale that is written off keeps its `captured_at`, but the bank has not posted it."""
        return self.captured_at is not None and self.written_off_at is None

    @property
    def is_open(self) -> bool:
        """The bank may be holding money for it."""
        return self.state in (*UNDECIDED, S.AUTHORIZED)

    @property
    def is_cancel_asked(self) -> bool:
        """The store has asked Till to cancel, even if that still waits or a release had begun for
        another reason. It is also true once a cancel on the acquirer's site begins the release."""
        is_requested = self.release_reason == self.ReleaseReason.REQUESTED
        return is_requested or self.cancel_asked_at is not None

    @transition(state, S.CREATED, S.PENDING)
    def wait_for_customer(self) -> None: ...

    @transition(state, UNDECIDED, S.AUTHORIZED, conditions=[_is_not_released])
    def authorize(self) -> None: ...

    @transition(state, UNDECIDED, S.AUTHORIZED)
    def authorize_as_captured(self) -> None:
        """On its way to `captured`. A capture on the acquirer's own site overtakes a release."""

    @transition(state, UNDECIDED, S.FAILED)
    def fail(self) -> None: ...

    @transition(state, (*UNDECIDED, S.AUTHORIZED), S.CANCELLED)
    def cancel(self) -> None: ...

    @transition(state, (S.PENDING, S.AUTHORIZED), S.EXPIRED)
    def expire(self) -> None: ...

    @transition(state, S.AUTHORIZED, S.CAPTURED)
    def capture(self) -> None: ...

    @transition(state, S.CAPTURED, S.SETTLING)
    def file(self) -> None: ...

    @transition(state, (S.SETTLING, S.CAPTURED), S.SETTLED)
    def settle(self) -> None:
        """From `captured` where the acquirer settles by itself."""

    @transition(state, S.SETTLING, S.CAPTURED)
    def send_again(self) -> None: ...

    @transition(state, (S.SETTLED, S.WRITTEN_OFF), S.SETTLING)
    def reopen(self) -> None:
        """The bank has changed its answer, or a person's decision is reversed."""

    @transition(state, REFUNDABLE, S.WRITTEN_OFF)
    def write_off(self) -> None:
        """From `captured` or `settled` where a capture fails after it has succeeded."""

    @transition(state, (*REFUNDABLE, S.WRITTEN_OFF), S.REFUNDED)
    def refund_in_full(self) -> None:
        """From `written_off` where its failed capture is made after all."""

    # When a bank fails a refund late, or makes a failed capture after all, the payment goes back to
    # wherever its line has got to.
    @transition(state, (S.REFUNDED, S.WRITTEN_OFF), S.CAPTURED)
    def return_to_captured(self) -> None: ...

    @transition(state, S.REFUNDED, S.SETTLING)
    def return_to_settling(self) -> None: ...

    @transition(state, (S.REFUNDED, S.WRITTEN_OFF), S.SETTLED)
    def return_to_settled(self) -> None: ...


class Move(models.Model):
    """One change of a payment's state. For the night's moves, the line is the record instead."""

    merchant = models.ForeignKey(Merchant, models.PROTECT, db_index=False)
    payment = models.ForeignKey(Payment, models.PROTECT, related_name="moves")
    source = models.CharField("from", choices=PaymentState)
    target = models.CharField("to", choices=PaymentState)
    actor = models.CharField("by")
    moved_at = models.DateTimeField()

    class Meta:
        constraints = [TenantAccess(name="move_tenant", privileges="SELECT, INSERT")]
        triggers = [triggers.append_only()]

    def __str__(self) -> str:
        return f"{self.source} to {self.target}"
