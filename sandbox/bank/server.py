"""The banks' HTTP side: docs/reference/http-acquirer.md, and the controls that a test may use.

The pretend Stripe and Adyen are served beside them; `processors.controls` has their controls.
"""

import secrets
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

from aiohttp import web

from sandbox.bank import approvals, cases
from sandbox.bank.acquirers import Bank, all_banks
from sandbox.bank.adyen.api import Adyen
from sandbox.bank.books import open_books, totals
from sandbox.bank.clearing import Clearing
from sandbox.bank.counter import Counter
from sandbox.bank.iso import IsoSide
from sandbox.bank.network import Network, hang_up
from sandbox.bank.processors.controls import Controls
from sandbox.bank.processors.processor import Processor
from sandbox.bank.quirks import Quirks
from sandbox.bank.sftp import SftpSide
from sandbox.bank.stripe.api import Stripe
from sandbox.bank.treasury import Treasury

MAX_FILE_BYTES = 2**28
TRAITS = {"bars_cancelled_keys", "remembers_declines", "lists_records"}


def make_app(folder: Path, *, secret: str, sftp_port: int, iso_port: int) -> web.Application:
    network = Network()
    banks = Banks(folder, secret, Clearing(folder, network))
    app = web.Application(client_max_size=MAX_FILE_BYTES, middlewares=[network.carry])
    sftp = SftpSide(folder, banks.banks["summit"], banks.clearing, banks.treasury, secret=secret)
    app.cleanup_ctx.append(lambda _: sftp.serve(sftp_port))
    iso = IsoSide(folder, banks.banks["summit"], banks.books, network)
    app.cleanup_ctx.append(lambda _: iso.serve(iso_port))
    for processor in banks.processors.values():
        app.cleanup_ctx.append(processor.run)
        app.add_routes(processor.routes())
    app.add_routes(Controls(banks.books, banks.processors).routes())
    app.add_routes(
        [
            web.get("/books", banks.read_books),
            web.post("/acquirers/{bank}", banks.set_health),
            web.post("/network", network.configure),
            web.post(
                "/{bank}/{type:authorize|increment|capture|cancel|refund|inquire}", banks.take_call
            ),
            web.post("/sftp", sftp.configure),
            web.post("/pace", banks.set_pace),
            web.post("/statements", banks.give_statement),
            web.get("/payouts", banks.list_payouts),
            web.get("/{bank}/notices", banks.list_notices),
            web.delete("/{bank}/notices/{name}", banks.forget_notice),
            web.put("/{bank}/cases/{case}", banks.take_answer),
            web.get("/{bank}/echo", banks.echo),
            web.get("/{bank}/records", banks.list_records),
            web.get("/{bank}/files", banks.list_files),
            web.get("/{bank}/files/{id}/copy", banks.give_copy),
            web.post("/{bank}/files/{id}/results", banks.offer_results_again),
            web.put("/{bank}/files/{id}", banks.take_file),
            web.get("/{bank}/files/{id}", banks.give_receipt),
            web.get("/{bank}/results", banks.list_results),
            web.get("/{bank}/results/{name}", banks.give_result),
            web.delete("/{bank}/results/{name}", banks.forget_result),
        ]
    )
    return app


