"""One trading day, played over HTTP as the stores' registers would play it."""

import secrets
from abc import ABC, abstractmethod
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from core.money import about_dollars
from sandbox.client import Client, Controls, wait_for
from sandbox.demo.seed import STORES, Store
from stack.console import StartupError


class Register(ABC):
    def __init__(self, client: Client, store: Store) -> None:
        self.client, self.store = client, store
        self.sold: list[dict[str, Any]] = []

    @abstractmethod
    def hold(self, amount: int, token: str, reference: str, *, tip: int = 0) -> Any:
        """Gives the authorized payment."""

    @abstractmethod
    def decline(self, amount: int, reference: str) -> None: ...

    def sell(self, amount: int, token: str, reference: str, *, tip: int = 0) -> Any:
        hold = self.hold(amount, token, reference, tip=tip)
        payment = self.client.post(f"/v1/holds/{hold['hold_id']}/capture", expect=200, tip=tip)
        self.sold.append(payment)
        return payment

    def cancel(self, payment: Any) -> None:
        self.client.post(f"/v1/holds/{payment['hold_id']}/cancel", expect=200)

    def trade(self) -> None:
        dollar = about_dollars(1, self.store.currency)
        self.sell(3 * dollar, "tok_mastercard", "espresso")
        self.sell(8 * dollar, "tok_visa", "breakfast", tip=5 * dollar)
        self.decline(6 * dollar, "sandwich")
        self.cancel(self.hold(50 * dollar, "tok_visa", "rung up in error"))
        beans = self.sell(18 * dollar, "tok_mastercard", "two bags of beans")
        path = f"/v1/payments/{beans['payment_id']}/refunds"
        self.client.post(path, expect=201, amount=9 * dollar, reason="One bag was returned.")

    def is_settled(self) -> bool:
        paths = (f"/v1/payments/{payment['payment_id']}" for payment in self.sold)
        return all(self.client.get(path)["settled_at"] for path in paths)

    def _order(self, amount: int, reference: str) -> dict[str, Any]:
        return {"amount": amount, "currency": self.store.currency, "reference": reference}


class TokenRegister(Register):
    """Its own terminal reads the card, and sends Till a token."""

    def hold(self, amount: int, token: str, reference: str, *, tip: int = 0) -> Any:
        order = self._order(amount, reference)
        return self.client.post("/v1/holds", expect=201, payment_method=_card(token), **order)

    def decline(self, amount: int, reference: str) -> None:
        order = self._order(amount, reference)
        self.client.post("/v1/holds", expect=402, payment_method=_card("tok_declined"), **order)

    def trade(self) -> None:
        super().trade()
        self.sell(about_dollars(4, self.store.currency), "tok_lost_hold", "tea")


class ReaderRegister(Register):
    """It rings up checkouts, and its customers pay on the store's pretend reader."""

    def __init__(self, client: Client, store: Store, controls: Controls) -> None:
        super().__init__(client, store)
        self.controls = controls

    def hold(self, amount: int, token: str, reference: str, *, tip: int = 0) -> Any:
        return self._check_out(amount, token, reference, tip=tip, expect="authorized")

    def decline(self, amount: int, reference: str) -> None:
        self._check_out(amount, "tok_declined", reference, tip=0, expect="failed")

    def trade(self) -> None:
        self._clear_the_reader()
        super().trade()
        self.cancel(self._ring_up(about_dollars(4, self.store.currency), "tea"))

    def _clear_the_reader(self) -> None:
        """An earlier run may have stopped with a sale on the screen."""
        self.controls.press_cancel(self.store.id)
        path = f"/v1/merchants/{self.store.id}/payments"
        for state in ("created", "pending"):
            for payment in self.client.get(f"{path}?state={state}")["results"]:
                self.client.post(f"/v1/holds/{payment['hold_id']}/cancel", expect=(200, 409))

    def _ring_up(self, amount: int, reference: str) -> Any:
        order = self._order(amount, reference)
        return self.client.post("/v1/checkouts", expect=202, ask_for_tip=True, **order)

    def _check_out(self, amount: int, token: str, reference: str, *, tip: int, expect: str) -> Any:
        pending = self._ring_up(amount, reference)
        self.controls.tap(self.store.id, _card(token), tip=tip)
        payment = self.client.get(f"/v1/payments/{pending['payment_id']}?wait=25")
        if payment["state"] != expect:
            raise StartupError(f"{payment['payment_id']} is {payment['state']}, not {expect}.")
        return payment


def trade(url: str, keys: dict[str, Any], controls: Controls) -> tuple[list[Register], str]:
    """Gives the registers, and the id of the latte."""
    registers: list[Register] = []
    for store in STORES:
        client = Client(url, keys[store.id]["terminal_key"])
        registers.append(
            ReaderRegister(client, store, controls)
            if store.has_reader
            else TokenRegister(client, store)
        )
    with ThreadPoolExecutor(len(registers)) as stores:
        list(stores.map(lambda register: register.trade(), registers))
    return registers, registers[0].sell(475, "tok_visa", "latte", tip=100)["payment_id"]


def settle(internal: Client, registers: list[Register]) -> None:
    day = max(payment["business_date"] for register in registers for payment in register.sold)
    internal.post("/internal/settlement/run", expect=202, business_date=day, close_early=True)
    for register in registers:
        wait_for(register.is_settled, "the banks' results")


def _card(token: str) -> str:
    """Each customer has a card of their own."""
    return f"{token}__{secrets.token_hex(4)}"
