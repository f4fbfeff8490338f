"""Patroni runs this just before it promotes a node, and promotes it only if this ends well.

Till pauses on a new timeline, unless `till.whole_timeline` says that the server has every commit of
the last one (see core/db/restores.py). This sets that only if etcd proves it. Patroni's /sync key
names the primary and the standbys for which its commits wait, and they have every commit.

It needs only the standard library, `etcdctl` and `psql`.
"""

import json
import os
import subprocess
import sys
from base64 import b64decode
from collections.abc import Iterable, Iterator
from typing import NamedTuple

SYNC_KEY = "/service/till/sync"
TRIES = 3

# The newest timeline that the node has received. IDENTIFY_SYSTEM would give the one that it is
# replaying, which may be older.
CLAIM = """
    SELECT max(left(name, 8)) || ' ' || floor(extract(epoch FROM pg_postmaster_start_time()))
    FROM pg_ls_waldir() WHERE name ~ '^[0-9A-F]{24}$'
"""


class Sync(NamedTuple):
    primary: str | None
    standbys: tuple[str, ...] = ()


def has_every_commit(node: str, revisions: Iterable[Sync]) -> bool:
    """`revisions` are those of /sync, newest first.

    Before each try at a promotion, Patroni rewrites /sync to name this node alone. That proves
    nothing, so the revision before those decides.
    """
    for number, sync in enumerate(revisions):
        if sync != Sync(node):
            # With no such rewrite, Patroni is in a mode in which /sync means something else.
            return number > 0 and node in (sync.primary, *sync.standbys)
    return False


def revisions_of_sync() -> Iterator[Sync]:
    """They end where the key was made, or where etcd no longer has them."""
    revision = 0  # The newest.
    while found := _read_sync(revision):
        value = json.loads(b64decode(found[0].get("value", "")) or "{}")
        standbys = (value.get("sync_standby") or "").split(",")
        yield Sync(value.get("leader"), tuple(filter(None, standbys)))
        revision = int(found[0]["mod_revision"]) - 1


def _read_sync(revision: int) -> list[dict[str, str]]:
    command = ["etcdctl", "get", SYNC_KEY, f"--rev={revision}", "--write-out=json"]
    for _ in range(TRIES):
        answer = subprocess.run([*command, "--command-timeout=2s"], stdout=subprocess.PIPE)
        if answer.returncode == 0:
            return list(json.loads(answer.stdout).get("kvs", ()))
    return []


def _set_claim(query: str) -> None:
    login = {
        "PGHOST": os.environ["NODE"],
        "PGPORT": os.environ["POSTGRES_PORT"],
        "PGUSER": "postgres",
        "PGPASSWORD": os.environ["SUPERUSER_PASSWORD"],
        "PGSSLMODE": "verify-full",
        "PGSSLROOTCERT": os.environ["ETCDCTL_CACERT"],
    }
    script = f"""
        SELECT ({query}) AS claim \\gset
        ALTER SYSTEM SET till.whole_timeline = :'claim';
        SELECT pg_reload_conf() \\gset
    """
    psql = ["psql", "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=on"]
    subprocess.run(psql, input=script, text=True, env=os.environ | login, check=True)


def main() -> None:
    if has_every_commit(os.environ["NODE"], revisions_of_sync()):
        _set_claim(CLAIM)
    else:
        _set_claim("SELECT ''")  # A promotion that was called off may have left one.
        sys.stderr.write("This node may lack confirmed commits, so Till will pause.\n")


if __name__ == "__main__":
    main()
