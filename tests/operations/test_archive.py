"""What the archiver tells of itself reaches the alerts, `till status` and the metrics."""

import pytest

from operations import daily_audit, metrics, restores, status, tasks
from stack.archive.health import Health
from worklist.models import Alert

MINUTE, HOUR = 60, 3600


@pytest.fixture
def tell(settings, tmp_path, clock):
    """Its times are given as seconds ago."""
    settings.TILL_HOME = tmp_path
    (tmp_path / "wal").mkdir()

    def write(*, started=48 * HOUR, shipped=1, base=HOUR, **errors):
        now = clock.now().timestamp()
        Health("s3://till", now - started, now - shipped, base and now - base, **errors).write(
            tmp_path
        )

    return write


def open_alerts():
    tasks.watch()
    return list(Alert.objects.filter(cleared_at=None).values_list("kind", "subject"))


@pytest.mark.parametrize(
    ("health", "alerts"),
    [
        ({}, []),
        ({"shipped": 30, "log_error": "It is down."}, []),
        ({"shipped": 2 * MINUTE, "log_error": "It is down."}, [("archive_failing", "log")]),
        ({"base_error": "It is full."}, [("archive_failing", "base")]),
        ({"base": 27 * HOUR}, [("archive_behind", "base")]),
        ({"base": None}, [("archive_behind", "base")]),
        ({"base": 99 * HOUR, "started": MINUTE}, []),
    ],
    ids=str,
)
def test_only_trouble_that_lasts_raises_an_alert(tell, health, alerts):
    tell(**health)

    assert open_alerts() == alerts


def test_a_watcher_that_fails_stops_no_other(tell, monkeypatch, caplog):
    def fail(*, now):
        raise OSError("The files cannot be reached.")

    tell(base_error="It is full.")
    monkeypatch.setattr(daily_audit, "watch", fail)
    monkeypatch.setattr(restores, "watch", fail)

    assert open_alerts() == [("archive_failing", "base")]
    assert caplog.messages[0] == "operations.daily_audit.watch failed."
    assert caplog.messages[-1] == "operations.restores.watch failed."


def test_a_dead_archiver_is_reported_everywhere_until_it_is_back(tell, clock):
    assert (open_alerts(), b"till_archive" in metrics.exposition()) == ([], False)
    tell()
    clock.advance(minutes=6)

    assert open_alerts() == [("archive_behind", "log")]
    assert "archive_behind" in [each["kind"] for each in status.read(now=clock.now())["late"]]
    assert b"till_archive_lag_seconds 361." in metrics.exposition()
    tell()
    assert open_alerts() == []
