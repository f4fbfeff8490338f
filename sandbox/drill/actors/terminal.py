"""A terminal that sends tokens, does what the manual says, and remembers what it was told."""

from datetime import UTC, datetime, timedelta
from typing import Any

from sandbox.bank.cards import behaviour
from sandbox.client import Client
from sandbox.drill.actors.connection import MOST_TRIES, Connection
from sandbox.drill.script.sales import Tap
from sandbox.drill.verdict.counter_records import Told


class Terminal:
    def __init__(
        self, client: Client, tap: Tap, *, currency: str, captures_on_expiry: bool
    ) -> None:
        self.tap, self.captures_on_expiry = tap, captures_on_expiry
        self.order = {"amount": tap.amount, "currency": currency, "payment_method": tap.token}
        self.told, self.card = Told(), behaviour(tap.token)
        problems = ["invalid_state"]
        if self.card.decline_code or self.card.has_half:
            problems.append("card_declined")
        self.till = Connection(
            client, self.told, sale=tap.token, seed=tap.network_seed, problems=problems
        )
        self.till.cuts_off_first_tries = tap.is_cut_off
        self.payment_id = ""
        self.base = tap.amount // 2 if self.card.has_half else tap.amount
        self.meant = tap.amount + tap.tip
        """What the customer agreed to pay."""

    def play(self) -> Told:
        try:
            if payment := self._sell():
                self.payment_id = payment["payment_id"]
                self.told.captured = payment["amount_captured"]
                if self.told.captured not in (0, self.meant):
                    self.told.surprises.append(payment)
                self.till.refund(payment, self.tap.refund_percents)
        except TimeoutError:
            self.told.is_unfinished = True
        return self.told

    def _sell(self) -> Any:
        tap, story, till = self.tap, self.tap.story, self.till
        path, order = "/v1/holds", {**self.order, "allow_partial": True}
        if story.endswith("sale"):
            path, order = (
                "/v1/sales",
                {**self.order, "amount": tap.amount + tap.tip, "tip": tap.tip},
            )
        if story == "offline sale":
            path, order["reference"] = "/v1/offline_sales", tap.token
            order["taken_at"] = (datetime.now(UTC) - timedelta(hours=1)).isoformat()
        if story == "reader dies":
            till.send_and_forget("tap", path, order)
            self.told.may_be_captured = self.base if self.captures_on_expiry else 0
            return None
        try:
            answer = till.ask("tap", path, order, tries=1 if "impatient" in story else MOST_TRIES)
        except TimeoutError:
            answer = till.ask("give up", "/v1/holds/cancel", {"hold_key": till.key("tap")})
            is_sold = answer.get("code") == "invalid_state"
            return till.read(answer["payment_id"]) if is_sold else None
        if story == "offline sale" and answer.get("state") == "captured":
            till.ask("forward again", path, order)  # As a register does that lost its keys.
        if answer.get("state") == "authorized":
            return self._finish_hold(answer)
        return answer if answer.get("state") == "captured" else None

    def _finish_hold(self, hold: Any) -> Any:
        path, till = f"/v1/holds/{hold['hold_id']}", self.till
        self.meant = 0
        if self.tap.story == "cancel":
            answer = till.ask("cancel", f"{path}/cancel", {})
        else:
            if self.tap.story == "tab" and not self.card.has_half:
                raised = till.ask("raise", f"{path}/raise", {"amount": 2 * self.base})
                self.base *= 1 if "code" in raised else 2
            tip = 0 if self.card.has_half else self.tap.tip
            answer = till.ask("capture", f"{path}/capture", {"tip": tip})
            if answer.get("code") == "card_declined":
                tip, answer = 0, till.ask("capture without the tip", f"{path}/capture", {})
            self.meant = self.base + tip
        if answer.get("code") == "invalid_state":  # It expired during an outage.
            self.meant = self.base
            return till.read(answer["payment_id"])
        return answer if answer.get("state") == "captured" else None
