import json
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from unittest.mock import Mock

import pytest
from django.core import mail
from standardwebhooks import Webhook

from core.db.sql import execute
from merchants.access.keys import issue_key
from tests.support.factories import StoreFactory, member
from tests.support.point_of_sale import Caller, PointOfSale, ok, problem
from webhooks import dead_letters, dispatch, endpoints
from webhooks.client import Outcome
from webhooks.models import Delivery, Endpoint

URL = "https://shop.example/hook"


class Receiver:
    """Stands in for the network."""

    def __init__(self, store, clock):
        self.clock, self.owner = clock, Caller(issue_key(store))
        self.status, self.posts = 200, []

    def subscribe(self, url=URL, **options):
        return self.owner.post("/v1/webhook_endpoints", url=url, **options)

    def round(self):
        def send(posts):
            self.posts += posts
            return [Outcome(status=self.status) for _ in posts]

        dispatch.dispatch(now=self.clock.now(), send=send)
        return [json.loads(post.body) for post in self.posts]


@pytest.fixture
def receiver(store, clock):
    return Receiver(store, clock)


def test_events_are_signed_snapshots_in_sequence(pos, receiver, clock):
    clock.set(datetime.now(UTC))  # The library checks the timestamp against the real time.
    secret = ok(receiver.subscribe(), 201)["secret"]
    sold = pos.sold()
    refund = pos.refund(sold, 100).json()
    receiver.round()

    events = [Webhook(secret).verify(post.body, post.headers) for post in receiver.posts]
    assert [(each["type"], each["sequence"], each["data"]["state"]) for each in events] == [
        ("payment.authorized", 1, "authorized"),
        ("payment.captured", 2, "captured"),
        ("payment.refunded", 3, "captured"),
    ]
    assert (events[1]["data"], events[2]["data"]["refund_id"]) == (sold, refund["refund_id"])
    assert len(receiver.round()) == 3
    assert secret not in str(execute("SELECT secret FROM webhooks_endpoint"))


def test_an_endpoint_hears_only_its_stores_events_of_the_types_it_chose(pos, receiver):
    pos.sold()
    receiver.subscribe(events=["payment.captured"])
    sold = pos.sold()
    PointOfSale(StoreFactory()).sold()

    assert [event["data"] for event in receiver.round()] == [sold]


def test_retries_back_off_for_72_hours_and_end_in_a_dead_letter(pos, receiver, clock):
    receiver.subscribe()
    receiver.status = 500
    pos.held()
    receiver.round()
    while (delivery := Delivery.objects.get()).state == "pending":
        clock.set(delivery.due_at)
        receiver.round()

    times = list(delivery.attempts.order_by("pk").values_list("attempted_at", flat=True))
    gaps = [(later - earlier) / timedelta(minutes=1) for earlier, later in pairwise(times)]
    assert all(due <= gap <= due * 1.11 for gap, due in zip(gaps, (1, 5, 30, 120), strict=False))
    assert round((times[-1] - times[0]) / timedelta(hours=1)) == 72
    assert delivery.state == "dead"
    assert len({post.headers["webhook-id"] for post in receiver.posts}) == 1


def test_sequence_lets_a_receiver_end_on_the_latest_when_order_is_lost(pos, receiver, clock):
    receiver.subscribe()
    held = pos.held()
    receiver.status = 500
    receiver.round()
    receiver.status, receiver.posts = 200, []
    pos.capture(held)
    receiver.round()
    clock.advance(minutes=2)

    heard = [(event["sequence"], event["data"]["state"]) for event in receiver.round()]

    assert heard == [(2, "captured"), (1, "authorized")]


def test_the_nights_events_wait_behind_live_ones(pos, receiver, night, monkeypatch):
    pos.sold()
    receiver.subscribe()
    night.passes()
    pos.held()
    monkeypatch.setattr(dispatch, "POSTS_PER_ENDPOINT", 1)
    receiver.round()

    assert [each["type"] for each in receiver.round()] == ["payment.authorized", "payment.settled"]


def test_a_removed_endpoint_hears_nothing_more(pos, receiver, clock):
    path = "/v1/webhook_endpoints/" + receiver.subscribe().json()["endpoint_id"]
    receiver.status = 500
    pos.held()
    receiver.round()

    assert problem(Caller(issue_key(StoreFactory())).send("DELETE", path)) == (404, "not_found")
    assert receiver.owner.send("DELETE", path).status_code == 204
    pos.held()
    clock.advance(hours=1)
    assert len(receiver.round()) == 1


