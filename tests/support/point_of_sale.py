import uuid

from django.test import Client

from merchants.access.keys import issue_key
from tests.support.factories import TerminalFactory


class Caller:
    def __init__(self, secret):
        self.secret = secret

    def send(self, method, path, data="", **headers):
        headers = {"Authorization": f"Bearer {self.secret}", **headers}
        return Client().generic(method, path, data, "application/json", headers=headers)

    def get(self, path):
        return self.send("GET", path)

    def post(self, path, key=None, **body):
        body = {"idempotency_key": key or str(uuid.uuid4()), **body}
        headers = {"Authorization": f"Bearer {self.secret}"}
        return Client().post(path, body, "application/json", headers=headers)


class PointOfSale(Caller):
    """A register that sends tokens. `hold`, `capture` and the like give a response, and `held` and
    `sold` give a payment."""

    def __init__(self, store):
        self.store, self.terminal = store, TerminalFactory(merchant=store)
        super().__init__(issue_key(self.terminal))

    def hold(self, amount=475, token="tok_visa", **body):
        return self.sale(amount, token, "/v1/holds", **body)

    def sale(self, amount=575, token="tok_visa", path="/v1/sales", **body):
        order = {"amount": amount, "currency": self.store.currency, "payment_method": token}
        return self.post(path, **order | body)

    def raise_hold(self, payment, amount, **body):
        return self.post(f"/v1/holds/{payment['hold_id']}/raise", amount=amount, **body)

    def capture(self, payment, **body):
        return self.post(f"/v1/holds/{payment['hold_id']}/capture", **body)

    def cancel(self, payment, **body):
        return self.post(f"/v1/holds/{payment['hold_id']}/cancel", **body)

    def cancel_by_key(self, hold_key, **body):
        return self.post("/v1/holds/cancel", hold_key=hold_key, **body)

    def refund(self, payment, amount, **body):
        return self.post(f"/v1/payments/{payment['payment_id']}/refunds", amount=amount, **body)

    def read(self, payment):
        return ok(self.get(f"/v1/payments/{payment['payment_id']}"))

    def held(self, *arguments, **body):
        return ok(self.hold(*arguments, **body), 201)

    def sold(self, *arguments, tip=0, **body):
        return ok(self.capture(self.held(*arguments, **body), tip=tip))


def ok(response, status=200):
    assert response.status_code == status, response.content
    return response.json()


def problem(response):
    """Its status and code."""
    assert response["Content-Type"] == "application/problem+json", response.content
    return response.status_code, response.json()["code"]


def calls(payment):
    return [(attempt["type"], attempt["status"]) for attempt in payment["attempts"]]
