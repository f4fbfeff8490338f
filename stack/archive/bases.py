"""Takes a base backup into the archive, and unpacks one from it."""

import secrets
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

from stack import database
from stack.archive import histories, log, pruning, wal
from stack.archive.errors import Unreachable
from stack.archive.objects import Archive, BaseBackup, chunk_name
from stack.archive.receiver import client_environment
from stack.archive.spool import Spool
from stack.console import StartupError
from stack.postgres import Postgres
from stack.programs import program

CHUNK_SIZE = 32 * 2**20
# Whoever takes a base backup or prunes holds it, so that a backup under way is not pruned.
LOCK = "bases.lock"
OPTIONS = ("--pgdata=-", "--format=tar", "--wal-method=none", "--checkpoint=fast", "--no-manifest")


def take(archive: Archive, history_id: str, postgres: Postgres) -> BaseBackup:
    """It needs no room on the disk. It is of use once the log has been shipped up to its end.
    One that fails takes its chunks back, since they may have used the last of the room."""
    postgres.require_running()
    pruning.drop_unfinished_bases(archive, history_id)
    try:
        return _take(archive, history_id, postgres)
    except BaseException:
        with suppress(Unreachable):
            pruning.drop_unfinished_bases(archive, history_id)
        raise


def _take(archive: Archive, history_id: str, postgres: Postgres) -> BaseBackup:
    with database.connected(postgres.url) as server:
        server.autocommit = True
        [(start,)] = server.execute("SELECT pg_current_wal_flush_lsn()::text")
        base_id = f"{wal.parse(start):016X}-{secrets.token_hex(3)}"
        sizes = _copy(archive, history_id, base_id, client_environment(server.info))
        [(end,)] = server.execute("SELECT pg_current_wal_flush_lsn()::text")
        finished_at = time.time()
        server.execute("SELECT pg_switch_wal()")  # So that even the default archive gets its end.
    if histories.marked_in(postgres.data) != history_id:
        raise StartupError("A new history began during the base backup, so it must be taken again.")
    positions = wal.parse(start), wal.parse(end)
    base = BaseBackup(
        base_id, history_id, *positions, finished_at, chunks=len(sizes), size=sum(sizes)
    )
    archive.put_base(base)
    return base


def _copy(
    archive: Archive, history_id: str, base_id: str, environment: dict[str, str]
) -> list[int]:
    command, sizes = [str(program("pg_basebackup")), *OPTIONS], list[int]()
    with (
        TemporaryFile() as errors,
        subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=errors) as copier,
    ):
        assert copier.stdout
        while chunk := copier.stdout.read(CHUNK_SIZE):
            sizes.append(archive.put(chunk_name(history_id, base_id, len(sizes)), chunk))
        if copier.wait():
            errors.seek(0)
            cause = " ".join(errors.read().decode(errors="replace").split())
            raise StartupError(f"The base backup failed ({cause}).")
    return sizes


def latest(archive: Archive, spool: Spool) -> BaseBackup | None:
    """The history's newest base backup, unless the log since then has a hole."""
    since = log.unbroken_since(archive, spool)
    return next(
        (each for each in archive.bases(spool.history.id)[::-1] if each.start >= since), None
    )


def unpack(archive: Archive, base: BaseBackup, folder: Path) -> None:
    """Each chunk is fetched while the one before it is written."""
    names = [chunk_name(base.history_id, base.id, number) for number in range(base.chunks)]
    command = ["tar", "--extract", "--no-same-owner", "--file=-", f"--directory={folder}"]
    with (
        suppress(BrokenPipeError),  # tar has failed, and has said why.
        ThreadPoolExecutor(1) as pool,
        subprocess.Popen(command, stdin=subprocess.PIPE) as tar,
    ):
        assert tar.stdin
        coming = pool.submit(archive.get, names[0])
        try:
            for name in names[1:]:
                chunk, coming = coming.result(), pool.submit(archive.get, name)
                tar.stdin.write(chunk)
            tar.stdin.write(coming.result())
        except StartupError:
            tar.kill()  # Or else it would complain of the end of its input.
            raise
    if tar.wait():
        raise StartupError(f"The base backup could not be unpacked in {folder}; see above.")
