"""Till finds the primary among several hosts, and believes none that a failover could overrule."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from unittest.mock import patch

import psycopg
import pytest
from django.core.exceptions import ImproperlyConfigured
from django.db import OperationalError, connection
from psycopg.conninfo import conninfo_to_dict

from config import databases
from core.db.postgresql import connections
from core.db.sql import execute, release_connection
from sandbox.client import wait_for
from stack import database
from stack.home import Home
from stack.ports import free_port
from stack.postgres import Postgres
from tests.support.relay import Relay

WAITING = "FROM pg_stat_activity WHERE wait_event = 'SyncRep'"


def read(url):
    return databases.from_url(
        url, variable="DATABASE_URL", among_several="read-write", connect_timeout=2
    )


@pytest.mark.parametrize(
    ("url", "expected", "options"),
    [
        ("postgres://me:p%40ss@db:6432/till", ("me", "p@ss", "db", "6432"), {}),
        ("postgresql:///till?host=/run/postgresql", ("", "", "/run/postgresql", ""), {}),
        (
            "postgresql://[::1]/till?connect_timeout=9",
            ("", "", "::1", ""),
            {"connect_timeout": "9"},
        ),
        (
            "postgresql://me@a:1,[::1]:2/till?sslmode=require",
            ("me", "", "a,::1", "1,2"),
            {"sslmode": "require", "target_session_attrs": "read-write"},
        ),
        (
            "postgresql://a,b/till?target_session_attrs=primary",
            ("", "", "a,b", ","),
            {"target_session_attrs": "primary"},
        ),
    ],
)
def test_a_url_is_read_as_libpq_reads_it_and_several_hosts_mean_the_primary(url, expected, options):
    found = read(url)

    assert tuple(found[each] for each in ("USER", "PASSWORD", "HOST", "PORT")) == expected
    assert (found["NAME"], found["OPTIONS"]) == ("till", {"connect_timeout": 2} | options)


def test_a_url_that_cannot_be_read_is_refused_without_being_quoted():
    with pytest.raises(ImproperlyConfigured, match=r"^DATABASE_URL must be a postgresql:// URL\.$"):
        read("mysql://me:secret@db/till")


@contextmanager
def among(*ports):
    connection.close(), connection.close_pool()
    hosts = {"HOST": ",".join(["127.0.0.1"] * len(ports)), "PORT": ",".join(map(str, ports))}
    try:
        with patch.dict(connection.settings_dict, hosts):
            yield
    finally:
        connection.close(), connection.close_pool()


def port_in_use():
    execute("SELECT 1")
    port = connection.connection.info.port
    release_connection()
    return port


@pytest.fixture
def own_port():
    return int(connection.settings_dict["PORT"])


def test_a_host_that_is_down_is_passed_over(own_port):
    with among(free_port(), own_port):
        assert port_in_use() == own_port


@pytest.mark.slow
def test_a_worker_leaves_a_frozen_host_as_soon_as_a_request_would(own_port, settings):
    settings.DATABASE_SILENCE = timedelta(seconds=0.5)
    with Relay.in_the_way() as relay, among(relay.server_address[1], own_port):
        assert port_in_use() != own_port
        relay.stall_at(b"SELECT 2", whole_server=True)
        started = time.monotonic()

        with pytest.raises(OperationalError, match="stopped answering"):
            execute("SELECT 2")
        connection.close()

        assert port_in_use() == own_port
        assert time.monotonic() - started < settings.BACKGROUND_DATABASE_SILENCE.total_seconds() / 2


@pytest.mark.slow
def test_a_host_that_freezes_as_a_connection_is_made_is_passed_over(own_port, settings):
    settings.DATABASE_SILENCE = timedelta(seconds=0.5)
    with Relay.in_the_way() as relay, among(relay.server_address[1], own_port):
        relay.stall_at(b"till.whole_timeline", whole_server=True)

        assert port_in_use() == own_port


@pytest.fixture
def other(tmp_path, settings):
    """Another primary, which takes the same login."""
    postgres = Postgres(Home(tmp_path / "other"))
    postgres.home.secrets = settings.HOME.secrets
    with postgres.running(), psycopg.connect(postgres.url, autocommit=True) as session:
        session.execute(f"CREATE DATABASE {connection.settings_dict['NAME']}")
        postgres.session = session
        yield postgres


@pytest.mark.slow
def test_a_primary_that_its_standbys_have_left_is_not_read_even_over_an_open_connection(
    other, own_port, settings
):
    settings.DATABASE_SILENCE = timedelta(seconds=0.5)
    with among(other.port, own_port):
        assert port_in_use() == other.port

        other.session.execute("ALTER SYSTEM SET synchronous_standby_names = 'gone'")
        other.session.execute("SELECT pg_reload_conf()")
        time.sleep(2 * settings.DATABASE_SILENCE.total_seconds())

        assert {port_in_use() for _ in range(10)} == {own_port}


@pytest.mark.slow
def test_a_commit_whose_wait_for_the_standby_is_cancelled_is_an_error(other):
    other.session.execute("ALTER SYSTEM SET synchronous_standby_names = 'gone'")
    other.stop()
    other.revive()
    with (
        connections.WatchedConnection.connect(other.url) as writer,
        psycopg.connect(other.url, autocommit=True) as operator,
        ThreadPoolExecutor(1) as pool,
    ):
        commit = pool.submit(writer.execute, "BEGIN; CREATE TABLE sale (); COMMIT")
        wait_for(lambda: operator.execute(f"SELECT {WAITING}").rowcount, "the commit to wait")
        operator.execute(f"SELECT pg_cancel_backend(pid) {WAITING}")

        assert isinstance(commit.exception(), connections.Unreplicated)


@pytest.mark.slow
def test_a_login_keeps_every_host_and_option_of_the_owners_url(other):
    other.session.execute("CREATE ROLE till_staff")
    dead = free_port()
    owners = other.url.replace("@", f"@127.0.0.1:{dead},") + "?application_name=a%20b"

    url = database.login(owners, "staff", secret="")

    assert conninfo_to_dict(url)["port"] == f"{dead},{other.port}"
    with database.connected(url) as session:
        query = "SELECT current_user, current_setting('application_name')"
        assert session.execute(query).fetchone() == ("till_as_staff", "a b")
