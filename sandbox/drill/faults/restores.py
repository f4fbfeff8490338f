"""Restores a backup with a gap, in the middle of trade and in the middle of the night."""

import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from django.db import connection
from django.utils import timezone

import progress
from core.db import restores
from core.refusals import Refusal
from operations import restores as operator
from operations.models import Pulse
from operations.restores import gaps, reconciliation
from payments.models import AcquirerRecord
from sandbox.drill import nights
from sandbox.drill.faults.kills import PATIENCE_SECONDS, Havoc
from sandbox.drill.script.sales import Tap
from settlement import transports
from settlement.delivery import interventions
from settlement.exceptions.resolutions import close_exception
from settlement.models import Channel, FileState, Manifest, Part
from stack.dumps import HALF_WRITTEN
from stack.programs import program
from worklist.exceptions import Decision
from worklist.kinds import ExceptionKind
from worklist.models import WorkException

LONGEST_NIGHT_SECONDS = 15


class Restores:
    def __init__(self, havoc: Havoc, *, tap: Callable[[Tap], None]) -> None:
        """`tap` sets a terminal going, which repeats its requests until they are answered."""
        self.havoc, self.server, self.tap = havoc, havoc.server, tap
        self.files = havoc.server.home.path / "files"

    def in_trade(self, taps: list[Tap]) -> None:
        """Sales are under way both at the backup and at the failure. The stored files survive."""
        progress.note("Fault: a restore in the middle of trade")
        for tap in taps[: len(taps) // 3]:
            self.tap(tap)
        with self._gap():
            for tap in taps[len(taps) // 3 :]:
                self.tap(tap)
        self._start_and_resume()

    def in_the_night(self, taps: list[Tap], *, are_done: Callable[[], bool]) -> None:
        """The whole machine goes back, with its files, and nothing tells Till so."""
        progress.note("Fault: a snapshot of the disk in the middle of the night")
        havoc, received = self.havoc, Part.objects.filter(received_at__isnull=False)
        with self._gap(is_snapshot=True):
            for tap in taps:
                self.tap(tap)
            havoc.wait(are_done, seconds=10 * PATIENCE_SECONDS)
            before = received.count()
            nights.ask(havoc)
            havoc.wait(lambda: received.count() > before, seconds=LONGEST_NIGHT_SECONDS)
        self._start_and_resume()

    @contextmanager
    def _gap(self, *, is_snapshot: bool = False) -> Iterator[None]:
        """At its end Till is dead, and its database has forgotten the block."""
        with TemporaryDirectory() as folder:
            dump, files = Path(folder, "dump"), Path(folder, "files")
            _run("pg_dump", "--format=custom", f"--file={dump}")
            shutil.copytree(self.files, files, ignore=HALF_WRITTEN)
            yield
            for child in self.server.processes.children.values():
                child.kill()
            _run("pg_restore", "--clean", "--single-transaction", str(dump))
            connection.close()
            if is_snapshot:
                shutil.rmtree(self.files)
                shutil.move(files, self.files)
                restores.resume(by="drill", reason="A snapshot is the same database to itself.")
        self.havoc.counts["restores"] += 1

    def _start_and_resume(self) -> None:
        """As the operator does, while the terminals carry on."""
        havoc = self.havoc
        self.server.look_for_restore()
        havoc.pause(0.1)
        if not havoc.wait(self._is_noticed, seconds=PATIENCE_SECONDS):
            havoc.lapses.append("Till has not noticed a restore.")
        elif not havoc.wait(self._resumes, seconds=PATIENCE_SECONDS):
            havoc.lapses.append("Till could not be resumed after a restore.")
        self._send_what_never_left()
        rebuilt = AcquirerRecord.objects.filter(outcome=AcquirerRecord.Outcome.REBUILT)
        havoc.counts["calls_rebuilt"] = rebuilt.count()

    def _is_noticed(self) -> bool:
        """On a bad network a bank may have to be asked again, which cannot wait a minute."""
        if not restores.is_paused() and Pulse.objects.get().silences:
            operator.watch(now=timezone.now())
        return restores.is_paused()

    def _resumes(self) -> bool:
        operator.watch(now=timezone.now())
        if reconciliation.awaited_acquirers(gaps.current(now=timezone.now())):
            return False
        try:
            operator.resume(by="drill", reason="The drill's banks agree.", now=timezone.now())
        except Refusal:
            return False
        # No reader is used in a gap, so an acquirer that settles by itself has nothing to report.
        needed = WorkException.objects.filter(kind=ExceptionKind.RECORDS_NEEDED, resolved_at=None)
        for each in needed:
            close_exception(each, _decision("It approved nothing."))
        operator.watch(now=timezone.now())
        return True

    def _send_what_never_left(self) -> None:
        """Till takes a stored file for sent. Staff send it again if its bank has not got it."""
        for model in (Part, Manifest):
            for file in model.objects.filter(state=FileState.SUBMITTED, staged_as=None):
                self.havoc.wait(partial(_see_to, file), seconds=PATIENCE_SECONDS)


def _see_to(file: Part | Manifest) -> bool:
    """Says whether the bank has answered."""
    try:
        with transports.connect(Channel.of(file.batch.acquirer)) as transport:
            has_arrived = file.pk in transport.received_files()
    except OSError:
        return False
    if not has_arrived:
        with suppress(Refusal):
            interventions.send_again(file, _decision("The bank has not got it."))
    return True


def _decision(reason: str) -> Decision:
    return Decision(by="drill", reason=reason, now=timezone.now())


def _run(name: str, *arguments: str) -> None:
    """The database is the drill's own, so its password may be on a command line."""
    subprocess.run([program(name), "--dbname", os.environ["DATABASE_URL"], *arguments], check=True)
