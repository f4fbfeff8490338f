"""A bad network between Till and the banks, for the drill."""

import asyncio
import random

from aiohttp import web
from aiohttp.typedefs import Handler

FAULTS = ("drop request", "delay request", "drop reply", "delay reply")
WEBHOOK_FAULTS = ("lose_webhooks", "double_webhooks", "reorder_webhooks")
CREDENTIALS = ("Authorization", "X-API-Key")


class Network:
    def __init__(self) -> None:
        self.random = random.Random()
        self.fault_rate = 0.0
        self.longest_delay_seconds = 0.0
        self.webhook_rates = dict.fromkeys(WEBHOOK_FAULTS, 0.0)

    async def configure(self, request: web.Request) -> web.Response:
        """POST /network: `fault_rate` of all requests are dropped or delayed, either way.

        Each of WEBHOOK_FAULTS is a share from 0, which is the default, to 1. A lost delivery is
        retried if its processor would retry it. A doubled webhook is delivered twice. A reordered
        one waits for up to `longest_delay_seconds`, while later ones pass it.
        """
        match body := await request.json():
            case {"seed": seed, "fault_rate": rate, "longest_delay_seconds": delay}:
                self.random.seed(seed)
                self.fault_rate, self.longest_delay_seconds = float(rate), float(delay)
                self.webhook_rates = {name: float(body.get(name, 0)) for name in WEBHOOK_FAULTS}
                return web.json_response({})
        raise web.HTTPBadRequest

    def webhook_delays(self) -> list[float]:
        """For each copy of a new webhook, the seconds until it is first posted."""
        copies = 2 if self._befalls("double_webhooks") else 1
        return [
            self.random.random() * self.longest_delay_seconds * self._befalls("reorder_webhooks")
            for _ in range(copies)
        ]

    def loses_webhook(self) -> bool:
        return self._befalls("lose_webhooks")

    def _befalls(self, fault: str) -> bool:
        return self.random.random() < self.webhook_rates[fault]

    def has_bad_luck(self) -> bool:
        return self.random.random() < self.fault_rate * 5

    def luck(self, *, share: int = 1) -> tuple[str | None, float]:
        """What befalls one request, if anything, and for how many seconds."""
        if self.random.random() >= self.fault_rate * share:
            return None, 0
        return self.random.choice(FAULTS), self.random.random() * self.longest_delay_seconds

    @web.middleware
    async def carry(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """A delayed request still arrives after its sender has given up, so order is lost too."""
        # The night's few requests need more than their share if they are to meet any fault.
        fault, delay = self.luck(share=1 if request.method == "POST" else 5)
        is_control = not any(name in request.headers for name in CREDENTIALS)
        if is_control or not fault:
            return await handler(request)
        await request.read()
        await asyncio.sleep(delay if fault == "delay request" else 0)
        response = web.Response() if fault == "drop request" else await handler(request)
        await asyncio.sleep(delay if fault == "delay reply" else 0)
        if fault.startswith("drop"):
            hang_up(request)
        return response


def hang_up(request: web.Request) -> None:
    if request.transport:
        request.transport.abort()
