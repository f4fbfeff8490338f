"""A message that the ISO 8583 host does not answer is reversed or repeated."""

import logging
import time

import pytest
from django.utils import timezone

from core.api.problems import OutcomeUnknown
from payments.models import Attempt, Payment
from payments.recovery import confirmations
from tests.support.iso import UNKNOWN, names, types
from tests.support.point_of_sale import ok, problem


def test_an_unanswered_hold_is_reversed_until_acknowledged_and_only_then_made_anew(
    pos, banks, sent, impatient, wire
):
    wire.script("arrives", "reply lost")
    answers = [problem(pos.hold(token="tok_lost_hold", key="k")) for _ in range(2)]
    pos.held(token="tok_lost_hold", key="k")

    lost, reversal, repeat, anew = sent
    assert (answers, types(sent)) == ([UNKNOWN] * 2, ["0100", "0420", "0421", "0100"])
    assert names(reversal, lost)
    assert repeat == reversal | {"t": "0421"}
    assert anew["11"] != lost["11"]
    assert banks.books("tok_lost_hold") == {"open_holds": 1}


def test_recovery_reverses_an_unanswered_hold_well_within_30_seconds(pos, banks, wire, recover):
    wire.script("reply lost")
    pos.hold()

    recover(seconds=15)

    assert (wire.story(), banks.books()) == (["authorize", "cancel"], {})


def test_a_late_reply_is_dropped_and_its_hold_reversed(pos, banks, impatient, recover, caplog):
    assert problem(pos.hold(token="tok_slow")) == UNKNOWN
    with caplog.at_level(logging.WARNING):
        time.sleep(0.7)
    assert "A late '0110'" in caplog.text
    assert pos.held(300)["amount_authorized"] == 300

    recover(seconds=15)

    assert banks.books("tok_slow") == {}


def test_an_unanswered_completion_is_repeated_as_it_was(pos, banks, sent, impatient):
    held = pos.held(token="tok_lost_capture")

    assert problem(pos.capture(held, key="c")) == UNKNOWN
    ok(pos.capture(held, key="c"))

    assert sent[2] == sent[1] | {"t": "0221"}
    assert banks.books("tok_lost_capture") == {"captured": 475}


@pytest.mark.parametrize("fate", ["reply lost", "delayed"])
def test_an_unanswered_increment_or_refund_is_reversed_and_asked_for_anew(pos, banks, wire, fate):
    held = pos.held(500)
    for request in (
        lambda: pos.capture(held, tip=400, key="c"),
        lambda: pos.refund(held, 100, key="r"),
    ):
        wire.script(fate)
        assert problem(request()) == UNKNOWN
        assert request().status_code in (200, 201)
        wire.deliver_delayed()

    assert wire.story()[1:] == [
        *("increment", "cancel", "increment", "capture"),
        *("refund", "cancel", "refund"),
    ]
    assert banks.books() == {"captured": 900, "refunded": 100}


def test_where_a_refund_may_overtake_its_reversal_it_is_reversed_again_first(
    pos, banks, wire, recover
):
    banks.behaves("summit", bars_cancelled_keys=False)
    sold = pos.sold(500)
    wire.script("delayed")
    assert [problem(pos.refund(sold, 100, key="r")) for _ in range(2)] == [UNKNOWN] * 2

    wire.deliver_delayed()
    recover(minutes=6)

    assert wire.story()[2:] == ["refund", "cancel", "cancel", "refund"]
    assert (pos.read(sold)["amount_refunded"], banks.books()["refunded"]) == (100, 100)


@pytest.mark.parametrize(
    ("script", "confirm", "state", "books"),
    [
        ("says", "confirm_nothing_happened", "authorized", {"open_holds": 1}),
        ("acts_and_says", "confirm_capture", "captured", {"captured": 475}),
    ],
)
def test_a_completion_that_is_called_a_duplicate_is_unknown_until_a_person_decides(
    pos, banks, sent, recover, script, confirm, state, books
):
    token = f"tok_visa__{script}_94_to_0220"
    held = pos.held(token=token)

    assert [problem(pos.capture(held, key="c")) for _ in range(2)] == [UNKNOWN] * 2
    recover(minutes=61)
    assert pos.read(held)["state"] == "authorized"
    assert {each["11"] for each in sent[1:]} == {sent[1]["11"]}

    if confirm == "confirm_nothing_happened":  # This host cannot be asked, so it takes two.
        with pytest.raises(OutcomeUnknown):
            getattr(confirmations, confirm)(Payment.objects.get(), actor="ana", now=timezone.now())
        recover(minutes=6)
    getattr(confirmations, confirm)(Payment.objects.get(), actor="ana", now=timezone.now())
    assert (pos.read(held)["state"], banks.books(token)) == (state, books)
    assert not Attempt.objects.filter(processed_at=None).exists()


def test_a_refund_that_could_not_be_backed_out_is_not_sent_again(pos, banks, wire):
    token = "tok_visa__says_21_to_0420"
    sold = pos.sold(500, token)
    wire.script("reply lost")

    assert [problem(pos.refund(sold, 100, key="r")) for _ in range(3)] == [UNKNOWN] * 3
    assert banks.books(token)["refunded"] == 100
