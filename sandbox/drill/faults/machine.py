"""Freezes the drill's own processes, and refuses their writes. Neither needs any privilege."""

import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

import psutil

from stack.server import Server


def postmaster(server: Server) -> psutil.Process:
    assert server.postgres
    return psutil.Process(int((server.postgres.data / "postmaster.pid").read_text().split()[0]))


def tills_processes(servers: Iterable[Server]) -> list[psutil.Process]:
    found: list[psutil.Process] = []
    for child in [each for server in servers for each in server.processes.children.values()]:
        with suppress(psutil.NoSuchProcess):
            if child.process.poll() is None:
                found += _family(psutil.Process(child.process.pid))
    return found


@contextmanager
def frozen(parent: psutil.Process) -> Iterator[None]:
    """Its connections stay open, and the kernel still accepts new ones."""
    try:
        for process in _family(parent):
            with suppress(psutil.NoSuchProcess):
                process.suspend()
        yield
    finally:
        for process in _family(parent):
            with suppress(psutil.NoSuchProcess):
                process.resume()


@contextmanager
def full_disk(*processes: psutil.Process) -> Iterator[None]:
    """Every write to a file fails, in these processes and in any that they start. Files can be
    made, read and removed. The error is EFBIG, where a disk gives ENOSPC."""
    try:
        _limit_file_size(processes, "0")
        yield
    finally:
        _limit_file_size((each for parent in processes for each in _family(parent)), "unlimited")


def _limit_file_size(processes: Iterable[psutil.Process], limit: str) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            # A limit is its own user's to change, and under root PostgreSQL runs as `nobody`.
            changed = subprocess.run(
                ["prlimit", f"--pid={process.pid}", f"--fsize={limit}:"],
                user=process.uids().real,
                group=process.gids().real,
                capture_output=True,
            )
            if process.status() != psutil.STATUS_ZOMBIE:
                changed.check_returncode()


def _family(parent: psutil.Process) -> Iterator[psutil.Process]:
    """The children are listed only once the parent is dealt with, so that none is missed."""
    with suppress(psutil.NoSuchProcess):
        if parent.is_running():
            yield parent
            yield from parent.children(recursive=True)
