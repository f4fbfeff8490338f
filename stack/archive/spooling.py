"""Keeps the private server's log flowing into the right spool. Its callers hold postgres.lock."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg

from stack.archive import continuity, histories, receiver, seal
from stack.archive.errors import Missing
from stack.archive.receiver import Receiver
from stack.archive.spool import FOLDER, RECORD, Spool
from stack.console import StartupError
from stack.home import Home


class Spooling:
    def __init__(self, home: Home, data: Path) -> None:
        self.home, self.data, self.receiver = home.path, data, Receiver(home)

    def spool(self) -> Spool:
        if not (folder := self._folder()):
            raise Missing(f"The log of {self.data} is not being spooled; stop and start Till.")
        return Spool(folder)

    def is_working(self) -> bool:
        """It needs no lock."""
        return self.receiver.is_running() and self._folder() is not None

    def start(self, url: str) -> None:
        """Unless it is working, or a server that does not wait for it is running already."""
        if self.is_working():
            return
        with self._without_a_receiver(url) as server:
            if server.execute("SHOW synchronous_standby_names").fetchone() == (receiver.NAME,):
                receiver.reserve_slot(server)
                self.receiver.start(continuity.spool_for(self.home, self.data, server), server)

    def begin_history(self, url: str, *, pause_because: str) -> Spool:
        with self._without_a_receiver(url) as server:
            receiver.reserve_slot(server)
            spool = continuity.begin_history(
                self.home, self.data, server, pause_because=pause_because
            )
            self.receiver.start(spool, server)
        return spool

    def stop(self) -> None:
        self.receiver.stop()
        if (folder := self._folder()) and seal.is_intact(folder):
            with suppress(OSError):  # On a full disk, the old seal will do.
                seal.renew(folder)

    def _folder(self) -> Path | None:
        marked = histories.marked_in(self.data)
        folder = self.home / FOLDER / (marked or "")
        return folder if marked and (folder / RECORD).exists() else None

    @contextmanager
    def _without_a_receiver(self, url: str) -> Iterator[psycopg.Connection]:
        self.receiver.stop()
        try:
            with psycopg.connect(
                url, dbname="postgres", autocommit=True, connect_timeout=10
            ) as server:
                yield server
        except psycopg.Error as error:
            cause = str(error).partition("\n")[0]
            raise StartupError(f"The database's log cannot be spooled ({cause}).") from error
