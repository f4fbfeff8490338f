"""What a test, the demo or the drill may do to the pretend Stripe and Adyen, and to their readers.

A control takes and gives JSON, and needs no key. It answers a bad body with 400, an unknown store
with 404, and what cannot happen just now with 409, each with a `detail`. `sandbox.client.Controls`
has a method for each.
"""

import json
import re
import sqlite3
from dataclasses import replace
from ipaddress import ip_address
from typing import Any

import psutil
from aiohttp import web
from yarl import URL

from sandbox.bank.processors.account import Settings
from sandbox.bank.processors.processor import Processor
from sandbox.bank.processors.readers import Outcome, Reader
from sandbox.bank.processors.records import Document

CONDITIONS = ("is_offline", "is_busy", "is_silent")
READER = ("protocol", "reader", "currency", "label", "registration_code")
CREDENTIALS = {
    "stripe": ("api_key", "webhook_secret"),
    "adyen": ("api_key", "webhook_secret", "webhook_password", "report_key", "merchant_account"),
}
LARGEST_TIP = 99_999_999


class Controls:
    def __init__(self, books: sqlite3.Connection, processors: dict[str, Processor]) -> None:
        self.books, self.processors = books, processors

    def routes(self) -> list[web.RouteDef]:
        return [
            web.put("/readers/{merchant_id}", self.set_up_reader),
            web.get("/readers/{merchant_id}", self.show_screen),
            web.post("/readers/{merchant_id}", self.tap),
            web.patch("/readers/{merchant_id}", self.change_reader),
            web.post("/batches", self.close_batches),
            web.post("/disputes", self.dispute),
            web.post("/late_failures", self.fail_late),
            web.post("/remakes", self.remake),
            web.delete("/webhooks/{protocol:stripe|adyen}", self.collect_webhooks),
        ]

    async def set_up_reader(self, request: web.Request) -> web.Response:
        """PUT /readers/{merchant_id}: give the store its one reader, and answer with its screen.

        It needs `protocol` ("stripe" or "adyen"), `reader` (the id), `currency`, `api_key` and
        `webhook_secret`. Adyen also needs `merchant_account`, `webhook_password` and `report_key`.
        Webhooks go to `events_url`, which must be on this machine; with none, they wait to be
        collected. `label` names the reader. With a `registration_code`, a Stripe reader is a
        physical one, which joins the account only when that code is registered.

        Stores of one protocol share one account. It takes the settings of the latest PUT, and pays
        out to the first store. A PUT of the same reader leaves its screen as it is.
        """
        merchant_id, body = request.match_info["merchant_id"], await _body(request)
        _check_set_up(body)
        processor = self.processors[body["protocol"]]
        account, readers = processor.account, processor.readers
        reader = readers.get(body["reader"]) or Reader(
            id=body["reader"],
            currency="",
            label="",
            registration_code=body.get("registration_code"),
        )
        reader.merchant_id, reader.currency = merchant_id, body["currency"]
        reader.label = body.get("label", reader.label or merchant_id)
        settings = Settings(**{name: body[name] for name in body.keys() - READER})
        with self.books:
            for each in self.processors.values():
                for earlier in each.readers.find(merchant_id=merchant_id):
                    each.readers.save(replace(earlier, merchant_id=None))
            readers.save(reader)
            account.configure(replace(settings, owner=account.settings.owner or merchant_id))
        processor.outbox.has_news.set()
        return _screen(processor, reader)

    async def show_screen(self, request: web.Request) -> web.Response:
        """GET /readers/{merchant_id}: what the reader shows.

        `state` is "idle", "waiting" or "authorizing". Unless it is idle, `amount`, `currency` and
        `asks_for_tip` describe the payment. `last_result` is null, or has the `outcome`, `amount`
        (with the tip), `tip` and `currency` of the last one. `protocol`, `reader`, `label`,
        `registration_code` and the three conditions of PATCH are there too.
        """
        return _screen(*self._reader(request))

    async def tap(self, request: web.Request) -> web.Response:
        """POST /readers/{merchant_id}: a customer taps the card `token`, and adds `tip` if the
        reader asks for one. It is 409 if the reader is not waiting for a card, or is offline."""
        body = await _body(request)
        token, tip = body.get("token"), body.get("tip") or 0
        if not (_is_text(token) and type(tip) is int and 0 <= tip <= LARGEST_TIP):
            raise _refusal(web.HTTPBadRequest, "Send a token, and any tip in minor units.")
        processor, reader = self._reader(request)
        if not reader.is_waiting or reader.is_offline:
            raise _refusal(web.HTTPConflict, "The reader is not waiting for a card.")
        with self.books:
            processor.readers.tap(reader, token=body["token"], tip=tip)
        return _screen(processor, reader)

    async def change_reader(self, request: web.Request) -> web.Response:
        """PATCH /readers/{merchant_id}: set any of `is_offline`, `is_busy` and `is_silent`, which
        last until they are unset. With `presses_cancel`, the customer presses the cancel button;
        that is 409 if the reader shows none."""
        body, names = await _body(request), (*CONDITIONS, "presses_cancel")
        if not all(name in names and type(value) is bool for name, value in body.items()):
            raise _refusal(web.HTTPBadRequest, f"Send true or false for any of {', '.join(names)}.")
        processor, reader = self._reader(request)
        presses_cancel = body.pop("presses_cancel", False)
        has_button = reader.is_waiting and reader.prompt and reader.prompt.has_cancel_button
        if presses_cancel and not has_button:
            raise _refusal(web.HTTPConflict, "The reader shows no cancel button.")
        reader = replace(reader, **body)
        with self.books:
            processor.readers.save(reader)
            if presses_cancel:
                processor.readers.stop(reader, Outcome.CUSTOMER_CANCELLED)
        return _screen(processor, reader)

    async def close_batches(self, request: web.Request) -> web.Response:
        """POST /batches: each processor pays out all that has moved, and announces it. The answer
        lists Stripe's payouts under `stripe`, and Adyen's reports under `adyen`."""
        with self.books:
            closed = {
                name: processor.close_batch(sandbox_url=str(request.url.origin()))
                for name, processor in self.processors.items()
            }
        return web.json_response(closed)

    async def dispute(self, request: web.Request) -> web.Response:
        """POST /disputes: the holder of the card `token` charges back each of its sales. The
        answer lists the `cases`. Evidence wins a case, and accepting loses it."""
        sales = self._sales(await _body(request))
        with self.books:
            cases = [processor.dispute(hold) for processor, hold in sales]
        return web.json_response({"cases": cases})

    async def fail_late(self, request: web.Request) -> web.Response:
        """POST /late_failures: each "capture" or each "refund" (the `type`) of the card `token`
        fails, although it had succeeded. The answer lists their `references`."""
        body = await _body(request)
        if body.get("type") not in ("capture", "refund"):
            raise _refusal(web.HTTPBadRequest, 'The type is "capture" or "refund".')
        failed = []
        with self.books:
            for processor, hold in self._sales(body):
                if body["type"] == "capture":
                    processor.fail_capture(hold)
                    failed.append(hold)
                    continue
                for refund in processor.account.holds.refunds(hold):
                    processor.fail_refund(refund)
                    failed.append(refund)
        if not failed:
            raise _refusal(web.HTTPConflict, "This card has no refund.")
        return web.json_response({"references": failed})

    async def remake(self, request: web.Request) -> web.Response:
        """POST /remakes: Adyen makes after all each failed "capture" or "refund" (the `type`) of
        the card `token`. With `new_references`, it names them anew. The answer lists their
        `references`."""
        body = await _body(request)
        if body.get("type") not in ("capture", "refund") or not _is_text(body.get("token")):
            raise _refusal(web.HTTPBadRequest, 'Send a token, and the type "capture" or "refund".')
        order = {"token": body["token"], "kind": body["type"]}
        with self.books:
            made = [
                reference
                for each in self.processors.values()
                for reference in each.remake(
                    **order, keeps_references=not body.get("new_references")
                )
            ]
        if not made:
            raise _refusal(web.HTTPConflict, "Adyen has failed nothing of that type on this card.")
        return web.json_response({"references": made})

    async def collect_webhooks(self, request: web.Request) -> web.Response:
        """DELETE /webhooks/{protocol}: take the webhooks that wait, for a test to deliver or lose
        by itself. Each of the `webhooks` has its `headers` and, as text, its `body`."""
        outbox = self.processors[request.match_info["protocol"]].outbox
        return web.json_response({"webhooks": outbox.collect()})

    def _reader(self, request: web.Request) -> tuple[Processor, Reader]:
        for processor in self.processors.values():
            for reader in processor.readers.find(merchant_id=request.match_info["merchant_id"]):
                return processor, reader
        raise _refusal(web.HTTPNotFound, "This store has no reader.")

    def _sales(self, body: Document) -> list[tuple[Processor, str]]:
        if not _is_text(body.get("token")):
            raise _refusal(web.HTTPBadRequest, "Send a token.")
        sales = [
            (processor, hold)
            for processor in self.processors.values()
            for hold in processor.account.holds.sales(body["token"])
        ]
        if not sales:
            raise _refusal(web.HTTPConflict, "This card has no sale at Stripe or Adyen.")
        return sales


