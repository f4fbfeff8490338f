"""Adyen's HTTP side: the cloud device, Checkout and Disputes APIs, and report downloads."""

import asyncio
import sqlite3
from collections.abc import Awaitable, Callable
from functools import partial

from aiohttp import web

from sandbox.bank.acquirers import Bank
from sandbox.bank.adyen import nexo
from sandbox.bank.adyen.disputes import Disputes, Failed
from sandbox.bank.adyen.payments import Payments
from sandbox.bank.adyen.reports import Reports
from sandbox.bank.adyen.terminals import NO_RESPONSE, Terminals
from sandbox.bank.adyen.webhooks import Webhooks
from sandbox.bank.adyen.wire import Refused, required
from sandbox.bank.network import Network
from sandbox.bank.processors.account import Account, is_same_key
from sandbox.bank.processors.processor import Processor, trouble_reply
from sandbox.bank.processors.records import Document

DEVICES = "/adyen/device/v1/merchants/{merchant}"
CHECKOUT, DISPUTES, REPORTS = "/adyen/checkout/v72", "/adyen/disputes/v30", "/adyen/reports"
LONGEST_KEY = 64
POLL_SECONDS = 0.02

Handler = Callable[[web.Request], Awaitable[web.Response]]
Operation = Callable[[Document, Document], Document]


