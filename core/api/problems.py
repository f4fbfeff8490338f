"""Answers as they go on the wire, and each way in which a request can fail (RFC 9457)."""

import json
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any, ClassVar

to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode

LOCKED = "Other work has this record for now. Repeat the request in a moment."


@dataclass(frozen=True)
class Reply:
    status: int
    body: str
    is_replay: bool = False
    is_worth_repeating: bool = False
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    """For this one response. They are never saved."""


class Problem(Exception):
    """Raised inside a transaction, it undoes that transaction's writes."""

    status: ClassVar[int]
    code: ClassVar[str]
    is_worth_repeating: ClassVar[bool] = False

    def __init__(self, detail: str, **members: Any) -> None:
        super().__init__(detail)
        self.detail = detail
        self.members = members

    def reply(self) -> Reply:
        document = {
            "type": "about:blank",
            "title": HTTPStatus(self.status).phrase,
            "status": self.status,
            "code": self.code,
            "detail": self.detail,
        }
        body = to_json(document | self.members)
        return Reply(self.status, body, is_worth_repeating=self.is_worth_repeating)


class InvalidRequest(Problem):
    status, code = 400, "invalid_request"

    def __init__(self, errors: dict[str, str], **members: Any) -> None:
        """`errors` maps a JSON pointer, which is empty for the whole body, to its fault."""
        super().__init__(
            " ".join(f"{at[1:]}: {fault}" if at else fault for at, fault in errors.items()),
            errors=[{"pointer": at, "detail": fault} for at, fault in errors.items()],
            **members,
        )


class CardDataRefused(Problem):
    status, code = 400, "card_data_refused"


class IncompleteRequest(Problem):
    status, code = 400, "incomplete_request"
    is_worth_repeating = True


class Unauthenticated(Problem):
    status, code = 401, "unauthenticated"


class Forbidden(Problem):
    status, code = 403, "forbidden"


class NotFound(Problem):
    status, code = 404, "not_found"


class MethodNotAllowed(Problem):
    status, code = 405, "method_not_allowed"


class RequestTimeout(Problem):
    status, code = 408, "request_timeout"
    is_worth_repeating = True


class RequestInProgress(Problem):
    status, code = 409, "request_in_progress"
    is_worth_repeating = True


class InvalidState(Problem):
    status, code = 409, "invalid_state"


class LengthRequired(Problem):
    status, code = 411, "length_required"


class TooLarge(Problem):
    status, code = 413, "too_large"


class IdempotencyKeyReused(Problem):
    status, code = 422, "idempotency_key_reused"


class RateLimited(Problem):
    status, code = 429, "rate_limited"
    is_worth_repeating = True


class ServiceUnavailable(Problem):
    status, code = 503, "service_unavailable"
    is_worth_repeating = True


class OutcomeUnknown(Problem):
    status, code = 504, "outcome_unknown"
    is_worth_repeating = True
