"""The person who runs a trial: what they are told, and their wish to stop."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
LOOK_EVERY_SECONDS = 1.0


class Interrupted(Exception):
    """The person has asked to stop."""


class Console:
    def __init__(self, write: Callable[[str], None]) -> None:
        self._write = write
        self._is_asked_to_stop = False

    def say(self, text: str) -> None:
        with suppress(OSError):  # A closed terminal must not keep a hold from being released.
            self._write(text)

    @contextmanager
    def deferring_stops(self) -> Iterator[None]:
        """Only note a stop signal, so that none cuts off a call to the acquirer, or its commit."""

        def note(*_: object) -> None:
            self._is_asked_to_stop = True

        heeded = [each for each in STOP_SIGNALS if signal.getsignal(each) != signal.SIG_IGN]
        handlers = {each: signal.signal(each, note) for each in heeded}
        try:
            yield
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)

    def stop_if_asked(self) -> None:
        if self._is_asked_to_stop:
            raise Interrupted

    def tries(self, *, seconds: float, is_stoppable: bool = True) -> Iterator[None]:
        """Yield at once, and then after each pause until that many seconds have passed."""
        ends_at = time.monotonic() + seconds
        while True:
            yield
            if time.monotonic() >= ends_at:
                return
            time.sleep(LOOK_EVERY_SECONDS)
            if is_stoppable:
                self.stop_if_asked()
