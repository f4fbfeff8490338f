"""An acquirer's result files, their strays, and the write-offs that follow."""

from typing import Self

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import F, Q

from acquirers.models import Acquirer
from core import triggers
from core.db.jobs import Job, due_index
from core.ids import IdField
from ledger.models import Account
from merchants.models import Merchant, User
from settlement.models.channel import Channel
from settlement.models.part import Line, Part
from worklist.models import WorkException


class Inbox(Job):
    """The chore of asking one acquirer for its results. Stored permissions have this name."""

    acquirer = models.OneToOneField(Acquirer, models.CASCADE, primary_key=True)

    class Meta:
        verbose_name = "result poll"

    def __str__(self) -> str:
        return self.acquirer_id


class ResultFile(Job):
    """A file from an acquirer, kept as it came, whether or not it could be used.

    It is either the result of one part or, from a bank that settles by itself, a batch's report.
    A report that states its `payout` is a payout report, and lists all that moves money in it.
    """

    OWN_FORMAT = "own"

    id = IdField(prefix="res", primary_key=True)
    acquirer = models.ForeignKey(Acquirer, models.PROTECT, db_index=False)
    name = models.CharField(help_text="As its sender named it.")
    path = models.CharField()
    format = models.CharField(choices=[*Channel.Format.choices, (OWN_FORMAT, "The acquirer's own")])
    sha256 = models.CharField("SHA-256", db_index=True)
    received_at = models.DateTimeField()
    unanswered_calls = ArrayField(
        models.CharField(),
        default=list,
        db_default=[],
        help_text="A payout's: the attempts at its acquirer that had no answer when it came.",
    )
    refusal = models.CharField(null=True, help_text="Why it posts nothing.")

    file_id = IdField(null=True, help_text="The part that it answers, or the bank's own batch.")
    part = models.ForeignKey(Part, models.PROTECT, null=True, db_index=False)
    currency = models.CharField(max_length=3, null=True)
    closed_at = models.DateTimeField(null=True, help_text="When the bank closed its own batch.")
    paid_on = models.DateField(null=True, help_text="When the bank says that the money arrives.")
    other_fees = models.BigIntegerField(default=0, help_text="Withheld, but on none of its lines.")
    payout = models.BigIntegerField(null=True, help_text="What the bank statement must show.")
    bank_reference = models.CharField(
        blank=True, default="", db_default="", help_text="What it will quote."
    )
    paid_store = models.ForeignKey(
        Merchant,
        models.PROTECT,
        null=True,
        db_index=False,
        related_name="+",
        help_text="A direct store whose bank account the payout goes to. Empty: the operator's.",
    )
    sequence = models.PositiveIntegerField(null=True, help_text="Among the files of that id.")
    is_final = models.BooleanField(default=False)
    meaning = models.CharField(null=True, help_text="A digest that ignores layout and order.")
    lines_applied = models.PositiveIntegerField(default=0)
    applied_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [due_index("results_due")]
        constraints = [
            models.UniqueConstraint(
                fields=["acquirer", "file_id", "sequence"],
                name="result_applied_once",
                condition=Q(refusal=None),
            ),
        ]
        triggers = [
            triggers.never_deleted(),
            triggers.frozen("original_is_final", "acquirer_id", "path", "sha256", "refusal"),
            triggers.frozen("payout_is_final", "payout", "other_fees"),
        ]

    def __str__(self) -> str:
        return self.name

    def occasion(self, position: int) -> str:
        """That of an exception which this one of its lines raises."""
        return f"{self.id} {position}"

    def exceptions_of_lines(self) -> models.QuerySet[WorkException]:
        """Unlike the lines, these still name it once a later result has answered anew."""
        return WorkException.objects.filter(occasion__startswith=f"{self.id} ")


class StrayLine(models.Model):
    """A line of a result that matched none that we awaited. Nothing is posted for it.

    A rejection that our line took is kept here as well, if it names another amount than the line's.

    A stray keeps its match if the bank rejects it later, and our line may then match another.
    """

    result = models.ForeignKey(ResultFile, models.PROTECT, related_name="strays", db_index=False)
    position = models.PositiveIntegerField()
    kind = models.CharField(choices=Line.Kind)
    their_id = IdField()
    amount_posted = models.PositiveBigIntegerField(null=True, help_text="Empty if rejected.")
    fee_posted = models.BigIntegerField(null=True)
    amount_rejected = models.PositiveBigIntegerField(
        null=True, help_text="What a rejection names. It tells which posting is taken back."
    )
    matched_line = models.ForeignKey(Line, models.PROTECT, null=True)
    times_restored = models.PositiveSmallIntegerField(
        default=0, db_default=0, help_text="A line had given it up, and it proved to stand."
    )

    class Meta:
        constraints = [models.UniqueConstraint("result", "position", name="stray_kept_once")]
        triggers = [
            triggers.never_deleted(),
            triggers.frozen(
                "stray_is_final",
                *("result_id", "kind", "their_id"),
                *("amount_posted", "fee_posted", "amount_rejected"),
            ),
            triggers.frozen(
                "matched_once",
                "matched_line_id",
                once="OLD.matched_line_id IS NOT NULL AND NEW.matched_line_id IS NOT NULL",
            ),
        ]

    def __str__(self) -> str:
        return self.their_id

    @classmethod
    def raised_as(cls, exception: WorkException) -> Self:
        """The one that this `extra_theirs` is about."""
        result_id, position = exception.occasion.split()
        return cls.objects.get(result=result_id, position=int(position))

    @property
    def currency(self) -> str | None:
        return self.result.currency


class WriteOff(models.Model):
    """One person's proposal to give up what the bank did not post, and another's approval."""

    ACCOUNTS = [
        (Account.MERCHANT_PAYABLE.value, "The store bears it"),
        (Account.SETTLEMENT_LOSS.value, "The operator bears it"),
    ]

    id = IdField(prefix="wof", primary_key=True)
    exception = models.ForeignKey(WorkException, models.PROTECT, related_name="write_offs")
    currency = models.CharField(max_length=3)
    amount = models.BigIntegerField(help_text="What the bank has not posted.")
    account = models.CharField(choices=ACCOUNTS)
    reason = models.TextField()
    proposed_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    proposed_at = models.DateTimeField()
    approved_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    approved_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = "write-off"
        permissions = [("approve_writeoff", "Can approve another's write-off")]
        constraints = [
            models.CheckConstraint(name="takes_two", condition=~Q(approved_by=F("proposed_by"))),
            models.UniqueConstraint(
                fields=["exception"], name="approved_once", condition=Q(approved_at__isnull=False)
            ),
        ]
        triggers = [
            triggers.never_deleted(),
            triggers.frozen(
                "proposal_is_final", "exception_id", "amount", "account", "proposed_by_id"
            ),
        ]

    def __str__(self) -> str:
        return self.id
