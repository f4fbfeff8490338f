from django.db import models
from django.db.models.functions import Now

from core import triggers
from core.ids import IdField
from core.tenancy import TenantAccess


class SentForm(models.Model):
    token = models.CharField(primary_key=True)
    sent_at = models.DateTimeField(db_default=Now())

    def __str__(self) -> str:
        return self.token


class Lineage(models.Model):
    """A copy of the database that is known to be whole. The latest row names the one in use."""

    copy = models.CharField()
    vouched_for_by = models.CharField()
    reason = models.TextField()
    created_at = models.DateTimeField(db_default=Now())

    class Meta:
        constraints = [TenantAccess(name="lineage_tenant", privileges="SELECT", column=None)]
        triggers = [triggers.append_only()]

    def __str__(self) -> str:
        return self.copy


class Restriction(models.Model):
    """A right that someone has taken away, or has given back. `core.witness` stores each."""

    id = IdField(prefix="rst", primary_key=True)
    kind = models.CharField()
    subject_id = models.CharField()
    is_lifted = models.BooleanField()
    facts = models.JSONField()
    is_stored = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(
                fields=["id"], name="unstored_restrictions", condition=models.Q(is_stored=False)
            )
        ]
        triggers = [triggers.never_deleted()]

    def __str__(self) -> str:
        return f"{self.kind}: {self.subject_id}"
