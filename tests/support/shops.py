"""A shop with a reader at the sandbox's Stripe or Adyen, and what its owner does on their sites."""

import json

import urllib3

from acquirers import reader_assignments
from payments.models import Payment
from tests.support.factories import StoreFactory
from tests.support.night import Night
from tests.support.point_of_sale import PointOfSale, ok
from tests.support.scripted import work_the_inbox


class Shop(PointOfSale):
    """A register whose reader is at the sandbox's Stripe or Adyen."""

    def __init__(self, name, banks, clock, **store):
        self.banks, self.clock, self.acquirer = banks, clock, banks.add_acquirer(name)
        currency = "USD" if name == "stripe" else "EUR"
        super().__init__(StoreFactory(with_route__primary_id=name, currency=currency, **store))
        reader_assignments.pair(
            self.terminal,
            acquirer=self.acquirer,
            reference=banks.add_reader(self.store.id, name),
            by="support",
            is_staff=True,
            now=clock.now(),
        )

    def paid(self, amount, tip=0):
        body = {"amount": amount, "currency": self.store.currency, "ask_for_tip": bool(tip)}
        payment = ok(self.post("/v1/checkouts", **body), 202)
        self.banks.tap(self.store.id, "tok_visa", tip=tip)
        self.hear()
        return payment

    def hear(self):
        self.banks.deliver(self.acquirer)
        work_the_inbox(self.clock, seconds=0)


def capture_at_stripe(banks, amount):
    intent = Payment.objects.get().attempts.get(number=1).provider_ref
    reply = urllib3.request(
        "POST",
        f"{banks.sandbox_url}/stripe/v1/payment_intents/{intent}/capture",
        headers={
            "Authorization": "Bearer sk_test_sandbox",
            "Content-Type": "application/x-www-form-urlencoded",
        },
        body=f"amount_to_capture={amount}",
    )
    assert reply.status == 200


def capture_at_adyen(banks, amount, hold=None, **fields):
    hold = hold or Payment.objects.get().provider_ref
    fields["amount"] = {"currency": "EUR", "value": amount}
    reply = urllib3.request(
        "POST",
        f"{banks.sandbox_url}/adyen/checkout/v72/payments/{hold}/captures",
        headers={"X-API-Key": "adyen-api-key"},
        json={"merchantAccount": "LatteLanePOS", **fields},
    )
    assert reply.status == 201


def refund_on_its_site(shop, amount):
    url, hold = shop.banks.sandbox_url, Payment.objects.earliest("pk").provider_ref
    if shop.acquirer.id == "adyen":
        reply = urllib3.request(
            "POST",
            f"{url}/adyen/checkout/v72/payments/{hold}/refunds",
            headers={"X-API-Key": "adyen-api-key"},
            json={
                "merchantAccount": "LatteLanePOS",
                "amount": {"currency": "EUR", "value": amount},
            },
        )
    else:
        reply = urllib3.request(
            "POST",
            f"{url}/stripe/v1/refunds",
            headers={
                "Authorization": "Bearer sk_test_sandbox",
                "Content-Type": "application/x-www-form-urlencoded",
            },
            body=f"payment_intent={hold}&amount={amount}",
        )
    assert reply.status in (200, 201)


def cancel_at_adyen(banks, hold=None):
    hold = hold or Payment.objects.get().provider_ref
    reply = urllib3.request(
        "POST",
        f"{banks.sandbox_url}/adyen/checkout/v72/payments/{hold}/cancels",
        headers={"X-API-Key": "adyen-api-key"},
        json={"merchantAccount": "LatteLanePOS"},
    )
    assert reply.status == 201


def ring_up(shop, **fields):
    return shop.post("/v1/checkouts", amount=5000, currency=shop.store.currency, **fields)


def tap_unheard(adyen):
    """Gives the hold's reference, the issuer's webhook and the reader's."""
    adyen.banks.tap(adyen.store.id)
    webhooks = adyen.banks.collect_webhooks("adyen")
    [issuers] = [each for each in webhooks if "notificationItems" in each["body"]]
    [item] = json.loads(issuers["body"])["notificationItems"]
    webhooks.remove(issuers)
    return item["NotificationRequestItem"]["pspReference"], [issuers], webhooks


def pay_out(adyen):
    adyen.clock.advance(days=1)
    adyen.banks.close_batches()
    adyen.hear()
    work_the_inbox(adyen.clock, minutes=1)
    Night(adyen.clock).work(2)
