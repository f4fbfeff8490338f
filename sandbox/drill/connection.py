"""One sale's requests to Till over a bad network, repeated as docs/readers.md says."""

import time
from collections.abc import Collection
from random import Random
from threading import Timer
from typing import Any

import urllib3
from urllib3.exceptions import HTTPError

from sandbox.client import Client
from sandbox.drill.told import Told

FAULT_RATE = 0.06
LONGEST_DELAY_SECONDS = 4
PAUSE_SECONDS = 0.5
MOST_TRIES = 240


class Connection:
    """A request has a `name` within its sale, which gives its idempotency key. Each method that
    repeats raises TimeoutError when its tries are used up."""

    def __init__(
        self, client: Client, told: Told, *, sale: str, seed: float, problems: Collection[str]
    ) -> None:
        """`problems` are the codes that this sale may meet. Any other is a surprise."""
        self.client, self.told, self.sale, self.problems = client, told, sale, problems
        self.network = Random(seed)

    def key(self, name: str) -> str:
        return f"{self.sale} {name}"

    def ask(self, name: str, path: str, body: dict[str, Any], *, tries: int = MOST_TRIES) -> Any:
        return self._repeat(path, {"idempotency_key": self.key(name), **body}, tries)

    def send_and_forget(self, name: str, path: str, body: dict[str, Any]) -> None:
        self._try(path, {"idempotency_key": self.key(name), **body})

    def read(self, payment_id: str, *, wait: int = 0) -> Any:
        return self._repeat(f"/v1/payments/{payment_id}?wait={wait}", None, MOST_TRIES)

    def refund(self, payment: Any, percents: Collection[int]) -> None:
        for percent in percents if self.told.captured else ():
            path = f"/v1/payments/{payment['payment_id']}/refunds"
            body = {"amount": self.told.captured * percent // 100}
            self.told.refunded += self.ask(f"refund {percent}", path, body).get("amount", 0)

    def _repeat(self, path: str, body: Any, tries: int) -> Any:
        for _ in range(tries):
            response = self._try(path, body)
            if response and response.status < 500 and "Retry-After" not in response.headers:
                answer = response.json()
                if answer.get("code") not in (None, *self.problems):
                    self.told.surprises.append(answer)
                if answer.get("code") != "reader_busy":
                    return answer
            time.sleep(PAUSE_SECONDS * self.network.random() * 2)
        raise TimeoutError

    def _try(self, path: str, body: Any) -> urllib3.BaseHTTPResponse | None:
        if self.network.random() >= FAULT_RATE:
            return self._send(path, body)
        match self.network.choice(["drop request", "delay request", "drop reply"]):
            case "delay request":  # It arrives among, or after, the sale's later requests.
                delay = self.network.random() * LONGEST_DELAY_SECONDS
                Timer(delay, self._send, [path, body]).start()
            case "drop reply":
                self._send(path, body)
        return None

    def _send(self, path: str, body: Any) -> urllib3.BaseHTTPResponse | None:
        method = "GET" if body is None else "POST"
        try:
            response = self.client.pool.request(method, self.client.url + path, json=body)
        except HTTPError:
            return None
        self.told.server_errors += response.status == 500
        return response
