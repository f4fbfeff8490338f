"""A store's funding terms, its deposits with their items, and its reserves."""

import holidays
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import F, Q
from django_fsm import FSMField, FSMModelMixin, transition

from acquirers.models import Acquirer
from core import triggers
from core.ids import IdField
from core.money import BASIS_POINTS
from core.tenancy import TenantAccess
from ledger.models import Journal
from merchants.models import Merchant

# What a deposit is made of. Each is signed by its effect on the deposit, so they simply add up.
COMPONENTS = (
    *("sales", "refunds", "fees", "tax", "chargebacks", "adjustments"),
    *("reserve_held", "reserve_released", "brought_forward"),
)


def countries() -> list[tuple[str, str]]:
    return [(code, code) for code in holidays.list_supported_countries(include_aliases=False)]


class Terms(models.Model):
    """When a store is paid, and what is held back. Without a row, the defaults hold."""

    class Tier(models.IntegerChoices):
        STANDARD = 2, "Standard: 2 bank days"
        ELEVATED = 4, "Elevated: 4 bank days"
        HIGH = 7, "High: 7 bank days"

    merchant = models.OneToOneField(Merchant, models.CASCADE, primary_key=True)
    country = models.CharField(
        choices=countries, blank=True, help_text="Whose bank holidays count. Empty: the currency's."
    )
    delay_days = models.PositiveSmallIntegerField("risk tier", choices=Tier, default=Tier.STANDARD)
    reserve_basis_points = models.PositiveIntegerField(
        default=0, validators=[MaxValueValidator(BASIS_POINTS)], help_text="Of sales. 600 is 6%."
    )
    reserve_days = models.PositiveSmallIntegerField(default=180, validators=[MinValueValidator(1)])

    class Meta:
        verbose_name = verbose_name_plural = "funding terms"

    def __str__(self) -> str:
        return f"Terms of {self.merchant_id}"

    @classmethod
    def of(cls, store: Merchant) -> "Terms":
        return cls.objects.filter(merchant=store).first() or cls(merchant=store)


class Breakdown(models.Model):
    merchant = models.ForeignKey(Merchant, models.PROTECT, db_index=False, verbose_name="store")
    acquirer = models.ForeignKey(
        Acquirer,
        models.PROTECT,
        null=True,
        db_index=False,
        help_text="Who pays. Empty: the operator.",
    )
    currency = models.CharField(max_length=3)
    sales = models.BigIntegerField(default=0)
    refunds = models.BigIntegerField(default=0)
    fees = models.BigIntegerField(default=0)
    tax = models.BigIntegerField(default=0)
    chargebacks = models.BigIntegerField(default=0)
    adjustments = models.BigIntegerField(default=0, help_text="Shortfalls and write-offs.")
    reserve_held = models.BigIntegerField(default=0)
    reserve_released = models.BigIntegerField(default=0)
    brought_forward = models.BigIntegerField(default=0, help_text="An earlier deposit, unpaid.")

    class Meta:
        abstract = True

    @property
    def net(self) -> int:
        return sum(getattr(self, name) for name in COMPONENTS)


class DepositState(models.TextChoices):
    DUE = "due"
    CARRIED = "carried", "Carried forward"
    SENT = "sent"
    PAID = "paid"
    RETURNED = "returned"


S = DepositState


