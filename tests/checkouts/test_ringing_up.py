"""From the ring-up to an ordinary hold, or to a sale."""

from dataclasses import replace
from functools import partial

import pytest

from acquirers.capabilities.events import CallEnded, ReaderChanged
from acquirers.models import Acquirer, Route
from acquirers.models import Reader as Pairing
from acquirers.protocol import (
    NEVER_SEEN,
    READER_BUSY,
    READER_OFFLINE,
    READER_SILENT,
    Declined,
    NotSent,
    Unknown,
)
from merchants.access.keys import issue_key
from merchants.models import Merchant
from payments.models import BlockedToken, Payment, RiskDecision
from tests.support.books import balances, events, failed_checks, open_exceptions
from tests.support.factories import StoreFactory, TerminalFactory
from tests.support.faults import together
from tests.support.point_of_sale import Caller, PointOfSale, calls, ok, problem
from tests.support.scripted import VISA, Register, tapped

CHANGED = ReaderChanged(reader="reader1")


def paid(register, script, approval, **order):
    payment = register.rung_up(**order)
    script.will(approval)
    script.tell(CHANGED)
    return register.read(payment)


def test_a_checkout_is_pending_until_the_customer_taps(register, script):
    payment = register.rung_up(key="k", ask_for_tip=True, reference="table 4")
    assert (payment["state"], payment["next_action"]) == ("pending", {"type": "present_card"})
    assert (script.calls[0].reader, script.calls[0].ask_for_tip) == ("reader1", True)
    assert not balances()

    script.will(tapped(575, tip=100))
    script.tell(CHANGED)

    held = register.read(payment)
    assert (held["state"], held["next_action"]) == ("authorized", None)
    assert (held["amount"], held["amount_authorized"], held["tip"]) == (475, 575, 100)
    assert (held["card"]["last4"], held["receipt"]["entry_mode"]) == ("4242", "contactless")
    assert calls(held) == [("authorize", "success")]
    assert script.calls[1].pending_ref == "waiting"
    assert events() == ["payment.pending", "payment.authorized"]
    assert register.rung_up(key="k", ask_for_tip=True, reference="table 4") == payment
    assert not failed_checks()


@pytest.mark.parametrize(
    ("body", "captured", "tip"),
    [
        ({}, 5475, 5000),
        ({"tip": 0}, 475, 0),
        ({"tip": 5000}, 5475, 5000),
        ({"amount": 5475}, 5475, 5000),
        ({"amount": 400, "tip": 0}, 400, 0),
    ],
)
def test_a_capture_takes_the_readers_tip_unless_told_otherwise(
    register, script, body, captured, tip
):
    held = paid(register, script, tapped(5475, tip=5000), ask_for_tip=True)

    sold = ok(register.capture(held, **body))

    assert (sold["amount_captured"], sold["tip"]) == (captured, tip)
    assert script.asked == ["authorize", "inquiry", "capture"]
    assert not failed_checks()


def test_an_amount_alone_never_cuts_the_readers_tip(register, script):
    held = paid(register, script, tapped(575, tip=100), ask_for_tip=True)

    for amount in (400, 475, 574):
        refused = register.capture(held, amount=amount, key="k")
        assert problem(refused) == (400, "invalid_request")
        assert refused.json()["errors"][0]["pointer"] == "/tip"

    assert ok(register.capture(held, amount=500, tip=100, key="k"))["tip"] == 100


def test_an_automatic_checkout_is_captured_with_its_tip(register, script):
    sold = paid(register, script, tapped(575, tip=100), capture="automatic", key="k")

    assert (sold["state"], sold["amount_captured"], sold["tip"]) == ("captured", 575, 100)
    assert events() == ["payment.pending", "payment.authorized", "payment.captured"]
    assert register.rung_up(capture="automatic", key="k")["state"] == "pending"
    assert not failed_checks()


def test_an_automatic_capture_that_never_left_is_left_to_recovery(register, script, recover):
    payment = register.rung_up(capture="automatic")
    script.will(tapped(), NotSent("down"))
    script.tell(CHANGED)

    recover(seconds=6)

    assert register.read(payment)["state"] == "captured"


@pytest.mark.parametrize(("approved", "base", "tip"), [(300, 300, 0), (500, 475, 25)])
def test_a_partial_approval_pays_the_sale_before_the_tip(register, script, approved, base, tip):
    held = paid(register, script, tapped(approved, tip=100), allow_partial=True)

    sold = ok(register.capture(held))

    assert (sold["amount_captured"], sold["tip"]) == (base + tip, tip)
    assert not failed_checks()


