from datetime import time, timedelta

from django.contrib.auth.models import AbstractUser
from django.core.validators import MaxValueValidator, MinValueValidator, validate_slug
from django.db import models
from django.db.models.functions import Now

from core import triggers
from core.ids import IdField
from core.money import BASIS_POINTS, MAX_AMOUNT, about_dollars, currency_choices
from core.tenancy import TenantAccess
from merchants.time_zones import StoreZoneField

# A store that sets no limit of its own gets about this many US dollars, in its currency.
DEFAULT_DOLLARS = {
    "tip_limit_amount": 50,
    "max_amount": 10_000,
    "review_amount": 2500,
    "max_refunded": 10_000,
    "max_offline_amount": 200,
    "max_offline_total": 10_000,
}


def _limit(name: str, meaning: str) -> models.PositiveBigIntegerField[int | None, int | None]:
    help_text = f"{meaning} In minor units; empty means about ${DEFAULT_DOLLARS[name]:,}."
    return models.PositiveBigIntegerField(null=True, blank=True, help_text=help_text)


class Organisation(models.Model):
    id = IdField(prefix="org", primary_key=True)
    name = models.CharField(max_length=255)

    def __str__(self) -> str:
        return self.name


class Merchant(models.Model):
    """One store."""

    class Status(models.TextChoices):
        ACTIVE = "active"
        SUSPENDED = "suspended", "Suspended: takes no new holds"

    class Funding(models.TextChoices):
        DIRECT = "direct", "Direct: the acquirer pays the store"
        PLATFORM = "platform", "Platform: the operator is paid, and pays the store"

    class OnExpiry(models.TextChoices):
        RELEASE = "release", "Release the hold"
        CAPTURE = "capture", "Capture it, with any tip chosen on the reader"

    id = IdField(
        primary_key=True,
        validators=[validate_slug],
        help_text="As registers and bank files name the store, such as store_oakland_12.",
    )
    organisation = models.ForeignKey(Organisation, models.PROTECT, related_name="merchants")
    name = models.CharField(max_length=255)
    status = models.CharField(choices=Status, default=Status.ACTIVE)
    currency = models.CharField(max_length=3, choices=currency_choices)
    funding = models.CharField(choices=Funding, default=Funding.DIRECT)
    time_zone = StoreZoneField()
    cutoff = models.TimeField(
        default=time(22),
        help_text="When the business day ends. Before noon, it ends the day before.",
    )
    shard = models.PositiveSmallIntegerField(
        default=0, help_text="Stores with the same number share the night's files."
    )
    tip_limit_basis_points = models.PositiveIntegerField(
        default=5000, help_text="A tip is refused when it is above both this share of the base..."
    )
    tip_limit_amount = _limit("tip_limit_amount", "...and this amount.")
    hold_life = models.DurationField(
        default=timedelta(hours=8),
        validators=[MinValueValidator(timedelta(minutes=1))],
        help_text="How long a hold waits for its capture, as hours:minutes:seconds.",
    )
    on_expiry = models.CharField(choices=OnExpiry, default=OnExpiry.RELEASE)

    max_amount = _limit("max_amount", "A tap above this is blocked.")
    review_amount = _limit("review_amount", "A tap of this much is flagged for staff.")
    max_taps_per_card = models.PositiveIntegerField(default=30, help_text="In ten minutes.")
    max_refunds = models.PositiveIntegerField(default=100, help_text="Per terminal and hour.")
    max_refunded = _limit("max_refunded", "What a terminal may refund in an hour.")
    max_offline_amount = _limit("max_offline_amount", "For one offline sale.")
    max_offline_total = _limit("max_offline_total", "For the offline sales forwarded in 24 hours.")
    max_offline_age = models.DurationField(
        default=timedelta(days=3), help_text="How long a terminal may keep an offline sale."
    )
    chargeback_alert_basis_points = models.PositiveIntegerField(
        default=100,
        help_text="Alert when this share of a month's sales is charged back. 100 is 1%.",
    )

    class Meta:
        verbose_name = "store"
        constraints = [
            models.CheckConstraint(
                name="merchant_id_is_a_slug", condition=models.Q(id__regex=r"^[\w-]+$")
            ),
            models.CheckConstraint(
                name="platform_funding_has_a_payout_format",
                condition=models.Q(funding="direct") | models.Q(currency__in=["EUR", "USD"]),
                violation_error_message="Till can pay out only USD and EUR. Choose direct funding.",
            ),
            TenantAccess(name="merchant_tenant", privileges="SELECT", column="id"),
        ]
        triggers = [triggers.frozen("books_keep_their_meaning", "id", "currency", "funding")]

    def __str__(self) -> str:
        return self.name

    def limit(self, name: str) -> int:
        """One of the amounts in DEFAULT_DOLLARS, in minor units."""
        own: int | None = getattr(self, name)
        return about_dollars(DEFAULT_DOLLARS[name], self.currency) if own is None else own


