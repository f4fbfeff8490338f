"""Adyen's side of the connector's tests: its recorded messages, and a server that replays them."""

import json
from base64 import b64encode
from contextlib import contextmanager
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace

from Adyen.util import generate_notification_sig

from acquirers.gateway.dispatch import connector_for
from acquirers.models import Acquirer
from tests.support import adyen_schemas
from tests.support.banks import ACCOUNTS
from tests.support.calls import call

ACCOUNT = ACCOUNTS["adyen"]
MERCHANT, READER = ACCOUNT["merchant_account"], ACCOUNT["reader"]
DEADLINE = timedelta(seconds=5)
HANG_UP = object()


def connector(url="http://127.0.0.1:1", **fields):
    """With the sandbox's credentials. It is not saved."""
    usual = {
        "id": "adyen",
        "connector": "adyen",
        "url": url,
        "secret": ACCOUNT["api_key"],
        "webhook_secret": ACCOUNT["webhook_secret"],
        "webhook_password": ACCOUNT["webhook_password"],
        "report_secret": ACCOUNT["report_key"],
        "options": {"merchant_account": MERCHANT},
    }
    return connector_for(Acquirer(**usual | fields))


def checkout(kind="authorize", **changes):
    """A call of a checkout, or a later one on its hold."""
    return call(kind, **{"reader": READER, "token": "", "currency": "EUR"} | changes)


def sample(name):
    """One of Adyen's recorded messages, such as `terminal/paymentResponse`."""
    return json.loads((adyen_schemas.FOLDER / f"{name}.json").read_bytes())


def with_password(password=ACCOUNT["webhook_password"]):
    """The headers of a reader's event notification."""
    return {"Authorization": f"Basic {b64encode(f'adyen:{password}'.encode()).decode()}"}


def webhook(*items, live="false", key=ACCOUNT["webhook_secret"]):
    """The body of a standard webhook, with each item signed."""
    signed = []
    for item in items:
        signature = {"hmacSignature": generate_notification_sig(item, key).decode()}
        signed.append(item | {"additionalData": item.get("additionalData", {}) | signature})
    wrapped = [{"NotificationRequestItem": each} for each in signed]
    return json.dumps({"live": live, "notificationItems": wrapped}).encode()


def events_in(connector, body, headers=None):
    """What a request means, once its messages have been stored as JSON and read again."""
    messages = connector.events.receive(body, headers or with_password())
    return [connector.events.read(json.loads(json.dumps(each.document))) for each in messages]


class StandIn(ThreadingHTTPServer):
    """Gives scripted replies in their order, and checks each request against Adyen's schemas."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies, self.requests = [], []

    @classmethod
    @contextmanager
    def running(cls):
        with cls() as server:
            thread = Thread(target=server.serve_forever, kwargs={"poll_interval": 0.002})
            thread.start()
            try:
                yield server
            finally:
                server.shutdown()
                thread.join()
        for each in server.requests:
            if not each.path.startswith("/reports/"):
                adyen_schemas.check_request(each.method, each.path, each.body)

    def script(self, *replies):
        """Each is a body, a tuple of status, body and perhaps headers, or HANG_UP. A function is
        called when its turn comes, and gives one of those."""
        self.replies = list(replies)

    def reply_to(self, request):
        reply = self.replies.pop(0) if self.replies else (500, "Not in the script.")
        return reply() if callable(reply) else reply

    def story(self):
        """The category of each request to a reader, and the path's last word for any other."""
        return [
            each.body["SaleToPOIRequest"]["MessageHeader"]["MessageCategory"]
            if each.path.endswith("sync")
            else each.path.rpartition("/")[2]
            for each in self.requests
        ]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        text = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        seen = {"method": self.command, "path": self.path, "headers": self.headers, "text": text}
        request = SimpleNamespace(**seen, body=json.loads(text or "null"))
        self.server.requests.append(request)
        reply = self.server.reply_to(request)
        if reply is HANG_UP:
            return
        status, body, headers = (*reply, {})[:3] if isinstance(reply, tuple) else (200, reply, {})
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in ({"Content-Length": len(content)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST

    def log_message(self, *args):
        pass
