"""What each response code proves. That depends on the message that it answers, and on the host.

A code has a meaning here only where the published lists agree on it.
docs/reference/iso8583.md names them.
"""

import re
from enum import StrEnum

from acquirers import declines

CODE = "[0-9A-Z]{2}"
PARTIAL_APPROVAL = "10"
ISSUER_TIMEOUT = "91"
"""The issuer may have acted, and answered too late. So it declines, and needs a reversal."""


class Message(StrEnum):
    AUTHORIZATION = "authorization"
    INCREMENT = "increment"
    REFUND = "refund"
    COMPLETION = "completion"
    REPEATED_COMPLETION = "repeated_completion"
    REVERSAL = "reversal"
    """Of a hold or an increment."""
    REFUND_REVERSAL = "refund_reversal"


class Meaning(StrEnum):
    """Besides these, a meaning may be any of Till's decline codes."""

    APPROVED = "approved"
    PARTLY_APPROVED = "partly_approved"
    NOT_PROCESSED = "not_processed"
    DUPLICATE = "duplicate"
    UNKNOWN = "unknown"


def _table(codes_by_meaning: dict[str, str]) -> dict[str, str]:
    return {code: meaning for meaning, codes in codes_by_meaning.items() for code in codes.split()}


_ALWAYS = _table(
    {
        Meaning.APPROVED: "00",
        Meaning.NOT_PROCESSED: "90",  # The host is closing its day.
        Meaning.DUPLICATE: "94",
        Meaning.UNKNOWN: "09 68 96",  # In progress, answered too late, or a malfunction.
    }
)
_APPROVALS = _table({Meaning.APPROVED: "08 11"})
_DECLINES = _table(
    {
        "authentication_required": "1A 70",
        "card_closed": "46",
        "expired_card": "33 54",
        "incorrect_pin": "55",
        "insufficient_funds": "51",
        "invalid_token": "14 15",
        "limit_exceeded": "61 65",
        "lost_card": "41",
        "not_permitted": "04 07 12 57 R0 R1 R3",
        "stolen_card": "43",
        declines.GENERIC: (
            "01 02 03 05 13 19 25 30 34 35 36 37 38 39 52 53 58 59 62 63 75 78 82 93 "
            "5C 6P N3 N4 N7 N8 Q1"
        ),
    }
)
_REQUEST = _ALWAYS | _APPROVALS | _DECLINES | _table({"issuer_unavailable": "91 92"})
# The host has no such original (25, 76), or has reversed it already (79).
_REVERSAL = _ALWAYS | _DECLINES | _table({Meaning.APPROVED: "25 76 79"})

USUAL: dict[str, dict[str, str]] = {
    Message.AUTHORIZATION: _REQUEST | {PARTIAL_APPROVAL: Meaning.PARTLY_APPROVED},
    Message.INCREMENT: _REQUEST,
    Message.REFUND: _REQUEST | {"85": Meaning.APPROVED},
    Message.COMPLETION: _ALWAYS | _APPROVALS | _DECLINES,
    # A refusal may be of the repeat alone, or be due to the first, which the host has taken.
    Message.REPEATED_COMPLETION: _ALWAYS | _APPROVALS,
    # 21, "no action taken", may mean that the original could not be backed out. A hold then lapses
    # by itself, but a refund stands, and would be paid again under its new trace.
    Message.REVERSAL: _REVERSAL | {"21": Meaning.APPROVED},
    Message.REFUND_REVERSAL: _REVERSAL,
}


def check(own: dict[str, dict[str, str]]) -> None:
    """Raises ValueError unless these can be one host's meanings, by message and code."""
    meanings = (*Meaning, *declines.ADVICE)
    for message, table in own.items():
        if message not in USUAL or not isinstance(table, dict):
            raise ValueError(f"response_codes has an object for any of {', '.join(Message)}")
        for code, meaning in table.items():
            if not re.fullmatch(CODE, code):
                raise ValueError(f"the response code {code!a} is not two digits or capitals")
            if meaning not in meanings:
                raise ValueError(f"the meaning of {code} is one of {', '.join(meanings)}")
            if code == "00" and meaning != Meaning.APPROVED:
                raise ValueError("00 is always an approval")
            if meaning == Meaning.PARTLY_APPROVED and message != Message.AUTHORIZATION:
                raise ValueError("only an authorization can be partly approved")