@pytest.mark.parametrize(
    "approval",
    [
        tapped(490),
        tapped(300),
        tapped(600, tip=100),
        tapped(currency="GBP"),
        tapped(is_captured=True),
    ],
)
def test_an_approval_that_is_not_as_ordered_is_given_back(register, script, approval):
    payment = paid(register, script, approval, capture="automatic")

    assert (payment["state"], payment["release_reason"]) == ("cancelled", "not_as_ordered")
    assert (script.asked[-1], script.calls[-1].hold_ref) == ("reversal", "hold1")
    assert RiskDecision.objects.get().rule == "not_as_ordered"
    assert events() == ["payment.pending", "payment.cancelled"]
    assert not balances()
    assert not failed_checks()


def test_a_blocked_card_is_known_by_its_fingerprint_and_never_captured(register, script):
    paid(register, script, tapped())
    BlockedToken.objects.create(token=Payment.objects.get().token)

    again = paid(register, script, tapped(reference="hold2"), capture="automatic")
    other = replace(tapped(reference="hold3"), card=replace(VISA, fingerprint="other"))

    assert (again["state"], again["release_reason"]) == ("cancelled", "risk")
    assert paid(register, script, other)["state"] == "authorized"
    assert not Payment.objects.filter(token__contains="alias").exists()


def test_a_decline_fails_the_payment_and_frees_the_reader(register, script):
    declined = Declined(code="insufficient_funds", raw_code="51", card=VISA)

    payment = paid(register, script, declined)

    assert (payment["state"], payment["decline_code"]) == ("failed", "insufficient_funds")
    assert register.rung_up()["state"] == "pending"
    assert not failed_checks()


@pytest.mark.parametrize("outcome", [tapped(), Declined(code="expired_card", raw_code="54")])
@pytest.mark.parametrize("by_webhook", [True, False])
def test_an_outcome_that_overtakes_the_first_answer_still_gives_202(
    register, script, outcome, by_webhook
):
    def webhook_first(call):
        script.tell(CallEnded(type=call.type, key=call.key, answer=outcome))
        return Unknown("timeout")

    script.will(webhook_first if by_webhook else outcome)

    payment = register.rung_up(capture="automatic")

    assert payment["state"] == "pending"
    assert register.read(payment)["state"] == ("captured" if outcome == tapped() else "failed")
    assert events()[0] == "payment.pending"
    assert not failed_checks()


@pytest.mark.parametrize(
    ("answer", "refusal"),
    [
        (READER_BUSY, (409, "reader_busy")),
        (READER_OFFLINE, (503, "reader_offline")),
        (NotSent("refused"), (503, "acquirer_unavailable")),
    ],
)
def test_a_reader_that_cannot_start_says_so_and_the_key_may_try_again(
    register, script, answer, refusal
):
    script.will(answer)
    assert problem(register.checkout(key="k")) == refusal

    assert register.rung_up(key="k")["state"] == "pending"
    assert script.asked == ["authorize", "authorize"]
    assert Payment.objects.count() == 1


def test_offline_readers_do_not_make_their_acquirer_look_down(register, script, clock):
    for _ in range(40):
        script.will(READER_OFFLINE)
        assert problem(register.checkout(key="k")) == (503, "reader_offline")
        clock.advance(seconds=0.3)

    assert Acquirer.objects.get().skipped_until is None


def test_a_reader_takes_one_checkout_at_a_time(register, script):
    first, second = together(register.checkout, register.checkout)

    assert sorted([first.status_code, second.status_code]) == [202, 409]
    busy = register.checkout()
    assert problem(busy) == (409, "reader_busy")
    assert busy.json()["busy_with"] == Payment.objects.get().id
    assert script.asked == ["authorize"]


def test_a_reader_that_moves_to_another_store_is_still_busy(register, script):
    register.rung_up()
    Pairing.objects.all().delete()

    busy = Register().checkout()

    assert problem(busy) == (409, "reader_busy")
    assert "busy_with" not in busy.json()


