"""Captures, raised holds, cancels and refunds, which Adyen calls modifications.

Adyen only acknowledges each, and reports the outcome in a webhook. It cannot be asked about one,
but a repeat under the same Idempotency-Key gets the first answer again and does nothing more.
"""

from urllib.parse import quote

from acquirers.connectors.adyen.amounts import from_adyen, to_adyen
from acquirers.connectors.adyen.client import Client, Document, ErrorReply, Failure
from acquirers.connectors.adyen.refusals import of_modification
from acquirers.connectors.adyen.results import UNREADABLE
from acquirers.connectors.adyen.terminal import NO_PSP_REFERENCE
from acquirers.protocol import (
    WORD,
    Answer,
    Approved,
    Call,
    CallType,
    Declined,
    Pending,
    Unknown,
    plain,
)
from core.money import Money


def modify(client: Client, call: Call) -> Answer:
    try:
        reply = _post(client, call)
    except Failure as failure:
        if isinstance(failure, ErrorReply) and failure.is_refusal:
            return Declined(code="not_permitted", raw_code=f"error_{failure.code}")
        return failure.answer
    # The reference goes back to Adyen as it came, whatever its digits.
    if not (reference := plain(reply.get("pspReference"), WORD)):
        return UNREADABLE
    asked = Money(call.amount, call.currency)
    if call.type != CallType.CANCEL and from_adyen(reply.get("amount")) != asked:
        return Unknown("other_amount_approved")
    match call.type, reply.get("status"):
        case CallType.INCREMENT, "received":
            return Pending(provider_ref=reference)
        case CallType.INCREMENT, "refused":
            return of_modification("refused")
        case (CallType.INCREMENT, "authorised") | (_, "received"):
            return Approved(provider_ref=reference, amount=call.amount)
    return UNREADABLE


def _post(client: Client, call: Call) -> Document:
    api = client.modifications
    request: Document = {"merchantAccount": client.account.merchant_account, "reference": call.key}
    if not call.hold_ref or call.hold_ref.startswith(f"{NO_PSP_REFERENCE}:"):
        # A technical cancel fails if the payment has yet to arrive. It has a key of its own, so
        # that its answer is not replayed to a later send that knows the PSP reference.
        request["paymentReference"] = call.hold_key
        return dict(api.cancel_authorised_payment(request, f"{call.key}-technical").message)
    if call.type != CallType.CANCEL:
        request["amount"] = to_adyen(call.amount, call.currency)
    post = {
        CallType.INCREMENT: api.update_authorised_amount,
        CallType.CAPTURE: api.capture_authorised_payment,
        CallType.REFUND: api.refund_captured_payment,
        CallType.CANCEL: (
            api.refund_or_cancel_payment
            if call.is_reversal
            else api.cancel_authorised_payment_by_psp_reference
        ),
    }[call.type]
    return dict(post(request, quote(call.hold_ref, safe=""), call.key).message)
