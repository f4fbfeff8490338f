"""The one account that the sandbox keeps at each processor."""

import secrets
import sqlite3
from dataclasses import asdict, dataclass

from sandbox.bank.processors.holds import Holds
from sandbox.bank.processors.records import Records


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What an account's owner would enter on the processor's site."""

    owner: str = ""
    """The store whose bank account gets the payouts."""
    api_key: str = ""
    events_url: str = ""
    """While it is empty, webhooks wait to be collected."""
    webhook_secret: str = ""
    webhook_password: str = ""
    report_key: str = ""
    merchant_account: str = ""


class Account:
    def __init__(self, books: sqlite3.Connection, processor: str) -> None:
        self.books = books
        self.records, self.holds = Records(books, processor), Holds(books, processor)
        self.settings = Settings(**self.records.get("account", "settings") or {})

    def configure(self, settings: Settings) -> None:
        """Requires a transaction."""
        self.records.put("account", "settings", asdict(settings))
        self.settings = settings

    def pay_out(self, *, reference: str, currency: str, amount: int) -> None:
        """Put a payout on the owner's next bank statement. Requires a transaction."""
        row = (self.settings.owner, currency.upper(), reference, amount)
        self.books.execute("INSERT INTO owed VALUES (?, ?, ?, ?)", row)


def is_same_key(presented: str, key: str) -> bool:
    """An account that has no key admits nobody."""
    return bool(key) and secrets.compare_digest(presented.encode(errors="replace"), key.encode())