class FeePlan(models.Model):
    """What a store pays on each capture, from one business date until the next plan's."""

    merchant = models.ForeignKey(Merchant, models.PROTECT, related_name="fee_plans", db_index=False)
    start_date = models.DateField()
    basis_points = models.PositiveIntegerField(
        validators=[MaxValueValidator(BASIS_POINTS)], help_text="200 is 2%."
    )
    fixed = models.PositiveBigIntegerField(
        validators=[MaxValueValidator(MAX_AMOUNT)], help_text="In minor units."
    )
    chargeback_fee = models.PositiveBigIntegerField(
        default=0, validators=[MaxValueValidator(MAX_AMOUNT)], help_text="For each that is lost."
    )
    tax_basis_points = models.PositiveIntegerField(
        default=0, validators=[MaxValueValidator(BASIS_POINTS)], help_text="Tax on the fee."
    )
    posted_at = models.DateTimeField(
        db_default=Now(),
        editable=False,
        help_text="By the journals' own clock. It prices no capture that came before this.",
    )

    class Meta:
        constraints = [
            models.UniqueConstraint("merchant", "start_date", name="one_fee_plan_per_date"),
            TenantAccess(name="fee_plan_tenant", privileges="SELECT"),
        ]
        triggers = [triggers.append_only()]

    def __str__(self) -> str:
        return f"Fees from {self.start_date}"


class Terminal(models.Model):
    id = IdField(prefix="term", primary_key=True)
    merchant = models.ForeignKey(Merchant, models.PROTECT, related_name="terminals")
    name = models.CharField(max_length=255)
    revoked_at = models.DateTimeField(
        null=True, editable=False, help_text="It takes no cards until it is issued a new key."
    )

    class Meta:
        permissions = [("revoke_terminal", "Can revoke a terminal's keys")]
        constraints = [TenantAccess(name="terminal_tenant", privileges="SELECT")]

    def __str__(self) -> str:
        return self.name


class ApiKey(models.Model):
    """A terminal's key or, with no terminal, the store's own. Closed to the tenant role."""

    id = IdField(prefix="key", primary_key=True)
    merchant = models.ForeignKey(Merchant, models.PROTECT, related_name="keys")
    terminal = models.ForeignKey(Terminal, models.PROTECT, null=True, related_name="keys")
    digest = IdField(unique=True)
    last4 = models.CharField("ends with", max_length=4)
    created_at = models.DateTimeField(db_default=Now())
    issued_by = models.CharField(null=True)
    revoked_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = "key"

    def __str__(self) -> str:
        return f"Key ending {self.last4}"


class User(AbstractUser):
    """Staff work in the back office. Anyone with a membership may use the portal."""


class Membership(models.Model):
    """A user's role at one store or, with no store, at all of an organisation's."""

    class Role(models.IntegerChoices):
        READ_ONLY = 1, "Read-only"
        MANAGER = 2, "Manager: also refunds and disputes"
        OWNER = 3, "Owner: also keys, webhooks and people"

    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    store = models.ForeignKey(Merchant, models.CASCADE, null=True, blank=True)
    organisation = models.ForeignKey(Organisation, models.CASCADE, null=True, blank=True)
    role = models.PositiveSmallIntegerField(choices=Role, default=Role.OWNER)
    invited_by = models.CharField(null=True, editable=False, help_text="Who gave them this role.")

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="member_of_one_thing",
                condition=models.Q(store=None) ^ models.Q(organisation=None),
                violation_error_message="Choose either a store or an organisation.",
            ),
            models.UniqueConstraint(
                fields=["user", "store", "organisation"], name="one_role_each", nulls_distinct=False
            ),
        ]

    def __str__(self) -> str:
        return f"{self.user} at {self.place}"

    @property
    def place(self) -> Merchant | Organisation:
        place = self.store or self.organisation
        assert place
        return place


class AccessNotice(models.Model):
    """An email that tells an owner who can now act for their store. It is written in the commit
    that changes the access, so that neither a crash nor a mail server can lose it."""

    recipient = models.CharField()
    text = models.TextField()
    created_at = models.DateTimeField(db_default=Now())
    tried_at = models.DateTimeField(null=True)
    sent_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["id"], name="unsent_notices", condition=models.Q(sent_at=None))
        ]
        triggers = [triggers.never_deleted()]

    def __str__(self) -> str:
        return f"Notice to {self.recipient}"
