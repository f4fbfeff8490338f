"""Blocked cards, and what the risk rules have decided."""

from django.core.exceptions import ValidationError
from django.db import models
from django.db.models.functions import Now

from core import triggers
from core.tenancy import TenantAccess
from merchants.models import Merchant
from payments.models.payment import Payment
from pci.card_numbers import holds_card_number


class BlockedToken(models.Model):
    merchant = models.ForeignKey(
        Merchant,
        models.PROTECT,
        null=True,
        blank=True,
        db_index=False,
        verbose_name="store",
        help_text="Empty means every store.",
    )
    token = models.CharField(max_length=255, db_index=True)
    reason = models.CharField(max_length=255)
    created_at = models.DateTimeField(db_default=Now(), editable=False)

    class Meta:
        constraints = [TenantAccess(name="blocked_token_tenant", privileges="SELECT", shared=True)]

    def __str__(self) -> str:
        return self.reason

    def clean(self) -> None:
        if holds_card_number(f"{self.token} and {self.reason}"):
            raise ValidationError("Till takes a token, never a card number.")


class RiskDecision(models.Model):
    class Action(models.TextChoices):
        BLOCKED = "blocked"
        RELEASED = "released"
        FLAGGED = "flagged"

    merchant = models.ForeignKey(Merchant, models.PROTECT, db_index=False, verbose_name="store")
    payment = models.ForeignKey(Payment, models.PROTECT, related_name="risk_decisions")
    rule = models.CharField()
    action = models.CharField(choices=Action)
    detail = models.CharField()
    decided_at = models.DateTimeField()

    class Meta:
        constraints = [TenantAccess(name="risk_decision_tenant", privileges="SELECT, INSERT")]
        triggers = [triggers.append_only()]

    def __str__(self) -> str:
        return f"{self.rule}: {self.action}"