class Adyen(Processor):
    readers: Terminals
    outbox: Webhooks

    def __init__(self, books: sqlite3.Connection, network: Network) -> None:
        self.health, self.account = Bank(id="adyen"), Account(books, "adyen")
        self.outbox = Webhooks(self.account, network)
        self.reports = Reports(self.account, self.outbox)
        self.payments = Payments(self.account, self.outbox, self.reports)
        self.disputes = Disputes(self.payments, self.outbox, self.reports)
        self.readers = Terminals(self.account, self.payments, self.outbox)

    def routes(self) -> list[web.RouteDef]:
        payments, disputes = self.payments, self.disputes
        modifications: dict[str, tuple[str, Operation]] = {
            "captures": ("capture", payments.capture),
            "amountUpdates": ("increment", payments.adjust),
            "cancels": ("cancel", payments.cancel),
            "refunds": ("refund", payments.refund),
            "reversals": ("cancel", payments.reverse),
        }
        defenses = {
            "retrieveApplicableDefenseReasons": disputes.reasons,
            "supplyDefenseDocument": disputes.supply,
            "deleteDisputeDefenseDocument": disputes.delete_document,
            "defendDispute": disputes.defend,
            "acceptDispute": disputes.accept,
        }
        gets: dict[str, Handler] = {
            DEVICES + "/connectedDevices": self._list_devices,
            DEVICES + "/devices/{device}/status": self._give_status,
            REPORTS + "/download/MerchantAccount/{merchant}/{name}": self._give_report,
        }
        posts: dict[str, Handler] = {
            DEVICES + "/devices/{device}/{mode:sync|async}": self._relay,
            CHECKOUT + "/cancels": self._cancel_by_reference,
        }
        for path, (call, operation) in modifications.items():
            posts[f"{CHECKOUT}/payments/{{payment}}/{path}"] = partial(
                self._modify, call, operation
            )
        for path, operation in defenses.items():
            posts[f"{DISPUTES}/{path}"] = partial(self._defend, operation)
        return [
            web.route(method, path, partial(self._serve, handler))
            for method, handlers in (("GET", gets), ("POST", posts))
            for path, handler in handlers.items()
        ]

    def close_batch(self, *, sandbox_url: str) -> list[str]:
        entries = self.reports.open_entries()
        currencies = sorted({each["currency"] for each in entries})
        names = [self.reports.close(each, sandbox_url=sandbox_url) for each in currencies]
        for sale in (each["hold"] for each in entries if each["kind"] == "Settled"):
            self.follow_up(sale)
        return names

    def dispute(self, hold: str) -> str:
        return self.disputes.open(hold)

    def fail_capture(self, hold: str) -> None:
        self.payments.fail_capture(hold)

    def fail_refund(self, refund: str) -> None:
        self.payments.fail_refund(refund)

    def remake(self, *, token: str, kind: str, keeps_references: bool) -> list[str]:
        return self.payments.remake(token=token, kind=kind, keeps_references=keeps_references)

    async def _serve(self, handler: Handler, request: web.Request) -> web.Response:
        """Reports take the report user's key, and everything else the API key."""
        await request.read()
        settings = self.account.settings
        key = settings.report_key if request.path.startswith(REPORTS) else settings.api_key
        try:
            if not is_same_key(request.headers.get("X-API-Key", ""), key):
                raise Refused(401, "000", "HTTP Status Response - Unauthorized")
            if not await self.health.admits(request):
                raise Refused(503, "703", "Required resource temporarily unavailable")
            if "merchant" in request.match_info:
                self._check_merchant(request.match_info["merchant"])
            return await handler(request)
        except Refused as refused:
            is_device_api = request.path.startswith("/adyen/device/")
            body = refused.problem() if is_device_api else refused.service_error()
            return web.json_response(body, status=refused.status)

    async def _list_devices(self, request: web.Request) -> web.Response:
        connected = [each.id for each in self.readers.find(is_offline=False)]
        return web.json_response({"uniqueDeviceIds": connected})

    async def _give_status(self, request: web.Request) -> web.Response:
        device = request.match_info["device"]
        if not (reader := self.readers.get(device)):
            raise Refused(403, "010", "Forbidden")  # The API has no 404 for another's terminal.
        status = "OFFLINE" if reader.is_offline else "ONLINE"
        return web.json_response({"deviceId": device, "status": status})

    async def _relay(self, request: web.Request) -> web.Response:
        """An asynchronous request is answered "ok", and its response is an event notification.
        A synchronous payment keeps its connection until the customer has finished."""
        message, is_async = await request.read(), request.match_info["mode"] == "async"
        with self.account.books:
            reply = self.readers.take(request.match_info["device"], message, is_async=is_async)
        if reply.rejection:
            return web.json_response(reply.rejection)
        if is_async:
            return web.Response(text="ok")
        response = reply.response
        while reply.awaited and not (response := self.readers.response_to(reply.awaited)):
            await asyncio.sleep(POLL_SECONDS)
        if reply.awaited and self.readers.is_lost(reply.awaited):
            response = nexo.rejection(NO_RESPONSE, rejected=message)
        return web.json_response(response) if response else web.Response()

    async def _modify(self, call: str, operation: Operation, request: web.Request) -> web.Response:
        body = await self._body(request, account="merchantAccount")
        payment = self.payments.get(request.match_info["payment"])
        answer, is_new = self._once(request, lambda: operation(body, payment))
        if is_new:
            await trouble_reply(request, token=payment["token"], call=call)
        return web.json_response(answer, status=201)

    async def _cancel_by_reference(self, request: web.Request) -> web.Response:
        body = await self._body(request, account="merchantAccount")
        answer, _ = self._once(request, lambda: self.payments.cancel_by_reference(body))
        return web.json_response(answer, status=201)

    async def _defend(self, operation: Operation, request: web.Request) -> web.Response:
        body = await self._body(request, account="merchantAccountCode")
        try:
            with self.account.books:
                answer = operation(body, self.disputes.undefended(body))
            result: Document = {"success": True}
        except Failed as failure:
            answer, result = {}, {"success": False, "errorMessage": str(failure)}
        return web.json_response(answer | {"disputeServiceResult": result})

    async def _give_report(self, request: web.Request) -> web.Response:
        text = self.reports.text(request.match_info["name"])
        return web.Response(text=text, content_type="text/csv")

    def _once(self, request: web.Request, act: Callable[[], Document]) -> tuple[Document, bool]:
        """The answer, and whether it is new. Under a key that has been used, Adyen gives its first
        answer again, whatever is asked this time."""
        key, records = request.headers.get("Idempotency-Key"), self.account.records
        if key and len(key) > LONGEST_KEY:
            raise Refused(422, "702", "The idempotency key is longer than 64 characters.")
        if key and (earlier := records.get("reply", key)):
            return earlier, False
        with self.account.books:
            answer = act()
            if key:
                records.put("reply", key, answer)
        return answer, True

    async def _body(self, request: web.Request, *, account: str) -> Document:
        """`account` is the member that names the merchant account."""
        try:
            body = await request.json()
        except ValueError:
            body = None
        if not isinstance(body, dict):
            raise Refused(400, "702", "The request is not a JSON object.")
        self._check_merchant(required(body, account))
        return body

    def _check_merchant(self, name: str) -> None:
        if name != self.account.settings.merchant_account:
            raise Refused(403, "901", "Invalid Merchant Account")
