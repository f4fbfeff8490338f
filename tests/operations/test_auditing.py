from django.core import mail

from core.db.sql import execute
from operations import daily_audit
from operations.models import AuditRun
from tests.support.books import guards_off
from tests.support.factories import UserFactory
from tests.support.roles import as_role
from worklist.models import Alert


def tick(clock, **duration):
    """Says whether the audit ran."""
    clock.advance(**duration)
    with as_role("till_night"):
        has_run = daily_audit.run_if_due(now=clock.now())
    with as_role("till_staff"):
        daily_audit.watch(now=clock.now())
    return has_run


def open_alerts():
    return list(Alert.objects.filter(cleared_at=None).values_list("kind", flat=True))


def test_the_audit_runs_once_a_day_with_the_nights_own_rights(pos, clock):
    pos.sold()

    assert [tick(clock, hours=hours) for hours in (0, 23, 1, 1)] == [True, False, True, False]
    assert list(AuditRun.objects.values_list("faults", "last_error")) == [("", "")] * 3
    assert open_alerts() == []


def test_a_failed_audit_is_mailed_with_the_record_and_clears_once_the_books_are_right(pos, clock):
    UserFactory(is_staff=True, email="finance@shop.example")
    payment_id = pos.sold()["payment_id"]
    with guards_off():
        execute("UPDATE ledger_entry SET amount = amount * 2")

    tick(clock, hours=0)

    assert (open_alerts(), payment_id in mail.outbox[0].body) == (["audit_failed"], True)
    with guards_off():
        execute("UPDATE ledger_entry SET amount = amount / 2")
    tick(clock, hours=1)
    assert open_alerts() == []


def test_an_audit_that_cannot_run_raises_an_alert(clock, monkeypatch):
    monkeypatch.setattr(daily_audit, "audit", lambda: 1 / 0)

    tick(clock, hours=0)
    tick(clock, hours=3)

    assert open_alerts() == ["audit_overdue"]
    assert "ZeroDivisionError" in Alert.objects.get().detail