class Deposit(FSMModelMixin, Breakdown):
    """What one payer owes one store on one funding day."""

    State = DepositState

    id = IdField(prefix="dep", primary_key=True)
    state = FSMField(choices=DepositState, default=S.DUE.value, protected=True)
    funding_date = models.DateField()
    number = models.PositiveIntegerField(
        default=0, db_default=0, help_text="Above 0, it pays part or all of an earlier deposit."
    )
    amount = models.BigIntegerField()
    amount_received = models.BigIntegerField(null=True, help_text="As the store's bank shows it.")
    confirmed_by = models.CharField(null=True, help_text="Who said that the acquirer had paid it.")
    created_at = models.DateTimeField()
    last_sequence = models.PositiveIntegerField(default=0, help_text="Of its webhook events.")

    class Meta:
        indexes = [models.Index(fields=["merchant"], name="deposits_due", condition=Q(state="due"))]
        constraints = [
            models.UniqueConstraint(
                fields=["merchant", "funding_date", "acquirer", "number"],
                name="one_deposit_a_day",
                nulls_distinct=False,
            ),
            models.CheckConstraint(
                name="deposit_adds_up",
                condition=Q(amount=sum(map(F, COMPONENTS[1:]), start=F(COMPONENTS[0]) + 0)),
            ),
            # An acquirer that states its payouts may debit the store's bank account.
            models.CheckConstraint(
                name="only_a_positive_deposit_is_paid_out",
                condition=Q(amount__gt=0)
                | Q(state__in=[S.DUE, S.CARRIED])
                | Q(state=S.PAID, acquirer__isnull=False),
            ),
            TenantAccess(name="deposit_tenant", privileges="SELECT"),
        ]
        triggers = [
            *triggers.legal_moves(),
            triggers.never_deleted(),
            triggers.frozen(
                "received_once", "amount_received", once="OLD.state = 'paid' AND NEW.state = 'paid'"
            ),
            triggers.frozen(
                "sums_are_final",
                *("merchant_id", "acquirer_id", "funding_date", "number", *COMPONENTS),
            ),
        ]

    def __str__(self) -> str:
        return self.id

    @transition(state, S.DUE, S.CARRIED)
    def carry_forward(self) -> None: ...

    @transition(state, S.DUE, S.SENT)
    def send(self) -> None: ...

    @transition(state, (S.DUE, S.SENT), S.PAID)
    def confirm(self) -> None: ...

    @transition(state, S.PAID, S.DUE)
    def unconfirm(self) -> None:
        """A person was wrong to say that the acquirer had paid it."""

    @transition(state, S.PAID, S.SENT)
    def unconfirm_payout(self) -> None:
        """A person was wrong to match its payout with an entry of the bank statement."""

    @transition(state, (S.SENT, S.PAID), S.RETURNED)
    def come_back(self) -> None: ...


class DepositItem(Breakdown):
    """Something that counts towards the store's first deposit on or after its date."""

    source_id = IdField(help_text="A journal, a reserve or a deposit.")
    journal = models.OneToOneField(Journal, models.PROTECT, null=True, related_name="deposit_item")
    reference = models.CharField(blank=True, help_text="The acquirer's: its batch or its case.")
    remittance = models.ForeignKey(
        "Expectation",
        models.PROTECT,
        null=True,
        help_text="How the acquirer pays the operator for it, or the payout that holds it.",
    )
    due_date = models.DateField()
    deposit = models.ForeignKey(Deposit, models.PROTECT, null=True, related_name="items")

    class Meta:
        indexes = [
            models.Index(
                fields=["merchant", "due_date"], name="items_owed", condition=Q(deposit=None)
            )
        ]
        constraints = [
            models.UniqueConstraint("merchant", "source_id", name="funded_once"),
            TenantAccess(name="deposit_item_tenant", privileges="SELECT"),
        ]
        triggers = [
            triggers.never_deleted(),
            triggers.frozen("sums_are_final", "merchant_id", "source_id", "due_date", *COMPONENTS),
            triggers.frozen("in_one_deposit", "deposit_id", once="OLD.deposit_id IS NOT NULL"),
        ]

    def __str__(self) -> str:
        return self.source_id

    @property
    def sales_paid(self) -> int:
        """Its sales, at what the store is paid for them. A line whose difference staff have
        decided has a journal to itself, so its adjustment is that sale's."""
        return self.sales + self.adjustments if self.sales and not self.refunds else self.sales


class Reserve(models.Model):
    id = IdField(prefix="rsv", primary_key=True)
    merchant = models.ForeignKey(Merchant, models.PROTECT, db_index=False, verbose_name="store")
    deposit = models.OneToOneField(Deposit, models.PROTECT)
    currency = models.CharField(max_length=3)
    amount = models.PositiveBigIntegerField()
    basis_points = models.PositiveIntegerField(
        null=True, help_text="The store's terms at the time. Stored format 1 did not keep them."
    )
    sales_held_before = models.PositiveBigIntegerField(
        null=True, help_text="Sales that bear none of it, as they replace others that bore one."
    )
    release_date = models.DateField()
    released_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(
                fields=["release_date"], name="reserves_held", condition=Q(released_at=None)
            )
        ]
        constraints = [TenantAccess(name="reserve_tenant", privileges="SELECT")]
        triggers = [
            triggers.never_deleted(),
            triggers.frozen(
                "amount_is_final", "amount", "basis_points", "sales_held_before", "release_date"
            ),
        ]

    def __str__(self) -> str:
        return self.id
