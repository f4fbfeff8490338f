from typing import Any

from rest_framework import serializers as s

from core.documents import writer_for
from disputes.models import Dispute


class DisputeSerializer(s.Serializer[Any]):
    dispute_id = s.CharField(source="id")
    payment_id = s.CharField()
    merchant_id = s.CharField()
    kind = s.ChoiceField(Dispute.Kind.values)
    state = s.ChoiceField(Dispute.State.values)
    answer = s.ChoiceField(Dispute.Answer.values, allow_null=True)
    answer_refusal = s.CharField(
        allow_blank=True, help_text="Why the bank would not take the last answer, if it would not."
    )
    reason_code = s.CharField(help_text="The card network's.")
    currency = s.CharField()
    amount = s.IntegerField()
    amount_debited = s.IntegerField()
    fee = s.IntegerField(help_text="Before tax.")
    fee_tax = s.IntegerField()
    respond_by = s.DateTimeField()
    created_at = s.DateTimeField()


dispute_document = writer_for(DisputeSerializer())
