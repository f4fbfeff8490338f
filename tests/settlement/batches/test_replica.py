"""With a real streaming replica of the test database."""

import os
import shutil
import subprocess
from unittest.mock import patch

import pytest
from django.db import connection, connections
from django.test.utils import CaptureQueriesContext

from sandbox.client import wait_for
from settlement.alerts import watch
from settlement.models import Part
from stack.home import Home
from stack.postgres import Postgres
from stack.programs import program

pytestmark = pytest.mark.skipif(
    bool(os.environ.get("DATABASE_URL")), reason="it copies the private PostgreSQL"
)


@pytest.fixture
def replica(tmp_path, settings):
    server, primary = Postgres(Home(tmp_path / "replica")), connection.settings_dict
    server.home.secrets = settings.HOME.secrets
    source = "postgresql://{USER}:{PASSWORD}@{HOST}:{PORT}".format(**primary)
    options = ["--write-recovery-conf", "--checkpoint=fast", "--no-sync"]
    subprocess.run(
        [program("pg_basebackup"), "-d", source, "-D", server.data, *options], check=True
    )
    for path in (server.data, *server.data.rglob("*")) if os.geteuid() == 0 else ():
        shutil.chown(path, "nobody")
    options = connection.settings_dict["OPTIONS"]
    with server.running(), patch.dict(options, options=""):  # A replica gets only what is flushed.
        connection.close()
        connection.close_pool()
        connections.settings["replica"] = {**primary, "PORT": server.port, "OPTIONS": {}}
        yield connections["replica"]
        connections["replica"].close()
        del connections["replica"], connections.settings["replica"]
    connection.close()
    connection.close_pool()


@pytest.mark.slow
def test_a_lagging_replica_delays_the_night_and_alerts_but_never_gives_a_wrong_set(
    pos, night, clock, banks, replica, settings
):
    settings.PART_MAX_LINES = 2
    pos.sold(100)
    replica.cursor().execute("SELECT pg_wal_replay_pause()")
    for _ in range(2):
        pos.sold(100)

    night.passes()
    clock.advance(minutes=6)
    assert not Part.objects.exists()
    assert "replica_lagging" in {cause.kind for cause in watch(now=clock.now())}

    replica.cursor().execute("SELECT pg_wal_replay_resume()")
    with CaptureQueriesContext(replica) as asked:
        wait_for(lambda: night.work(1) or banks.books().get("filed_sales") == 300, "the night")
    night.work()

    assert sorted(Part.objects.values_list("sales_count", flat=True)) == [1, 2]
    assert any("payments_payment" in query["sql"] for query in asked)
    assert watch(now=clock.now()) == []

    # A failover has made it the primary, so it replays nothing more.
    replica.cursor().execute("SELECT pg_promote()")
    clock.advance(days=1)
    pos.sold(100)
    night.passes()
    assert banks.books()["filed_sales"] == 400
