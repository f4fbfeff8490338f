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
from tests.support.point_of_sale import ok, problem
from tests.support.scripted import tapped


def test_a_retry_takes_over_an_expired_lease_and_the_slow_owner_changes_nothing(pos, banks, clock):
    held, retries = pos.held(), []

    def retry():
        retries.append(pos.capture(held, key="k"))
        clock.advance(seconds=30)
        retries.append(pos.capture(held, key="k"))

    with at(HttpConnector, "send", after=retry):
        slow = pos.capture(held, key="k")

    assert [each.status_code for each in retries] == [409, 200]
    assert slow.content == retries[1].content
    assert events() == ["payment.authorized", "payment.captured"]
    assert not failed_checks()


def test_a_cancel_by_key_waits_while_the_hold_is_running(pos):
    during = []

    with at(HttpConnector, "send", before=lambda: during.append(pos.cancel_by_key("k"))):
        pos.held(key="k")

    assert problem(during[0]) == (409, "request_in_progress")
    assert ok(pos.cancel_by_key("k"))["state"] == "cancelled"


def test_any_cancel_carries_on_a_release_that_another_left_unfinished(pos, wire, banks):
    held = pos.held(key="k")
    wire.script("refused")
    pos.cancel(held)

    assert ok(pos.cancel_by_key("k"))["state"] == "cancelled"
    assert banks.books() == {}


def test_a_hold_that_never_reached_a_bank_is_closed_without_a_call(pos, wire, recover):
    wire.script("refused")
    pos.hold()

    recover(minutes=3)

    assert (Payment.objects.get().state, wire.story()) == ("cancelled", ["authorize"])


def test_a_forgotten_hold_expires_at_the_bank_too(pos, banks, recover):
    held = pos.held(key="k")
    recover(hours=7, minutes=59)
    assert banks.books() == {"open_holds": 1}

    recover(minutes=2)

    assert (pos.read(held)["state"], events()[-1]) == ("expired", "payment.expired")
    assert (banks.books(), balances()) == ({}, {})
    assert problem(pos.capture(held)) == (409, "invalid_state")
    assert ok(pos.cancel_by_key("k"))["state"] == "cancelled"
    assert not failed_checks()


def test_a_store_may_have_forgotten_holds_captured_at_their_base(pos, wire, banks, recover):
    pos.store.on_expiry = "capture"
    pos.store.save()
    held = pos.held(500)
    wire.script("refused", "refused")
    assert pos.raise_hold(held, 900).status_code == 503

    recover(hours=9)
    recover(seconds=10)

    assert (pos.read(held)["tip"], banks.books()) == (0, {"captured": 500})
    assert not failed_checks()


def test_recovery_backs_off_and_tells_a_person_after_an_hour(pos, wire, clock, recover):
    held = pos.held()
    wire.script("reply lost", *["refused"] * 100)
    pos.capture(held)
    tried_at = []
    while not open_exceptions():
        clock.set(Payment.objects.get().recover_at)
        tried_at.append(clock.now())
        recover(seconds=0)

    waits = [round((b - a).total_seconds()) for a, b in pairwise(tried_at)]
    assert (waits[0], waits[-1], waits) == (5, 300, sorted(waits))
    wire.script()
    recover(minutes=6)
    assert (pos.read(held)["state"], open_exceptions()) == ("captured", [])


@pytest.mark.parametrize("trouble", ["bank", "bug"])
def test_holds_that_always_fail_to_release_block_no_other(pos, wire, clock, monkeypatch, trouble):
    stuck = {pos.held()["payment_id"] for _ in range(2)}
    third, proceed = pos.held(), releases.proceed
    if trouble == "bank":
        wire.script("delayed", "delayed")
    else:
        monkeypatch.setattr(
            releases, "proceed", lambda s: 1 / 0 if s.payment.id in stuck else proceed(s)
        )
    clock.advance(hours=9)

    rounds = [worker.recover_next(now=clock.now()) for _ in range(4)]

    assert rounds == [True, True, True, False]
    assert pos.read(third)["state"] == "expired"


def test_an_operators_check_and_recovery_at_once_post_one_journal_and_one_event(pos, clock):
    held = pos.held(token="tok_lost_capture")
    pos.capture(held)
    clock.advance(seconds=10)

    together(
        lambda: unanswered_calls.check_with_bank(
            Payment.objects.get(), actor="ops", now=clock.now()
        ),
        lambda: worker.recover_next(now=clock.now()),
    )

    assert Journal.objects.filter(kind="capture").count() == events().count("payment.captured") == 1
    assert not failed_checks()


