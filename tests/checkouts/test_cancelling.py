"""A register is never told "cancelled" while the customer stays charged."""

from datetime import timedelta
from threading import Timer

import pytest

from acquirers.capabilities.events import CallEnded, IssuerApproved, ReaderChanged
from acquirers.protocol import READER_SILENT, CallType, Declined, NotSent, Pending, Unknown
from payments.engine import calls
from payments.models import Payment
from payments.recovery import confirmations
from tests.support.books import balances, events, failed_checks, open_exceptions
from tests.support.faults import crashing, together
from tests.support.point_of_sale import ok, problem
from tests.support.scripted import ABORTED, tapped, work_the_inbox


def ended(script, answer):
    return CallEnded(type=CallType.AUTHORIZE, key=script.calls[0].key, answer=answer)


def test_a_cancel_aborts_the_checkout_and_frees_the_reader(register, script):
    payment = register.rung_up(key="k")

    cancelled = ok(register.cancel(payment))

    assert (cancelled["state"], cancelled["next_action"]) == ("cancelled", None)
    assert script.asked == ["authorize", "abort"]
    assert events() == ["payment.pending", "payment.cancelled"]
    assert register.rung_up(key="k") == payment
    assert register.rung_up()["state"] == "pending"
    assert not failed_checks()


def test_a_checkout_with_no_answer_is_cancelled_by_its_key(register, script):
    script.will(Unknown("timeout"))
    register.checkout(key="k")

    assert ok(register.cancel_by_key("k"))["state"] == "cancelled"
    assert script.asked == ["authorize", "abort"]
    assert problem(register.checkout(key="k")) == (409, "invalid_state")


def test_a_customer_who_was_quicker_is_reversed_before_the_register_is_told(
    register, script, recover
):
    payment = register.rung_up(capture="automatic")
    script.will(tapped(575, tip=100), NotSent("down"))

    assert register.cancel(payment, key="c").status_code == 503
    assert register.read(payment)["state"] == "pending"

    recover(seconds=6)
    assert ok(register.cancel(payment, key="c"))["state"] == "cancelled"
    assert script.asked == ["authorize", "abort", "reversal", "reversal"]
    assert (script.calls[-1].hold_ref, script.calls[-1].amount) == ("hold1", 575)
    assert not balances()
    assert not failed_checks()


def test_a_cancel_overtakes_a_question_whose_approval_then_counts_for_nothing(register, script):
    payment = register.rung_up(capture="automatic")

    def cancel_meanwhile(call):
        script.will(tapped())
        assert ok(register.cancel(payment))["state"] == "cancelled"
        return tapped()

    script.will(cancel_meanwhile)
    script.tell(ReaderChanged(reader="reader1"))

    assert register.read(payment)["state"] == "cancelled"
    assert script.asked == ["authorize", "inquiry", "abort", "reversal"]


@pytest.mark.parametrize("outcome", [ABORTED, tapped()])
@pytest.mark.parametrize("is_late", [False, True])
def test_a_cancel_waits_for_the_webhook_that_ends_its_checkout(register, script, outcome, is_late):
    payment = register.rung_up()
    later = Timer(0.1, together, [lambda: script.tell(ended(script, outcome))])

    def abort(call):
        later.start()
        later.join(None if not is_late else 0)
        return Pending()

    script.will(abort)
    response = register.cancel(payment)
    later.join()

    assert ok(response)["state"] == "cancelled"
    assert "Idempotent-Replayed" not in response
    assert ("reversal" in script.asked) == (outcome != ABORTED)


def test_a_cancel_that_the_reader_does_not_confirm_says_so(register, script, settings):
    settings.BANK_DEADLINE = timedelta(seconds=0.1)
    payment = register.rung_up()
    script.will(Pending(), READER_SILENT)

    assert problem(register.cancel(payment, key="c")) == (504, "outcome_unknown")
    assert problem(register.cancel(payment, key="c")) == (504, "outcome_unknown")
    assert ok(register.cancel(payment, key="c"))["state"] == "cancelled"


@pytest.mark.parametrize("when", ["before", "after"])
def test_a_cancel_outlives_the_process_that_began_it(register, script, recover, when):
    payment = register.rung_up()
    with crashing(calls, "call_bank", when):
        register.cancel(payment)
    script.will(tapped())

    recover(seconds=15)

    assert register.read(payment)["state"] == "cancelled"
    assert script.asked[-2:] == ["abort", "reversal"]


def test_an_approval_that_comes_after_the_end_is_reversed_once(register, script):
    payment = register.rung_up()
    ok(register.cancel(payment))

    script.tell(ended(script, tapped()), times=2)
    script.tell(IssuerApproved(key=script.calls[0].key, approval=tapped()))

    assert script.asked == ["authorize", "abort", "reversal"]
    assert script.calls[-1].hold_ref == "hold1"
    assert register.read(payment)["state"] == "cancelled"
    assert not failed_checks()


@pytest.mark.parametrize(
    ("outcome", "reversed_"),
    [
        (tapped(), []),
        (tapped(reference="hold2"), ["hold1"]),
        (Declined(code="do_not_honor", raw_code="chip"), ["hold1"]),
    ],
)
def test_the_issuers_approval_is_reversed_unless_the_reader_keeps_it(
    register, script, clock, outcome, reversed_
):
    payment = register.rung_up()
    script.tell(IssuerApproved(key=script.calls[0].key, approval=tapped()))
    assert register.read(payment)["state"] == "pending"

    script.tell(ended(script, outcome))
    work_the_inbox(clock, seconds=6)

    assert [call.hold_ref for call in script.calls if call.is_reversal] == reversed_
    assert not failed_checks()


def test_an_approval_of_no_known_checkout_is_left_to_a_person(register, script):
    script.tell(IssuerApproved(key="forgotten", approval=tapped()))
    script.tell(CallEnded(type=CallType.AUTHORIZE, key="forgotten", answer=tapped()))

    assert open_exceptions() == [("stray_approval", "bank")]
    assert not script.calls


def test_a_person_can_end_a_checkout_whose_reader_is_gone(register, script, recover, clock):
    payment = register.rung_up()
    script.will(*[READER_SILENT] * 4)
    for _ in range(3):
        recover(minutes=25)

    confirmations.confirm_nothing_happened(Payment.objects.get(), actor="ops", now=clock.now())

    assert register.read(payment)["state"] == "expired"
    assert register.rung_up()["state"] == "pending"
