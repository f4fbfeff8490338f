"""A dispute as the API and the webhooks show it."""

from typing import Any

from rest_framework import serializers as s

from core.api.documents import writer_for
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
    suggested_evidence = s.CharField(
        allow_blank=True, help_text="Text for an answer, if the chargeback overlooks a refund."
    )
    reason_code = s.CharField(help_text="The card network's.")
    currency = s.CharField()
    amount = s.IntegerField()
    foreign_currency = s.CharField(
        allow_null=True, help_text="Set if the bank states the case in another currency."
    )
    foreign_amount = s.IntegerField(
        allow_null=True, help_text="What it states in that currency. `amount` is then the sale's."
    )
    awaits_review = s.BooleanField(
        help_text="The sale cannot explain it, so it is debited only once the operator agrees."
    )
    amount_debited = s.IntegerField()
    fee = s.IntegerField(help_text="Before tax.")
    fee_tax = s.IntegerField()
    respond_by = s.DateTimeField()
    deadline_is_assumed = s.BooleanField(
        help_text="The bank gave no deadline. The case stays open until the bank closes it."
    )
    created_at = s.DateTimeField()


dispute_document = writer_for(DisputeSerializer())
