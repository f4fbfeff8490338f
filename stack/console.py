"""How a command talks to the person who started it, and how that person stops it."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FrameType

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class StartupError(Exception):
    """Till cannot start. The message is one sentence that says what to do about it."""


def tell(message: str) -> None:
    """For what belongs in a log as well. Mere progress goes through `progress`."""
    with suppress(OSError):  # It may go to a full disk, which must not stop the supervisor.
        print(message, file=sys.stderr, flush=True)


def _unwind(number: int, frame: FrameType | None) -> None:
    # An impatient second Ctrl-C must not cut the clean-up short.
    for each in STOP_SIGNALS:
        signal.signal(each, lambda *_: None)
    raise KeyboardInterrupt


@contextmanager
def command() -> Iterator[None]:
    """Turn a stop signal into an orderly unwinding, and a start-up failure into its sentence."""
    for number in STOP_SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, _unwind)
    try:
        yield
    except StartupError as error:
        sys.exit(f"till: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
