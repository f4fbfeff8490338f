import asyncio
import time
from dataclasses import dataclass

from aiohttp import web

from sandbox.bank.network import hang_up

LONGEST_HANG_SECONDS = 60


@dataclass(kw_only=True)
class Bank:
    id: str
    overcapture_percent: int = 0
    mode: str = "up"
    latency_ms: int = 0
    bars_cancelled_keys: bool = True
    remembers_declines: bool = True
    lists_records: bool = True

    async def admits(self, request: web.Request) -> bool:
        """Hold a request back as the bank's health says. False means that the bank is down."""
        if self.mode == "hang":
            ends_at = time.monotonic() + LONGEST_HANG_SECONDS
            while self.mode == "hang" and time.monotonic() < ends_at:
                await asyncio.sleep(0.1)
            hang_up(request)
            raise web.HTTPGatewayTimeout
        if self.mode == "down":
            return False
        if self.latency_ms:
            await asyncio.sleep(self.latency_ms / 1000)
        return True


def all_banks() -> dict[str, Bank]:
    banks = (Bank(id="harbor", overcapture_percent=50), Bank(id="summit", overcapture_percent=20))
    return {bank.id: bank for bank in banks}
