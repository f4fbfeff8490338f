"""The pretend card readers: idle, then waiting for a card, then authorizing it, then idle."""

import asyncio
import time
from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass, field
from enum import StrEnum, auto
from typing import ClassVar

from sandbox.bank import cards, quirks
from sandbox.bank.processors.account import Account
from sandbox.bank.processors.records import Document


class Outcome(StrEnum):
    APPROVED = auto()
    DECLINED = auto()
    CANCELLED = auto()
    """By the register, or because another payment took this one's place."""
    CUSTOMER_CANCELLED = auto()
    TIMED_OUT = auto()


@dataclass(kw_only=True)
class Prompt:
    """A payment on a reader's screen."""

    reference: str
    """The processor's name for the request."""
    amount: int
    currency: str
    asks_for_tip: bool
    has_cancel_button: bool = True
    token: str | None = None
    """The card that was tapped. From then on nobody can stop the authorization."""
    tip: int = 0
    due_at: float | None = None
    """When the issuer answers or, with no card yet, when the reader gives up."""


@dataclass(kw_only=True)
class Reader:
    id: str
    currency: str
    label: str
    merchant_id: str | None = None
    """The store whose controls reach it."""
    registration_code: str | None = None
    """While it has one, it is not yet part of the account."""
    is_offline: bool = False
    is_busy: bool = False
    """With something that is not a payment, such as an update."""
    is_silent: bool = False
    """It takes payments, but nothing that it says about them gets through."""
    prompt: Prompt | None = None
    last_result: Document | None = None
    details: Document = field(default_factory=dict)
    """What only its own processor knows of it."""

    @property
    def is_waiting(self) -> bool:
        return self.prompt is not None and self.prompt.token is None

    @property
    def is_authorizing(self) -> bool:
        return self.prompt is not None and self.prompt.token is not None


class Readers(ABC):
    """One processor's readers. Each method that changes one requires a transaction."""

    patience_seconds: ClassVar[float | None] = None
    """How long a reader waits for a card, if not for ever."""

    def __init__(self, account: Account) -> None:
        self.account, self.records = account, account.records

    @abstractmethod
    def authorize(self, reader: Reader, prompt: Prompt, token: str) -> int:
        """Ask the issuer, and tell the account's owner. Gives the amount held, or 0."""

    @abstractmethod
    def abandon(self, reader: Reader, prompt: Prompt, outcome: Outcome) -> None:
        """Tell the account's owner that this payment has ended with no card."""

    def get(self, reader_id: str) -> Reader | None:
        document = self.records.get("reader", reader_id)
        return _reader(document) if document else None

    def find(self, **members: object) -> list[Reader]:
        return [_reader(each) for each in self.records.find("reader", **members)]

    def save(self, reader: Reader) -> None:
        self.records.put("reader", reader.id, asdict(reader))

    def show(self, reader: Reader, prompt: Prompt) -> None:
        reader.prompt = prompt
        self._wait(reader, prompt, self.patience_seconds)

    def tap(self, reader: Reader, *, token: str, tip: int) -> None:
        """The reader must be waiting. A customer who is not asked for a tip cannot give one."""
        prompt = reader.prompt
        assert prompt
        prompt.token, prompt.tip = token, tip if prompt.asks_for_tip else 0
        card = cards.behaviour(token)
        if delay := quirks.LATE_SECONDS if card.first_hold_is_late else card.delay_seconds:
            self._wait(reader, prompt, delay)
        else:
            self._conclude(reader, prompt, token)

    def stop(self, reader: Reader, outcome: Outcome) -> None:
        """The reader must be waiting."""
        prompt = reader.prompt
        assert prompt
        self.abandon(reader, prompt, outcome)
        self._clear(reader, prompt, outcome, amount=prompt.amount)

    def resume(self) -> None:
        """After a restart, carry on with whatever was on each screen."""
        for reader in self.find():
            self._watch(reader)

    def _conclude(self, reader: Reader, prompt: Prompt, token: str) -> None:
        held = self.authorize(reader, prompt, token)
        outcome = Outcome.APPROVED if held else Outcome.DECLINED
        self._clear(reader, prompt, outcome, amount=held or prompt.amount + prompt.tip)

    def _clear(self, reader: Reader, prompt: Prompt, outcome: Outcome, *, amount: int) -> None:
        reader.prompt = None
        reader.last_result = {
            "outcome": outcome,
            "amount": amount,
            "tip": min(prompt.tip, amount),
            "currency": prompt.currency,
        }
        self.save(reader)

    def _wait(self, reader: Reader, prompt: Prompt, seconds: float | None) -> None:
        prompt.due_at = None if seconds is None else time.time() + seconds
        self.save(reader)
        self._watch(reader)

    def _watch(self, reader: Reader) -> None:
        if reader.prompt and (due_at := reader.prompt.due_at):
            loop = asyncio.get_running_loop()
            loop.call_later(due_at - time.time(), self._when_due, reader.id, due_at)

    def _when_due(self, reader_id: str, due_at: float) -> None:
        reader = self.get(reader_id)
        if reader and (prompt := reader.prompt) and prompt.due_at == due_at:
            with self.account.books:
                if prompt.token is None:
                    self.stop(reader, Outcome.TIMED_OUT)
                else:
                    self._conclude(reader, prompt, prompt.token)


def _reader(document: Document) -> Reader:
    prompt = document["prompt"]
    return Reader(**document | {"prompt": prompt and Prompt(**prompt)})
