import logging
from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError

from acquirers import declines
from acquirers.connectors.stripe.answers import CODES
from acquirers.gateway.dispatch import connector_for, find_fault
from acquirers.models import Acquirer
from payments.models import Attempt
from stack.ports import free_port
from tests.support.books import failed_checks
from tests.support.factories import StoreFactory
from tests.support.point_of_sale import PointOfSale, calls, ok, problem
from tests.support.stripe import SECRET

UNKNOWN, DECLINED = (504, "outcome_unknown"), (402, "card_declined")


def posts(fake):
    return [line for line, _, _ in fake.requests if line.startswith("POST")]


@pytest.mark.parametrize(
    ("overcapture", "steps"), [(30, ["capture"]), (20, ["increment", "capture"])]
)
def test_a_tip_is_overcaptured_as_far_as_the_charge_allows(fake, pos, overcapture, steps):
    sold = pos.sold(475, fake.good_token(overcapture=overcapture), tip=100)

    assert [step for step, _ in calls(pos.read(sold))] == ["authorize", *steps]
    assert (sold["card"], fake.books()) == ({"brand": "visa", "last4": "4242"}, {"captured": 575})
    assert set(fake.keys) == set(Attempt.objects.values_list("bank_key", flat=True))
    assert not any("telemetry" in str(headers).lower() for _, _, headers in fake.requests)


def test_a_charge_that_offers_neither_refuses_the_tip_and_stays_capturable(fake, pos):
    Acquirer.objects.update(options={})
    held = pos.held(475, fake.good_token())

    assert problem(pos.capture(held, tip=10)) == DECLINED
    assert ok(pos.capture(held))["amount_captured"] == 475


def test_a_decline_gets_our_code_and_keeps_stripes(fake, pos):
    fake.fail_next("payment_intents", 402, "card_declined", decline_code="pickup_card")
    taps = [(475, "pm_1"), (475, fake.declined_token()), (475, "pm_2"), (10, fake.good_token())]

    codes = [pos.hold(*tap).json()["decline_code"] for tap in taps]

    assert list(zip(codes, (a.raw_code for a in Attempt.objects.order_by("pk")), strict=True)) == [
        ("not_permitted", "pickup_card"),
        ("insufficient_funds", "insufficient_funds"),
        ("invalid_token", "resource_missing"),
        ("not_permitted", "amount_too_small"),
    ]
    assert set(CODES.values()) <= declines.ADVICE.keys()


def test_a_lost_reply_is_never_retried_by_the_sdk_and_nothing_happens_twice(fake, pos):
    def twice(path, request):
        fake.fail_next(path, acts=True)
        assert problem(request()) == UNKNOWN
        return request().json()

    token = fake.good_token()
    held = twice("POST payment_intents", lambda: pos.hold(475, token, key="h"))
    twice("increment_authorization", lambda: pos.raise_hold(held, 600, key="i"))
    twice("capture", lambda: pos.capture(held, key="c"))
    twice("POST refunds", lambda: pos.refund(held, 100, key="r"))

    assert fake.books() == {"captured": 600, "refunded": 100}
    assert not failed_checks()


@pytest.mark.parametrize("arrived", [True, False])
def test_an_unanswered_hold_is_repeated_and_then_cancelled(fake, pos, recover, arrived):
    fake.fail_next("payment_intents", acts=arrived)
    assert problem(pos.hold(475, fake.good_token())) == UNKNOWN

    recover(minutes=3)

    assert [each.status for each in fake.all("payment_intent")] == ["canceled"]


def test_a_server_error_after_the_deed_is_seen_through_by_reading(fake, pos):
    for path in ("POST payment_intents", "increment_authorization", "capture", "POST refunds"):
        fake.fail_next(path, 500, acts=True)

    ok(pos.refund(pos.sold(475, fake.good_token(), tip=200), 100), 201)

    assert (fake.books(), len(posts(fake))) == ({"captured": 675, "refunded": 100}, 4)


