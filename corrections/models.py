from django.db import models
from django.db.models import F, Q
from django_fsm import FSMField, FSMModelMixin, transition

from acquirers.models import Acquirer
from core import triggers
from core.ids import IdField
from core.tenancy import TenantAccess
from funding.models import BankEntry, Deposit
from ledger.models import Account
from merchants.models import Merchant, User
from payments.models import Payment
from worklist.models import WorkException


class CorrectionState(models.TextChoices):
    PROPOSED = "proposed", "Awaiting approval"
    APPROVED = "approved"
    DECLINED = "declined"


S = CorrectionState
# A reversal names exactly one of these: the record that shows the decision.
SUBJECTS = ("exception", "deposit", "bank_entry", "manual_journal")
JOURNAL_FIELDS = ("currency", "amount", "debit", "credit")


def _all_empty(*names: str) -> Q:
    return Q(**{f"{name}__isnull": True for name in names})


def _only(subject: str) -> Q:
    return ~_all_empty(subject) & _all_empty(*(each for each in SUBJECTS if each != subject))


class Correction(FSMModelMixin, models.Model):
    """One person's proposal to put the books right, and another's answer. It is never edited."""

    class Kind(models.TextChoices):
        MANUAL_JOURNAL = "manual_journal"
        REVERSAL = "reversal"

    State = CorrectionState

    id = IdField(prefix="cor", primary_key=True)
    kind = models.CharField(choices=Kind)
    state = FSMField(choices=CorrectionState, default=S.PROPOSED.value, protected=True)
    summary = models.TextField("what it does")
    reason = models.TextField()
    merchant = models.ForeignKey(
        Merchant, models.PROTECT, null=True, db_index=False, verbose_name="store"
    )
    payment = models.ForeignKey(Payment, models.PROTECT, null=True, related_name="corrections")

    acquirer = models.ForeignKey(Acquirer, models.PROTECT, null=True, db_index=False)
    currency = models.CharField(max_length=3, null=True)
    amount = models.PositiveBigIntegerField(null=True)
    debit = models.CharField(choices=Account, null=True)
    credit = models.CharField(choices=Account, null=True)

    exception = models.ForeignKey(WorkException, models.PROTECT, null=True)
    deposit = models.ForeignKey(Deposit, models.PROTECT, null=True, related_name="corrections")
    bank_entry = models.ForeignKey(BankEntry, models.PROTECT, null=True)
    manual_journal = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")

    proposed_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    proposed_at = models.DateTimeField()
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    decided_at = models.DateTimeField(null=True)

    class Meta:
        permissions = [("approve_correction", "Can approve another's correction")]
        constraints = [
            models.CheckConstraint(
                name="correction_is_whole",
                condition=Q(kind="manual_journal", amount__gt=0)
                & Q(**{f"{name}__isnull": False for name in JOURNAL_FIELDS})
                & _all_empty(*SUBJECTS)
                | Q(kind="reversal")
                & _all_empty(*JOURNAL_FIELDS)
                & Q(*map(_only, SUBJECTS), _connector=Q.OR),
            ),
            models.CheckConstraint(
                name="correction_takes_two",
                condition=~Q(state=S.APPROVED)
                | Q(decided_by__isnull=False) & ~Q(decided_by=F("proposed_by")),
            ),
            models.UniqueConstraint(
                fields=SUBJECTS,
                name="one_reversal_awaits_approval",
                condition=Q(kind="reversal", state=S.PROPOSED),
                nulls_distinct=False,
            ),
            TenantAccess(name="correction_tenant", privileges="SELECT"),
        ]
        triggers = [
            *triggers.legal_moves(),
            triggers.never_deleted(),
            triggers.frozen(
                "proposal_is_final",
                *("kind", "summary", "reason", "merchant_id", "payment_id", "acquirer_id"),
                *JOURNAL_FIELDS,
                *(f"{name}_id" for name in SUBJECTS),
                "proposed_by_id",
            ),
            triggers.frozen(
                "decided_once", "decided_by_id", "decided_at", once="OLD.state <> 'proposed'"
            ),
        ]

    def __str__(self) -> str:
        return self.id

    @transition(state, S.PROPOSED, S.APPROVED)
    def approve(self) -> None: ...

    @transition(state, S.PROPOSED, S.DECLINED)
    def decline(self) -> None: ...