@pytest.mark.parametrize(
    "fields",
    [
        {"url": "ftp://shop.example/"},
        {"url": "https://user:pass@shop.example/"},
        {"url": "http://10.0.0.1/"},
        {"events": ["payment.eaten"]},
    ],
)
def test_an_endpoint_that_can_never_work_is_refused(receiver, fields):
    assert problem(receiver.subscribe(**fields)) == (400, "invalid_request")


def test_a_store_whose_endpoints_hang_delays_no_other_store(pos, receiver, clock):
    rival = PointOfSale(StoreFactory())
    for number in range(5):
        Receiver(rival.store, clock).subscribe(f"https://hangs.example/{number}")
    receiver.subscribe()
    for _ in range(12):
        rival.held()
    rounds = []

    def send(posts):
        rounds.append({post.url == URL for post in posts})
        return [Outcome(200) if post.url == URL else Outcome(seconds=10) for post in posts]

    for _ in range(2):
        pos.held()
        dispatch.dispatch(now=clock.now(), send=send)
    dispatch.dispatch(now=clock.now(), send=send, slow=True)

    assert rounds == [{True, False}, {True}, {False}]


def test_410_disables_an_endpoint_and_the_store_is_emailed_and_can_replay(pos, receiver, clock):
    member(pos.store, email="owner@shop.example")
    receiver.subscribe()
    receiver.status = 410
    pos.held()
    receiver.round()
    pos.held()
    assert len(receiver.round()) == 1
    for _ in range(2):
        dead_letters.report()
    assert [(each.to, "410 Gone" in each.body) for each in mail.outbox] == [
        (["owner@shop.example"], True)
    ]

    receiver.status = 200
    assert endpoints.replay(Endpoint.objects.get(), now=clock.now()) == 1
    receiver.round()

    assert Delivery.objects.get().state == "delivered"


@pytest.mark.parametrize(
    ("header", "minutes"),
    [("3600", 60), ("Tue, 02 Jun 2026 21:00:00 GMT", 120), ("1", 1), ("soon", 1)],
)
def test_retry_after_is_honoured(pos, receiver, clock, header, minutes):
    receiver.subscribe()
    pos.held()

    dispatch.dispatch(now=clock.now(), send=lambda _: [Outcome(429, retry_after=header)])

    assert round((Delivery.objects.get().due_at - clock.now()) / timedelta(minutes=1)) == minutes


def test_retry_after_holds_back_the_endpoints_other_events_too(pos, receiver, clock):
    receiver.subscribe()
    held = pos.held()
    dispatch.dispatch(now=clock.now(), send=lambda _: [Outcome(status=429, retry_after="600")])
    pos.capture(held)

    assert receiver.round() == []
    clock.advance(minutes=11)
    assert len(receiver.round()) == 2


def test_one_refused_email_does_not_stop_the_next_stores(pos, receiver, clock, monkeypatch):
    other = StoreFactory()
    receiver.subscribe(), Receiver(other, clock).subscribe()
    pos.held(), PointOfSale(other).held()
    receiver.status = 410
    receiver.round()
    monkeypatch.setattr(dead_letters, "send_mail", Mock(side_effect=[OSError, 1]))

    dead_letters.report()

    assert sorted(Delivery.objects.values_list("is_reported", flat=True)) == [False, True]


def test_after_a_rotation_both_secrets_sign_for_a_day(receiver, clock):
    old = receiver.subscribe().json()["secret"]
    endpoint = Endpoint.objects.get()
    new = endpoints.rotate_secret(endpoint, now=clock.now())

    for _ in range(2):
        endpoints.send_test(endpoint, now=clock.now())
        receiver.round()
        clock.advance(hours=25)

    def signers(post):
        sent_at = datetime.fromtimestamp(int(post.headers["webhook-timestamp"]), UTC)
        signed = {
            each: Webhook(each).sign(post.headers["webhook-id"], sent_at, post.body)
            for each in (old, new)
        }
        return {
            each for each in signed if signed[each] in post.headers["webhook-signature"].split()
        }

    assert [signers(post) for post in receiver.posts] == [{old, new}, {new}]


def test_a_store_catches_up_on_its_own_events_in_order(pos, receiver):
    pos.sold()
    PointOfSale(StoreFactory()).sold()
    receiver.round()
    first = ok(receiver.owner.get("/v1/events?limit=1"))
    pos.hold(token="tok_declined")
    receiver.round()

    rest = ok(receiver.owner.get(f"/v1/events?after={first['results'][0]['id']}"))

    types = [each["type"] for each in first["results"] + rest["results"]]
    assert (types, rest["next"]) == (
        ["payment.authorized", "payment.captured", "payment.failed"],
        None,
    )
    assert problem(receiver.owner.get("/v1/events?after=evt_x")) == (400, "invalid_request")
