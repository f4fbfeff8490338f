"""Starts child processes, starts them again when they die, and leaves none behind."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stack.console import StartupError, tell

# A process that fails ends at once, so this is only for one that hangs. A busy machine is slow.
READY_TIMEOUT_SECONDS = 600
# Longer than the web server takes to drain.
STOP_TIMEOUT_SECONDS = 28
PR_SET_PDEATHSIG = 1

Command = Sequence[str | Path]


def python(module: str, *arguments: str) -> list[str]:
    return [sys.executable, "-P", "-m", module, *arguments]


def _end_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)


@dataclass
class Child:
    command: Command
    environment: dict[str, str] | None
    process: subprocess.Popen[bytes]
    is_gone: bool = False
    """With its whole group, whose number may since have gone to another."""

    def kill(self) -> None:
        """End the process and everything that it started."""
        if not self.is_gone:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            self.is_gone = True


class Supervisor:
    def __init__(
        self, *, logs: Path, environment: dict[str, str], account: dict[str, Any] | None = None
    ) -> None:
        """`account` has Popen's options for running the children as another user."""
        self.account = account or {}
        self.logs = logs
        self.environment = environment
        self.children: dict[str, Child] = {}

    def start(self, name: str, command: Command, environment: dict[str, str] | None = None) -> None:
        with self._log(name).open("a") as log:
            process = subprocess.Popen(
                command,
                env=environment or self.environment,
                cwd=self.logs,  # Celery imports from its working folder first.
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,  # Ctrl-C reaches only us, and we stop them in order.
                preexec_fn=_end_with_parent,
                **self.account,
            )
        self.children[name] = Child(command, environment, process)

    def wait_until(self, name: str, is_ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + READY_TIMEOUT_SECONDS
        while not is_ready():
            if self.children[name].process.poll() is not None or time.monotonic() > deadline:
                raise StartupError(f"The {name} process did not start; see {self._log(name)}.")
            time.sleep(0.05)

    def revive(self) -> None:
        for name, child in list(self.children.items()):
            if child.process.poll() is not None:
                tell(f"The {name} process ended; starting it again (see {self._log(name)}).")
                child.kill()
                try:
                    self.start(name, child.command, child.environment)
                except OSError as error:
                    tell(f"It could not be started ({error}); Till will keep trying.")

    def reload(self, name: str) -> None:
        if child := self.children.get(name):
            child.process.send_signal(signal.SIGHUP)

    def stop(self) -> None:
        children = list(self.children.values())
        self.children.clear()
        for child in children:
            child.process.terminate()
        deadline = time.monotonic() + STOP_TIMEOUT_SECONDS
        for child in children:
            with suppress(subprocess.TimeoutExpired):
                child.process.wait(max(0, deadline - time.monotonic()))
            child.kill()

    def _log(self, name: str) -> Path:
        return self.logs / f"{name}.log"
