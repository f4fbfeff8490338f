"""What Till says to an ISO 8583 host, and what each reply proves."""

import re
from datetime import UTC, datetime

from iso4217 import Currency

from acquirers import declines
from acquirers.connectors.iso8583 import codes
from acquirers.connectors.iso8583.codes import Meaning, Message
from acquirers.connectors.iso8583.dialect import Dialect, Fields
from acquirers.protocol import (
    CHIP_DATA,
    DUPLICATE_TRACE,
    Answer,
    Approved,
    Call,
    CallType,
    Card,
    Declined,
    NotSent,
    Trace,
    Unknown,
    plain,
)
from core.encryption import digest

MESSAGE_TYPES = {
    CallType.AUTHORIZE: "0100",
    CallType.INCREMENT: "0100",
    CallType.REFUND: "0200",
    CallType.CAPTURE: "0220",
    CallType.CANCEL: "0420",
}
ADVICES = (CallType.CAPTURE, CallType.CANCEL)
PURCHASE, RETURN = "000000", "200000"
ENTRY_MODES = {"keyed": "010", "chip": "050", "contactless": "070", "swipe": "900"}

# Why a message is reversed: the customer has cancelled, or its answer did not come in time.
CANCELLED, TIMED_OUT = "17", "68"
# Not `plain`'s usual word: one in ten of Visa's 15-digit ids passes for a card number.
NETWORK_ID = "[0-9A-Za-z][0-9A-Za-z _.:+/=-]{0,63}"


def transmission_time(at: datetime) -> str:
    return f"{at.astimezone(UTC):%m%d%H%M%S}"


def store_code(merchant_id: str, dialect: Dialect) -> str:
    return dialect.merchant_ids.get(merchant_id) or _derived(merchant_id, 15)


def terminal_code(terminal_id: str, dialect: Dialect) -> str:
    return dialect.terminal_ids.get(terminal_id) or _derived(terminal_id, 8)


def request(call: Call, dialect: Dialect) -> Fields:
    trace, original = call.trace, call.original
    assert trace
    subject = original.type if original and call.type == CallType.CANCEL else call.type
    message_type = MESSAGE_TYPES[call.type]
    is_repeat = call.is_repeat and call.type in ADVICES
    amount = call.amount - (call.amount_on_hold if subject == CallType.INCREMENT else 0)
    merchant, terminal = call.merchant_id, call.terminal_id or call.merchant_id
    message = {
        **dialect.constants,
        "t": message_type[:3] + "1" if is_repeat else message_type,
        "3": RETURN if subject == CallType.REFUND else PURCHASE,
        "4": f"{amount:012}",
        "7": transmission_time(trace.sent_at),
        "11": f"{trace.stan:06}",
        "12": f"{call.at:%H%M%S}",
        "13": f"{call.at:%m%d}",
        "22": ENTRY_MODES.get(call.entry_mode or "", "000"),
        "37": dialect.padded("37", trace.rrn),
        "41": dialect.padded("41", terminal_code(terminal, dialect)),
        "42": dialect.padded("42", store_code(merchant, dialect)),
        "49": _currency(call),
        str(dialect.token_field): dialect.padded(str(dialect.token_field), call.token),
    }
    if dialect.payment_id_field:
        message[str(dialect.payment_id_field)] = call.payment_id
    if dialect.tip_field and call.type != CallType.CANCEL:
        message[str(dialect.tip_field)] = f"{call.tip:012}"
    if original:
        message["90"] = _original_data(original, dialect)
    if call.type in ADVICES and call.approval_code:
        message["38"] = dialect.padded("38", call.approval_code)
    if dialect.network_id_field and call.network_transaction_id:
        number = str(dialect.network_id_field)
        message[number] = dialect.padded(number, call.network_transaction_id)
    if call.type == CallType.CANCEL and dialect.reversal_reasons:
        was_answered = subject == CallType.AUTHORIZE and call.hold_ref
        message["39"] = CANCELLED if was_answered else TIMED_OUT
    if call.chip_data:
        message["55"] = call.chip_data
    if call.type == CallType.AUTHORIZE and call.allow_partial:
        message |= dialect.partial_constants
    return message


