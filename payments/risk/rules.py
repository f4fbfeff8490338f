"""Every rule by which Till stops or flags a call."""

from enum import StrEnum, auto


class RiskRule(StrEnum):
    """Why Till itself has stopped or flagged a call. A register sees it as the `decline_code`."""

    # Before the acquirer is called.
    KEY_REVOKED = auto()
    STORE_SUSPENDED = auto()
    BLOCKED_TOKEN = auto()
    CARD_VELOCITY = auto()
    AMOUNT_CEILING = auto()
    REFUND_COUNT = auto()
    REFUND_TOTAL = auto()
    REFUND_BALANCE = auto()
    OFFLINE_CLOCK = auto()
    OFFLINE_AMOUNT = auto()
    OFFLINE_AGE = auto()
    OFFLINE_TOTAL = auto()

    # After the authorization.
    MANY_DECLINES = auto()
    MANY_STORES = auto()
    LARGE_AMOUNT = auto()
    NOT_AS_ORDERED = auto()
