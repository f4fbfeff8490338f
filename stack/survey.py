"""Finds out which of Till's components are running, and asks the books how things stand."""

import json
import logging
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum
from io import StringIO
from pathlib import Path
from typing import Any

import django
import psutil
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import DatabaseError

from stack import books, database, processes
from stack.archive import archiver
from stack.archive.health import Health
from stack.archive.histories import in_words
from stack.archive.spool import spools_in
from stack.console import StartupError
from stack.home import Home, borrowed_environment, is_locked
from stack.ports import is_listening
from stack.postgres import Postgres
from stack.server import broker_answers

# Four pulses. A worker that has had one this lately is alive, and a younger one may have had none.
LATELY_SECONDS = 60


class State(StrEnum):
    RUNNING = "running"
    STARTING = "starting"
    STOPPED = "stopped"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Component:
    name: str
    state: State
    detail: str = ""


@dataclass
class Survey:
    folder: Path | None
    url: str = ""
    components: list[Component] = field(default_factory=list)
    books: dict[str, Any] = field(default_factory=dict)
    """As the `status` management command gives them. It is empty if they could not be read."""
    stalled_queues: list[str] = field(default_factory=list)
    unread_because: str | None = None


def take(path: Path) -> Survey:
    """It creates nothing. A private database that is stopped runs only while it is read."""
    home = Home(path) if Home.is_at(path) else None
    survey, local = Survey(home.path if home else None), processes.running_in(path)
    database_url = os.environ.get("DATABASE_URL")
    if database_url:
        environment = home.environment() if home else borrowed_environment(path)
        state = _read_books(survey, database_url, environment)
        survey.components.append(Component("database", state, "at DATABASE_URL"))
    elif home and Postgres(home).exists():
        survey.components.append(_read_private_books(survey, home))
    else:
        raise books.no_private_books(path)
    survey.components += _other_components(survey, local, may_be_elsewhere=bool(database_url))
    if not database_url and spools_in(path):
        survey.components.append(_archiver(path))
    if "broker" in local:  # Only `till up` runs one, and it starts whatever is not running.
        survey.components = [
            replace(each, state=State.STARTING) if each.state == State.STOPPED else each
            for each in survey.components
        ]
    starting = {each.name for each in survey.components if each.state == State.STARTING}
    survey.stalled_queues = [
        queue
        for queue in survey.books.get("stalled_queues", ())
        if (name := f"worker-{queue}") not in starting and not _has_just_started(local.get(name))
    ]
    return survey


def _has_just_started(process: psutil.Process | None) -> bool:
    return process is not None and time.time() - process.info["create_time"] < LATELY_SECONDS


def _other_components(
    survey: Survey, local: dict[str, psutil.Process], *, may_be_elsewhere: bool
) -> Iterator[Component]:
    since_work = survey.books.get("seconds_since_work", {}) if may_be_elsewhere else {}
    lately = {queue: age for queue, age in since_work.items() if age < LATELY_SECONDS}
    # Work reaches a worker only from beat and through the broker, so it vouches for both.
    by_any_work = min(lately.values(), default=None)

    if url := os.environ.get("BROKER_URL"):
        state = State.RUNNING if broker_answers(url) else State.STOPPED
        yield Component("broker", state, "at BROKER_URL")
    else:
        yield _process("broker", local.get("broker"), by_any_work)
    yield _web(survey, local.get("web"), may_be_elsewhere=may_be_elsewhere)
    for queue in processes.QUEUES:
        name = f"worker-{queue}"
        yield _process(name, local.get(name), lately.get(queue))
    yield _process("beat", local.get("beat"), by_any_work)


def _archiver(home: Path) -> Component:
    health = Health.read(home)
    if not (health and is_locked(home / archiver.LOCK)):
        return Component("archiver", State.STOPPED)
    base = f"last base backup {in_words(health.base_at) if health.base_at else 'to come'}"
    return Component("archiver", State.RUNNING, f"to {health.url}; {base}")


def _process(
    name: str, process: psutil.Process | None, seconds_since_work: int | None
) -> Component:
    if process:
        return Component(name, State.RUNNING, f"pid {process.pid}")
    if seconds_since_work is None:
        return Component(name, State.STOPPED)
    return Component(
        name, State.RUNNING, f"not on this machine; it worked {seconds_since_work} s ago"
    )


def _web(survey: Survey, process: psutil.Process | None, *, may_be_elsewhere: bool) -> Component:
    survey.url = os.environ.get("TILL_PUBLIC_URL", "").rstrip("/")
    if process:
        host, port = processes.address_of(process)
        survey.url = survey.url or processes.url(host, port)
        state = State.RUNNING if is_listening(port, host) else State.STARTING
        return Component("web", state, f"pid {process.pid}, at {survey.url}")
    if may_be_elsewhere:
        return Component("web", State.UNKNOWN, "not on this machine; ask its /health/ready")
    return Component("web", State.STOPPED)


def _read_private_books(survey: Survey, home: Home) -> Component:
    postgres = Postgres(home)
    was_running = postgres.find()
    try:
        with postgres.running():
            state = _read_books(survey, postgres.url, home.environment())
    except StartupError as error:
        survey.unread_because, state = str(error), State.STOPPED
    if was_running:
        return Component("database", state, f"private, on port {postgres.port}")
    return Component("database", State.STOPPED)


def _read_books(survey: Survey, url: str, environment: dict[str, str]) -> State:
    """Gives the database's state."""
    try:
        with database.connected(url) as connection:
            is_behind = database.is_behind(connection)
    except StartupError as error:
        survey.unread_because = str(error)
        return State.STOPPED
    if is_behind:
        survey.unread_because = "The database is not migrated; run `till migrate` or `till up`."
        return State.RUNNING
    try:
        survey.books = _ask_django(environment | {"DATABASE_URL": url})
    except (DatabaseError, ImproperlyConfigured, ValueError) as error:
        survey.unread_because = str(error).partition("\n")[0]
    return State.RUNNING


def _ask_django(environment: dict[str, str]) -> Any:
    os.environ.update(environment)
    django.setup()
    logging.disable()  # What cannot be read is in the answer.
    return json.loads(call_command("status", stdout=StringIO()))
