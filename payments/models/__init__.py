from payments.models.attempt import Attempt, BankReference, KeyedRequest, PrunedKey
from payments.models.payment import Move, Payment, PaymentState
from payments.models.record import AcquirerRecord
from payments.models.refund import Refund, RefundState
from payments.models.risk import BlockedToken, RiskDecision

__all__ = [
    "AcquirerRecord",
    "Attempt",
    "BankReference",
    "BlockedToken",
    "KeyedRequest",
    "Move",
    "Payment",
    "PaymentState",
    "PrunedKey",
    "Refund",
    "RefundState",
    "RiskDecision",
]
