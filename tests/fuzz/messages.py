"""The parsers of requests, webhooks and acquirers' answers. Each reply is handed over in memory."""

import hmac
import json
import time
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from io import BytesIO
from types import SimpleNamespace
from unittest.mock import patch

from django.conf import settings
from django.core.handlers.wsgi import WSGIRequest
from urllib3 import HTTPResponse

from acquirers.capabilities.events import CallEnded, DisputeChanged, IssuerApproved, Unverified
from acquirers.connectors import http
from acquirers.connectors.adyen.client import Client
from acquirers.connectors.adyen.modifications import modify
from acquirers.connectors.adyen.terminal import Conversation
from acquirers.connectors.http_disputes import _read
from acquirers.connectors.iso8583 import messages as iso_messages
from acquirers.connectors.iso8583.dialect import WIDTHS, Dialect
from acquirers.connectors.iso8583.link import Connection
from acquirers.connectors.stripe import answers as stripe_answers
from acquirers.connectors.stripe.webhooks import StripeEvents
from acquirers.gateway import dispatch
from acquirers.models import Acquirer
from acquirers.protocol import Approved, CallType
from core.api import inputs
from core.api.problems import Problem
from settlement.transports.protocol import Stop, TransportError, read_receipt
from tests.fuzz.rules import check_amount, check_answer, check_cause, refusing, storable
from tests.fuzz.seeds import KEY
from tests.support import adyen
from tests.support.calls import call

ADYEN = adyen.connector()
BANK = Acquirer(id="bank", url="https://bank.invalid", secret="s", webhook_secret="whsec_1")
CALLS = [call(kind, key=KEY, hold_ref="PSP1", hold_key=KEY) for kind in iso_messages.MESSAGE_TYPES]
CHECKOUT = adyen.checkout(key=KEY, hold_ref="PSP1", hold_key=KEY)
DIALECTS = [
    Dialect(host="host", framing=framing, length_counts_itself=counts, card_field=44)
    for framing in WIDTHS
    for counts in (False, True)
]


def _json_in(data):
    """For a parser that is handed a document which a library has read."""
    with suppress(ValueError, RecursionError):
        return json.loads(data)


def _stored(message):
    """As the inbox gives it back."""
    storable([message.id, message.type])
    assert len(message.id) < 1000, "an id too long for its index"
    return storable(json.loads(json.dumps(message.document, allow_nan=False)))


class _AdyenSaying(Client):
    def __init__(self, data):
        super().__init__(ADYEN.events.account, deadline=adyen.DEADLINE)
        self.data = data

    def leaving_time(self):
        return self

    def exchange(self, *request):
        return HTTPResponse(BytesIO(self.data), status=200)


def adyen_message(data):
    """As a webhook, signed if it can be, and as the answer to each kind of request."""
    bodies, events = [data], []
    with suppress(AttributeError, LookupError, TypeError, ValueError, RecursionError):
        items = (each["NotificationRequestItem"] for each in json.loads(data)["notificationItems"])
        ours = {"merchantAccountCode": adyen.MERCHANT}
        bodies.append(adyen.webhook(*(each | ours for each in items)))
    for body in bodies:
        with refusing(Unverified):
            messages = ADYEN.events.receive(body, adyen.with_password())
            events += [storable(ADYEN.events.read(_stored(each))) for each in messages]
    for event in events:
        match event:
            case CallEnded(answer=answer) | IssuerApproved(approval=answer):
                check_answer(answer)
            case DisputeChanged(notice=notice):
                _check_notice(notice)
    client = _AdyenSaying(data)
    reader = Conversation(client, CHECKOUT)
    answers = [reader.start(), reader.abort(), reader.reverse()]
    answers.append(modify(client, replace(CHECKOUT, type=CallType.INCREMENT)))
    return events + _approvals(answers)


def _check_notice(notice):
    check_amount(storable(notice).amount, least=1)
    assert notice.sequence > 0


def _approvals(answers):
    return [each for each in map(check_answer, answers) if isinstance(each, Approved)]


