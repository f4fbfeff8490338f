"""`till up` on a small disk in memory, which only its own processes have mounted."""

import errno
import json
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg
import pytest
import urllib3

from sandbox.client import wait_for
from stack.ports import is_listening
from stack.programs import program
from tests.support.processes import Till

# The inner namespace makes it a plain user, since PostgreSQL does not run as root.
ON_A_SMALL_DISK = [
    *("unshare", "--map-root-user", "--mount", "sh", "-ec"),
    'mount -t tmpfs -o size=200m small "$0"; exec unshare --map-user=1000 "$@" > "$0/up.log" 2>&1',
]
# PostgreSQL crashes when it has no room for the next file of its write-ahead log.
FILL_THE_LOG = """
    SELECT pg_logical_emit_message(true, 'test', repeat('x', 1000000)) FROM generate_series(1, 200)
"""


def fill(file):
    with file.open("ab", buffering=0) as filler:
        try:
            for _ in range(200):
                filler.write(bytes(2**20))
        except OSError as error:
            return error.errno


@pytest.mark.slow
def test_everything_comes_back_once_a_full_disk_has_room(tmp_path):
    if subprocess.run([*ON_A_SMALL_DISK, tmp_path, "true"]).returncode:
        pytest.skip("needs user namespaces")
    programs = program("postgres").parents[2]
    till = Till(tmp_path / "data", TILL_PROGRAMS=str(programs))

    def status(path):
        with suppress(urllib3.exceptions.HTTPError):
            return urllib3.request("GET", till.url + path, retries=False, timeout=30).status

    def workers():
        return [each for each in psutil.Process(up.pid).children() if "worker" in each.cmdline()]

    def until(is_done, what):
        wait_for(lambda: up.poll() is not None or is_done(), what)
        assert up.poll() is None

    command = [*ON_A_SMALL_DISK, tmp_path, *till.command("up")]
    with subprocess.Popen(command, env=till.environment) as up:
        try:
            until(lambda: status("/health/ready") == 200, "Till")
            disk = Path(f"/proc/{up.pid}/root{tmp_path}")
            secrets = json.loads((disk / "data/secrets.json").read_text())
            port = int((disk / "data/postgres.port").read_text())
            url = f"postgresql://till:{secrets['postgres_password']}@127.0.0.1:{port}/till"
            with psycopg.connect(url, autocommit=True) as connection:
                connection.execute("CREATE TABLE kept AS SELECT 1 AS one")
                for log in (disk / "up.log", *disk.glob("data/logs/*")):
                    log.write_bytes(b"")  # Or else there is room in each one's last page.
                assert fill(disk / "filler") == errno.ENOSPC
                with pytest.raises(psycopg.OperationalError):
                    connection.execute(FILL_THE_LOG)
            until(lambda: not is_listening(port), "the crash")
            # The supervisor restarts a worker only after a try at PostgreSQL, which fails.
            [killed, *_] = workers()
            killed.kill()
            until(lambda: not killed.is_running(), "the supervisor")
            assert status("/health/ready") != 200

            (disk / "filler").unlink()

            until(lambda: status("/health/ready") == 200, "the database")
            with psycopg.connect(url, autocommit=True) as connection:
                assert connection.execute("SELECT one FROM kept").fetchall() == [(1,)]
                connection.execute("DELETE FROM operations_heartbeat")
            until(lambda: status("/health/workers") == 200, "the workers")
            status("/v1/me")
            until(lambda: '"v1/me"' in (disk / "data/logs/web.log").read_text(), "the web's log")
            assert "PostgreSQL is running again" in (disk / "up.log").read_text()
        finally:
            up.terminate()
