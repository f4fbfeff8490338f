"""A deposit as the API and the webhooks show it."""

from typing import Any

from rest_framework import serializers as s

from core.api.documents import writer_for
from funding.models import Deposit


class DepositSerializer(s.Serializer[Any]):
    """Each part is signed by its effect, and they add up to `amount`."""

    deposit_id = s.CharField(source="id")
    merchant_id = s.CharField()
    acquirer_id = s.CharField(allow_null=True, help_text="Who pays it. Null for the operator.")
    state = s.ChoiceField(Deposit.State.values)
    funding_date = s.DateField()
    currency = s.CharField()
    amount = s.IntegerField()
    amount_received = s.IntegerField(allow_null=True)
    sales = s.IntegerField()
    refunds = s.IntegerField()
    fees = s.IntegerField()
    tax = s.IntegerField()
    chargebacks = s.IntegerField()
    adjustments = s.IntegerField()
    reserve_held = s.IntegerField()
    reserve_released = s.IntegerField()
    brought_forward = s.IntegerField()


deposit_document = writer_for(DepositSerializer())
