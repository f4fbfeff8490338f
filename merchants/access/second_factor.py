"""An authenticator app, with recovery codes. django-otp's own devices keep both in clear."""

from base64 import b32encode
from textwrap import wrap
from typing import Any
from urllib.parse import quote

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.postgres.fields import ArrayField
from django.contrib.sessions.models import Session
from django.db import models, transaction
from django.utils.crypto import get_random_string
from django_otp.models import Device  # type: ignore[import-untyped]
from django_otp.oath import TOTP  # type: ignore[import-untyped]
from django_otp.util import random_hex  # type: ignore[import-untyped]

from core.encryption import EncryptedField, digest
from merchants.models import User

RECOVERY_CODES = 10
# Sixteen of these are too many to guess, even for someone who has the digests.
LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"


class SecondFactor(Device):  # type: ignore[misc]
    user: Any = models.ForeignKey(User, models.CASCADE, related_name="+")
    key = EncryptedField(default=random_hex)
    last_step: Any = models.BigIntegerField(default=-1, help_text="No code works twice.")
    recovery_digests: Any = ArrayField(models.CharField(), default=list)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["user"], name="one_second_factor_each"),
        ]

    @property
    def secret(self) -> str:
        return b32encode(bytes.fromhex(self.key)).decode()

    @property
    def config_url(self) -> str:
        return f"otpauth://totp/Till:{quote(self.user.username)}?secret={self.secret}&issuer=Till"

    def verify_token(self, token: str) -> bool:
        """Requires the row's lock. It spends the code, whether the app's or a recovery code."""
        token, totp = "".join(token.lower().replace("-", "").split()), TOTP(bytes.fromhex(self.key))
        if token.isdecimal() and totp.verify(int(token), tolerance=1, min_t=self.last_step + 1):
            self.last_step = totp.t()
        elif digest(token) in self.recovery_digests:
            self.recovery_digests.remove(digest(token))
        else:
            return False
        self.save()
        return True

    def issue_recovery_codes(self) -> list[str]:
        """They replace any earlier ones, and complete an enrolment."""
        codes = [get_random_string(16, LETTERS) for _ in range(RECOVERY_CODES)]
        self.recovery_digests, self.confirmed = [digest(each) for each in codes], True
        self.save()
        return ["-".join(wrap(each, 4)) for each in codes]


def is_compulsory(user: User) -> bool:
    return user.is_staff and settings.STAFF_NEED_SECOND_FACTOR


def is_enrolled(user: User) -> bool:
    return bool(SecondFactor.objects.filter(user=user, confirmed=True).exists())


def reset(user: User) -> None:
    """Opens a transaction. It ends their sessions, lest whoever has the lost phone enrol anew."""
    with transaction.atomic():
        SecondFactor.objects.filter(user=user).delete()
        for session in Session.objects.iterator():
            if session.get_decoded().get(SESSION_KEY) == str(user.pk):
                session.delete()
