from itertools import pairwise

import pytest

from acquirers.http import HttpConnector
from core.problems import Refusal
from ledger.models import Journal
from payments import recovery, releases, unknowns
from payments.models import Payment
from tests.support.books import balances, events, failed_checks, open_exceptions
from tests.support.factories import UserFactory
from tests.support.faults import at, together
from tests.support.reader import ok, problem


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
    wire.script("arrives", "refused", "refused")
    assert reader.capture(held, tip=400).status_code == 503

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

    rounds = [recovery.recover_next(now=clock.now()) for _ in range(4)]

    assert rounds == [True, True, True, False]
    assert reader.read(third)["state"] == "expired"


def test_an_operators_check_and_recovery_at_once_post_one_journal_and_one_event(reader, clock):
    held = reader.held(token="tok_lost_capture")
    reader.capture(held)
    clock.advance(seconds=10)

    together(
        lambda: unknowns.check_with_bank(Payment.objects.get(), actor="ops", now=clock.now()),
        lambda: recovery.recover_next(now=clock.now()),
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


@pytest.mark.parametrize("call", ["capture", "cancel"])
def test_staff_end_a_call_that_the_bank_says_it_never_acted_on(
    client, reader, wire, clock, recover, call
):
    held = reader.held()
    wire.script(*["delayed"] * 9)
    getattr(reader, call)(held)
    with pytest.raises(Refusal):
        unknowns.confirm_nothing_happened(Payment.objects.get(), actor="ops", now=clock.now())
    recover(days=2)
    assert open_exceptions() == [("unknown_outcome", held["payment_id"])]
    client.force_login(UserFactory(is_staff=True, is_superuser=True))

    action = {"action": "confirm_nothing_happened", "_selected_action": held["payment_id"]}
    client.post("/admin/payments/payment/", action | {"confirmed": 1, "reason": "By phone"})
    wire.script()
    recover(minutes=1)

    assert reader.read(held)["state"] == {"capture": "expired", "cancel": "cancelled"}[call]
    assert (open_exceptions(), failed_checks()) == ([], set())


def test_an_offline_sale_that_reaches_no_bank_is_put_before_a_person(reader, wire, recover):
    wire.script(*["refused"] * 9)
    sale = reader.sale(path="/v1/offline_sales", taken_at="2026-06-02T10:00:00Z").json()

    recover(hours=2)

    assert open_exceptions() == [("unknown_outcome", sale["payment_id"])]


def test_staff_can_confirm_a_refund_that_the_bank_made_and_never_acknowledged(reader, wire, clock):
    sold = reader.sold(1000)
    wire.script("reply lost")
    assert reader.refund(sold, 300).status_code == 504
    clock.advance(hours=2)
    payment, said = Payment.objects.get(), {"reference": "R1", "actor": "clerk", "now": clock.now()}
    with pytest.raises(Refusal, match="no refund of that amount"):
        unknowns.confirm_refund(payment, amount=3, **said)

    unknowns.confirm_refund(payment, amount=300, **said)

    assert (reader.read(sold)["amount_refunded"], failed_checks()) == (300, set())
