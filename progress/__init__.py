"""Shows how far long work has come, on standard error and only if that is a terminal.

The apps' commands and `stack` both use it, and neither of those may import the other.
"""

import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    ProgressColumn,
    SpinnerColumn,
    TextColumn,
    TimeElapsedColumn,
)

Item = TypeVar("Item")


def note(message: str) -> None:
    """A line that stays on the terminal."""
    if sys.stderr.isatty():
        with suppress(OSError):  # The terminal may have hung up, which must stop no clean-up.
            sys.stderr.write(f"{message}\n")


@contextmanager
def step(title: str, *, total: int | None = None) -> Iterator[Callable[[], None]]:
    """A line that moves while the block runs, and is wiped afterwards. With a `total` it has a
    bar, and the function that it gives counts one more piece as done.

    Steps do not nest. Print results after the block, or the wipe may take them too.
    """
    if not sys.stderr.isatty():
        yield lambda: None
        return
    count: list[ProgressColumn] = [BarColumn(), MofNCompleteColumn()] if total else []
    with Progress(
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        *count,
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,  # It may be a file, and results belong there.
        refresh_per_second=5,
    ) as display:
        display.console.show_cursor()  # A process that is killed could not bring it back.
        task = display.add_task(title, total=total)
        yield lambda: display.advance(task)


def track(items: Collection[Item], title: str) -> Iterator[Item]:
    """A step that lasts for one loop."""
    with step(title, total=len(items)) as advance:
        for item in items:
            yield item
            advance()
