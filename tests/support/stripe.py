"""localstripe on loopback, with what it lacks: keys, limits, payouts, disputes and failures."""

import asyncio
import json
import re
import warnings
from contextlib import contextmanager
from itertools import count
from threading import Thread
from unittest.mock import patch

import stripe
from aiohttp import web
from django.test import Client
from django.utils import timezone
from localstripe import resources
from localstripe.errors import UserError

from acquirers.models import Acquirer

with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
    from localstripe import server

SECRET, WEBHOOK_SECRET = "sk_test_loopback", "whsec_loopback"
PAGE = 2
DISPUTE_FEE = 1500


class Refused(Exception):
    def __init__(self, status, code=None, **more):
        kind = {402: "card_error", 500: "api_error"}.get(status, "invalid_request_error")
        error = {"type": kind, "code": code, "message": f"Refused for {SECRET}."} | more
        self.reply = status, {"error": error}


@contextmanager
def running(acquirer_id="stripe", *, fake=None):
    """Yields a FakeStripe, which Till knows as the saved `.acquirer`."""
    fake, loop = fake or FakeStripe(), asyncio.new_event_loop()
    app = web.Application()
    app.router.add_route("*", "/v1/{path:.*}", fake.serve)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.01)
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", 0).start())
    url = f"http://127.0.0.1:{runner.addresses[0][1]}"
    thread = Thread(target=loop.run_forever)
    thread.start()
    try:
        with (
            patch.multiple(stripe, api_base=url, upload_api_base=url, enable_telemetry=False),
            patch.object(resources.Store, "dump_to_disk"),
            patch.object(resources, "schedule_webhook"),
        ):
            resources.store.clear()
            fake.acquirer = Acquirer.objects.create(
                id=acquirer_id,
                name="Stripe",
                connector="stripe",
                url=url,
                secret=SECRET,
                webhook_secret=WEBHOOK_SECRET,
                options={"flexible_payments": True},
            )
            yield fake
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


def fee_on(amount):
    return amount * 29 // 1000 + 30