def test_a_stored_server_error_gets_a_fresh_key_for_a_capture_but_not_a_refund(fake, pos):
    held = pos.held(475, fake.good_token())
    fake.fail_next("capture", 500)
    fake.fail_next("POST refunds", 500)

    assert problem(pos.capture(held, key="c")) == UNKNOWN
    ok(pos.capture(held, key="c"))
    assert [problem(pos.refund(held, 100, key="r")) for _ in range(2)] == [UNKNOWN] * 2
    assert fake.books() == {"captured": 475}


def test_once_stripe_may_have_forgotten_a_key_till_only_reads(fake, pos, recover):
    done, undone = (pos.sold(475, fake.good_token()) for _ in range(2))
    for sold in (done, undone):
        fake.fail_next("POST refunds", acts=sold is done)
        pos.refund(sold, 100)
    fake.fail_next("POST payment_intents", acts=True)
    pos.hold(475, fake.good_token())
    fake.keys.clear()
    fake.requests.clear()

    recover(hours=25)

    states = [pos.read(each)["refunds"][0]["state"] for each in (done, undone)]
    assert (states, fake.books()) == (["succeeded", "pending"], {"captured": 950, "refunded": 100})
    assert [line.split("/")[-1] for line in posts(fake)] == ["cancel"]


@pytest.mark.parametrize(
    ("status", "more", "answer"),
    [(429, {}, 503), (401, {}, 503), (409, {}, 504), (400, {"type": "idempotency_error"}, 504)],
)
def test_only_a_request_turned_away_at_the_door_is_not_sent(fake, pos, status, more, answer):
    fake.fail_next("payment_intents", status, **more)

    assert pos.hold(475, fake.good_token()).status_code == answer


def test_a_hold_that_stripe_has_dropped_cannot_be_captured_but_can_be_cancelled(fake, pos):
    held = pos.held(475, fake.good_token())
    fake.all("payment_intent")[0]._canceled = True

    assert pos.capture(held).json()["decline_code"] == "hold_released"
    assert ok(pos.cancel(held))["state"] == "cancelled"


@pytest.mark.parametrize(("currency", "theirs"), [("JPY", 510), ("ISK", 51000), ("KWD", 510)])
def test_amounts_go_in_stripes_units(fake, currency, theirs):
    pos = PointOfSale(StoreFactory(currency=currency, with_route__primary_id="stripe"))

    sold = pos.sold(500, fake.good_token(), tip=10)

    assert (sold["amount_captured"], fake.books()) == (510, {"captured": theirs})
    assert pos.refund(sold, 5).status_code == (402 if currency == "KWD" else 201)


def test_a_check_moves_no_money_and_never_shows_the_key(fake, caplog):
    caplog.set_level(logging.DEBUG)
    acquirer, deadline = fake.acquirer, timedelta(seconds=2)
    assert find_fault(acquirer, deadline=deadline) is None

    acquirer.secret = "sk_test_wrong"
    assert find_fault(acquirer, deadline=deadline) == "Stripe answered with HTTP 401 (no code)."
    acquirer.url = f"http://127.0.0.1:{free_port()}"
    assert find_fault(acquirer, deadline=deadline) == "Stripe cannot be reached."
    assert (posts(fake), SECRET in caplog.text) == ([], False)


@pytest.mark.parametrize(
    "wrong",
    [
        {"secret": "pk_1"},
        {"secret": "sk_1\n"},
        *({"options": each} for each in ({"a": 1}, {"flexible_payments": "yes"}, {"location": 1})),
    ],
)
def test_wrong_settings_are_refused(wrong):
    with pytest.raises(ValidationError, match="stripe connector"):
        Acquirer(connector="stripe", **{"secret": SECRET} | wrong).clean()


@pytest.mark.parametrize(
    ("secret", "is_live"),
    [("sk_test_1", False), ("rk_test_1", False), ("sk_live_test_1", True), ("sk_1", True)],
)
def test_a_key_is_live_unless_it_says_that_it_is_for_tests(secret, is_live):
    assert connector_for(Acquirer(connector="stripe", secret=secret)).is_live is is_live