class Banks:
    def __init__(self, folder: Path, secret: str, clearing: Clearing) -> None:
        self.clearing, self.treasury = clearing, Treasury(folder)
        self.books = open_books(folder)
        self.banks = all_banks()
        self.processors: dict[str, Processor] = {
            "stripe": Stripe(self.books, clearing.network),
            "adyen": Adyen(self.books, clearing.network),
        }
        self.authorization = f"Bearer {secret}".encode()
        self.quirks = Quirks()

    async def read_books(self, request: web.Request) -> web.Response:
        return web.json_response(totals(self.books, request.query.get("token", "")))

    async def set_health(self, request: web.Request) -> web.Response:
        processor = self.processors.get(request.match_info["bank"])
        bank = processor.health if processor else self._bank(request)
        try:
            health = {"mode": "up", "latency_ms": 0, **await request.json()}
        except (ValueError, TypeError):
            health = {}
        match health:
            case {"mode": "up" | "down" | "hang" as mode, "latency_ms": int(ms)} if ms >= 0:
                bank.mode, bank.latency_ms = mode, ms
                for trait in TRAITS & health.keys():
                    setattr(bank, trait, bool(health[trait]))
                return web.json_response({"mode": mode, "latency_ms": ms})
        usage = 'Send {"mode": "up", "down" or "hang", "latency_ms": 0 or more}.'
        return web.json_response({"detail": usage}, status=400)

    async def take_call(self, request: web.Request) -> web.Response:
        path = request.match_info["type"]
        call = {**await request.json(), "type": path, "is_inquiry": path == "inquire"}
        counter = Counter(self.books, await self._admit(request))
        answer = await self.quirks.answer(call, lambda: counter.answer(call))
        if answer is None:
            hang_up(request)
        return web.json_response(answer)

    async def echo(self, request: web.Request) -> web.Response:
        await self._admit(request)
        return web.json_response({})

    async def list_records(self, request: web.Request) -> web.Response:
        bank, query = await self._admit_to_records(request), request.query
        since, after = datetime.fromisoformat(query["since"]), int(query.get("after", 0))
        return web.json_response(approvals.page(self.books, bank.id, since=since, after=after))

    async def list_files(self, request: web.Request) -> web.Response:
        return web.json_response({"files": await self.clearing.held(await self._admit(request))})

    async def give_copy(self, request: web.Request) -> web.Response:
        bank = await self._admit_to_records(request)
        body = await self.clearing.copy(bank, request.match_info["id"])
        return web.Response(body=body, status=200 if body else 404)

    async def offer_results_again(self, request: web.Request) -> web.Response:
        bank = await self._admit_to_records(request)
        await self.clearing.offer_again(bank, request.match_info["id"])
        return web.Response(status=204)

    async def take_file(self, request: web.Request) -> web.Response:
        body = await request.read()
        bank, file_id = await self._admit(request), request.match_info["id"]
        receipt = await self.clearing.take(bank, file_id, body, refuses_repeats=True)
        status = 409 if receipt is None else 422 if "refused" in receipt else 201
        return web.json_response(receipt or {}, status=status)

    async def give_receipt(self, request: web.Request) -> web.Response:
        receipt = await self.clearing.receipt(await self._admit(request), request.match_info["id"])
        return web.json_response(receipt or {}, status=200 if receipt else 404)

    async def list_results(self, request: web.Request) -> web.Response:
        return web.json_response({"results": await self.clearing.ready(await self._admit(request))})

    async def give_result(self, request: web.Request) -> web.Response:
        body = await self.clearing.result(await self._admit(request), request.match_info["name"])
        return web.Response(body=body, status=200 if body else 404)

    async def forget_result(self, request: web.Request) -> web.Response:
        await self.clearing.forget(await self._admit(request), request.match_info["name"])
        return web.Response(status=204)

    async def list_notices(self, request: web.Request) -> web.Response:
        work = cases.every_notice if "collected_since" in request.query else cases.waiting
        return web.json_response({"notices": await self._at_the_desk(request, work)})

    async def forget_notice(self, request: web.Request) -> web.Response:
        await self._at_the_desk(request, cases.forget, name=request.match_info["name"])
        return web.json_response({})

    async def take_answer(self, request: web.Request) -> web.Response:
        reference, accepts = request.match_info["case"], (await request.json())["accepts"]
        await self._at_the_desk(request, cases.decide, reference=reference, accepts=accepts)
        return web.json_response({})

    async def set_pace(self, request: web.Request) -> web.Response:
        self.clearing.is_hurried = (await request.json())["is_hurried"]
        return web.json_response({})

    async def give_statement(self, request: web.Request) -> web.Response:
        return web.Response(text=self.treasury.statement(**await request.json()))

    async def list_payouts(self, request: web.Request) -> web.Response:
        return web.json_response(self.treasury.paid())

    async def _at_the_desk(
        self, request: web.Request, work: Callable[..., Any], **what: Any
    ) -> Any:
        bank = await self._admit(request)
        return await self.clearing.run(lambda: work(self.clearing.books, bank.id, **what))

    def _bank(self, request: web.Request) -> Bank:
        if bank := self.banks.get(request.match_info["bank"]):
            return bank
        raise web.HTTPNotFound

    async def _admit_to_records(self, request: web.Request) -> Bank:
        if not (bank := await self._admit(request)).lists_records:
            raise web.HTTPNotFound
        return bank

    async def _admit(self, request: web.Request) -> Bank:
        """Let a request through as the bank's health allows."""
        bank = self._bank(request)
        refusal = {"text": '{"result":"not_processed"}', "content_type": "application/json"}
        presented = request.headers.get("Authorization", "").encode(errors="replace")
        if not secrets.compare_digest(presented, self.authorization):
            raise web.HTTPUnauthorized(**refusal)  # type: ignore[arg-type]
        if not await bank.admits(request):
            raise web.HTTPServiceUnavailable(**refusal)  # type: ignore[arg-type]
        return bank
