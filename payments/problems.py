"""The ways in which a money call can fail, beyond those of any request."""

from core.api.problems import Problem


class CardDeclined(Problem):
    status, code = 402, "card_declined"


class RiskBlocked(Problem):
    status, code = 402, "risk_blocked"


class ReaderBusy(Problem):
    status, code = 409, "reader_busy"


class ReaderNotPaired(Problem):
    status, code = 409, "reader_not_paired"


class AmountTooLarge(Problem):
    status, code = 422, "amount_too_large"


class ReaderOffline(Problem):
    status, code = 503, "reader_offline"
