"""What the sandbox's server and controls need of a processor, whichever protocol it speaks."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from contextlib import suppress

from aiohttp import web

from sandbox.bank import cards
from sandbox.bank.acquirers import Bank
from sandbox.bank.network import hang_up
from sandbox.bank.processors.account import Account
from sandbox.bank.processors.outbox import Outbox
from sandbox.bank.processors.readers import Readers


class Processor(ABC):
    """Each method that moves money requires a transaction on the books."""

    health: Bank
    account: Account
    outbox: Outbox
    readers: Readers

    @abstractmethod
    def routes(self) -> list[web.RouteDef]: ...

    @abstractmethod
    def close_batch(self, *, sandbox_url: str) -> list[str]:
        """Pay out all that has moved since the last batch, announce it, and name each payout."""

    @abstractmethod
    def dispute(self, hold: str) -> str:
        """Charge this sale back, and name the case."""

    @abstractmethod
    def fail_capture(self, hold: str) -> None: ...

    @abstractmethod
    def fail_refund(self, refund: str) -> None: ...

    def remake(self, *, token: str, kind: str, keeps_references: bool) -> list[str]:
        """Make this card's failed captures or refunds after all, if it ever tries them again."""
        return []

    def follow_up(self, sale: str) -> None:
        """Give a sale that has just been paid out the trouble that its card promises, if any."""
        hold = self.account.holds.get(sale)
        match hold["state"], cards.behaviour(hold["token"]).settles:
            case "captured", "rejected":
                self.fail_capture(sale)
            case "captured", "charged_back":
                self.dispute(sale)

    async def run(self, _: web.Application) -> AsyncIterator[None]:
        """What it does by itself while the server is up."""
        self.readers.resume()
        courier = asyncio.create_task(self.outbox.deliver_for_ever())
        yield
        courier.cancel()
        with suppress(asyncio.CancelledError):
            await courier


async def trouble_reply(request: web.Request, *, token: str, call: str) -> None:
    """Delay or lose the reply to a call that has just been carried out, if the card is one that
    does so. A repeat under the same key is not troubled again."""
    card = cards.behaviour(token)
    await asyncio.sleep(card.delay_seconds)
    if card.loses_reply_to == call:
        hang_up(request)
