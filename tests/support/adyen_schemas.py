"""Check a message against Adyen's OpenAPI files, in the folder that TILL_ADYEN_FILES names.

The check is stricter than the files: a member that they do not name is an error, since Adyen would
either refuse it or ignore it. Each `check_` function raises AssertionError with every fault. It
checks nothing when the folder is not named, so a test that proves nothing else is marked
`needs_adyen_files`. A path is the part after an acquirer's `url`, such as `/checkout/v72/cancels`.
"""

import json
import os
import re
from datetime import datetime
from functools import cache
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator, FormatChecker

FOLDER = Path(named) if (named := os.environ.get("TILL_ADYEN_FILES")) else None
needs_adyen_files = pytest.mark.skipif(
    not FOLDER, reason="TILL_ADYEN_FILES does not name a folder of Adyen's files"
)

SERVICES = {
    "/device/v1": "CloudDeviceService-v1",
    "/checkout/v72": "CheckoutService-v72",
    "/disputes/v30": "DisputeService-v30",
}
TERMINAL, WEBHOOKS = "TerminalAPI-v1", "Webhooks-v1"
# The file calls these integers, but recorded terminals send them as strings of digits.
DIGITS = [
    ("CardData", "CardCountryCode"),
    ("POIData", "POIReconciliationID"),
    ("SensitiveCardData", "CardSeqNumb"),
    ("SensitiveCardData", "ExpiryDate"),
]

formats = FormatChecker(["date"])


@formats.checks("date-time", raises=ValueError)
def _has_a_zone(value):
    return not isinstance(value, str) or bool(datetime.fromisoformat(value).tzinfo)


def check_request(method, path, body=None):
    if not FOLDER:
        return
    name, operation = _operation(method, path)
    if path.endswith(("/sync", "/async")):
        check_terminal_message(body)
        device = body["SaleToPOIRequest"]["MessageHeader"]["POIID"]
        assert path.split("/")[-2] == device, "The path and the POIID name different readers."
    elif "requestBody" in operation:
        _check(name, _schema_of(operation["requestBody"]), body)
    else:
        assert not body, f"{method} {path} takes no body."


def check_response(method, path, status, body):
    """`body` is the parsed JSON, or the text of an answer that is not JSON."""
    if not FOLDER:
        return
    name, operation = _operation(method, path)
    if path.endswith(("/sync", "/async")):
        # The file gives these two no refusals, and calls their Terminal API message a string.
        if status != 200:
            _check(name, _named("DefaultErrorResponseEntity"), body)
        elif isinstance(body, dict):
            check_terminal_message(body)
        return
    assert str(status) in operation["responses"], f"{method} {path} never answers {status}."
    _check(name, _schema_of(operation["responses"][str(status)]), body)


def check_terminal_message(message):
    """A request, a response or an event notification of the Terminal API."""
    if not FOLDER:
        return
    is_request = "SaleToPOIRequest" in message
    _check(TERMINAL, _named(f"TerminalAPI{'Request' if is_request else 'Response'}"), message)
    (envelope,) = message.values()
    header = envelope["MessageHeader"]
    body = header["MessageCategory"] + header["MessageType"]
    assert set(envelope) == {"MessageHeader", body}, f"The header announces one {body}."


def check_webhook(document):
    """A standard webhook. Each item is checked against the schema of its own event code."""
    if not FOLDER:
        return
    assert document["notificationItems"], "A webhook has at least one item."
    for item in document["notificationItems"]:
        code = item["NotificationRequestItem"]["eventCode"]
        webhook = _specification(WEBHOOKS)["webhooks"].get(f"/{code}")
        assert webhook, f"Adyen has no event called {code}."
        schema = _schema_of(webhook["post"]["requestBody"])
        _check(WEBHOOKS, schema, document | {"notificationItems": [item]})


def values_of(name, schema):
    """The values of one of a file's enums."""
    return _specification(name)["components"]["schemas"][schema]["enum"]


def example_items():
    """The items of the example webhooks in Adyen's file."""
    examples = _specification(WEBHOOKS)["components"]["examples"].values()
    wrapped = [item for each in examples for item in each["value"].get("notificationItems", [])]
    return [each["NotificationRequestItem"] for each in wrapped]


def example_acknowledgement(modification):
    """The example in Adyen's file of its answer to `captures`, `refunds` and the like."""
    examples = _specification(SERVICES["/checkout/v72"])["components"]["examples"]
    name = f"post-payments-paymentPspReference-{modification}-.*-201"
    return next(each["value"] for key, each in examples.items() if re.fullmatch(name, key))


def _operation(method, path):
    for prefix, name in SERVICES.items():
        for template, operations in _specification(name)["paths"].items():
            pattern = prefix + re.sub(r"\{\w+\}", "[^/]+", template)
            if re.fullmatch(pattern, path) and method.lower() in operations:
                return name, operations[method.lower()]
    raise AssertionError(f"Adyen has no {method} {path}.")


def _named(schema):
    return {"$ref": f"#/components/schemas/{schema}"}


def _schema_of(body):
    return body["content"]["application/json"]["schema"]


def _check(name, schema, value):
    whole = schema | {"components": {"schemas": _specification(name)["components"]["schemas"]}}
    errors = Draft202012Validator(whole, format_checker=formats).iter_errors(value)
    faults = [f"{error.json_path}: {error.message}" for error in errors]
    assert not faults, f"This breaks {name}:\n" + "\n".join(faults)


@cache
def _specification(name):
    document = json.loads((FOLDER / "specs" / f"{name}.json").read_bytes())
    schemas = document["components"]["schemas"]
    for schema in schemas.values():
        if "properties" in schema:
            schema.setdefault("additionalProperties", False)
    for schema, member in DIGITS if name == TERMINAL else ():
        schemas[schema]["properties"][member] = {
            "type": ["string", "integer"],
            "pattern": "^[0-9]+$",
        }
    for schema in schemas:
        if name == WEBHOOKS and schema.endswith("AdditionalData"):  # Any item may be signed.
            schemas[schema].setdefault("properties", {})["hmacSignature"] = {"type": "string"}
    return document
