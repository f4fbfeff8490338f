"""A change to an acquirer's settings is kept, emailed to the staff and checked afterwards.

It does not wait for approval, because a key that has leaked or expired must be replaced at once.
"""

from datetime import datetime
from typing import NamedTuple

from django.db.models import Model, Q

from core.encryption import EncryptedField
from worklist.alerts import AlertCause, set_alerts
from worklist.exceptions import Finding, raise_exceptions
from worklist.kinds import AlertKind, ExceptionKind, Watcher
from worklist.models import Alert, WorkException

KIND = ExceptionKind.ACQUIRER_CHANGED


class Setting(NamedTuple):
    value: str
    is_secret: bool

    def __str__(self) -> str:
        if not self.value:
            return "empty"
        return "a secret" if self.is_secret else f'"{self.value}"'


Settings = dict[str, Setting]


def settings_of(*records: Model) -> Settings:
    return {
        str(field.verbose_name): Setting(
            _as_text(field.value_from_object(record)), isinstance(field, EncryptedField)
        )
        for record in records
        for field in record._meta.fields
        if field.editable and not field.primary_key
    }


def _as_text(value: object) -> str:
    """A form trims a key or a certificate, and changes its line ends. That is no change."""
    return "" if value is None else " ".join(str(value).strip().splitlines())


def record_settings_change(
    acquirer_id: str, old: Settings | None, new: Settings, *, by: str, now: datetime
) -> None:
    """Requires the transaction that saves the change. A new acquirer has no old settings."""
    if old is None:
        lines = [f"{name}: {each}" for name, each in new.items() if each.value]
    else:
        lines = [_change(name, old[name], each) for name, each in new.items() if each != old[name]]
    if not lines:
        return
    verb = "added" if old is None else "changed"
    finding = Finding(
        kind=KIND,
        subject_id=acquirer_id,
        occasion=now.isoformat(),
        detail=f"{by} {verb} the acquirer {acquirer_id}. {'; '.join(lines)}.",
        severity=WorkException.Severity.HIGH,
    )
    raise_exceptions([finding], now=now)


def _change(name: str, old: Setting, new: Setting) -> str:
    if new.is_secret and old.value and new.value:
        return f"{name} was replaced"
    return f"{name} was {old}, and is now {new}"


def alert_staff(*, now: datetime) -> None:
    """Opens a transaction. A change is emailed even if its exception has been closed already."""
    emailed = (
        Alert.objects.filter(kind=AlertKind.ACQUIRER_CHANGED)
        .exclude(emailed_at=None)
        .values_list("subject", flat=True)
    )
    changes = WorkException.objects.filter(
        Q(resolved_at=None) | ~Q(pk__in=list(emailed)), kind=KIND, merchant=None
    )
    set_alerts(
        [AlertCause(AlertKind.ACQUIRER_CHANGED, each.pk, each.detail) for each in changes],
        watcher=Watcher.ACQUIRERS,
        now=now,
    )
