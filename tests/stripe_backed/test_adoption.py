from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from payments.models import Attempt, Payment
from tests.support.books import failed_checks
from tests.support.factories import StoreFactory
from tests.support.point_of_sale import PointOfSale, calls, ok, problem


@pytest.fixture
def rival(fake):
    return PointOfSale(StoreFactory(with_route__primary_id="stripe"))


def test_a_readers_intent_is_adopted_and_overcaptured(fake, pos):
    sold = pos.sold(475, fake.readers_intent(475), tip=300)

    assert calls(pos.read(sold)) == [("authorize", "success"), ("capture", "success")]
    assert (fake.books(), failed_checks()) == ({"captured": 775}, set())


def test_a_second_payment_cannot_touch_the_first_ones_hold(fake, pos, rival, recover):
    intent = fake.readers_intent()
    held = pos.held(475, intent)

    for second in (pos, rival):
        assert problem(second.sale(475, intent, key="again")) == (409, "invalid_state")
        ok(second.cancel_by_key("again"))
    recover(minutes=10)

    assert (Payment.objects.count(), fake.books()) == (1, {"open_holds": 1})
    ok(pos.capture(held))


def test_of_two_stores_that_race_for_an_intent_one_gets_it(fake, pos, rival):
    intent = fake.readers_intent()

    def tap(each):
        try:
            return each.hold(475, intent).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        assert sorted(pool.map(tap, (pos, rival))) == [201, 409]


def test_an_intent_that_does_not_fit_is_declined_and_left_alone(fake, pos, recover):
    intent = fake.readers_intent(475)
    pos.held(475, fake.good_token())
    tills_own = Payment.objects.get().provider_ref
    taps = [(400, intent), (475, fake.readers_intent(475, "eur")), (475, tills_own), (475, "pi_0")]

    assert {pos.hold(*tap).json()["decline_code"] for tap in taps} == {"invalid_token"}
    recover(minutes=10)

    assert [each.raw_code for each in Attempt.objects.filter(status="failed").order_by("pk")] == [
        *("intent_amount_differs", "intent_currency_differs"),
        *("intent_not_from_reader", "resource_missing"),
    ]
    assert fake.books() == {"open_holds": 3}
    pos.held(475, intent)


def test_an_intent_whose_reader_gave_up_is_released(fake, pos, recover):
    intent = fake.readers_intent()
    fake.fail_next(intent, 429)
    assert problem(pos.hold(475, intent)) == (504, "outcome_unknown")

    recover(minutes=3)

    assert fake.books() == {}


def test_after_a_503_only_the_same_key_can_adopt_the_intent(fake, pos, wire):
    intent = fake.readers_intent()
    wire.script("refused")
    assert pos.hold(475, intent, key="k").status_code == 503

    assert problem(pos.hold(475, intent)) == (409, "invalid_state")
    pos.held(475, intent, key="k")