def stripe_message(data):
    """As a signed webhook, and as an intent or a refund."""
    now, accepted = int(time.time()), []
    signature = hmac.new(BANK.webhook_secret.encode(), b"%d.%b" % (now, data), "sha256")
    with refusing(Unverified):
        headers = {"Stripe-Signature": f"t={now},v1={signature.hexdigest()}"}
        accepted += map(_stored, StripeEvents(BANK).receive(data, headers))
    document, of = _json_in(data), stripe_answers
    for read in (of.of_intent, of.of_checkout, of.of_readers_intent, of.of_refund):
        connector = SimpleNamespace(send=lambda asked, read=read, **_: read(asked, document))
        accepted += _approvals(_answers_of(connector))
    return accepted


def _answers_of(connector):
    """To each kind of call, as the payments app gets them."""
    with patch.object(dispatch, "connector_for", lambda acquirer: connector):
        return [dispatch._send(BANK, each) for each in CALLS]


def bank_answer(data):
    """From an acquirer that speaks Till's own JSON: a call's answer, a receipt, or disputes."""

    def reply(*request, **options):
        return HTTPResponse(BytesIO(data), status=200)

    with patch.object(http, "http_request", reply):
        accepted = _approvals(_answers_of(http.HttpConnector(BANK)))
    document = _json_in(data)
    with refusing(TransportError):
        try:
            accepted.append(storable(read_receipt(document).reference))
        except Stop as stop:
            check_cause(stop.detail)
    if isinstance(notices := isinstance(document, dict) and document.get("notices"), dict):
        for notice in filter(None, map(_read, notices.values())):
            _check_notice(notice)
            accepted.append(notice)
    return accepted


class _Wire(BytesIO):
    async def readexactly(self, size):
        if size < 0:
            raise ValueError("A size is never negative.")
        if len(data := self.read(size)) < size:
            raise EOFError
        return data


class _Awaited(list):
    """Stands for the future of each request that a reply might answer."""

    def get(self, exchange):
        return SimpleNamespace(done=lambda: False, set_result=self.append)


def iso_stream(data):
    """The first byte picks the framing, and the rest is what the host sends."""
    dialect, wire, replies = DIALECTS[sum(data[:1]) % len(DIALECTS)], _Wire(data[1:]), _Awaited()
    connection = Connection.__new__(Connection)
    connection.dialect, connection.waiting, connection.is_signed_off = dialect, replies, False
    connection.writer = SimpleNamespace(write=len, close=lambda: None, is_closing=lambda: False)
    while True:
        try:
            dialect.read_frame(wire).send(None)
        except StopIteration as whole:
            frame = whole.value
        except (EOFError, ValueError):  # The link hangs up, and each open call is unknown.
            break
        if frame:
            connection._take(frame)
    return _approvals(
        iso_messages.read(each, reply, dialect) for reply in replies for each in CALLS
    )


def iso_seeds():
    for number, dialect in enumerate(DIALECTS):
        sent = iso_messages.request(CALLS[number % len(CALLS)], dialect)
        reply = sent | {"t": "0110", "38": "A1B2C3", "39": "00", "44": "visa 4242", "55": "9F26"}
        echo = {"t": "0800", "7": sent["7"], "11": "000001", "70": "301"}
        frames = map(dialect.frame, (echo, reply, echo | {"70": "002"}))
        yield bytes([number]) + b"".join(frames)


def _kinds_of(kind):
    return {each for sub in kind.__subclasses__() for each in (sub, *_kinds_of(sub))}


import_module(settings.ROOT_URLCONF)  # So that every body and query of the API is defined.
BODIES = {each: set(each().fields) for each in sorted(_kinds_of(inputs.Input), key=str)}
PERIOD = {"start", "end"}  # A list only compares these, so any time will do.


def api_body(data):
    """As the body or the query of every call, without the fields that the call does not know."""
    environment = {"REQUEST_METHOD": "POST", "CONTENT_LENGTH": str(len(data))}
    accepted, refusals, body = [], [], {}
    with suppress(Problem):
        body = inputs.read_body(WSGIRequest(environment | {"wsgi.input": BytesIO(data)}))
    readings = [(kind, {n: body[n] for n in body if n in names}) for kind, names in BODIES.items()]
    for kind, fields in [(inputs.KeyedInput, body), *readings]:
        try:
            values = kind.read(fields) if fields else {}
        except Problem as problem:
            refusals.append(json.loads(problem.reply().body.encode()))
            continue
        for name in values.keys() & {"amount", "tip"}:
            check_amount(values[name])
        accepted += storable([value for name, value in values.items() if name not in PERIOD])
    assert all(each["detail"] for each in refusals), "a refusal with no cause"
    return accepted