def read(call: Call, reply: Fields, dialect: Dialect) -> Answer:
    code, card = plain(reply.get("39"), codes.CODE), _card(reply, dialect)
    if code is None:
        return Unknown("unreadable_answer")
    match meaning := _meaning(code, call, card, dialect):
        case Meaning.APPROVED | Meaning.PARTLY_APPROVED:
            return _approved(call, reply, dialect, is_partial=meaning == Meaning.PARTLY_APPROVED)
        case Meaning.NOT_PROCESSED:
            return NotSent(code)
        case Meaning.DUPLICATE:
            return DUPLICATE_TRACE
        case None if call.type not in ADVICES:
            # Till takes no part of an increment or a refund, but must know which part to reverse.
            if code == codes.PARTIAL_APPROVAL and "4" in reply:
                part = _approved(call, reply, dialect, is_partial=True)
                if isinstance(part, Approved):
                    return part
            # As unknown, it would be reversed and asked for anew, only to meet the same code.
            return Declined(code=declines.GENERIC, raw_code=code, card=card, needs_reversal=True)
        case None | Meaning.UNKNOWN:
            return Unknown(code)
        case decline:
            may_stand = code == codes.ISSUER_TIMEOUT and call.type not in ADVICES
            return Declined(code=decline, raw_code=code, card=card, needs_reversal=may_stand)


def _meaning(code: str, call: Call, card: Card, dialect: Dialect) -> str | None:
    message = _message_of(call)
    if hosts_own := dialect.response_codes.get(message, {}).get(code):
        return hosts_own
    # Visa's 65 is a limit on the count of purchases. Mastercard's asks a tap for its PIN.
    may_be_a_tap = message == Message.AUTHORIZATION and call.entry_mode in ("contactless", None)
    if code == "65" and may_be_a_tap and (card.brand or "").lower() != "visa":
        return "authentication_required"
    return codes.USUAL[message].get(code)


def _message_of(call: Call) -> Message:
    match call.type:
        case CallType.AUTHORIZE:
            return Message.AUTHORIZATION
        case CallType.INCREMENT:
            return Message.INCREMENT
        case CallType.REFUND:
            return Message.REFUND
        case CallType.CAPTURE:
            return Message.REPEATED_COMPLETION if call.is_repeat else Message.COMPLETION
    is_of_a_refund = call.original and call.original.type == CallType.REFUND
    return Message.REFUND_REVERSAL if is_of_a_refund else Message.REVERSAL


def _approved(call: Call, reply: Fields, dialect: Dialect, *, is_partial: bool) -> Answer:
    assert call.trace
    amount = call.amount
    if stated := plain(reply.get("4"), "[0-9]{1,12}"):
        amount = int(stated) + (call.amount_on_hold if call.type == CallType.INCREMENT else 0)
    if is_partial and amount >= call.amount:  # It does not say which part.
        return _doubtful(call, "unreadable_answer")
    if call.type != CallType.CANCEL and reply.get("49", _currency(call)) != _currency(call):
        return _doubtful(call, "other_currency_approved")
    rrn = plain(reply.get("37", "").strip()) or call.trace.rrn
    network_id = reply.get(str(dialect.network_id_field), "").strip()
    return Approved(
        provider_ref=rrn,
        amount=amount,
        raw_code=reply["39"],
        approval_code=plain(reply.get("38", "").strip()),
        retrieval_reference=rrn,
        network_transaction_id=plain(network_id, NETWORK_ID),
        card=_card(reply, dialect),
    )


def _doubtful(call: Call, reason: str) -> Answer:
    """An approval that Till cannot take. To ask anew would only bring the same again."""
    if call.type in ADVICES:
        return Unknown(reason)
    return Declined(code=declines.GENERIC, raw_code=reason, needs_reversal=True)


def _card(reply: Fields, dialect: Dialect) -> Card:
    match = re.match(dialect.card_pattern, reply.get(str(dialect.card_field), ""))
    found = match.groupdict() if match else {}
    return Card(
        brand=plain(found.get("brand")),
        last4=plain(found.get("last4"), "[0-9]{4}"),
        chip_data=plain(reply.get("55"), CHIP_DATA),
    )


def _original_data(original: Trace, dialect: Dialect) -> str:
    """Its type, STAN and transmission time, and its acquiring and forwarding institutions."""
    sent = transmission_time(original.sent_at)
    institutions = "".join(dialect.constants.get(number, "").zfill(11) for number in ("32", "33"))
    return f"{MESSAGE_TYPES[original.type]}{original.stan:06}{sent}{institutions}"


def _currency(call: Call) -> str:
    return f"{Currency(call.currency).number:03}"


def _derived(our_id: str, length: int) -> str:
    return digest(our_id)[:length].upper()
