import json
import time

import pytest
from stripe import WebhookSignature

from acquirers.capabilities.events import (
    CallEnded,
    DisputeChanged,
    ReaderChanged,
    ReportReady,
    Unverified,
)
from acquirers.protocol import CallType, Declined, TryLater
from payments.models import Attempt
from tests.support.point_of_sale import ok
from tests.support.stripe import WEBHOOK_SECRET

READER = {"object": "terminal.reader", "id": "tmr_1"}


@pytest.mark.parametrize(
    ("subject", "happened", "meaning"),
    [
        (READER, "action_succeeded", ReaderChanged(reader="tmr_1")),
        (READER, "action_failed", ReaderChanged(reader="tmr_1")),
        ({"object": "dispute", "id": "du_1"}, "created", DisputeChanged(case="du_1")),
        (
            {"object": "payout", "id": "po_1"},
            "reconciliation_completed",
            ReportReady(name="po_1", location="po_1"),
        ),
    ],
)
def test_only_the_id_of_an_events_subject_is_kept(fake, connector, subject, happened, meaning):
    delivery = fake.event(subject | {"card": {"cardholder_name": "A CUSTOMER"}}, happened)

    [message] = connector.events.receive(*delivery)

    assert connector.events.receive(*delivery) == [message]
    assert (message.document, connector.events.read(message.document)) == (subject, meaning)
    assert fake.requests == []


@pytest.mark.parametrize(
    "subject",
    [
        {"object": "customer", "id": "cus_1"},
        {"object": "issuing.dispute", "id": "idp_1"},
        {"object": "payout", "id": "po_1"},
        {"object": "refund", "id": "re_1", "status": "succeeded", "metadata": {"till_key": "k"}},
        {"object": "dispute", "id": "../balance"},
        {"object": "balance"},
    ],
)
def test_an_event_of_no_use_is_left_out(fake, connector, subject):
    assert connector.events.receive(*fake.event(subject)) == []


def test_an_event_is_unverified_without_a_fresh_signature_of_its_body(fake, connector):
    body, headers = fake.event(READER)
    deliveries = [
        fake.event(READER, secret="whsec_other"),
        fake.event(READER, signed_at=int(time.time()) - 600),
        (body.replace(b"tmr_1", b"tmr_2"), headers),
        (b"\xff", headers),
        (body, {}),
    ]
    for delivery in deliveries:
        with pytest.raises(Unverified):
            connector.events.receive(*delivery)

    fake.acquirer.webhook_secret = ""
    with pytest.raises(Unverified):
        connector.events.receive(*fake.event(READER, secret=""))


def test_a_refund_has_failed_only_if_stripe_still_says_so(fake, connector, pos):
    ok(pos.refund(pos.sold(1000, fake.good_token()), 100), 201)
    [refund] = fake.all("refund")
    document = {"object": "refund", "id": refund.id}
    assert connector.events.read(document) is None
    fake.fail_refund(refund.id)
    fake.fail_next(refund.id, 500)

    with pytest.raises(TryLater, match="HTTP 500"):
        connector.events.read(document)
    assert connector.events.read(document) == CallEnded(
        type=CallType.REFUND,
        answer=Declined(code="expired_card", raw_code="expired_or_canceled_card"),
        key=Attempt.objects.latest("pk").bank_key,
        hold_ref=refund.payment_intent,
        provider_ref=refund.id,
    )


def test_a_signed_body_that_cannot_be_stored_is_never_an_error_of_tills(fake, connector):
    def receive(body):
        signature = WebhookSignature.generate_signature_header(body, WEBHOOK_SECRET)
        return connector.events.receive(body.encode(), {"Stripe-Signature": signature})

    with pytest.raises(Unverified):
        receive("[" * 5000)
    for name in ("evt\0", "\ud800", "e" * 3000):
        for members in ({"id": name, "type": "sound"}, {"id": "evt_1", "type": name}):
            assert receive(json.dumps(members | {"data": {"object": READER}})) == []
