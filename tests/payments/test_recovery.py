from datetime import timedelta
from itertools import pairwise

import pytest

from acquirers.connectors.http import HttpConnector
from acquirers.models import Acquirer
from ledger.models import Journal
from merchants.models import Merchant
from payments import releases
from payments.models import Payment
from payments.recovery import unanswered_calls, worker
from tests.support.books import balances, events, failed_checks, open_exceptions
from tests.support.factories import UserFactory
from tests.support.faults import at, together
from tests.support.reader import ok, problem
from tests.support.scripted import tapped


def test_a_retry_takes_over_an_expired_lease_and_the_slow_owner_changes_nothing(
    reader, banks, clock
):
    held, retries = reader.held(), []

    def retry():
        retries.append(reader.capture(held, key="k"))
        clock.advance(seconds=30)
        retries.append(reader.capture(held, key="k"))

    with at(HttpConnector, "send", after=retry):
        slow = reader.capture(held, key="k")

    assert [each.status_code for each in retries] == [409, 200]
    assert slow.content == retries[1].content
    assert events() == ["payment.authorized", "payment.captured"]
    assert not failed_checks()


def test_a_cancel_by_key_waits_while_the_hold_is_running(reader):
    during = []

    with at(HttpConnector, "send", before=lambda: during.append(reader.cancel_by_key("k"))):
        reader.held(key="k")

    assert problem(during[0]) == (409, "request_in_progress")
    assert ok(reader.cancel_by_key("k"))["state"] == "cancelled"


def test_any_cancel_carries_on_a_release_that_another_left_unfinished(reader, wire, banks):
    held = reader.held(key="k")
    wire.script("refused")
    reader.cancel(held)

    assert ok(reader.cancel_by_key("k"))["state"] == "cancelled"
    assert banks.books() == {}


def test_a_hold_that_never_reached_a_bank_is_closed_without_a_call(reader, wire, recover):
    wire.script("refused")
    reader.hold()

    recover(minutes=3)

    assert (Payment.objects.get().state, wire.story()) == ("cancelled", ["authorize"])


def test_a_forgotten_hold_expires_at_the_bank_too(reader, banks, recover):
    held = reader.held(key="k")
    recover(hours=7, minutes=59)
    assert banks.books() == {"open_holds": 1}

    recover(minutes=2)

    assert (reader.read(held)["state"], events()[-1]) == ("expired", "payment.expired")
    assert (banks.books(), balances()) == ({}, {})
    assert problem(reader.capture(held)) == (409, "invalid_state")
    assert ok(reader.cancel_by_key("k"))["state"] == "cancelled"
    assert not failed_checks()


def test_a_store_may_have_forgotten_holds_captured_at_their_base(reader, wire, banks, recover):
    reader.store.on_expiry = "capture"
    reader.store.save()
    held = reader.held(500)
    wire.script("refused", "refused")
    assert reader.raise_hold(held, 900).status_code == 503

    recover(hours=9)
    recover(seconds=10)

    assert (reader.read(held)["tip"], banks.books()) == (0, {"captured": 500})
    assert not failed_checks()


def test_recovery_backs_off_and_tells_a_person_after_an_hour(reader, wire, clock, recover):
    held = reader.held()
    wire.script("reply lost", *["refused"] * 100)
    reader.capture(held)
    tried_at = []
    while not open_exceptions():
        clock.set(Payment.objects.get().recover_at)
        tried_at.append(clock.now())
        recover(seconds=0)

    waits = [round((b - a).total_seconds()) for a, b in pairwise(tried_at)]
    assert (waits[0], waits[-1], waits) == (5, 300, sorted(waits))
    wire.script()
    recover(minutes=6)
    assert (reader.read(held)["state"], open_exceptions()) == ("captured", [])


@pytest.mark.parametrize("trouble", ["bank", "bug"])
def test_holds_that_always_fail_to_release_block_no_other(
    reader, wire, clock, monkeypatch, trouble
):
    stuck = {reader.held()["payment_id"] for _ in range(2)}
    third, proceed = reader.held(), releases.proceed
    if trouble == "bank":
        wire.script("delayed", "delayed")
    else:
        monkeypatch.setattr(
            releases, "proceed", lambda s: 1 / 0 if s.payment.id in stuck else proceed(s)
        )
    clock.advance(hours=9)

    rounds = [worker.recover_next(now=clock.now()) for _ in range(4)]

    assert rounds == [True, True, True, False]
    assert reader.read(third)["state"] == "expired"


def test_an_operators_check_and_recovery_at_once_post_one_journal_and_one_event(reader, clock):
    held = reader.held(token="tok_lost_capture")
    reader.capture(held)
    clock.advance(seconds=10)

    together(
        lambda: unanswered_calls.check_with_bank(
            Payment.objects.get(), actor="ops", now=clock.now()
        ),
        lambda: worker.recover_next(now=clock.now()),
    )

    assert Journal.objects.filter(kind="capture").count() == events().count("payment.captured") == 1
    assert not failed_checks()