def test_staff_check_with_the_bank_from_the_back_office(client, pos, wire):
    held = pos.held(token="tok_lost_capture")
    pos.capture(held)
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
    pos, banks, recover
):
    pos.store.on_expiry = "capture"
    pos.store.save()
    pos.capture(pos.held(500, "tok_no_increment"), tip=400)

    recover(hours=9)

    assert banks.books("tok_no_increment") == {}


def test_no_resend_is_made_that_could_arrive_after_the_bank_forgets_its_key(pos, wire, recover):
    sold = pos.sold()
    wire.script("reply lost")
    pos.refund(sold, 100)

    recover(hours=23, minutes=56)

    assert wire.story()[-1] == "inquire"


def test_an_offline_sale_that_reaches_no_bank_is_put_before_a_person(pos, wire, recover):
    wire.script(*["refused"] * 9)
    sale = pos.sale(path="/v1/offline_sales", taken_at="2026-06-02T10:00:00Z").json()

    recover(hours=2)

    assert open_exceptions() == [("unknown_outcome", sale["payment_id"])]


@pytest.mark.parametrize(
    ("token", "fate"), [("tok_visa", "refused"), ("tok_no_increment", "arrives")]
)
def test_a_raise_that_fails_leaves_a_promised_capture_standing(
    pos, banks, wire, recover, token, fate
):
    held = pos.held(5000, token)
    wire.script("refused", fate)
    assert pos.capture(held, key="c", tip=500).status_code == 503
    assert pos.raise_hold(held, 6000).status_code in (402, 503)
    assert ok(pos.get("/v1/requests?idempotency_key=c"))["outcome"] == "pending"

    recover(hours=9)

    assert banks.books(token) == {"captured": 5500}


@pytest.mark.parametrize("rule", ["capture", "release"])
@pytest.mark.parametrize("asked", [{"amount": 200}, {"amount": 900, "tip": 400}], ids=str)
def test_a_capture_that_found_the_bank_down_comes_before_the_rule_for_expiry(
    pos, wire, banks, recover, rule, asked
):
    Merchant.objects.update(on_expiry=rule)
    held = pos.held(500)
    wire.script(*["refused"] * 4)
    assert pos.capture(held, key="c", **asked).status_code == 503

    recover(hours=9)
    assert pos.capture(held, key="c", **asked).status_code == 503
    recover(minutes=1)
    wire.script()
    recover(minutes=1)

    assert (banks.books(), failed_checks()) == ({"captured": asked["amount"]}, set())
    assert ok(pos.capture(held, key="c", **asked))["amount_captured"] == asked["amount"]


def test_an_offline_sale_is_received_while_its_acquirer_is_skipped(
    pos, wire, banks, clock, recover
):
    Acquirer.objects.update(skipped_until=clock.now() + timedelta(days=9))
    order = {"path": "/v1/offline_sales", "taken_at": "2026-06-02T10:00:00Z", "key": "k"}
    assert problem(pos.sale(**order)) == (503, "acquirer_unavailable")
    assert problem(pos.sale(90_000, **order | {"key": "large"})) == (402, "risk_blocked")
    recover(days=4)
    assert wire.story() == []

    Acquirer.objects.update(skipped_until=None)
    recover(minutes=1)

    assert (banks.books(), failed_checks()) == ({"captured": 575}, set())
    assert pos.sale(**order).status_code == 201


def test_an_approval_of_another_amount_is_cancelled_once_its_hold_is_given_up(register, script):
    script.will(tapped(300), tapped(300))
    assert problem(register.hold(475, key="k")) == (504, "outcome_unknown")

    assert ok(register.cancel_by_key("k"))["state"] == "cancelled"
    assert (script.asked[-1], script.calls[-1].hold_ref) == ("cancel", "hold1")
    assert not failed_checks()


def test_a_cancel_that_had_to_wait_for_a_raise_is_made_afterwards(pos, wire, banks, recover):
    Merchant.objects.update(on_expiry="capture")
    held = pos.held(1000)
    wire.script("reply lost")
    pos.raise_hold(held, 5000)
    assert problem(pos.cancel(held, key="x")) == (409, "request_in_progress")

    recover(hours=9)
    recover(seconds=10)

    assert (banks.books(), failed_checks()) == ({}, set())
    assert ok(pos.cancel(held, key="x"))["state"] == "cancelled"
