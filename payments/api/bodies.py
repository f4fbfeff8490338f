"""What the till API takes."""

from typing import Any

from django.core.validators import RegexValidator
from rest_framework import serializers

from acquirers.protocol import CHIP_DATA
from core.api.inputs import (
    MAX_KEY_LENGTH,
    Amount,
    Flag,
    Input,
    KeyedInput,
    Moment,
    Opaque,
    Text,
    Token,
)
from merchants.list_views import PageQuery
from payments.models import Payment, PaymentState


def _note(help_text: str) -> Text:
    return Text(required=False, allow_null=True, allow_blank=True, help_text=help_text)


class OrderRequest(KeyedInput):
    amount = Amount()
    currency = Text(min_length=3, max_length=3, help_text="The store's ISO 4217 code.")
    merchant_id = Text(required=False, help_text="If given, it must be the key's store.")
    reference = _note("The register's own name for the sale.")
    employee = _note("Who took it.")
    allow_partial = Flag(required=False, help_text="Let the bank approve less than the amount.")


class CheckoutRequest(OrderRequest):
    terminal_id = Text(required=False, help_text="Whose reader to use. Default: the key's.")
    capture = serializers.ChoiceField(
        ["manual", "automatic"],
        required=False,
        help_text="With `automatic`, Till captures it once it is approved. Default: `manual`.",
    )
    ask_for_tip = Flag(source="asks_for_tip", required=False, help_text="On the reader's screen.")


class HoldRequest(OrderRequest):
    payment_method = Token(source="token", help_text="The token from the terminal's software.")
    entry_mode = serializers.ChoiceField(Payment.EntryMode.values, required=False)
    application_id = Text(
        required=False,
        validators=[RegexValidator(r"\A[0-9A-Fa-f]{10,32}\Z", "10 to 32 hex digits are required.")],
        help_text="The chip's, for the receipt.",
    )
    chip_data = Opaque(
        max_length=4096,
        required=False,
        validators=[RegexValidator(rf"\A{CHIP_DATA}\Z", "Hex or Base64 is required.")],
        help_text="Passed to the bank, whose reply comes in the Chip-Data header. Never stored.",
    )


class SaleRequest(HoldRequest):
    tip = Amount(min_value=0, required=False, help_text="The tip's share of the amount.")


class OfflineSaleRequest(SaleRequest):
    allow_partial = None  # type: ignore[assignment]  # Nobody is there to pay the rest.
    taken_at = Moment(help_text="By the terminal's clock.")


class RaiseRequest(KeyedInput):
    amount = Amount(help_text="The hold's new total.")


class CaptureRequest(KeyedInput):
    amount = Amount(required=False, help_text="The total. Default: the base plus the tip.")
    tip = Amount(
        min_value=0,
        required=False,
        help_text=(
            "Default: what exceeds the base or, with no amount, the tip from the reader. "
            "Required in order to take less than the reader's tip."
        ),
    )


class CancelRequest(KeyedInput):
    pass


class CancelByKeyRequest(KeyedInput):
    hold_key = Opaque(max_length=MAX_KEY_LENGTH, help_text="The hold's idempotency key.")


class RefundRequest(KeyedInput):
    amount = Amount()
    tip = Amount(
        min_value=0,
        required=False,
        help_text="The tip's share of the amount. Default: what exceeds the rest of the sale.",
    )
    employee = _note("Who gave it.")
    reason = _note("Why.")


class PaymentQuery(PageQuery):
    state = serializers.ChoiceField(PaymentState.values, required=False)
    kind = serializers.ChoiceField(Payment.Kind.values, required=False)
    reference = Text(required=False)
    terminal_id = Text(required=False)
    employee = Text(required=False)
    to = serializers.DateTimeField(source="end", required=False, help_text="Exclusive.")

    def get_fields(self) -> dict[str, Any]:
        start = serializers.DateTimeField(source="start", required=False, help_text="Inclusive.")
        return {**super().get_fields(), "from": start}  # A keyword in Python.


class WaitQuery(Input):
    wait = serializers.DecimalField(
        max_digits=None,
        decimal_places=None,
        min_value=0,
        required=False,
        help_text="Answer once it is not pending, or after this many seconds, and at most 25.",
    )


class KeyQuery(Input):
    idempotency_key = Opaque(max_length=MAX_KEY_LENGTH)
