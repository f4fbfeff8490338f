"""The card readers of an acquirer that drives them for Till."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from core.refusals import Refusal


@dataclass(frozen=True, kw_only=True)
class Device:
    """A reader as its acquirer describes it."""

    reference: str
    label: str
    is_online: bool


class Readers(ABC):
    """Each method forbids a transaction, and raises TryLater if the acquirer does not answer.

    The checkouts themselves go through the connector's `send`, as calls that name a `reader`.
    """

    registers_by_code: ClassVar[bool] = False
    """A new reader joins the account with a code that its screen shows."""

    @abstractmethod
    def devices(self) -> list[Device]:
        """The account's readers. Some acquirers list only those that are online."""

    @abstractmethod
    def device(self, reference: str) -> Device | None:
        """None if the account has no such reader."""

    def register(self, code: str, *, label: str) -> Device:
        """Raises Refusal, with the cause, if the acquirer does not take the code."""
        raise Refusal("This acquirer's readers are added on its own site.")

    def simulate_tap(self, reference: str, *, tip: int) -> bool:
        """Present a test card, if the reader is a simulated one. Says whether it is."""
        return False
