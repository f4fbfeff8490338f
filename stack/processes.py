"""Till's own processes: how each is started, and with which database role."""

import os
import shutil
from pathlib import Path

import psutil

from stack.console import StartupError
from stack.ports import LOOPBACK
from stack.supervisor import python

# One worker for each queue, with this many threads, so that no kind of work starves another.
QUEUES = {"payments": 32, "night": 4, "webhooks": 16}
# For each process. No thread holds a connection while it waits for a bank or a store.
CONNECTIONS = {"web": 6, "worker-payments": 4, "worker-night": 4, "worker-webhooks": 3, "beat": 1}
NAMES = tuple(CONNECTIONS)
DEFAULT_PORT = 8000


def role_of(name: str) -> str:
    return "night" if name == "worker-night" else "staff"


def address(port: int | None = None) -> tuple[str, int]:
    host = os.environ.get("TILL_HOST") or LOOPBACK
    if host in ("0.0.0.0", "::") and not os.environ.get("TILL_PUBLIC_URL"):
        raise StartupError("Set TILL_PUBLIC_URL to the address that registers will use.")
    return host, port or _number("TILL_PORT", default=DEFAULT_PORT, most=65535)


def url(host: str, port: int) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def command(name: str, *, port: int | None = None) -> list[str]:
    if name == "web":
        host, port = address(port)
        workers = _number("TILL_WEB_WORKERS", default=2, most=256)
        options = f"--host={host} --port={port} --workers={workers}"
        return python("stack.web", *options.split(), "config.wsgi:application")
    celery = python("celery", "--app=config.celery", "--quiet")
    if name == "beat":
        return [*celery, "beat"]
    queue = name.removeprefix("worker-")
    worker = (
        f"worker --queues={queue} --hostname={queue}@%h --pool=threads"
        f" --concurrency={QUEUES[queue]} --without-gossip --without-mingle --without-heartbeat"
    )
    return [*celery, *worker.split()]


def environment(name: str, common: dict[str, str], database_url: str) -> dict[str, str]:
    """It knows no login but its own."""
    own = {key: value for key, value in common.items() if not key.endswith("DATABASE_URL")}
    own = {
        # Otherwise each thread gets a heap of its own, and keeps the most that it ever used.
        "MALLOC_ARENA_MAX": "1",
        # `migrate` has run Django's checks, which would be a quarter of a worker's start.
        "CELERY_SKIP_CHECKS": "1",
        "TILL_POOL_SIZE": str(CONNECTIONS[name]),
        **own,
        "DATABASE_URL": database_url,
    }
    if name == "web":  # Its workers count in files, which start afresh with it.
        folder = Path(common["TILL_HOME"]) / "metrics"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(mode=0o700)
        own["PROMETHEUS_MULTIPROC_DIR"] = str(folder)
    return own


def running_in(folder: Path) -> dict[str, psutil.Process]:
    """Those on this machine that work on a data folder, by name, with its private "broker".

    `till up` and `till run` both start them in its logs, so no pid file is needed or goes stale.
    """
    marks = {"stack.web": "web", "beat": "beat"}
    marks |= {f"--queues={queue}": f"worker-{queue}" for queue in QUEUES}
    everyone = psutil.process_iter(["cwd", "cmdline", "name", "create_time"])
    ours = [each for each in everyone if each.info["cwd"] == str(folder / "logs")]
    found: dict[str, psutil.Process] = {}
    for each in sorted(ours, key=lambda each: each.info["create_time"]):  # Parents come first.
        if each.info["name"] == "valkey-server":
            found.setdefault("broker", each)
        elif (words := each.info["cmdline"] or [])[1:3] == ["-P", "-m"]:
            for mark in marks.keys() & words:
                found.setdefault(marks[mark], each)
    return found


def address_of(web: psutil.Process) -> tuple[str, int]:
    """Another shell has started it, with variables that this one may lack."""
    options = dict(word.partition("=")[::2] for word in web.info["cmdline"])
    return options["--host"], int(options["--port"])


def _number(name: str, *, default: int, most: int) -> int:
    text = os.environ.get(name) or str(default)
    if not text.isdecimal() or not 1 <= int(text) <= most:
        raise StartupError(f"{name} must be a number from 1 to {most}.")
    return int(text)
