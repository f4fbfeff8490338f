"""Till's API as a reader or a script calls it, and the sandbox's controls."""

import time
import uuid
from collections.abc import Callable
from datetime import date
from typing import Any

import urllib3

from stack.console import StartupError

PATIENCE_SECONDS = 240
TO_THE_SANDBOX = urllib3.PoolManager(retries=False, timeout=30, maxsize=16)


class Client:
    def __init__(self, url: str, key: str) -> None:
        self.url = url
        self.pool = urllib3.PoolManager(
            headers={"Authorization": f"Bearer {key}"}, retries=False, timeout=30, maxsize=64
        )

    def get(self, path: str) -> Any:
        return self.pool.request("GET", self.url + path).json()

    def delete(self, path: str) -> None:
        self.pool.request("DELETE", self.url + path)

    def post(self, path: str, *, expect: int | tuple[int, ...], **body: Any) -> Any:
        """Repeat under one key until the answer is final, as a reader must."""
        body.setdefault("idempotency_key", str(uuid.uuid4()))
        response = None

        def is_final() -> bool:
            nonlocal response
            response = self.pool.request("POST", self.url + path, json=body)
            return "Retry-After" not in response.headers

        wait_for(is_final, f"an answer to {path}")
        assert response
        if response.status not in (expect if isinstance(expect, tuple) else (expect,)):
            raise StartupError(f"{path} answered {response.status}: {response.data.decode()}")
        return response.json()


class Controls:
    """The controls of the pretend Stripe and Adyen, as `sandbox.bank.processors.controls` describes
    them. An answer that a method does not mention raises StartupError."""

    def __init__(self, sandbox_url: str) -> None:
        self.sandbox_url = sandbox_url

    def set_up_reader(self, merchant_id: str, **settings: str) -> Any:
        return self._ask("PUT", f"readers/{merchant_id}", settings)

    def screen(self, merchant_id: str) -> Any:
        return self._ask("GET", f"readers/{merchant_id}")

    def tap(self, merchant_id: str, token: str = "tok_visa", *, tip: int = 0) -> bool:
        """False if the reader is not waiting for a card."""
        body = {"token": token, "tip": tip}
        return bool(self._ask("POST", f"readers/{merchant_id}", body, may_conflict=True))

    def press_cancel(self, merchant_id: str) -> bool:
        """False if the reader shows no cancel button."""
        body = {"presses_cancel": True}
        return bool(self._ask("PATCH", f"readers/{merchant_id}", body, may_conflict=True))

    def change_reader(self, merchant_id: str, **conditions: bool) -> Any:
        """The conditions are `is_offline`, `is_busy` and `is_silent`."""
        return self._ask("PATCH", f"readers/{merchant_id}", conditions)

    def close_batches(self) -> Any:
        """Gives the names of the new payouts and reports, by protocol."""
        return self._ask("POST", "batches")

    def dispute(self, token: str) -> Any:
        """Gives the names of the cases."""
        return self._ask("POST", "disputes", {"token": token})["cases"]

    def fail_captures(self, token: str) -> Any:
        return self._ask("POST", "late_failures", {"token": token, "type": "capture"})["references"]

    def fail_refunds(self, token: str) -> Any:
        return self._ask("POST", "late_failures", {"token": token, "type": "refund"})["references"]

    def remake(self, token: str, call: str, *, new_references: bool = False) -> Any:
        """The call is "capture" or "refund"."""
        body = {"token": token, "type": call, "new_references": new_references}
        return self._ask("POST", "remakes", body)["references"]

    def collect_webhooks(self, protocol: str) -> Any:
        """Those that wait, each with its `headers` and `body`. The sandbox then forgets them."""
        return self._ask("DELETE", f"webhooks/{protocol}")["webhooks"]

    def store_statement(self, merchant_id: str, *, account: str, currency: str, day: date) -> bytes:
        """An MT940 of a direct store's own account, with the payouts since its last statement."""
        order = {"account": account, "currency": currency, "date": str(day)}
        whose = {"stores": [merchant_id], "is_operators": False}
        return urllib3.request("POST", f"{self.sandbox_url}/statements", json=order | whose).data

    def _ask(self, method: str, path: str, body: Any = None, *, may_conflict: bool = False) -> Any:
        url = f"{self.sandbox_url}/{path}"
        response = TO_THE_SANDBOX.request(method, url, json=body)
        if may_conflict and response.status == 409:
            return None
        if response.status != 200:
            raise StartupError(f"/{path} answered {response.status}: {response.data.decode()}")
        return response.json()


def wait_for(is_done: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not is_done():
        if time.monotonic() > deadline:
            raise StartupError(f"Waited in vain for {what}; see the logs folder in TILL_HOME.")
        time.sleep(0.1)
