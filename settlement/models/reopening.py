"""How a line stood before it was reopened."""

from django.db import models

from core import triggers
from core.ids import IdField
from core.tenancy import TenantAccess
from ledger.models import Account
from merchants.models import Merchant
from settlement.models.part import Line


class Reopening(models.Model):
    """A line had settled or been written off, and awaits an answer again. This is how it stood."""

    merchant = models.ForeignKey(Merchant, models.PROTECT, db_index=False, verbose_name="store")
    line = models.ForeignKey(Line, models.PROTECT, related_name="reopenings")
    status = models.CharField(choices=Line.Status)
    amount_posted = models.PositiveBigIntegerField(null=True)
    fee_posted = models.BigIntegerField(null=True)
    difference_to = models.CharField(choices=Account, null=True)
    result_id = IdField(null=True, help_text="The result file that had answered it.")
    journal_id = IdField(db_index=True, help_text="The journal that had posted it.")

    reversal_id = IdField(unique=True, help_text="The journal that takes that posting back.")
    cause_id = IdField(help_text="A later result, an exception or a correction.")
    reopened_by = models.CharField()
    reopened_at = models.DateTimeField()
    reason = models.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint("line", "journal_id", name="posting_taken_back_once"),
            TenantAccess(name="reopening_tenant", privileges="SELECT"),
        ]
        triggers = [triggers.append_only()]

    def __str__(self) -> str:
        return f"Reopening of {self.line}"

    @property
    def currency(self) -> str:
        return self.line.currency
