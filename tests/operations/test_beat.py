from datetime import timedelta

from django.utils import timezone
from django_celery_beat.models import PeriodicTask

from config import celery
from config.beat import Scheduler
from sandbox.client import wait_for


def test_ticks_go_on_after_a_fast_clock_is_corrected(monkeypatch):
    sent = []
    monkeypatch.setattr(Scheduler, "producer", None)
    monkeypatch.setattr(Scheduler, "apply_entry", lambda _, entry, **__: sent.append(entry.name))
    Scheduler(celery.app).close()
    PeriodicTask.objects.update(last_run_at=timezone.now() + timedelta(hours=2))

    beat = Scheduler(celery.app)
    wait_for(lambda: beat.tick() is not None and "recover payments" in sent, "a tick")
    beat.close()
