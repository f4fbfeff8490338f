import ssl
from datetime import datetime, timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator, URLValidator, validate_slug
from django.db import models
from django.db.models import Q

from acquirers import registry, tokens
from acquirers.connectors import tls
from core.encryption import EncryptedField
from core.ids import IdField
from core.money import BASIS_POINTS
from core.tenancy import TenantAccess
from merchants.models import Merchant, Terminal


class Acquirer(models.Model):
    """A bank that pays stores, and how Till reaches it."""

    id = IdField(primary_key=True, validators=[validate_slug])
    name = models.CharField(max_length=255)
    connector = models.CharField(choices=registry.choices, default="http")
    url = models.CharField(
        "URL", max_length=2000, blank=True, validators=[URLValidator(["http", "https"])]
    )
    options = models.JSONField(default=dict, blank=True, help_text="The connector's. No secrets.")
    secret = EncryptedField(blank=True)
    webhook_secret = EncryptedField(blank=True, help_text="With which it signs what it tells Till.")
    webhook_password = EncryptedField(
        blank=True, help_text="For events that it does not sign, but sends with a password."
    )
    report_secret = EncryptedField(
        blank=True, help_text="With which Till fetches its reports, if the secret cannot."
    )
    tls_trusted = models.TextField(
        "trusted certificates", blank=True, help_text="PEM. If empty, the system's are trusted."
    )
    tls_identity = EncryptedField(
        "client certificate", blank=True, help_text="For mutual TLS: PEM, with its private key."
    )
    token_formats = models.CharField(
        max_length=255,
        blank=True,
        db_default="",
        default="",
        validators=[tokens.validate_token_formats],
        help_text="Only if its tokens look like card numbers. # is any digit: 489537##########.",
    )
    overcapture_basis_points = models.PositiveIntegerField(
        default=2000,
        validators=[MaxValueValidator(BASIS_POINTS)],
        help_text="How far a capture may exceed its hold without an increment. 2000 is 20%.",
    )
    longest_hold_life = models.DurationField(default=timedelta(days=5))
    max_calls_in_flight = models.PositiveIntegerField(
        default=250,
        validators=[MinValueValidator(1)],
        help_text="From readers, on each web machine. Past this, they get 503 at once.",
    )

    bars_cancelled_keys = models.BooleanField(
        default=False, help_text="It refuses an authorization that arrives after its own cancel."
    )
    remembers_declines = models.BooleanField(
        default=True, help_text="A key that it has declined stays declined."
    )
    reverses = models.BooleanField(
        default=False, help_text="An unanswered authorization is reversed, and never repeated."
    )
    longest_delay = models.DurationField(
        default=timedelta(minutes=5), help_text="How late a request can still reach it."
    )
    key_retention = models.DurationField(
        default=timedelta(hours=24),
        help_text="How long it knows a key. After that, none is resent.",
    )

    skipped_until = models.DateTimeField(
        null=True, editable=False, help_text="Set while it fails too often to be given new holds."
    )

    unknown_until = models.DateTimeField(
        null=True,
        editable=False,
        help_text="After a restore: its calls up to then are not known.",
    )

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="unknown_holds_can_be_released",
                condition=Q(bars_cancelled_keys=True)
                | Q(remembers_declines=True)
                | Q(reverses=True),
                violation_error_message=(
                    "Till cannot safely release an unanswered hold unless the bank bars cancelled "
                    "keys, remembers declines or takes reversals."
                ),
            ),
            models.CheckConstraint(
                name="acquirer_id_is_a_slug", condition=models.Q(id__regex=r"^[\w-]+$")
            ),
            TenantAccess(name="acquirer_tenant", privileges="SELECT", column=None),
        ]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        vars(self).update(registry.connector_class(self.connector).traits)
        super().save(*args, **kwargs)

    def clean(self) -> None:
        try:
            self.tls_context()
        except (ssl.SSLError, ValueError, TypeError):
            raise ValidationError("A certificate or key is not PEM, or has a password.") from None
        if not isinstance(self.options, dict):
            raise ValidationError({"options": "A JSON object is required."})
        registry.connector_class(self.connector)(self)

    @property
    def is_traced(self) -> bool:
        return bool(registry.connector_class(self.connector).is_traced)

    def tls_context(self) -> ssl.SSLContext:
        return tls.client_context(self.tls_trusted, self.tls_identity)

    def tolerates(self, *, capture: int, on_hold: int) -> bool:
        return capture * BASIS_POINTS <= on_hold * (BASIS_POINTS + self.overcapture_basis_points)


class Route(models.Model):
    """Where a store's new holds go."""

    merchant = models.OneToOneField(Merchant, models.PROTECT, primary_key=True)
    primary = models.ForeignKey(Acquirer, models.PROTECT, related_name="+")
    backup = models.ForeignKey(
        Acquirer,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        help_text="Only one that accepts the same tokens as the primary.",
    )

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="backup_is_another_acquirer",
                condition=~Q(backup=models.F("primary")),
                violation_error_message="The backup must be another acquirer.",
            ),
            TenantAccess(name="route_tenant", privileges="SELECT"),
        ]

    def __str__(self) -> str:
        return f"{self.merchant_id} to {self.primary_id}"

    def includes(self, acquirer_id: str) -> bool:
        return acquirer_id in (self.primary_id, self.backup_id)

    def declares_token(self, text: str) -> bool:
        acquirers = filter(None, (self.primary, self.backup))
        return any(tokens.fits(text, each.token_formats) for each in acquirers)

    def available(self, now: datetime) -> list[Acquirer]:
        """In the order in which to try them."""
        acquirers = filter(None, (self.primary, self.backup))
        return [each for each in acquirers if not each.skipped_until or each.skipped_until <= now]


class Reader(models.Model):
    """One of an acquirer's card readers, paired with the terminal whose checkouts it collects."""

    terminal = models.OneToOneField(Terminal, models.PROTECT, primary_key=True)
    merchant = models.ForeignKey(Merchant, models.PROTECT, verbose_name="store")
    acquirer = models.ForeignKey(Acquirer, models.PROTECT, db_index=False)
    reference = models.CharField(help_text="The acquirer's id for it.")
    label = models.CharField(blank=True)
    paired_by = models.CharField()
    paired_at = models.DateTimeField()

    class Meta:
        constraints = [
            # Across stores, which may share one account at the acquirer.
            models.UniqueConstraint("acquirer", "reference", name="reader_paired_once"),
            TenantAccess(name="reader_tenant", privileges="SELECT"),
        ]

    def __str__(self) -> str:
        return self.label or self.reference


class Tally(models.Model):
    """One second's calls to an acquirer, from all processes."""

    acquirer = models.ForeignKey(Acquirer, models.CASCADE, db_index=False)
    second = models.DateTimeField()
    calls = models.PositiveIntegerField()
    failures = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint("acquirer", "second", name="one_tally_a_second")]

    def __str__(self) -> str:
        return f"{self.failures} of {self.calls} failed"
