"""What the books tell `till status`."""

from datetime import timedelta

from cryptography.fernet import Fernet
from django.test import Client

from acquirers.models import Acquirer
from core.db import restores
from merchants.models import User
from operations import heartbeats, status
from operations.models import AuditRun
from operations.tasks import pulse
from stack import processes
from tests.support.point_of_sale import ok
from worklist.exceptions import Finding, raise_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import Alert

LATTE = {"amount": 475, "currency": "USD", "payment_method": "tok_visa"}


def kinds(items):
    return [each["kind"] for each in items]


def test_each_queue_that_has_a_worker_is_watched():
    assert set(heartbeats.QUEUES) == set(processes.QUEUES)


def test_a_till_that_keeps_up_has_nothing_late_or_waiting(pos, clock):
    ok(pos.post("/v1/sales", **LATTE), 201)
    for queue in heartbeats.QUEUES:
        pulse(queue)

    found = status.read(now=clock.now())

    assert (found["late"], found["needs_a_person"], found["stalled_queues"]) == ([], [], [])
    assert not found["is_paused"]


def test_an_acquirer_that_gets_no_new_holds_needs_a_person(pos, clock):
    Acquirer.objects.filter(pk="harbor").update(skipped_until=clock.now())

    assert kinds(status.read(now=clock.now())["needs_a_person"]) == ["acquirer_failing"]


def test_lateness_is_found_with_no_worker_running_and_raises_no_alert(pos, clock):
    ok(pos.post("/v1/sales", **LATTE), 201)
    assert pos.post("/v1/holds", **LATTE | {"payment_method": "tok_lost_hold"}).status_code == 504
    AuditRun.objects.create(planned_for=clock.now(), due_at=clock.now())
    pulse("night")

    found = status.read(now=clock.now() + timedelta(days=4))

    assert kinds(found["late"]) == [
        *("unanswered_calls", "webhook_backlog", "sales_unsettled", "night_missed"),
        "audit_overdue",
    ]
    assert found["stalled_queues"] == ["night", "payments", "webhooks"]
    assert not Alert.objects.exists()


def test_what_needs_a_person_is_counted_and_leads_to_its_page(clock):
    finding = Finding(kind=ExceptionKind.REJECTED, subject_id="pay_1", occasion="", detail="")
    raise_exceptions([finding], now=clock.now())
    Alert.objects.create(kind="result_late", subject="part_1", raised_at=clock.now())
    staff = Client()
    staff.force_login(
        User.objects.create_superuser("ana"), "django.contrib.auth.backends.ModelBackend"
    )

    exceptions, alerts = status.read(now=clock.now())["needs_a_person"]

    assert exceptions["detail"] == "Open exceptions: 1 (1 rejected)"
    assert alerts["detail"] == "Open alerts: 1 (1 result_late)"
    for item in (exceptions, alerts):
        assert staff.get(item["page"]).context["cl"].result_count == 1


def test_without_the_keys_it_names_what_it_could_not_check(store, clock, settings):
    settings.ENCRYPTION_KEYS = [Fernet.generate_key().decode()]

    [unchecked] = status.read(now=clock.now())["needs_a_person"]

    assert "could not be checked: harbor, summit" in unchecked["detail"]
    assert not Alert.objects.exists()


def test_a_pause_is_reported(clock):
    restores.pause(by="ana", reason="A snapshot.")

    assert status.read(now=clock.now())["is_paused"]
