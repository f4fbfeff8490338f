"""The rows of a payout report that settle no line, and staff's decisions about them."""

from typing import Self

from django.db import models
from django.db.models import Q

from core import triggers
from core.ids import IdField
from ledger.models import Journal
from merchants.models import Merchant
from payments.models import Attempt, Payment, Refund
from settlement.models.result import ResultFile, StrayLine
from worklist.models import WorkException

IS_TAKEN_BACK = """NEW.status = 'unbooked' AND EXISTS (
    SELECT FROM ledger_journal JOIN ledger_reversal ON original_id = ledger_journal.id
    WHERE source_id = OLD.id AND kind = 'adjustment_cleared'
)"""


class Adjustment(models.Model):
    """A row of a payout report that settles no line, or the fees on another report's header. Its
    journals name it as their source."""

    class Kind(models.TextChoices):
        SALE = "sale", "Sale that has failed, or is unknown"
        REFUND = "refund", "Refund that has failed, or is unknown"
        CAPTURE_FAILURE = "capture_failure", "Failed sale, taken back"
        REFUND_FAILURE = "refund_failure", "Failed refund, given back"
        CHARGEBACK = "chargeback"
        FEE = "fee"
        RESERVE = "reserve"
        OTHER = "other"

    class Status(models.TextChoices):
        NEW = "new"
        POSTED = "posted"
        UNMATCHED = "unmatched"
        BOOKED = "booked", "Booked by a person"
        UNBOOKED = "unbooked", "Its booking is reversed, so it is an unknown line again"

    id = IdField(prefix="adj", primary_key=True)
    result = models.ForeignKey(
        ResultFile,
        models.PROTECT,
        related_name="adjustments",
        db_index=False,
        verbose_name="report",
    )
    position = models.PositiveIntegerField()
    kind = models.CharField(choices=Kind)
    reference = IdField(help_text="The acquirer's.")
    row_id = IdField(null=True, db_index=True, help_text="The same in any report that has the row.")
    original = models.ForeignKey(
        "self",
        models.PROTECT,
        null=True,
        db_index=False,
        related_name="+",
        help_text="The same row in an earlier report.",
    )
    description = models.CharField(blank=True, help_text="The acquirer's.")
    currency = models.CharField(max_length=3)
    amount = models.BigIntegerField(help_text="Before its fee. Money in is positive.")
    fee = models.BigIntegerField()

    status = models.CharField(choices=Status, default=Status.NEW)
    payment = models.ForeignKey(Payment, models.PROTECT, null=True, related_name="adjustments")
    refund = models.ForeignKey(Refund, models.PROTECT, null=True, db_index=False, related_name="+")
    earlier_journal = models.OneToOneField(
        Journal,
        models.PROTECT,
        null=True,
        help_text="One that had moved this amount to the receivable without waiting for a report.",
    )
    booked_to = models.ForeignKey(
        Merchant,
        models.PROTECT,
        null=True,
        db_index=False,
        related_name="+",
        help_text="The store to which a person gave it.",
    )
    explained_at = models.DateTimeField(
        null=True, help_text="When a dispute explained a row that a person had booked."
    )

    class Meta:
        indexes = [
            models.Index(
                fields=["status", "result"],
                name="adjustments_to_post",
                condition=Q(status__in=["new", "unmatched"]),
            )
        ]
        constraints = [models.UniqueConstraint("result", "position", name="adjustment_kept_once")]
        triggers = [
            triggers.never_deleted(),
            triggers.frozen(
                "row_is_final", "result_id", "kind", "reference", "currency", "amount", "fee"
            ),
            triggers.frozen(
                "posted_once",
                *("status", "payment_id", "refund_id", "earlier_journal_id", "booked_to_id"),
                once="OLD.status = 'posted' "
                "OR OLD.status = 'booked' AND NEW.status NOT IN ('unmatched', 'unbooked')",
                unless=IS_TAKEN_BACK,
            ),
        ]

    def __str__(self) -> str:
        return self.id

    @classmethod
    def of(cls, stray: StrayLine) -> Self:
        """Unsaved, unless it has been booked before. Once it is booked or posted, it stands for
        that line."""
        return cls.objects.filter(result=stray.result, position=stray.position).first() or cls(
            result=stray.result,
            position=stray.position,
            kind=stray.kind,
            reference=stray.their_id,
            currency=str(stray.currency),
            amount=(stray.amount_posted or 0) * (1 if stray.kind == cls.Kind.SALE else -1),
            fee=stray.fee_posted or 0,
        )

    @classmethod
    def standing(cls) -> models.QuerySet[Self]:
        """All but those that have become unknown lines again."""
        return cls.objects.exclude(status=cls.Status.UNBOOKED)

    @property
    def net(self) -> int:
        """What it adds to the payout."""
        return self.amount - self.fee


class Waiver(models.Model):
    """A person has accepted that payouts will not carry this much of what the books expected."""

    exception = models.OneToOneField(WorkException, models.PROTECT, primary_key=True)
    currency = models.CharField(max_length=3)
    amount = models.BigIntegerField(help_text="What the store loses by it.")

    class Meta:
        triggers = [triggers.append_only()]

    def __str__(self) -> str:
        return f"Waiver on {self.exception.subject_id}"


class Realignment(models.Model):
    """A person's decision about a payout, or the reversal of that decision, has failed or
    remade a sale or refund. This is how it stood afterwards."""

    exception = models.ForeignKey(WorkException, models.PROTECT, related_name="realignments")
    call = models.ForeignKey(Attempt, models.PROTECT, related_name="+")
    has_failed = models.BooleanField()
    times_remade = models.PositiveSmallIntegerField()

    class Meta:
        triggers = [triggers.append_only()]

    def __str__(self) -> str:
        return f"Realignment of {self.call.source_id}"
