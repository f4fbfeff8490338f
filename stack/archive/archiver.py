"""The process that ships the log and the files, takes a base backup each day, and prunes."""

import signal
import threading
import time
from pathlib import Path

import psycopg

from stack import console
from stack.archive import bases, histories, pruning, shipping
from stack.archive.destination import Destination
from stack.archive.health import Health
from stack.archive.objects import Archive, BaseBackup
from stack.archive.shipping import Shipper
from stack.console import StartupError
from stack.home import Home, locked
from stack.postgres import Postgres

# Whoever ships holds it.
LOCK = "archiver.lock"
SHIP_EVERY_SECONDS = 1
REPORT_EVERY_SECONDS = 5
LOOK_AT_BASES_EVERY_SECONDS = 300
RETRY_A_BASE_AFTER_SECONDS = 60
BASE_EVERY_SECONDS = pruning.DAY_SECONDS
FAILURES = (StartupError, OSError, psycopg.Error)


class Archiver:
    def __init__(self, home: Home) -> None:
        self.home, self.postgres = home, Postgres(home)
        url, now = Destination.chosen(home.path).url, time.time()
        self.health = Health.read(home.path) or Health(url, started_at=now, shipped_at=now)
        self.shipper: Shipper | None = None
        self.has_joined = threading.Event()
        self.has_news = self.is_over = False

    def run(self, stop: threading.Event) -> None:
        """The last round begins after `stop` is set, so it leaves nothing behind."""
        upkeep = threading.Thread(target=self._keep_bases, daemon=True)
        upkeep.start()
        reported_at, is_last = 0.0, False
        while upkeep.is_alive() and not is_last:
            began, is_last = time.monotonic(), stop.is_set()
            self._ship(is_last=is_last)
            if self.has_news or began - reported_at >= REPORT_EVERY_SECONDS:
                self.has_news, reported_at = False, began
                self.health.write(self.home.path)
            stop.wait(began + SHIP_EVERY_SECONDS - time.monotonic())
        self.is_over = True

    def _ship(self, *, is_last: bool) -> None:
        began = time.time()
        try:
            shipper = self._joined()
            shipper.ship()
            if is_last:
                shipper.log.write_record()
        except FAILURES as error:
            self.shipper = None
            self.health.log_error = self._told(str(error), self.health.log_error)
        else:
            self.health.shipped_at = began
            self.health.log_error = self._told(None, self.health.log_error)

    def _joined(self) -> Shipper:
        # With the database gone there is no id file, and the spool's last commits matter most.
        marked = histories.marked_in(self.postgres.data)
        if not self.shipper or marked not in (None, self.shipper.spool.history.id):
            archive = Archive.of(self.home)
            spool = shipping.join(archive, self.postgres, has_current_keys=True)
            self.shipper = Shipper(archive, spool)
            self.has_joined.set()
        return self.shipper

    def _keep_bases(self) -> None:
        while not self.is_over:
            has_failed = self.health.base_error is not None
            self.has_joined.wait(
                RETRY_A_BASE_AFTER_SECONDS if has_failed else LOOK_AT_BASES_EVERY_SECONDS
            )
            self.has_joined.clear()
            if self.is_over or not (shipper := self.shipper):
                continue
            try:
                with locked(self.home.path / bases.LOCK):
                    self._renew_and_prune(shipper)
            except FAILURES as error:
                self.health.base_error = self._told(str(error), self.health.base_error)
            else:
                self.health.base_error = self._told(None, self.health.base_error)

    def _renew_and_prune(self, shipper: Shipper) -> None:
        archive, spool = shipper.archive, shipper.spool
        base = bases.latest(archive, spool)
        self.health.base_at, self.has_news = base.finished_at if base else None, True
        if base:  # First, since the next one may need the room.
            self._prune(shipper, base)
        if not base or abs(time.time() - base.finished_at) >= BASE_EVERY_SECONDS:
            base = bases.take(archive, spool.history.id, self.postgres)
            self.health.base_at, self.has_news = base.finished_at, True
            _log(f"A base backup of {base.size:,} bytes is in the archive.")
            self._prune(shipper, base)

    def _prune(self, shipper: Shipper, base: BaseBackup) -> None:
        while shipper.log.shipped_to < base.end:  # Until then, the older ones are still needed.
            if self.is_over or shipper is not self.shipper:
                return
            time.sleep(SHIP_EVERY_SECONDS)
        pruning.prune(shipper.archive, shipper.spool.history.id, now=time.time())
        for each in shipping.earlier_spools(shipper.spool):
            each.remove()

    def _told(self, error: str | None, before: str | None) -> str | None:
        if error != before:
            _log(error or "The archiver is working again.")
            self.has_news = True
        return error


def _log(message: str) -> None:
    console.tell(f"{histories.in_words(time.time())} {message}")


def main(home: Path) -> None:
    stop = threading.Event()
    for number in console.STOP_SIGNALS:
        # From another thread, since this one may be holding the event's lock.
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
    with locked(home / LOCK):
        Archiver(Home(home)).run(stop)


if __name__ == "__main__":
    main(Home.chosen())
