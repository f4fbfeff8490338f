"""The back office: one thread that takes each errand a step further, and sees to stopped files."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from threading import Event
from types import TracebackType

from django.db import DatabaseError, IntegrityError, InterfaceError, connection

from core.api.problems import Problem
from core.refusals import Refusal
from sandbox.drill.actors.staff import Staff

ROUND_SECONDS = 0.4

Step = tuple[str, Callable[[], object]]
"""What is waited for, and a function that is tried until it gives something true. One
that Till refuses is tried again."""
Errand = Iterator[Step]
"""Only its steps may use the database, which can fail at any moment. So each is safe to repeat."""


@dataclass(eq=False)
class Underway:
    name: str
    errand: Errand
    step: Step = ("its turn", lambda: True)


class Office:
    def __init__(self, staff: Staff) -> None:
        self.staff, self.is_closed = staff, Event()
        self.errands: list[Underway] = []

    def __enter__(self) -> "Office":
        self.work = ThreadPoolExecutor(1).submit(self._work)
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.is_closed.set()
        self.work.result()

    def take_on(self, name: str, errand: Errand) -> None:
        """Any thread may call it."""
        self.errands.append(Underway(name, errand))

    def waiting_for(self) -> dict[str, str]:
        """By the name of each unfinished errand."""
        if self.work.done():
            self.work.result()
        return {each.name: each.step[0] for each in list(self.errands)}

    def _work(self) -> None:
        while not self.is_closed.is_set():
            _try(self.staff.see_to_files)
            for each in list(self.errands):
                self._advance(each)
            time.sleep(ROUND_SECONDS)
        connection.close()

    def _advance(self, underway: Underway) -> None:
        with suppress(StopIteration):
            while _try(underway.step[1]):
                underway.step = next(underway.errand)
            return
        self.errands.remove(underway)


def _try(step: Callable[[], object]) -> object:
    try:
        return step()
    except (Refusal, Problem):
        return False
    except IntegrityError:
        raise
    except (DatabaseError, InterfaceError):
        connection.close()
        return False