class FakeStripe:
    def __init__(self):
        self.keys, self.faults, self.requests, self.numbers = {}, [], [], count(1)
        self.unpaid, self.payouts, self.paid, self.disputes, self.files = [], [], {}, {}, {}
        self.moved = []
        self.refund_status = "succeeded"

    # What a test sets up, and reads back.

    def good_token(self, *, overcapture=20, increments=True, number="4242424242424242"):
        """`overcapture` is in percent."""
        card = {"number": number, "exp_month": 1, "exp_year": 2099, "cvc": "123"}
        method = resources.PaymentMethod(type="card", card=card)
        method._overcapture, method._increments = overcapture, increments
        return method.id

    def declined_token(self):
        return self.good_token(number="4000000000000341")

    def readers_intent(self, amount=475, currency="usd"):
        order = {"amount": amount, "currency": currency, "payment_method": self.good_token()}
        intent = self.intent(self._authorize(order | {"capture_method": "manual"})["id"])
        intent._most, intent._increments = amount + max(amount // 2, 5000), True
        card = {"brand": "visa", "last4": "4242", "overcapture_supported": True}
        intent.latest_charge.payment_method_details = {"card_present": card}
        return intent.id

    def fail_next(self, path, status=None, code=None, *, acts=False, **more):
        """The next request whose "METHOD path" ends so gets this error, or else no reply."""
        self.faults.append((path, status and Refused(status, code, **more).reply, acts))

    def intent(self, intent_id):
        return resources.PaymentIntent._api_retrieve(intent_id)

    def all(self, kind):
        return [each for each in resources.store.values() if each.object == kind]

    def books(self, token=None):
        """As the sandbox banks give them: the totals that are not zero."""
        intents = [e for e in self.all("payment_intent") if token in (None, e.payment_method, e.id)]
        refunds = [e for e in self.all("refund") if e.payment_intent in [i.id for i in intents]]
        totals = {
            "open_holds": sum(each.status == "requires_capture" for each in intents),
            "captured": sum(each.amount_received for each in intents),
            "refunded": sum(each.amount for each in refunds if each.status != "failed"),
        }
        return {name: total for name, total in totals.items() if total}

    def move(self, kind, amount, source=None, *, fee=0, currency="usd"):
        """Add a balance transaction to the next payout."""
        moved = {"type": kind, "amount": amount, "fee": fee, "net": amount - fee, "source": source}
        made = self._new("balance_transaction", "txn", currency=currency, **moved)
        made["available_on"] = made["created"]
        self.unpaid.append(made)
        self.moved.append(made)

    def pay_out(self, **fields):
        amount, currency = sum(each["net"] for each in self.unpaid), self.unpaid[0]["currency"]
        payout = self._new("payout", "po", amount=amount, currency=currency, automatic=True)
        payout |= {"arrival_date": payout["created"], "reconciliation_status": "completed"}
        payout |= {"status": "paid"} | fields
        self.move("payout", -amount, payout, currency=currency)
        self.paid[payout["id"]], self.unpaid = self.unpaid, []
        self.payouts.append(payout)
        return payout

    def draw(self, amount, *, fee=0):
        """A manual payout. Its own transaction waits for the next automatic one, like any other."""
        payout = self._new("payout", "po", amount=amount, currency="usd", automatic=False)
        payout |= {"arrival_date": payout["created"], "reconciliation_status": "not_applicable"}
        payout["status"] = "paid"
        self.move("payout", -amount, payout, fee=fee)
        self.payouts.append(payout)
        return payout

    def fail_payout(self, payout):
        payout["status"] = "failed"
        self.move("payout_failure", payout["amount"], payout)

    def fail_refund(self, refund_id):
        refund = resources.Refund._api_retrieve(refund_id)
        if refund.status == "succeeded":
            self.move("refund_failure", refund.amount, refund, currency=refund.currency)
        refund.status, refund.failure_reason = "failed", "expired_or_canceled_card"
        return refund._export()

    def dispute(self, intent_id, status="needs_response"):
        intent = self.intent(intent_id)
        dispute = self._new("dispute", "du", amount=intent.amount_received, status=status)
        dispute |= {
            "payment_intent": intent_id,
            "currency": intent.currency,
            "reason": "fraudulent",
            "evidence_details": {"due_by": dispute["created"] + 10 * 86400},
            "balance_transactions": [],
        }
        if status == "needs_response":
            self.move("adjustment", -dispute["amount"], dispute, fee=DISPUTE_FEE)
        self.disputes[dispute["id"]] = dispute
        return dispute

    def event(self, subject, happened="updated", *, secret=WEBHOOK_SECRET, signed_at=None):
        """The body and headers of a new event about it."""
        event_type = f"{subject['object']}.{happened}".replace("dispute.", "charge.dispute.")
        body = json.dumps(self._new("event", "evt", type=event_type, data={"object": subject}))
        signature = stripe.WebhookSignature.generate_signature_header(body, secret, signed_at)
        return body.encode(), {"Stripe-Signature": signature}

    def tell(self, subject, happened="updated", **signing):
        """Post an event about it to Till, and give the status."""
        body, headers = self.event(subject, happened, **signing)
        client, path = Client(enforce_csrf_checks=True), f"/stripe/{self.acquirer.id}/events"
        return client.post(path, body, "application/json", headers=headers).status_code

    # The server.

    async def serve(self, request):
        line = f"{request.method} {request.match_info['path']}"
        data = server.unflatten_data(await request.post() or request.query)
        key = request.headers.get("Idempotency-Key")
        self.requests.append((line, data, request.headers))
        fault = next((each for each in self.faults if line.endswith(each[0])), None)
        if request.headers["Authorization"] != f"Bearer {SECRET}":
            return _json(Refused(401).reply)
        if key in self.keys and not fault:
            asked, reply = self.keys[key]
            if asked != (line, data):
                return _json(Refused(400, type="idempotency_error").reply)
            return _json(reply, {"Idempotent-Replayed": "true"})
        reply = None
        if not fault or (fault[2] and key not in self.keys):
            reply = self._execute(line, dict(data))
        if fault:
            self.faults.remove(fault)
            reply = fault[1] or reply
        if key and reply and reply[0] not in (401, 409, 429):
            self.keys.setdefault(key, ((line, data), reply))
        if fault and not fault[1]:
            request.transport.abort()
        return _json(reply or (500, {}))

    def _execute(self, line, data):
        data.pop("expand", None)
        try:
            return 200, json.loads(json.dumps(self._route(line, data), default=_export))
        except Refused as refused:
            return refused.reply
        except UserError as error:
            return Refused(error.code, "resource_missing" if error.code == 404 else None).reply

    def _route(self, line, data):  # noqa: C901
        match re.split("[ /]", line):
            case "POST", "payment_intents":
                return self._authorize(data)
            case "POST", "payment_intents", intent_id, action:
                return self._change(self.intent(intent_id), action, data)
            case "GET", "payment_intents":
                return page(line, self.all("payment_intent"), data)
            case "GET", "payment_intents", "search":
                found = [
                    each
                    for each in self.all("payment_intent")
                    for name, value in each.metadata.items()
                    if data["query"] == f"metadata['{name}']:'{value}'"
                ]
                return {"object": "search_result", "data": found, "has_more": False}
            case "GET", "payment_intents", intent_id:
                return self.intent(intent_id)
            case "POST", "refunds":
                return self._refund(data)
            case "GET", "refunds":
                own = [e for e in self.all("refund") if e.payment_intent == data["payment_intent"]]
                return page(line, own, data)
            case "GET", "refunds", refund_id:
                return resources.Refund._api_retrieve(refund_id)
            case "GET", "payouts":
                return page(line, self.payouts, data)
            case "GET", "balance_transactions" if "created" in data:
                first, last = (int(data["created"][bound]) for bound in ("gte", "lte"))
                return page(line, [e for e in self.moved if first <= e["created"] <= last], data)
            case "GET", "balance_transactions":
                return page(line, self.paid[data["payout"]], data)
            case "POST", "files":
                file = self._new("file", "file")
                self.files[file["id"]] = (data["purpose"], data["file"].file.read())
                return file
            case "GET", "disputes":
                since = int(data["created"]["gte"])
                return page(
                    line, [e for e in self.disputes.values() if e["created"] >= since], data
                )
            case "GET", "disputes", case:
                return self.disputes[case]
            case "POST", "disputes", case, *closes:
                if not self.disputes[case]["status"].endswith("needs_response"):
                    raise Refused(400)
                self.disputes[case].update(data, status="lost" if closes else "under_review")
                return self.disputes[case]
        raise Refused(404)

    def _authorize(self, data):
        method = resources.PaymentMethod._api_retrieve(data["payment_method"])
        asked = data.get("payment_method_options", {}).get("card", {})
        for unknown_to_localstripe in ("allowed_payment_method_types", "error_on_requires_action"):
            data.pop(unknown_to_localstripe, None)
        if int(data["amount"]) < 50:
            raise Refused(400, "amount_too_small")
        data.pop("confirm", None)
        intent = resources.PaymentIntent._api_create(**data)
        intent.amount_capturable = intent.amount_received = 0
        try:
            intent._api_confirm(intent.id)
        except UserError:
            raise Refused(402, "card_declined", decline_code="insufficient_funds") from None
        percent = method._overcapture * ("request_overcapture" in asked)
        intent._increments = method._increments and "request_incremental_authorization" in asked
        intent.amount_capturable, intent._most = (
            intent.amount,
            intent.amount * (100 + percent) // 100,
        )
        status = "available" if percent else "unavailable"
        overcapture = {"status": status, "maximum_amount_capturable": intent._most}
        card = method.card | {"overcapture": overcapture, "authorization_code": "123456"}
        intent.latest_charge.payment_method_details = {"card": card}
        return intent._export()

    def _change(self, intent, action, data):
        if intent.status != "requires_capture":
            raise Refused(400, "payment_intent_unexpected_state")
        if action == "cancel":
            intent.amount_capturable = 0
            return intent._api_cancel(intent.id)
        if action == "increment_authorization":
            if not intent._increments or int(data["amount"]) <= intent.amount:
                raise Refused(400)
            intent.amount = intent.amount_capturable = int(data["amount"])
            return intent
        amount, charge = int(data["amount_to_capture"]), intent.latest_charge
        if amount > max(intent._most, intent.amount):
            raise Refused(400, "amount_too_large")
        charge.amount = intent.amount_received = amount
        intent.amount_capturable = 0
        self.move("charge", amount, charge, fee=fee_on(amount), currency=intent.currency)
        return intent._api_capture(intent.id, amount)

    def _refund(self, data):
        intent = self.intent(data["payment_intent"])
        left = intent.amount_received - self.books(intent.id).get("refunded", 0)
        if int(data.setdefault("amount", left)) > left:
            raise Refused(400, "amount_too_large")
        refund = resources.Refund._api_create(**data)
        refund.status = self.refund_status
        if refund.status == "succeeded":
            self.move("refund", -refund.amount, refund, currency=refund.currency)
        return refund

    def _new(self, kind, prefix, **fields):
        created = int(timezone.now().timestamp())
        return {
            "id": f"{prefix}_{next(self.numbers):08}",
            "object": kind,
            "created": created,
        } | fields


def _export(each):
    return each._export()


def page(line, oldest_first, data):
    rows = [each if isinstance(each, dict) else each._export() for each in reversed(oldest_first)]
    if after := data.get("starting_after"):
        rows = rows[[each["id"] for each in rows].index(after) + 1 :]
    url = f"/v1/{line.split()[1]}"
    return {"object": "list", "url": url, "data": rows[:PAGE], "has_more": len(rows) > PAGE}


def _json(reply, headers=None):
    return web.json_response(reply[1], status=reply[0], headers=headers)
