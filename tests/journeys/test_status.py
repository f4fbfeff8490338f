"""`till status`, from a second shell and from another machine."""

import json

import pytest

from sandbox.client import wait_for
from stack.home import Home
from stack.ports import free_port
from stack.postgres import Postgres
from tests.support.processes import Till

pytestmark = pytest.mark.xdist_group("whole stack")


def status_of(till):
    """Gives the exit status, the report, and each part's state."""
    done = till.run("status", "--json")
    assert done.stderr == ""
    report = json.loads(done.stdout)
    return done.returncode, report, {each["name"]: each["state"] for each in report["components"]}


def test_where_there_are_no_books_it_says_so_and_makes_none(tmp_path):
    done = Till(tmp_path / "data").run("status")

    assert (done.returncode, "holds no books" in done.stderr) == (1, True)
    assert list(tmp_path.iterdir()) == []


def test_a_database_that_does_not_answer_is_reported_as_stopped(tmp_path):
    till = Till(tmp_path / "data", DATABASE_URL=f"postgresql://127.0.0.1:{free_port()}/till")

    code, report, parts = status_of(till)

    assert (code, parts["database"], report["late"]) == (3, "stopped", None)
    assert "cannot be reached" in report["unread_because"]
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_it_follows_a_till_that_runs_needs_a_person_pauses_and_stops(tmp_path):
    till = Till(tmp_path / "data").with_a_head_start()
    second_shell = Till(till.home)
    with till.serving("up"), till.database() as connection:
        code, report, parts = status_of(second_shell)
        assert (code, report["state"], {*parts.values()}) == (0, "running", {"running"})

        connection.execute(
            "INSERT INTO worklist_alert (id, watcher, kind, subject, detail, raised_at)"
            " VALUES ('alr_1', 'test', 'result_late', 'part_1', '', now())"
        )
        done = second_shell.run("status")
        assert done.returncode == 4
        assert (
            f"Open alerts: 1 (1 result_late)\n    {till.url}/admin/worklist/alert/" in done.stdout
        )

        beats = "SELECT FROM operations_heartbeat"
        wait_for(lambda: connection.execute(beats).rowcount == 3, "each queue's pulse")
        (postgres := Postgres(Home(till.home))).find()
        elsewhere = Till(tmp_path / "elsewhere", DATABASE_URL=postgres.url)
        code, report, parts = status_of(elsewhere)
        assert (code, report["state"], parts.pop("web")) == (4, "running", "unknown")
        assert {*parts.values()} == {"running"}
        assert not elsewhere.home.exists()

        till.succeed("pause", "A snapshot.")
        done = second_shell.run("status")
        assert done.returncode == 3
        assert done.stdout.startswith("Till is running. It is paused after a restore")

    files = set(till.home.glob("*"))
    code, report, parts = status_of(second_shell)
    assert (code, report["state"], {*parts.values()}) == (3, "stopped", {"stopped"})
    assert report["needs_a_person"][0]["kind"] == "alerts"
    assert (set(till.home.glob("*")), till.survivors()) == (files, [])
