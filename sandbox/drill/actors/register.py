"""A register that rings up one checkout, and the customer who stands at its reader."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from random import Random
from threading import Event, Timer
from typing import Any

from django.conf import settings

from sandbox.bank.cards import behaviour
from sandbox.client import Client, Controls
from sandbox.demo.seed import Store
from sandbox.drill.actors.connection import Connection
from sandbox.drill.faults.kills import Havoc
from sandbox.drill.script.checkouts import Checkout, Clerk, Customer, LateFailure
from sandbox.drill.verdict.counter_records import Told
from stack.console import StartupError
from worklist.kinds import ExceptionKind

GLANCE_SECONDS = 0.1
RACE_SECONDS = 0.3
"""A cancel and the tap that it races each come up to this long after the prompt."""
TROUBLE_SECONDS = 1.5
"""How long a reader is offline or silent."""
LINGER_SECONDS = 2
"""How long a customer waits for a prompt once their register has died."""
MOST_WAITS = 30
EXTRA_TIP = 3000
FAULTS_OF_A_READER = ("reader_busy", "reader_offline", "reader_failed")


@dataclass(frozen=True, kw_only=True)
class Lane:
    """A store's one register and reader. Its customers queue, and each steps up when the last has
    left the reader, whether or not Till has finished with that sale."""

    store: Store
    client: Client
    controls: Controls
    havoc: Havoc
    registers: ThreadPoolExecutor


class Sale:
    def __init__(self, lane: Lane, checkout: Checkout) -> None:
        self.lane, self.checkout, self.told = lane, checkout, Told()
        self.card, self.random = behaviour(checkout.token), Random(checkout.seed)
        problems = ["invalid_state", "reader_busy"]
        if self.card.decline_code:
            problems.append("card_declined")
        self.till = Connection(
            lane.client, self.told, sale=checkout.token, seed=checkout.seed, problems=problems
        )
        self.is_pending, self.is_on_screen, self.is_tapped = Event(), Event(), Event()
        self.has_outcome, self.is_cancelled = Event(), False
        total = checkout.amount + checkout.tip
        self.meant = total // 2 if self.card.has_half else total
        """What the customer agreed to pay."""

    def play(self) -> Future[Told]:
        """Returns when the customer leaves the reader. The register may take longer."""
        if self.checkout.customer == Customer.FINDS_THE_READER_OFFLINE:
            self._trouble_the_reader("is_offline")
        register = self.lane.registers.submit(self._work_the_register)
        if self._wait_for_the_prompt():
            self.is_on_screen.set()
            self._be_the_customer()
        return register

    def fail_late(self) -> None:
        """Have the acquirer fail the capture or the refunds that it had acknowledged."""
        told, token, controls = self.told, self.checkout.token, self.lane.controls
        # The sandbox refuses if it has no such sale or refund, which the verdict then reports.
        with suppress(StartupError):
            if self.checkout.late_failure == LateFailure.CAPTURE and told.captured:
                told.late_failures += [ExceptionKind.CAPTURE_FAILED] * len(
                    controls.fail_captures(token)
                )
                told.captured = 0
            elif self.checkout.late_failure == LateFailure.REFUND and told.refunded:
                told.late_failures += [ExceptionKind.REFUND_FAILED] * len(
                    controls.fail_refunds(token)
                )
                told.refunded = 0

    # The customer. They see only the reader, and pay if it asks, whatever the register was told.

    def _wait_for_the_prompt(self) -> bool:
        while True:
            is_last_glance = self.has_outcome.is_set()
            screen = self.lane.controls.screen(self.lane.store.id)
            if (screen["state"], screen["amount"]) == ("waiting", self.checkout.amount):
                return True
            if is_last_glance:
                return False
            time.sleep(GLANCE_SECONDS)

    def _be_the_customer(self) -> None:
        match self.checkout.customer:
            case Customer.PRESSES_CANCEL:
                self.lane.controls.press_cancel(self.lane.store.id)
                return
            case Customer.WALKS_AWAY:
                self.has_outcome.wait()  # And if the reader still asks then, someone taps.
            case Customer.PAYS_AT_THE_LAST_MOMENT:
                self.has_outcome.wait(settings.CHECKOUT_LIFE.total_seconds() - self.random.random())
            case Customer.PAYS_ON_A_SILENT_READER:
                self._trouble_the_reader("is_silent")
            case Customer.PAYS_WHILE_TILL_IS_DEAD:
                self.is_pending.wait(LINGER_SECONDS)
                self.lane.havoc.kill_till_during(self._tap)
                return
        if self.checkout.clerk == Clerk.CANCELS_AT_ONCE:
            time.sleep(self.random.random() * RACE_SECONDS)
        self._tap()

    def _tap(self) -> bool:
        checkout = self.checkout
        if self.lane.controls.tap(self.lane.store.id, checkout.token, tip=checkout.tip):
            self.is_tapped.set()
        return self.is_tapped.is_set()

    def _trouble_the_reader(self, condition: str) -> None:
        change, store_id = self.lane.controls.change_reader, self.lane.store.id
        change(store_id, **{condition: True})
        Timer(TROUBLE_SECONDS, change, [store_id], {condition: False}).start()

    # The register.

    def _work_the_register(self) -> Told:
        told = self.told
        try:
            payment = self._ring_up()
            self.has_outcome.set()
            if payment and payment["state"] == "authorized":
                payment = self._finish_hold(payment)
            if payment:
                self._check(payment)
                told.captured = payment["amount_captured"]
                self._refund(payment)
            if not self.checkout.fails_after_payout:
                self.fail_late()
        except TimeoutError:
            told.is_unfinished = True
        finally:
            self.has_outcome.set()
        return told

    def _ring_up(self) -> Any:
        """Gives the payment once it has an outcome, or None if the register never learns of one."""
        checkout, till = self.checkout, self.till
        order = {
            "amount": checkout.amount,
            "currency": self.lane.store.currency,
            "reference": checkout.token,
            "capture": "automatic" if checkout.is_automatic else "manual",
            "ask_for_tip": True,
            "allow_partial": True,
        }
        if checkout.clerk == Clerk.DIES:
            till.send_and_forget("checkout", "/v1/checkouts", order)
            self.told.may_be_captured = self.meant if checkout.is_automatic else 0
            self.is_on_screen.wait(LINGER_SECONDS)
            return None
        if checkout.clerk == Clerk.GIVES_UP:
            self.lane.registers.submit(till.send_and_forget, "checkout", "/v1/checkouts", order)
            time.sleep(self.random.random() * RACE_SECONDS)
            return self._cancel("/v1/holds/cancel", {"hold_key": till.key("checkout")})
        payment = till.ask("checkout", "/v1/checkouts", order)
        self.is_pending.set()
        if payment.get("state") == "pending" and self._cancels_the_checkout():
            return self._cancel(f"/v1/holds/{payment['hold_id']}/cancel", {})
        return self._wait_for_outcome(payment["payment_id"]) if "payment_id" in payment else None

    def _cancels_the_checkout(self) -> bool:
        if self.checkout.clerk == Clerk.CANCELS_AT_ONCE:
            self.is_on_screen.wait(LINGER_SECONDS)
            time.sleep(self.random.random() * RACE_SECONDS)
        elif self.checkout.clerk == Clerk.CANCELS_AFTER_THE_TAP:
            self.is_tapped.wait(LINGER_SECONDS)
        else:
            return False
        return True

    def _cancel(self, path: str, body: dict[str, Any]) -> Any:
        answer = self.till.ask("cancel", path, body)
        if answer.get("code") == "invalid_state":
            return self._wait_for_outcome(answer["payment_id"])
        if answer.get("state") not in ("cancelled", "failed"):
            self.told.surprises.append(answer)
        self.is_cancelled = True
        return None

    def _wait_for_outcome(self, payment_id: str) -> Any:
        undecided = ["created", "pending", *["authorized"] * self.checkout.is_automatic]
        for _ in range(MOST_WAITS):
            if (payment := self.till.read(payment_id, wait=25))["state"] not in undecided:
                return payment
            time.sleep(1)
        raise TimeoutError

    def _finish_hold(self, hold: Any) -> Any:
        path, till, clerk = f"/v1/holds/{hold['hold_id']}", self.till, self.checkout.clerk
        if hold["amount_authorized"] != self.meant:
            self.told.surprises.append(hold)
        if clerk == Clerk.CANCELS_THE_HOLD:
            answer = till.ask("cancel", f"{path}/cancel", {})
        elif clerk == Clerk.ADDS_A_TIP:
            self.meant += EXTRA_TIP
            answer = till.ask("capture", f"{path}/capture", {"tip": hold["tip"] + EXTRA_TIP})
        else:
            if clerk == Clerk.RAISES:
                raised = till.ask("raise", f"{path}/raise", {"amount": 2 * self.meant})
                self.meant = self.meant if "code" in raised else 2 * self.meant
            answer = till.ask("capture", f"{path}/capture", {})
        # A hold may have expired during an outage.
        return till.read(hold["payment_id"]) if "code" in answer else answer

    def _check(self, payment: Any) -> None:
        """A failure must have a true cause, and a sale be what the customer agreed to."""
        causes = [*FAULTS_OF_A_READER]
        if self.checkout.customer == Customer.PRESSES_CANCEL:
            causes.append("customer_cancelled")
        if self.card.decline_code or self.card.has_half:
            causes.append(self.card.decline_code or "insufficient_funds")
        is_explained = payment["state"] != "failed" or payment["decline_code"] in causes
        agreed = [0, self.meant]
        if self.checkout.clerk == Clerk.ADDS_A_TIP and _was_captured_at_expiry(payment):
            agreed.append(self.meant - EXTRA_TIP)  # The issuer's word on the tip never came.
        if not is_explained or payment["amount_captured"] not in agreed:
            self.told.surprises.append(payment)

    def _refund(self, payment: Any) -> None:
        self.till.refund(payment, self.checkout.refund_percents)
        if self.card.declines == "refund" and self.told.refunded:
            # This acquirer acknowledges a refund first, and only then asks the issuer.
            self.told.late_failures.append(ExceptionKind.REFUND_FAILED)
            self.told.refunded = 0


def _was_captured_at_expiry(payment: Any) -> bool:
    captured, expires = payment["captured_at"], payment["expires_at"]
    return bool(captured) and datetime.fromisoformat(captured) >= datetime.fromisoformat(expires)
