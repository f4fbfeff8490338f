"""How Stripe's API writes a request's parameters and an error."""

import re
from email import policy
from email.parser import BytesParser
from typing import Any
from urllib.parse import parse_qsl

from aiohttp import web

from sandbox.bank.processors.records import Document

ERROR_TYPES = {402: "card_error", 503: "api_error"}


class Refused(Exception):
    def __init__(self, message: str, *, status: int = 400, **members: Any) -> None:
        kind = ERROR_TYPES.get(status, "invalid_request_error")
        self.status, self.error = status, {"type": kind, "message": message, **members}


async def read_parameters(request: web.Request) -> Document:
    """`a[b]=c` becomes nested dictionaries. So does a list, whose keys are then its indexes."""
    body = await request.read()
    pairs: list[tuple[str, Any]] = list(request.query.items())
    if request.content_type == "multipart/form-data":
        head = f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode()
        for part in BytesParser(policy=policy.HTTP).parsebytes(head + body).iter_parts():
            name, content = (
                part["Content-Disposition"].params["name"],
                part.get_payload(decode=True),
            )
            assert isinstance(content, bytes)
            file = {"filename": part.get_filename(), "size": len(content)}
            pairs.append((name, file if file["filename"] else content.decode()))
    else:
        pairs += parse_qsl(body.decode(errors="replace"), keep_blank_values=True)
    parameters: Document = {}
    for name, value in pairs:
        *parents, last = re.split(r"\]\[|\[", name.removesuffix("]"))
        level = parameters
        for parent in parents:
            level = level.setdefault(parent, {})
            if not isinstance(level, dict):
                raise Refused("Invalid object", param=parent)
        level[last or str(len(level))] = value
    return parameters


def member(parameters: Document, *path: str) -> Any:
    """A nested parameter, or None."""
    value: Any = parameters
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def text(parameters: Document, name: str) -> str:
    value = parameters.get(name)
    if not value or not isinstance(value, str):
        raise Refused(f"Missing required param: {name}.", code="parameter_missing", param=name)
    return str(value)


def integer(parameters: Document, name: str, *, default: int | None = None) -> int:
    if name not in parameters and default is not None:
        return default
    if not re.fullmatch("[0-9]{1,18}", value := text(parameters, name)):
        raise Refused(f"Invalid integer: {value}", code="parameter_invalid_integer", param=name)
    return int(value)


def items(parameters: Document, name: str) -> list[Any]:
    value = parameters.get(name, {})
    if not isinstance(value, dict):
        raise Refused("Invalid array", param=name)
    return list(value.values())
