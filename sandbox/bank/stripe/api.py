"""Stripe's HTTP side: its paths, its API keys and its idempotency keys."""

import asyncio
import sqlite3
from collections.abc import Callable
from functools import partial

from aiohttp import web

from sandbox.bank import cards, quirks
from sandbox.bank.acquirers import Bank
from sandbox.bank.network import Network
from sandbox.bank.processors.account import Account, is_same_key
from sandbox.bank.processors.processor import Processor, trouble_reply
from sandbox.bank.processors.records import Document
from sandbox.bank.stripe.balance import Balance
from sandbox.bank.stripe.disputes import Disputes
from sandbox.bank.stripe.intents import Intents
from sandbox.bank.stripe.objects import Objects, SignedEvents, new_id
from sandbox.bank.stripe.refunds import Refunds
from sandbox.bank.stripe.terminal import Terminal
from sandbox.bank.stripe.wire import Refused, items, read_parameters

Operation = Callable[..., Document]
"""It takes the parameters, and then the `name` in the path if there is one."""


class Stripe(Processor):
    readers: Terminal

    def __init__(self, books: sqlite3.Connection, network: Network) -> None:
        self.health, self.account = Bank(id="stripe"), Account(books, "stripe")
        self.outbox = SignedEvents(self.account, network)
        self.objects = Objects(self.account, self.outbox)
        self.balance = Balance(self.objects, self.account)
        self.intents = Intents(self.objects, self.account.holds, self.balance)
        self.refunds = Refunds(self.objects, self.account.holds, self.balance)
        self.disputes = Disputes(self.objects, self.balance)
        self.readers = Terminal(self.account, self.objects, self.intents)
        self.money_calls: dict[Operation, str] = {
            self.intents.create: "authorize",
            self.intents.increment: "increment",
            self.intents.capture: "capture",
            self.intents.cancel: "cancel",
            self.refunds.create: "refund",
        }

    def routes(self) -> list[web.RouteDef]:
        intents, refunds, terminal = self.intents, self.refunds, self.readers
        operations: dict[str, Operation] = {
            "POST payment_intents": intents.create,
            "GET payment_intents": intents.listing,
            "GET payment_intents/search": intents.search,
            "GET payment_intents/{name}": intents.retrieve,
            "POST payment_intents/{name}/increment_authorization": intents.increment,
            "POST payment_intents/{name}/capture": intents.capture,
            "POST payment_intents/{name}/cancel": intents.cancel,
            "GET charges/{name}": lambda _, name: self.objects.get("charge", name),
            "POST refunds": refunds.create,
            "GET refunds": refunds.listing,
            "GET refunds/{name}": refunds.retrieve,
            "GET balance": self.balance.retrieve,
            "GET balance_transactions": self.balance.transactions,
            "GET payouts": self.balance.payouts,
            "POST payouts": self.balance.draw,
            "GET payouts/{name}": self.balance.payout,
            "GET disputes": self.disputes.listing,
            "GET disputes/{name}": self.disputes.retrieve,
            "POST disputes/{name}": self.disputes.update,
            "POST disputes/{name}/close": self.disputes.close,
            "POST files": self.disputes.upload,
            "GET events": lambda parameters: self.objects.listing("event", parameters, "type"),
            "POST terminal/locations": terminal.create_location,
            "GET terminal/locations": terminal.locations,
            "GET terminal/locations/{name}": terminal.location,
            "POST terminal/readers": terminal.register,
            "GET terminal/readers": terminal.listing,
            "GET terminal/readers/{name}": terminal.retrieve,
            "POST terminal/readers/{name}/process_payment_intent": terminal.process,
            "POST terminal/readers/{name}/cancel_action": terminal.cancel_action,
            "POST test_helpers/terminal/readers/{name}/present_payment_method": (
                terminal.present_payment_method
            ),
            "* {name:.*}": _no_such_path,
        }
        return [
            web.route(method, f"/stripe/v1/{path}", partial(self._serve, operation))
            for line, operation in operations.items()
            for method, path in [line.split()]
        ]

    def close_batch(self, *, sandbox_url: str) -> list[str]:
        unpaid = self.balance.unpaid()
        currencies = sorted({each["currency"] for each in unpaid})
        payouts = [self.balance.pay_out(currency) for currency in currencies]
        for sale in (each["_hold"] for each in unpaid if each["type"] == "charge"):
            self.follow_up(sale)
        return payouts

    def dispute(self, hold: str) -> str:
        return self.disputes.open(hold)

    def fail_capture(self, hold: str) -> None:
        self.balance.fail_sale(hold)

    def fail_refund(self, refund: str) -> None:
        self.refunds.fail(refund)

    async def _serve(self, operation: Operation, request: web.Request) -> web.Response:
        try:
            parameters = await read_parameters(request)
            await self._admit(request)
            expand = [str(path).split(".") for path in items(parameters, "expand")]
            key = request.headers.get("Idempotency-Key") if request.method == "POST" else None
            asked: list[object] = [request.path, parameters]
            card = cards.behaviour(str(parameters.get("payment_method")))
            if card.first_hold_is_late and not self._earlier_reply(key, asked):
                await asyncio.sleep(quirks.LATE_SECONDS)
            if earlier := self._earlier_reply(key, asked):
                return _response(earlier["status"], earlier["body"], is_replay=True)
        except Refused as refused:
            return _response(refused.status, {"error": refused.error})
        with self.account.books:
            try:
                status, result = 200, operation(parameters, **request.match_info)
            except Refused as refused:  # What it wrote stays: a decline leaves a failed charge.
                status, result = refused.status, {"error": refused.error}
            body = self.objects.render(result, expand)
            is_malformed = result.get("error", {}).get("code", "").startswith("parameter_")
            if key and not is_malformed:
                reply = {"asked": asked, "status": status, "body": body}
                self.account.records.put("reply", key, reply)
        if operation in self.money_calls and "_token" in result:
            await trouble_reply(request, token=result["_token"], call=self.money_calls[operation])
        return _response(status, body)

    async def _admit(self, request: web.Request) -> None:
        presented = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if not is_same_key(presented, self.account.settings.api_key):
            raise Refused("Invalid API Key provided.", status=401)
        if not await self.health.admits(request):
            raise Refused("Stripe is unavailable.", status=503)

    def _earlier_reply(self, key: str | None, asked: list[object]) -> Document | None:
        """Stripe keeps its first reply under a key, whether that was a success or an error."""
        earlier = self.account.records.get("reply", key) if key else None
        if earlier and earlier["asked"] != asked:
            raise Refused("This key was used with other parameters.", type="idempotency_error")
        return earlier


def _no_such_path(parameters: Document, name: str) -> Document:
    raise Refused(f"Unrecognized request URL: /v1/{name}", status=404)


def _response(status: int, body: Document, *, is_replay: bool = False) -> web.Response:
    headers = {"Request-Id": new_id("req")} | ({"Idempotent-Replayed": "true"} if is_replay else {})
    return web.json_response(body, status=status, headers=headers)