def test_staff_check_with_the_bank_from_the_back_office(client, reader, wire):
    held = reader.held(token="tok_lost_capture")
    reader.capture(held)
    client.force_login(UserFactory(username="ops", is_staff=True, is_superuser=True))

    action = {
        "action": "check_with_bank",
        "_selected_action": held["payment_id"],
        "confirmed": 1,
        "reason": "r",
    }
    client.post("/admin/payments/payment/", action)

    move = Payment.objects.get().moves.latest("pk")
    assert (move.target, move.actor, wire.story()[-1]) == ("captured", "ops", "inquire")


def test_a_hold_whose_tip_was_declined_is_released_even_at_a_store_that_captures(
    reader, banks, recover
):
    reader.store.on_expiry = "capture"
    reader.store.save()
    reader.capture(reader.held(500, "tok_no_increment"), tip=400)

    recover(hours=9)

    assert banks.books("tok_no_increment") == {}


def test_no_resend_is_made_that_could_arrive_after_the_bank_forgets_its_key(reader, wire, recover):
    sold = reader.sold()
    wire.script("reply lost")
    reader.refund(sold, 100)

    recover(hours=23, minutes=56)

    assert wire.story()[-1] == "inquire"


def test_an_offline_sale_that_reaches_no_bank_is_put_before_a_person(reader, wire, recover):
    wire.script(*["refused"] * 9)
    sale = reader.sale(path="/v1/offline_sales", taken_at="2026-06-02T10:00:00Z").json()

    recover(hours=2)

    assert open_exceptions() == [("unknown_outcome", sale["payment_id"])]


@pytest.mark.parametrize(
    ("token", "fate"), [("tok_visa", "refused"), ("tok_no_increment", "arrives")]
)
def test_a_raise_that_fails_leaves_a_promised_capture_standing(
    reader, banks, wire, recover, token, fate
):
    held = reader.held(5000, token)
    wire.script("refused", fate)
    assert reader.capture(held, key="c", tip=500).status_code == 503
    assert reader.raise_hold(held, 6000).status_code in (402, 503)
    assert ok(reader.get("/v1/requests?idempotency_key=c"))["outcome"] == "pending"

    recover(hours=9)

    assert banks.books(token) == {"captured": 5500}


@pytest.mark.parametrize("rule", ["capture", "release"])
@pytest.mark.parametrize("asked", [{"amount": 200}, {"amount": 900, "tip": 400}], ids=str)
def test_a_capture_that_found_the_bank_down_comes_before_the_rule_for_expiry(
    reader, wire, banks, recover, rule, asked
):
    Merchant.objects.update(on_expiry=rule)
    held = reader.held(500)
    wire.script(*["refused"] * 4)
    assert reader.capture(held, key="c", **asked).status_code == 503

    recover(hours=9)
    assert reader.capture(held, key="c", **asked).status_code == 503
    recover(minutes=1)
    wire.script()
    recover(minutes=1)

    assert (banks.books(), failed_checks()) == ({"captured": asked["amount"]}, set())
    assert ok(reader.capture(held, key="c", **asked))["amount_captured"] == asked["amount"]


def test_an_offline_sale_is_received_while_its_acquirer_is_skipped(
    reader, wire, banks, clock, recover
):
    Acquirer.objects.update(skipped_until=clock.now() + timedelta(days=9))
    order = {"path": "/v1/offline_sales", "taken_at": "2026-06-02T10:00:00Z", "key": "k"}
    assert problem(reader.sale(**order)) == (503, "acquirer_unavailable")
    assert problem(reader.sale(90_000, **order | {"key": "large"})) == (402, "risk_blocked")
    recover(days=4)
    assert wire.story() == []

    Acquirer.objects.update(skipped_until=None)
    recover(minutes=1)

    assert (banks.books(), failed_checks()) == ({"captured": 575}, set())
    assert reader.sale(**order).status_code == 201


def test_an_approval_of_another_amount_is_cancelled_once_its_hold_is_given_up(register, script):
    script.will(tapped(300), tapped(300))
    assert problem(register.hold(475, key="k")) == (504, "outcome_unknown")

    assert ok(register.cancel_by_key("k"))["state"] == "cancelled"
    assert (script.asked[-1], script.calls[-1].hold_ref) == ("cancel", "hold1")
    assert not failed_checks()


def test_a_cancel_that_had_to_wait_for_a_raise_is_made_afterwards(reader, wire, banks, recover):
    Merchant.objects.update(on_expiry="capture")
    held = reader.held(1000)
    wire.script("reply lost")
    reader.raise_hold(held, 5000)
    assert problem(reader.cancel(held, key="x")) == (409, "request_in_progress")

    recover(hours=9)
    recover(seconds=10)

    assert (banks.books(), failed_checks()) == ({}, set())
    assert ok(reader.cancel(held, key="x"))["state"] == "cancelled"
