"""Every test runs on real PostgreSQL, with real commits, against the real sandbox banks."""

import gc
import os
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import dj_database_url
import pytest
from django.apps import apps
from django.conf import settings as django_settings
from django.db import connection, transaction
from django.test.client import ClientHandler
from django.utils import timezone
from psycopg.conninfo import make_conninfo

from acquirers import registry
from acquirers.gateway import health
from funding.deposits import deposit_items
from payments.recovery import unanswered_calls, worker
from sandbox.demo import schema
from stack.postgres import Postgres
from tests.support import lock_order, roles
from tests.support.banks import Sandbox
from tests.support.books import failed_checks
from tests.support.clock import Clock
from tests.support.factories import StoreFactory
from tests.support.night import Night
from tests.support.payouts import PayingAcquirer
from tests.support.point_of_sale import PointOfSale
from tests.support.scripted import Register, Script, connector_of
from tests.support.wire import Wire

KEPT_APPS = {"auth", "contenttypes"}


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests that take long")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--slow"):
        return
    swept = set()
    for item in items:
        is_a_further_case = item.get_closest_marker("sweep") and item.function in swept
        swept.add(item.function)
        if item.get_closest_marker("slow") or is_a_further_case:
            item.add_marker(pytest.mark.skip(reason="needs --slow"))


def pytest_collection_finish():
    """What is loaded by now stays, and the garbage collector need not keep going over it."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def django_db_setup(django_test_environment, django_db_blocker, worker_id):
    with ExitStack() as cleanup, django_db_blocker.unblock():
        if has_private_server := not os.environ.get("DATABASE_URL"):
            postgres = Postgres(django_settings.HOME)
            cleanup.enter_context(postgres.running())
            where = dj_database_url.parse(postgres.url)
            names = ("NAME", "USER", "PASSWORD", "HOST", "PORT")
            connection.settings_dict.update({name: where[name] for name in names})
        name = connection.settings_dict["NAME"]
        connection.settings_dict["TEST"]["NAME"] = f"test_{name}_{worker_id}"
        # Commits are real, but nothing here outlives a power cut, so none waits for the disk.
        connection.settings_dict["OPTIONS"]["options"] = "-c synchronous_commit=off"
        if has_private_server:
            test_name = connection.creation._create_test_db(verbosity=0, autoclobber=True)
            schema.load(make_conninfo(postgres.url, dbname=test_name))
        connection.creation.create_test_db(
            verbosity=0, autoclobber=True, serialize=False, keepdb=has_private_server
        )
        yield
        connection.creation.destroy_test_db(name, verbosity=0)


@pytest.fixture(autouse=True)
def database(django_db_setup, settings, tmp_path, monkeypatch):
    monkeypatch.setattr(ClientHandler, "__call__", roles.handle_as_staff)
    # When a test advances its clock, that time has really passed.
    monkeypatch.setattr("core.clock.steady_since", lambda: datetime.min.replace(tzinfo=UTC))
    files = {**settings.STORAGES["default"], "OPTIONS": {"location": tmp_path / "files"}}
    settings.STORAGES = {**settings.STORAGES, "default": files}
    yield
    health._unwritten.clear()
    models = apps.get_models(include_auto_created=True)
    tables = [m._meta.db_table for m in models if m._meta.app_label not in KEPT_APPS]
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL session_replication_role = replica")
        cursor.execute(";".join(f"DELETE FROM {table}" for table in tables))


@pytest.fixture(autouse=True)
def lock_order_faults(monkeypatch):
    faults = lock_order.watch(monkeypatch)
    yield faults
    assert not faults


@pytest.fixture
def banks(tmp_path):
    with Sandbox.running(tmp_path / "banks") as sandbox:
        yield sandbox


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(timezone, "now", clock.now)
    return clock


@pytest.fixture
def store(banks, clock):
    return StoreFactory()


@pytest.fixture
def pos(store):
    return PointOfSale(store)


@pytest.fixture
def script(monkeypatch):
    script = Script()
    scripted = connector_of(script)
    monkeypatch.setattr(registry, "connector_class", lambda name: scripted)
    return script


@pytest.fixture
def register(script, clock):
    return Register()


@pytest.fixture
def night(banks, clock):
    return Night(clock)


@pytest.fixture
def payer(banks, clock, monkeypatch):
    yield PayingAcquirer(monkeypatch)
    assert not failed_checks()


@pytest.fixture
def wire(banks, monkeypatch):
    return Wire(monkeypatch)


@pytest.fixture
def recover(clock, caplog):
    """Let time pass, and have recovery do all that is then due."""

    def after(**duration):
        clock.advance(**duration)
        while worker.recover_next(now=clock.now()):
            pass
        unanswered_calls.report_stuck(now=clock.now())
        assert "The recovery of" not in caplog.text

    return after


@pytest.fixture
def bank_files():
    """Public sample files, which are not part of this project."""
    if not (folder := os.environ.get("TILL_BANK_FILES")):
        pytest.skip("TILL_BANK_FILES does not name a folder of sample files")
    return Path(folder)


@pytest.fixture
def the_audit_holds(database):
    """After the test, funding gathers what is queued, and the books must then pass the audit."""
    yield
    deposit_items.gather(now=timezone.now())
    assert not failed_checks()