def test_a_checkout_needs_a_paired_terminal_of_its_own_store(register, script):
    store_key = Caller(issue_key(register.store))
    strangers = TerminalFactory(merchant=StoreFactory(with_route=None))

    def ring(caller, **more):
        return caller.post("/v1/checkouts", amount=475, currency="USD", **more)

    assert problem(ring(store_key)) == (400, "invalid_request")
    assert problem(ring(store_key, terminal_id=strangers.id)) == (400, "invalid_request")
    assert problem(ring(PointOfSale(register.store))) == (409, "reader_not_paired")
    assert problem(register.checkout(currency="EUR")) == (400, "invalid_request")
    assert problem(register.checkout(payment_method="tok_visa")) == (400, "invalid_request")
    assert not script.calls
    rung = ok(ring(store_key, terminal_id=register.terminal.id), 202)
    assert rung["terminal_id"] == register.terminal.id


def test_a_reader_whose_acquirer_has_left_the_route_is_not_used(register, script):
    Route.objects.update(primary=Acquirer.objects.create(id="new", connector="scripted"))

    assert problem(register.checkout()) == (409, "reader_not_paired")


def test_a_stores_limits_hold_before_the_reader_is_asked(register, script):
    assert problem(register.checkout(10**9)) == (402, "risk_blocked")
    Merchant.objects.update(status="suspended")
    assert problem(register.checkout()) == (403, "forbidden")
    assert not script.calls


def test_a_lost_first_answer_is_asked_about_and_never_sent_again(register, script):
    script.will(Unknown("timeout"), NotSent("down"), NEVER_SEEN)
    for _ in range(3):
        assert problem(register.checkout(key="k")) == (504, "outcome_unknown")

    assert register.rung_up(key="k")["state"] == "pending"
    assert script.asked == ["authorize", "inquiry", "inquiry", "inquiry"]
    assert len({call.key for call in script.calls}) == 1


def test_an_approval_stands_although_no_register_or_webhook_comes(register, script, recover):
    Merchant.objects.update(on_expiry="capture")
    script.will(Unknown("timeout"), tapped(575, tip=100))
    lost = register.checkout(key="k").json()

    recover(minutes=30)  # Till was down, and the checkout's time is long up.
    assert register.read(lost)["state"] == "authorized"
    assert register.rung_up(key="k")["state"] == "pending"

    recover(days=5)
    assert (register.read(lost)["amount_captured"], register.read(lost)["tip"]) == (575, 100)
    assert not failed_checks()


def test_a_checkout_that_nobody_pays_is_aborted_and_expires(register, script, recover):
    payment = register.rung_up()

    for _ in range(40):
        recover(seconds=5)

    assert register.read(payment)["state"] == "expired"
    assert script.asked[-2:] == ["inquiry", "abort"]
    assert 5 < len(script.calls) < 15
    assert events() == ["payment.pending", "payment.expired"]
    assert not failed_checks()


def test_a_checkout_that_the_acquirer_never_saw_fails_and_is_cancelled_by_key(
    register, script, recover
):
    payment = register.rung_up()
    script.will(NEVER_SEEN)
    recover(seconds=10)
    assert register.read(payment)["state"] == "pending"

    script.will(NEVER_SEEN)
    recover(minutes=6)
    recover(minutes=6)

    assert register.read(payment)["decline_code"] == "reader_failed"
    cancel = script.calls[-1]
    assert (cancel.type, cancel.hold_ref, cancel.hold_key) == ("cancel", None, script.calls[0].key)
    assert not failed_checks()


def test_a_silent_reader_ends_in_an_exception_and_never_in_a_guess(register, script, recover):
    payment = register.rung_up()
    script.will(*[READER_SILENT] * 20)

    for _ in range(7):
        recover(minutes=10)

    silent = register.read(payment)
    assert (silent["state"], silent["next_action"]) == ("pending", {"type": "wait"})
    assert open_exceptions() == [("unknown_outcome", payment["payment_id"])]


def test_a_key_that_comes_back_too_late_for_an_offline_reader_is_told_what_to_do(
    register, script, recover
):
    script.will(READER_OFFLINE)
    register.checkout(key="k")
    recover(minutes=3)

    late = register.checkout(key="k")

    assert problem(late) == (409, "invalid_state")
    assert "again with a new key" in late.json()["detail"]
    assert script.asked == ["authorize"]


def test_the_stores_key_may_repeat_a_terminals_checkout(register, script):
    first = register.rung_up(key="k")
    repeat = partial(Caller(issue_key(register.store)).post, "/v1/checkouts", "k", currency="USD")

    assert ok(repeat(amount=475), 202) == first
    assert ok(repeat(amount=475, terminal_id=register.terminal.id), 202) == first
    assert problem(repeat(amount=476)) == (422, "idempotency_key_reused")
    assert script.asked == ["authorize"]