def _screen(processor: Processor, reader: Reader) -> web.Response:
    prompt = reader.prompt
    screen = {
        "protocol": processor.health.id,
        "reader": reader.id,
        "label": reader.label,
        "registration_code": reader.registration_code,
        **{name: getattr(reader, name) for name in CONDITIONS},
        "state": "waiting" if reader.is_waiting else "authorizing" if prompt else "idle",
        "amount": prompt and prompt.amount,
        "currency": prompt.currency if prompt else reader.currency,
        "asks_for_tip": bool(prompt and prompt.asks_for_tip),
        "last_result": reader.last_result,
    }
    return web.json_response(screen)


def _check_set_up(body: Document) -> None:
    protocol = body.get("protocol")
    if not all(map(_is_text, body.values())):
        fault = "Each member is a line of text."
    elif protocol not in CREDENTIALS:
        fault = 'The protocol is "stripe" or "adyen".'
    elif missing := {"reader", "currency", *CREDENTIALS[protocol]} - body.keys():
        fault = f"Send {', '.join(sorted(missing))}."
    elif unknown := body.keys() - {*READER, *CREDENTIALS[protocol], "events_url"}:
        fault = f"This protocol has no {', '.join(sorted(unknown))}."
    elif not re.fullmatch("[A-Z]{3}", body["currency"]):
        fault = "The currency is a code such as EUR."
    elif protocol == "adyen" and not re.fullmatch("([0-9A-Fa-f]{2})+", body["webhook_secret"]):
        fault = "Adyen's webhook_secret is hexadecimal."
    elif "events_url" in body and not _is_on_this_machine(body["events_url"]):
        fault = "The events_url must be http, on this machine, with no user or password."
    else:
        return
    raise _refusal(web.HTTPBadRequest, fault)


def _is_on_this_machine(address: str) -> bool:
    """The sandbox takes orders from anyone on this machine, so it posts to nothing beyond it."""
    own = {each.address for interface in psutil.net_if_addrs().values() for each in interface}
    try:
        url = URL(address)
        is_local = url.host in ("localhost", *own) or ip_address(url.host or "").is_loopback
    except ValueError:
        return False
    return is_local and url.scheme == "http" and url.user is None and url.password is None


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and value != "" and value.isprintable()


async def _body(request: web.Request) -> Document:
    try:
        body = await request.json()
    except ValueError:
        body = None
    if not isinstance(body, dict):
        raise _refusal(web.HTTPBadRequest, "Send a JSON object.")
    return body


def _refusal(kind: type[web.HTTPClientError], detail: str) -> web.HTTPClientError:
    return kind(text=json.dumps({"detail": detail}), content_type="application/json")
