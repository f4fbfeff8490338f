from datetime import timedelta

from django.db import models
from django.db.models import Func, Q, Value

from core import triggers
from core.ids import IdField
from core.tenancy import TenantAccess
from merchants.models import Merchant, User
from worklist.kinds import exception_title

DUE_WITHIN = timedelta(hours=24)


class WorkException(models.Model):
    """Something that disagrees with the books and that no machine may settle."""

    class Severity(models.TextChoices):
        NORMAL = "normal"
        HIGH = "high"

    id = IdField(prefix="exc", primary_key=True)
    number = models.BigIntegerField(
        db_default=Func(Value("exception_numbers"), function="nextval"),
        help_text="A later one has a higher number, whatever the clock has done.",
    )
    merchant = models.ForeignKey(
        Merchant, models.PROTECT, null=True, db_index=False, verbose_name="store"
    )
    kind = models.CharField()
    severity = models.CharField(choices=Severity, default=Severity.NORMAL)
    subject_id = IdField(db_index=True, help_text="The payment, refund, part or file.")
    occasion = models.CharField(help_text="What raised it. One occasion raises it once.")
    round = models.PositiveSmallIntegerField(
        default=1, db_default=1, help_text="It is raised anew when its decision is reversed."
    )
    detail = models.TextField()
    amount_posted = models.PositiveBigIntegerField(
        null=True, help_text="For a mismatch: the bank's amount, which it may have corrected since."
    )
    owner = models.ForeignKey(
        User,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        limit_choices_to={"is_staff": True},
    )
    raised_at = models.DateTimeField()
    due_at = models.DateTimeField()
    resolved_at = models.DateTimeField(null=True)
    resolved_by = models.CharField(null=True)
    resolution = models.TextField(null=True)
    is_resolved_by_till = models.BooleanField(default=False, db_default=False)

    class Meta:
        verbose_name = "exception"
        permissions = [("resolve_workexception", "Can resolve exceptions")]
        indexes = [
            models.Index(fields=["due_at"], name="open_exceptions", condition=Q(resolved_at=None))
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["merchant", "kind", "subject_id", "occasion", "round"],
                name="exception_raised_once",
                nulls_distinct=False,
            ),
            TenantAccess(name="exception_tenant", privileges="SELECT, INSERT"),
        ]
        triggers = [
            triggers.never_deleted(),
            triggers.frozen("finding_is_final", "number", "merchant_id", "amount_posted"),
            triggers.frozen(
                "resolved_once",
                *("resolved_at", "resolved_by", "resolution", "is_resolved_by_till"),
                once="OLD.resolved_at IS NOT NULL",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.kind}: {self.subject_id}"

    def get_kind_display(self) -> str:
        return exception_title(self.kind)


class Note(models.Model):
    exception = models.ForeignKey(WorkException, models.PROTECT, related_name="notes")
    author = models.CharField()
    text = models.TextField()
    written_at = models.DateTimeField()

    class Meta:
        triggers = [triggers.append_only()]

    def __str__(self) -> str:
        return f"Note by {self.author}"


class Alert(models.Model):
    """Something is late. It asks a person to look, and changes nothing in the books."""

    id = IdField(prefix="alr", primary_key=True)
    watcher = models.CharField(help_text="What raised it, and will clear it.")
    kind = models.CharField()
    subject = models.CharField()
    detail = models.TextField()
    raised_at = models.DateTimeField()
    emailed_at = models.DateTimeField(null=True)
    cleared_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["kind", "subject"], name="one_open_alert", condition=Q(cleared_at=None)
            )
        ]

    def __str__(self) -> str:
        return f"{self.kind}: {self.subject}"
