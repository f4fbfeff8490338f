from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from core.admin.pages import ModelAdmin, RecordAdmin, money, whether
from payments.models import (
    AcquirerRecord,
    Attempt,
    BankReference,
    BlockedToken,
    KeyedRequest,
    Move,
    PrunedKey,
    Refund,
    RiskDecision,
)
from payments.risk import review


@admin.register(Refund)
class RefundAdmin(RecordAdmin):
    list_display = ("created_at", "merchant", money("amount"), "state", "given_by", "payment_id")
    list_filter = ("state",)
    money_fields = ("amount", "tip")


@admin.register(Attempt)
class AttemptAdmin(RecordAdmin):
    list_display = (
        "created_at",
        "merchant",
        "type",
        money("amount"),
        "status",
        "acquirer_id",
        "payment_id",
    )
    list_filter = (
        whether("processed_at", "outcome", empty="Not yet known", filled="Known"),
        "status",
        "purpose",
        "type",
    )
    money_fields = ("amount", "tip")


@admin.register(BankReference)
class BankReferenceAdmin(RecordAdmin):
    list_display = ("reference", "merchant", "acquirer_id", "type", "attempt_id")


@admin.register(Move)
class MoveAdmin(RecordAdmin):
    list_display = ("moved_at", "merchant", "payment_id", "source", "target")


@admin.register(KeyedRequest)
class KeyedRequestAdmin(RecordAdmin):
    list_display = ("id", "merchant", "payment_id", "status", "created_at")


@admin.register(PrunedKey)
class PrunedKeyAdmin(RecordAdmin):
    list_display = ("id", "merchant", "payment_id")
    when_empty = "One is kept when a payment's idempotency key is pruned, after 35 days."


@admin.register(RiskDecision)
class RiskDecisionAdmin(RecordAdmin):
    list_display = ("decided_at", "merchant", "payment_id", "rule", "action")
    list_filter = ("action",)
    when_empty = "One is kept each time that a rule blocks or flags a tap."


@admin.register(BlockedToken)
class BlockedTokenAdmin(ModelAdmin):
    list_display = ("reason", "merchant", "created_at")
    when_empty = "Block a card from its payment's page, or add its token here."
    autocomplete_fields = ("merchant",)

    def save_model(self, request: HttpRequest, obj: BlockedToken, form: Any, change: bool) -> None:
        review.block_token(obj)


@admin.register(AcquirerRecord)
class AcquirerRecordAdmin(RecordAdmin):
    list_display = ("occurred_at", "acquirer_id", "type", money("amount"), "outcome", "payment_id")
    list_filter = ("outcome", "type")
    search_fields = ("id__exact", "hold_ref__exact")
    search_help_text = "Its id, or the acquirer's reference for its hold"
    money_fields = ("amount", "tip")
    exclude = ("token",)
    technical = ("id", "occurrence", "key_mark", "bank_key", "began_payment", "is_checkout")
    when_empty = "After a restore, one is kept for each call that an acquirer has and Till lacked."
