from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class StatusReport:
    """What a bank says of one payout or, with `file_id`, of all in one file."""

    code: str
    reference: str | None = None
    file_id: str | None = None
    amount: int | None = None
    returns_money: bool = True
