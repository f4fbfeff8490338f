"""One sale's requests to Till over a bad network, repeated as the manual tells a register to."""

import json
import time
from collections.abc import Collection
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from random import Random
from socket import SHUT_WR
from threading import Timer
from typing import Any

import urllib3
from urllib3.exceptions import HTTPError

from sandbox.client import Client
from sandbox.drill.verdict.counter_records import Told

FAULT_RATE = 0.06
LONGEST_DELAY_SECONDS = 4
PAUSE_SECONDS = 0.5
CUT_OFF_AFTER_SECONDS = 0.2
"""Time for Till to begin reading the body."""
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
        self.cuts_off_first_tries = False

    def key(self, name: str) -> str:
        return f"{self.sale} {name}"

    def ask(self, name: str, path: str, body: dict[str, Any], *, tries: int = MOST_TRIES) -> Any:
        if self.cuts_off_first_tries:
            self._cut_off(path, {"idempotency_key": self.key(name), **body})
        return self._repeat(path, {"idempotency_key": self.key(name), **body}, tries)

    def send_and_forget(self, name: str, path: str, body: dict[str, Any]) -> None:
        self._try(path, {"idempotency_key": self.key(name), **body})

    def read(self, payment_id: str, *, wait: int = 0) -> Any:
        return self._repeat(f"/v1/payments/{payment_id}?wait={wait}", None, MOST_TRIES)

    def refund(self, payment: Any, percents: Collection[int]) -> None:
        for percent in percents if self.told.captured else ():
            path = f"/v1/payments/{payment['payment_id']}/refunds"
            body = {"amount": self.told.captured * percent // 100}
            answer = self.ask(f"refund {percent}", path, body)
            if "restored" in answer.get("detail", ""):  # It may have been made before a restore.
                self.told.refunded = self.read(payment["payment_id"])["amount_refunded"]
            self.told.refunded += answer.get("amount", 0)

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
        match self.network.choice(["drop request", "delay request", "drop reply", "cut off"]):
            case "delay request":  # It arrives among, or after, the sale's later requests.
                delay = self.network.random() * LONGEST_DELAY_SECONDS
                Timer(delay, self._send, [path, body]).start()
            case "drop reply":
                self._send(path, body)
            case "cut off" if body:
                self._cut_off(path, body)
        return None

    def _cut_off(self, path: str, body: Any) -> None:
        """The line drops before the body or within it. The key arrives, in a header."""
        whole = json.dumps(body).encode()
        headers = {
            **self.client.pool.headers,
            "Idempotency-Key": body["idempotency_key"],
            "Content-Length": str(len(whole)),
        }
        sent = whole[: self.network.choice([0, 0, self.network.randrange(len(whole))])]
        line = HTTPConnection(self.client.url.removeprefix("http://"), timeout=30)
        with closing(line), suppress(OSError, HTTPException):
            line.request("POST", path, sent, headers)
            time.sleep(CUT_OFF_AFTER_SECONDS)
            line.sock.shutdown(SHUT_WR)
            self.told.requests_cut_off += 1
            self.told.server_errors += line.getresponse().status == 500

    def _send(self, path: str, body: Any) -> urllib3.BaseHTTPResponse | None:
        method = "GET" if body is None else "POST"
        try:
            response = self.client.pool.request(method, self.client.url + path, json=body)
        except HTTPError:
            return None
        self.told.server_errors += response.status == 500
        return response
