"""An acquirer that only acknowledges a call, and says later how it ended."""

from datetime import timedelta
from threading import Timer

import pytest

from acquirers.capabilities.events import CallEnded
from acquirers.protocol import Approved, CallType, Declined, Pending, Unknown
from merchants.models import Merchant
from payments.models import Attempt
from tests.support.books import balances, events, failed_checks, open_exceptions
from tests.support.faults import together
from tests.support.point_of_sale import ok, problem
from tests.support.scripted import tapped, work_the_inbox

REFUSED = Declined(code="do_not_honor", raw_code="Refused")


@pytest.fixture
def held(register, script):
    script.will(tapped())
    return register.read(register.rung_up())


def ended(call_type, answer, **names):
    return CallEnded(type=CallType(call_type), answer=answer, hold_ref="hold1", **names)


@pytest.mark.parametrize(("is_approved", "status"), [(True, 200), (False, 402)])
def test_a_large_tip_waits_for_the_issuers_word_on_its_increment(
    register, script, held, is_approved, status
):
    answer = Approved(provider_ref="raise1", amount=875) if is_approved else REFUSED
    news = ended("increment", answer, provider_ref="raise1")
    later = Timer(0.2, together, [lambda: script.tell(news)])
    script.will(lambda call: later.start() or Pending(provider_ref="raise1"))

    response = register.capture(held, tip=400)
    later.join()

    assert response.status_code == status
    assert register.read(held)["amount_captured"] == (875 if is_approved else 0)
    assert not failed_checks()


def test_a_raise_whose_outcome_is_slow_is_answered_under_its_key(register, script, held, settings):
    settings.BANK_DEADLINE = timedelta(seconds=0.1)
    script.will(Pending(provider_ref="raise1"))
    assert problem(register.raise_hold(held, 900, key="r")) == (504, "outcome_unknown")
    assert problem(register.capture(held, amount=600)) == (409, "request_in_progress")

    approved = Approved(provider_ref="raise1", amount=900)
    script.tell(ended("increment", approved, provider_ref="raise1"))

    assert ok(register.raise_hold(held, 900, key="r"))["amount_authorized"] == 900
    assert script.asked == ["authorize", "increment"]


@pytest.fixture
def tipped_in_vain(register, script, held, settings):
    settings.BANK_DEADLINE = timedelta(seconds=0.05)
    script.will(Pending(provider_ref="raise1"))
    assert problem(register.capture(held, tip=400, key="tip")) == (504, "outcome_unknown")
    return held


@pytest.mark.parametrize(("call", "state"), [("capture", "captured"), ("cancel", "cancelled")])
def test_a_lost_increment_does_not_freeze_its_hold(register, script, tipped_in_vain, call, state):
    assert problem(register.capture(tipped_in_vain, tip=300)) == (409, "request_in_progress")

    assert ok(getattr(register, call)(tipped_in_vain))["state"] == state
    approved = Approved(provider_ref="raise1", amount=875)
    script.tell(ended("increment", approved, provider_ref="raise1"))

    assert problem(register.capture(tipped_in_vain, tip=400, key="tip")) == (409, "invalid_state")
    assert script.asked == ["authorize", "increment", call]
    assert not open_exceptions()
    assert not failed_checks()


@pytest.mark.parametrize("rule", ["capture", "release"])
def test_a_hold_whose_tip_is_never_decided_is_captured_without_it_on_expiry(
    register, script, tipped_in_vain, recover, rule
):
    Merchant.objects.update(on_expiry=rule)
    script.will(Pending(provider_ref="raise1"))

    recover(days=5)
    recover(seconds=10)

    assert register.read(tipped_in_vain)["amount_captured"] == 475
    assert not failed_checks()


@pytest.mark.parametrize(("amount", "state"), [(475, "captured"), (400, "authorized")])
def test_a_webhook_finishes_a_capture_whose_reply_was_lost_if_it_agrees(
    register, script, held, amount, state
):
    script.will(Unknown("timeout"))
    register.capture(held)

    approved = Approved(provider_ref="capture1", amount=amount)
    script.tell(ended("capture", approved, key=script.calls[-1].key))

    assert register.read(held)["state"] == state
    assert not failed_checks()


