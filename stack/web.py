"""The web server: Granian, with a reload on SIGHUP that drops no call.

Granian's own reload drops a few under load. It stops an old worker whether or not the new one has
loaded, and closes its socket and its idle connections just as requests arrive on them. Here each
socket outlives its workers, and an old worker stops only once its clients have moved on.
"""

import logging
import multiprocessing
import os
import signal
import socket
import time
from collections.abc import Iterable
from multiprocessing.synchronize import Event
from pkgutil import resolve_name
from threading import Timer
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import click
from granian.constants import HTTPModes, Interfaces
from granian.log import LogLevels
from granian.server.mp import MPServer, WorkerProcess

from stack.ports import LOOPBACK

logger = logging.getLogger("_granian")

# A request that waits for a bank or a customer keeps its thread, but no database connection.
THREADS = 1024
# Time for a hold and its capture at the default deadline, and their commits.
DRAIN_SECONDS = 25
LOAD_TIMEOUT_SECONDS = 120
# By then, each client that is busy has been told to use another connection.
NOTICE_SECONDS = 3
# Longer than any call or page may take.
LONGEST_RETIREMENT_SECONDS = 120
RETIRE = signal.SIGUSR1


class Retirable:
    """A worker's application."""

    def __init__(self, application: WSGIApplication, *, listener: int) -> None:
        self.application, self.listener, self.is_retiring = application, listener, False

    def __call__(self, request: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        def respond(status: str, headers: list[tuple[str, str]], error: Any = None) -> Any:
            closing = [("Connection", "close")] * self.is_retiring
            return start_response(status, headers + closing, error)

        return self.application(request, respond)

    def retire(self) -> None:
        # Granian cannot stop accepting without closing its idle connections too. So it is left
        # with a socket that nobody knows of, and new connections all go to the next worker.
        with socket.create_server((LOOPBACK, 0)) as unknown:
            unknown.setblocking(False)
            os.dup2(unknown.fileno(), self.listener)
        self.is_retiring = True
        Timer(NOTICE_SECONDS, os.kill, [os.getpid(), signal.SIGTERM]).start()
        signal.alarm(LONGEST_RETIREMENT_SECONDS)


class WebServer(MPServer):
    """It overrides private methods, so pyproject.toml holds Granian to one minor version."""

    _ssp: Any
    _shd: Any

    def _init_shared_socket(self) -> None:
        super()._init_shared_socket()  # type: ignore[no-untyped-call]
        # One for each worker, between which Linux shares out the connections evenly.
        self.sockets = [self._ssp.build() for _ in range(self.workers)]
        self.has_loaded: dict[int, Event] = {}
        self._ssp = None

    def _drop_shared_socket(self) -> None:
        while self.sockets:
            os.close(self.sockets.pop().get_fd())

    def _spawn_worker(self, idx: int, target: Any, callback_loader: Any) -> WorkerProcess:  # type: ignore[override]
        has_loaded = self.has_loaded[idx] = multiprocessing.Event()

        def load() -> Retirable:
            """In the worker."""
            signal.signal(signal.SIGTERM, signal.SIG_DFL)  # Until Granian takes it over.
            listener = self.sockets.pop(idx).get_fd()
            self._drop_shared_socket()
            application = Retirable(resolve_name(self.target), listener=listener)
            signal.signal(RETIRE, lambda *_: application.retire())
            has_loaded.set()
            return application

        self._shd = self.sockets[idx]
        return super()._spawn_worker(idx, target, load)

    def _reload(self, spawn_target: Any, target_loader: Any) -> None:
        self.reload_signal = False
        self.main_loop_interrupt.clear()
        for index in range(self.workers):
            if not self._replace(index, spawn_target):
                break

    def _replace(self, index: int, spawn_target: Any) -> bool:
        """If the new worker cannot load, the old one stays."""
        old, new = self.wrks[index], self._spawn_worker(index, spawn_target, None)
        new.interrupt_by_parent = True  # Its end would otherwise count as the old one's.
        new.start()
        deadline = time.monotonic() + LOAD_TIMEOUT_SECONDS
        while not self.has_loaded[index].wait(0.1):
            if not new.is_alive() or self.interrupt_signal or time.monotonic() > deadline:
                logger.error("A new worker did not load, so the reload is abandoned.")
                new.kill()
                return False
        self.wrks[index], new.interrupt_by_parent, old.interrupt_by_parent = new, False, True
        if old.is_alive():
            os.kill(old.inner.pid, RETIRE)
        return True


@click.command()
@click.option("--host", required=True)
@click.option("--port", required=True, type=int)
@click.option("--workers", required=True, type=int)
@click.argument("application")
def serve(host: str, port: int, workers: int, application: str) -> None:
    multiprocessing.set_start_method("fork")  # The workers inherit their sockets.
    WebServer(
        application,
        address=host,
        port=port,
        workers=workers,
        interface=Interfaces.WSGI,
        http=HTTPModes.http1,
        log_level=LogLevels.error,
        blocking_threads=THREADS,
        backpressure=4096,
        respawn_failed_workers=True,
        workers_kill_timeout=DRAIN_SECONDS,
    ).serve()


if __name__ == "__main__":
    serve()
