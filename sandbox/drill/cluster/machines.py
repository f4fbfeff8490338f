"""Two of Till's machines on one cluster, each with its own data folder, broker and processes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from sandbox import world
from sandbox.demo import schema
from sandbox.drill.cluster.nodes import Cluster
from stack import database
from stack.home import Home
from stack.ports import free_port
from stack.server import Server

# The stored files, which real machines share in S3, and the drill's clock.
SHARED = ("files", "clock")


@dataclass(frozen=True)
class Site:
    cluster: Cluster
    world: world.World
    """It has the first machine, to which the banks send their webhooks."""
    second: Server


@contextmanager
def prepared(cluster: Cluster, settings_module: str) -> Iterator[Site]:
    """Neither is serving yet, and both are gone afterwards."""
    world.forget_operators_settings()
    os.environ["DATABASE_URL"] = cluster.url
    os.environ.setdefault("TILL_WEB_WORKERS", "1")
    database.claim(cluster.url, demo=True)
    schema.load(cluster.url)
    with TemporaryDirectory(prefix="till-") as folder:
        first = _machine(Path(folder) / "first", settings_module)
        (first.home.path / "files").mkdir(exist_ok=True)
        with world.prepared(first) as firsts_world:
            # It takes the first one's keys from this process's environment.
            second = _machine(Path(folder) / "second", settings_module)
            del second.environment["BROKER_URL"]
            for name in SHARED:
                (second.home.path / name).symlink_to(first.home.path / name)
            with second.prepared():
                yield Site(cluster, firsts_world, second)


def _machine(folder: Path, settings_module: str) -> Server:
    server = Server(Home(folder, demo=True), port=free_port())
    server.environment["DJANGO_SETTINGS_MODULE"] = settings_module
    return server
