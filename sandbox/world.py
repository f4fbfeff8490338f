"""A running Till with the sandbox banks beside it."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import django

from sandbox.demo import schema
from stack.console import StartupError
from stack.home import Home
from stack.ports import LOOPBACK, free_port, is_listening, require_free
from stack.server import Server
from stack.supervisor import python

KEPT = ("TILL_PROGRAMS", "TILL_WEB_WORKERS")
PORT_NOTE = "banks.port"
# On a new machine, loading them here also compiles them for the web server and the workers.
SLOW_TO_LOAD = (
    *("config.urls", "celery.apps.worker", "celery.bin.celery", "kombu.transport.redis"),
    *("acquirers.connectors.adyen.connector", "acquirers.connectors.stripe.connector"),
)


@dataclass(frozen=True)
class World:
    server: Server
    sandbox_url: str
    sandbox_secret: str
    sftp_port: int
    iso_port: int
    banks_folder: Path


@contextmanager
def prepared(server: Server) -> Iterator[World]:
    """The services and the banks are up, and this process can use Django. Till is not serving."""
    secret, folder = server.home.secrets["sandbox_secret"], server.home.path / "banks"
    sftp_port, iso_port = free_port(), free_port()
    port = _banks_port(server.home, taken=(server.port, sftp_port, iso_port))
    url = f"http://{LOOPBACK}:{port}"
    server.environment.update(SANDBOX_SECRET=secret, SANDBOX_URL=url)

    def load() -> None:
        (server.home.path / PORT_NOTE).write_text(str(port))
        bank = python("sandbox.bank", str(folder), str(port), str(sftp_port), str(iso_port))
        server.services.start("banks", bank)
        os.environ.update(server.environment)
        django.setup()
        logging.disable(logging.INFO)  # This process logs to the terminal, and not to a file.
        for module in SLOW_TO_LOAD:
            import_module(module)

    with server.prepared(head_start=schema.load, meanwhile=load):
        server.services.wait_until("banks", lambda: is_listening(port))
        yield World(server, url, secret, sftp_port, iso_port, folder)


def _banks_port(home: Home, *, taken: tuple[int, ...]) -> int:
    """The last run's, if it is free: a report that was announced then is still to be had there."""
    with suppress(FileNotFoundError, ValueError, StartupError):
        require_free(LOOPBACK, port := int((home.path / PORT_NOTE).read_text()))
        if port not in taken:
            return port
    return free_port()


@contextmanager
def disposable(settings_module: str, *, backup_url: str | None = None) -> Iterator[World]:
    """A world with its own folder, database, broker and port, all gone afterwards. It is
    archived only if it is given a place for that."""
    forget_operators_settings()
    if backup_url:
        os.environ["TILL_BACKUP_URL"] = backup_url
    with TemporaryDirectory(prefix="till-") as folder:
        server = Server(Home(Path(folder), demo=True), port=free_port(), archived=bool(backup_url))
        server.environment["DJANGO_SETTINGS_MODULE"] = settings_module
        with prepared(server) as world:
            yield world


def forget_operators_settings() -> None:
    """So that nothing disposable can reach a real database, broker or bucket."""
    for name in list(os.environ):
        if name in ("DATABASE_URL", "BROKER_URL", "REPLICA_URL") or (
            name.startswith("TILL_") and name not in KEPT
        ):
            del os.environ[name]
