"""Puts an answer in a form that is the same in every run, so that two can be compared."""

import json
import re

# The manual leaves these headers out. Any other must be printed, and must match.
UNPRINTED_HEADERS = re.compile(
    r"(accept|accept-encoding|allow|connection|content-length|content-security-policy"
    r"|cross-origin-opener-policy|date|host|referrer-policy|server|transfer-encoding|vary"
    r"|x-content-type-options|x-frame-options|x-request-id):",
    re.IGNORECASE,
)
# What differs from run to run, and what stands for it. An id keeps the prefix that says its kind.
VARYING = {
    r"(?<=[a-z]_)[0-9A-Z]{26}\b": "ID",
    r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z": "TIME",
    r"\d{4}-\d\d-\d\d": "DATE",
    r"(?<=127\.0\.0\.1:)\d+": "PORT",
    r'("(approval_code|retrieval_reference|provider_ref|secret)": )"[^"]+"': r'\1"TEXT"',
    r"\btmr_(?!DemoCounter)\w+": "tmr_ID",
    r"(?<=^webhook-timestamp: )\d+$": "SECONDS",
    r"(?<=^webhook-signature: v1,)\S+$": "SIGNATURE",
    r"^till_.*\n?": "",  # A metric's samples. Its name, help and type are on other lines.
}


def as_printed(output: str) -> str:
    """What a command printed, as the manual shows it."""
    lines = output.replace("\N{BYTE ORDER MARK}", "").strip().splitlines()
    return "".join(f"{line.rstrip()}\n" for line in lines if not UNPRINTED_HEADERS.match(line))


def comparable(answer: str, language: str) -> str:
    """Headers and JSON fields are sorted, since their order means nothing."""
    if language == "http":
        head, _, body = as_printed(answer).partition("\n\n")
        first_line, *headers = head.splitlines()
        text = "\n".join([first_line, *sorted(headers), "", _sorted_if_json(body)])
    else:
        text = _sorted_if_json(answer)
    for pattern, stand_in in VARYING.items():
        text = re.sub(pattern, stand_in, text, flags=re.MULTILINE)
    return text


def _sorted_if_json(body: str) -> str:
    return json.dumps(json.loads(body), indent=2, sort_keys=True) if body.startswith("{") else body
