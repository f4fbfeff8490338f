"""A payment as the API and the webhooks show it."""

from typing import Any

from drf_spectacular.utils import extend_schema_field, extend_schema_serializer
from rest_framework import serializers as s

from acquirers.protocol import CallType, NextAction
from core.api.documents import writer_for
from payments.models import Attempt, Payment, PaymentState, RefundState


def hold_id_of(payment_id: str) -> str:
    return "hold_" + payment_id.removeprefix("pay_")


def payment_id_of(hold_id: str) -> str:
    return "pay_" + hold_id.removeprefix("hold_")


class CardSerializer(s.Serializer[Any]):
    brand = s.CharField(source="card_brand", allow_null=True)
    last4 = s.CharField(source="card_last4", allow_null=True)


class ReceiptSerializer(s.Serializer[Any]):
    approval_code = s.CharField(allow_null=True)
    retrieval_reference = s.CharField(allow_null=True)
    entry_mode = s.ChoiceField(Payment.EntryMode.values, allow_null=True)
    application_id = s.CharField(allow_null=True)


class NextActionSerializer(s.Serializer[Any]):
    type = s.ChoiceField(NextAction.values)


class PaymentSerializer(s.Serializer[Any]):
    payment_id = s.CharField(source="id")
    hold_id = s.SerializerMethodField()
    merchant_id = s.CharField()
    terminal_id = s.CharField(allow_null=True)
    kind = s.ChoiceField(Payment.Kind.values)
    state = s.ChoiceField(PaymentState.values)
    next_action = s.SerializerMethodField(help_text="While it is pending.")
    currency = s.CharField()
    amount = s.IntegerField(help_text="As asked.")
    amount_authorized = s.IntegerField(help_text="Increments included.")
    amount_captured = s.IntegerField()
    amount_refunded = s.IntegerField()
    amount_disputed = s.IntegerField(help_text="Charged back, and not won back.")
    tip = s.SerializerMethodField(help_text="As captured or, until then, as chosen on the reader.")
    fee = s.IntegerField(help_text="Before tax.")
    fee_tax = s.IntegerField()
    acquirer_id = s.CharField()
    card = CardSerializer(source="*")
    receipt = ReceiptSerializer(source="*")
    decline_code = s.CharField(allow_null=True)
    release_reason = s.ChoiceField(Payment.ReleaseReason.values, allow_null=True)
    created_at = s.DateTimeField()
    taken_at = s.DateTimeField(allow_null=True, help_text="An offline sale's own time.")
    expires_at = s.DateTimeField(allow_null=True)
    captured_at = s.DateTimeField(allow_null=True)
    business_date = s.DateField(allow_null=True)
    settled_at = s.DateTimeField(allow_null=True)
    reference = s.CharField(allow_null=True)
    employee = s.CharField(allow_null=True)

    def get_hold_id(self, payment: Any) -> str:
        return hold_id_of(payment.id)

    @extend_schema_field(NextActionSerializer(allow_null=True))
    def get_next_action(self, payment: Any) -> dict[str, str] | None:
        return {"type": payment.next_action} if payment.next_action else None

    def get_tip(self, payment: Any) -> int:
        is_held = payment.state == PaymentState.AUTHORIZED
        return int(payment.tip_on_reader if is_held else payment.tip)


class AttemptSerializer(s.Serializer[Any]):
    attempt_id = s.CharField(source="id")
    type = s.ChoiceField(CallType.values)
    status = s.ChoiceField(Attempt.Status.values)
    acquirer_id = s.CharField()
    amount = s.IntegerField()
    provider_ref = s.CharField(allow_null=True)
    processed_at = s.DateTimeField(allow_null=True)


class RefundSerializer(s.Serializer[Any]):
    refund_id = s.CharField(source="id")
    payment_id = s.CharField()
    state = s.ChoiceField(RefundState.values)
    currency = s.CharField()
    amount = s.IntegerField()
    tip = s.IntegerField()
    employee = s.CharField(allow_null=True)
    reason = s.CharField(allow_null=True)
    created_at = s.DateTimeField()
    business_date = s.DateField(allow_null=True)


class PaymentInFullSerializer(PaymentSerializer):
    attempts = AttemptSerializer(many=True)
    refunds = RefundSerializer(many=True)


class TotalsSerializer(s.Serializer[Any]):
    held = s.IntegerField()
    captured = s.IntegerField()
    tips = s.IntegerField()
    refunded = s.IntegerField()


@extend_schema_serializer(many=False)
class PaymentPageSerializer(s.Serializer[Any]):
    results = PaymentSerializer(many=True)
    next = s.URLField(allow_null=True)
    totals = TotalsSerializer(required=False, help_text="With `reference`: of all its payments.")


class KeyedRequestSerializer(s.Serializer[Any]):
    outcome = s.ChoiceField(["answered", "pending", "not_sent", "released"])
    status = s.IntegerField(allow_null=True, help_text="Of the saved answer.")
    answer = s.JSONField(allow_null=True)
    payment = PaymentInFullSerializer(allow_null=True, help_text="As it is now.")


payment_document = writer_for(PaymentSerializer())
attempt_document = writer_for(AttemptSerializer())
refund_document = writer_for(RefundSerializer())
