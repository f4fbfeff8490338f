"""How an acquirer takes files and gives results."""

from datetime import datetime, timedelta

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, RegexValidator
from django.db import models
from timezone_field import TimeZoneField

from acquirers.capabilities.payouts import reports_payouts
from acquirers.models import Acquirer
from core.encryption import EncryptedField
from core.money import BASIS_POINTS


class SftpAccess(models.Model):
    sftp_url = models.CharField(
        "SFTP URL",
        blank=True,
        validators=[RegexValidator(r"\Asftp://[^\s:@/]+@[^\s@/]+(/\S*)?\Z")],
        help_text="sftp://user@host:port/folder",
    )
    sftp_host_key = models.TextField(
        "SFTP host key",
        blank=True,
        validators=[RegexValidator(r"\A(ssh|ecdsa)-\S+ AAAA\S+")],
        help_text="As the bank publishes it: ssh-ed25519 AAAA... No other key is accepted.",
    )
    sftp_secret = EncryptedField("SFTP password or private key", blank=True)

    class Meta:
        abstract = True

    @property
    def uses_sftp(self) -> bool:
        return bool(self.sftp_url)

    def clean(self) -> None:
        if self.uses_sftp and not all((self.sftp_url, self.sftp_host_key, self.sftp_secret)):
            raise ValidationError(
                "SFTP needs its URL, its host key, and a password or private key."
            )


class Channel(SftpAccess):
    """How one acquirer takes the night's files. Without a row, the defaults hold."""

    class Transport(models.TextChoices):
        HTTP = "http", "HTTP, at the acquirer's URL"
        SFTP = "sftp", "SFTP"

    class Format(models.TextChoices):
        CSV = "csv", "CSV"
        FIXED_WIDTH = "txt", "Fixed width"

    acquirer = models.OneToOneField(Acquirer, models.CASCADE, primary_key=True)
    settles_itself = models.BooleanField(
        default=False, help_text="It takes no file, and sends a report when it closes a batch."
    )
    transport = models.CharField(choices=Transport, default=Transport.HTTP)
    format = models.CharField(choices=Format, default=Format.CSV)

    cutoff = models.TimeField(null=True, blank=True, help_text="Its daily deadline for files.")
    time_zone = TimeZoneField(default="UTC")
    receipt_within = models.DurationField(default=timedelta(hours=1))
    result_within = models.DurationField(default=timedelta(hours=24))
    pays_after_days = models.PositiveSmallIntegerField(
        default=1,
        validators=[MaxValueValidator(30)],
        help_text="Bank days until it pays the operator for a batch.",
    )
    fee_basis_points = models.PositiveIntegerField(
        default=0,
        validators=[MaxValueValidator(BASIS_POINTS)],
        help_text="What it keeps back from that payment. 150 is 1.5%.",
    )
    allows_rounding = models.BooleanField(
        default=False, help_text="A line that it posts one minor unit off still settles."
    )

    def __str__(self) -> str:
        return f"Files for {self.acquirer_id}"

    @classmethod
    def of(cls, acquirer: Acquirer) -> "Channel":
        channel = cls.objects.filter(acquirer=acquirer).first() or cls(acquirer=acquirer)
        channel.settles_itself |= reports_payouts(acquirer)
        return channel

    @property
    def uses_sftp(self) -> bool:
        return self.transport == self.Transport.SFTP

    def next_cutoff(self, after: datetime) -> datetime | None:
        if self.cutoff is None:
            return None
        today = after.astimezone(self.time_zone).date()
        days = (today + timedelta(days=count) for count in range(3))
        cutoffs = (datetime.combine(day, self.cutoff, self.time_zone) for day in days)
        return next(each for each in cutoffs if each.timestamp() > after.timestamp())
