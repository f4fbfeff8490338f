"""Whatever dies comes back, however long it takes, and takes nothing else with it."""

import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import psycopg
import pytest
from django.test import Client
from django.utils import timezone

from operations.models import Heartbeat
from operations.tasks import pulse
from sandbox.client import wait_for
from stack import processes
from stack.home import Home
from stack.ports import is_listening
from stack.postgres import Postgres
from stack.supervisor import Supervisor

ENDLESS = "DO $$ BEGIN LOOP END LOOP; END $$"


@pytest.fixture
def postgres(tmp_path):
    postgres = Postgres(Home(tmp_path / "data"))
    with postgres.running():
        yield postgres


def ask(postgres, query):
    with psycopg.connect(postgres.url, options="-c statement_timeout=5min") as connection:
        return connection.execute(query).fetchall()


@pytest.mark.slow
def test_postgres_comes_back_after_sigkill_during_an_endless_query(postgres):
    running = f"SELECT FROM pg_stat_activity WHERE query = '{ENDLESS}'"
    with ThreadPoolExecutor() as pool:
        query = pool.submit(ask, postgres, ENDLESS)
        wait_for(lambda: ask(postgres, running), "the query")

        os.kill(int((postgres.data / "postmaster.pid").read_text().split()[0]), signal.SIGKILL)
        wait_for(lambda: not is_listening(postgres.port), "its death")
        wait_for(lambda: postgres.revive() or is_listening(postgres.port), "PostgreSQL")

        assert isinstance(query.exception(), psycopg.OperationalError)
    assert ask(postgres, "SELECT 1") == [(1,)]


@pytest.mark.slow
def test_postgres_is_tried_until_it_starts_and_keeps_its_port_whoever_starts_it(postgres, capsys):
    postgres.stop("immediate")
    control = postgres.data / "global" / "pg_control"
    aside = control.rename(postgres.data / "aside")
    for _ in range(2):
        postgres.revive()
    assert capsys.readouterr().err.count("Till will keep trying") == 1

    aside.rename(control)
    with Postgres(postgres.home).running():  # As `till audit` would, before the next try.
        postgres.revive()

    assert ask(postgres, "SELECT 1") == [(1,)]


def test_a_process_that_cannot_start_yet_is_tried_again_and_holds_up_no_other(tmp_path):
    supervisor = Supervisor(logs=tmp_path, environment={})
    (program := tmp_path / "python").symlink_to(sys.executable)
    children, sleep = supervisor.children, ["-Sc", "import time; time.sleep(600)"]
    supervisor.start("first", [program, *sleep])
    supervisor.start("second", [sys.executable, *sleep])

    def alive():
        return [name for name, child in children.items() if child.process.poll() is None]

    try:
        for child in children.values():
            child.kill()
        program.unlink()
        supervisor.revive()
        assert alive() == ["second"]

        program.symlink_to(sys.executable)
        supervisor.revive()
        assert alive() == ["first", "second"]
    finally:
        supervisor.stop()


def test_no_process_runs_at_a_lowered_priority():
    assert {processes.command(name)[0] for name in processes.NAMES} == {sys.executable}


def test_a_stalled_worker_is_reported_and_does_not_stop_the_taps():
    for queue in processes.QUEUES:
        pulse(queue)
    assert Client().get("/health/workers").status_code == 200

    Heartbeat.objects.filter(queue="night").update(ticked_at=timezone.now() - timedelta(minutes=6))

    answer = Client().get("/health/workers")
    assert (answer.status_code, answer.json()["queues"]) == (503, ["night"])
    assert Client().get("/health/ready").status_code == 200
