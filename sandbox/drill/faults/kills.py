"""Does to the real processes what the script says."""

import time
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from itertools import cycle, product
from random import Random
from threading import Lock, Timer
from typing import Any

import psutil
from django.db import DatabaseError, InterfaceError, connection

import progress
from sandbox.client import TO_THE_SANDBOX, Client
from sandbox.drill.verdict.counter_records import Told
from sandbox.world import World
from stack.ports import is_listening
from stack.server import Server

OUTAGE_SECONDS = 3
PATIENCE_SECONDS = 90
STANDSTILL_SECONDS = 45
"""Longer than a worker takes to start and then wait out its longest back-off."""
LATER_STANDSTILL_SECONDS = 8
"""The first has failed the drill, and its cause would hold up every later wait."""
BANK_FAULT_RATE = 0.012
LONGEST_DELAY_SECONDS = 3
WEBHOOK_FAULT_RATES = {"lose_webhooks": 0.2, "double_webhooks": 0.2, "reorder_webhooks": 0.3}
# All that can hear of a tap: by webhook, or by asking.
HEARS_OF_TAPS = ("web", "worker-payments")


class Havoc:
    def __init__(self, world: World, seed: int, *, others: Sequence[Server] = ()) -> None:
        """`others` are Till's machines besides the world's own. Kills strike each in turn."""
        self.world, self.server, self.seed = world, world.server, seed
        self.servers = [world.server, *others]
        self.victims = cycle(self.servers)
        self.random = Random(seed)
        self.kills = self.kills_while_paying = 0
        self.counts = Counter[str]()
        """Of what the other faults have really done."""
        self.standstills: list[str] = []
        self.lapses: list[str] = []
        """Whatever else Till has done wrong during a fault."""
        self.told: dict[str, Told] = {}
        """By card, for the sales that are made as part of a fault."""
        self.keys: dict[str, str] = {}
        """Each store's terminal key, once the stores are open."""
        self.hands = Lock()
        """Held by whichever thread kills or starts a process."""

    def client(self, key: str) -> Client:
        return Client(self.server.url, key)

    def cause(self, fault: str) -> None:
        progress.note(f"Fault: {fault}")
        match fault:
            case "bank down" | "bank hangs":
                for banks in (["harbor", "summit"], ["adyen", "stripe"]):
                    path = f"acquirers/{self.random.choice(banks)}"
                    self._tell(path, mode="down" if fault == "bank down" else "hang")
                    Timer(OUTAGE_SECONDS, self._tell, [path], {"mode": "up"}).start()
            case "broker":  # It keeps nothing on disk, so it comes back empty.
                next(self.victims).services.children["valkey"].kill()
            case "postgres":
                assert self.server.postgres
                self.server.postgres.stop("immediate")
            case "web":
                self._kill_a_web_worker()
            case name:
                self.kill(name)
        self._revive()

    def kill(self, name: str) -> None:
        with self.hands:
            next(self.victims).processes.children[name].kill()
            self.kills += 1

    def kill_till_during(self, tap: Callable[[], bool]) -> None:
        """Kill Till, and keep it dead until the customer has tried to pay. Any thread may call it.

        It counts only if the reader took the card, and Till's port was still closed after that.
        """
        with self.hands:
            progress.note("Fault: Till dies while a customer is paying")
            for server, name in product(self.servers, HEARS_OF_TAPS):
                server.processes.children[name].kill()
                self.kills += 1
            while self._is_listening():  # The web server's workers outlive it a moment.
                time.sleep(0.01)
            self.kills_while_paying += tap() and not self._is_listening()

    def set_network(self, *, is_bad: bool) -> None:
        rates = (
            {"fault_rate": BANK_FAULT_RATE, **WEBHOOK_FAULT_RATES} if is_bad else {"fault_rate": 0}
        )
        self._tell("network", seed=self.seed, longest_delay_seconds=LONGEST_DELAY_SECONDS, **rates)

    def wait(self, is_done: Callable[[], object], *, seconds: float) -> bool:
        """Meanwhile, start again whatever dies, as `till up` would. Says whether it was in time."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            try:
                if is_done():
                    return True
            except (DatabaseError, InterfaceError):
                connection.close()
            self._revive()
            time.sleep(0.05)
        return False

    def pause(self, seconds: float) -> None:
        self.wait(lambda: False, seconds=seconds)

    def wait_for_none(self, work_left: Callable[[], tuple[Hashable, ...]]) -> None:
        """For as long as the work gets somewhere new, however much there is of it."""
        seen: set[tuple[Hashable, ...]] = set()
        left: tuple[Hashable, ...] = ()

        def has_moved() -> bool:
            nonlocal left
            if any(left := work_left()):
                time.sleep(0.2)
            return left not in seen

        patience = LATER_STANDSTILL_SECONDS if self.standstills else STANDSTILL_SECONDS
        while self.wait(has_moved, seconds=patience) and any(left):
            seen.add(left)
        if any(left):
            self.standstills.append(f"The work came to a standstill, with {left} left.")

    def collect_early(self, is_early: bool) -> int:
        """Gives the number of uploads that the SFTP server has collected early so far."""
        return int(self._tell("sftp", collects_early=is_early)["collected_early"])

    def _is_listening(self) -> bool:
        return any(is_listening(server.port) for server in self.servers)

    def _revive(self) -> None:
        """Only for the main thread, since a process ends with the thread that started it."""
        with self.hands:
            for server in self.servers:
                server.revive()

    def _kill_a_web_worker(self) -> None:
        server = next(self.victims)

        def workers() -> list[psutil.Process]:
            with suppress(psutil.Error):
                web = psutil.Process(server.processes.children["web"].process.pid)
                return [each for each in web.children() if each.num_threads() > 2]
            return []

        self.wait(workers, seconds=30)
        with self.hands, suppress(psutil.Error, IndexError):
            self.random.choice(workers()).kill()
            self.kills += 1

    def _tell(self, path: str, **body: object) -> Any:
        return TO_THE_SANDBOX.request("POST", f"{self.world.sandbox_url}/{path}", json=body).json()