def test_a_capture_that_fails_late_is_taken_back_once(register, script, held):
    ok(register.capture(held))

    for _ in range(2):
        script.tell(ended("capture", REFUSED, provider_ref="capture2"), times=2)

    assert register.read(held)["state"] == "written_off"
    assert events().count("payment.capture_failed") == 1
    assert open_exceptions() == [("capture_failed", held["payment_id"])]
    assert not balances()
    assert not failed_checks()


def test_a_failure_that_overtakes_its_refunds_answer_waits_for_it(register, script, held, clock):
    ok(register.capture(held))

    def fail_first(call):
        script.tell(ended("refund", REFUSED, provider_ref="refund1"))
        return Approved(provider_ref="refund1", amount=call.amount)

    script.will(fail_first)
    ok(register.refund(held, 100), 201)
    work_the_inbox(clock, seconds=6)

    assert register.read(held)["amount_refunded"] == 0
    assert events()[-1] == "payment.refund_failed"
    assert not failed_checks()


def test_the_failure_of_someone_elses_call_changes_nothing(register, script, held):
    ok(register.capture(held))

    script.tell(ended("capture", REFUSED, provider_ref="made_on_their_site"))

    assert register.read(held)["state"] == "captured"
    assert not open_exceptions()


def test_a_cancel_that_fails_late_is_tried_again_and_told(register, script, held):
    ok(register.cancel(held))

    for _ in range(2):
        script.tell(ended("cancel", REFUSED, provider_ref="cancel2"))
    script.tell(ended("cancel", REFUSED, provider_ref="cancel3"))

    assert script.asked == ["authorize", "cancel", "reversal"]
    assert events().count("payment.cancel_failed") == 1
    assert open_exceptions() == [("cancel_failed", held["payment_id"])] * 2
    assert not failed_checks()


def test_the_failure_of_a_cancels_spare_copy_is_no_failed_cancel(register, script, held):
    ok(register.cancel(held))
    key = Attempt.objects.get(type="cancel").bank_key

    script.tell(ended("cancel", REFUSED, key=key, provider_ref="the_readers_copy"))

    assert script.asked == ["authorize", "cancel"]
    assert (events()[-1], open_exceptions()) == ("payment.cancelled", [])


@pytest.mark.parametrize("reference", ["cancel2", "named_otherwise"])
def test_a_reversal_that_fails_as_a_refund_is_a_failed_cancel(register, script, reference):
    script.will(tapped(is_captured=True))
    payment = register.rung_up()

    script.tell(ended("refund", REFUSED, provider_ref=reference))

    assert script.asked == ["authorize", "reversal", "reversal"]
    assert events()[-1] == "payment.cancel_failed"
    assert open_exceptions() == [("cancel_failed", payment["payment_id"])]


def test_the_success_of_a_call_that_till_took_for_failed_goes_to_a_person(register, script, held):
    script.will(REFUSED)
    register.capture(held)

    approved = Approved(provider_ref="capture1", amount=475)
    script.tell(ended("capture", approved, key=script.calls[-1].key))

    assert open_exceptions() == [("stray_approval", held["payment_id"])]


def test_a_superseded_increment_is_no_stray_while_the_cancel_is_unanswered(
    register, script, tipped_in_vain
):
    script.will(Unknown("timeout"))
    assert register.cancel(tipped_in_vain).status_code == 504

    approved = Approved(provider_ref="raise1", amount=875)
    script.tell(ended("increment", approved, provider_ref="raise1"))

    assert not open_exceptions()


def test_the_hold_that_a_failed_capture_leaves_is_cancelled_once(register, script, held):
    ok(register.capture(held))

    for _ in range(2):
        script.tell(ended("capture", REFUSED, provider_ref="capture2", leaves_hold=True))
    script.tell(ended("cancel", REFUSED, provider_ref="cancel3"))

    assert (script.asked, script.calls[-1].hold_ref) == (
        ["authorize", "capture", "cancel"],
        "hold1",
    )
    assert open_exceptions() == [("capture_failed", held["payment_id"])]
    assert not failed_checks()


def test_each_capture_that_is_made_outside_after_tills_own_goes_before_a_person(
    register, script, held
):
    ok(register.capture(held))

    for reference in ("outside1", "outside2"):
        made = Approved(provider_ref=reference, amount=100)
        script.tell(ended("capture", made, provider_ref=reference))

    assert open_exceptions() == [("capture_unbooked", held["payment_id"])] * 2
