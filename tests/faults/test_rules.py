"""The nine rules of a call to the bank, as docs/explanation/the-engine.md numbers them."""

import pytest

from acquirers.connectors.http import HttpConnector
from core.db.sql import execute
from payments.models import Payment
from tests.support.books import failed_checks, guards_off, open_exceptions
from tests.support.factories import StoreFactory
from tests.support.faults import at
from tests.support.point_of_sale import calls, ok, problem

UNKNOWN, UNAVAILABLE = (504, "outcome_unknown"), (503, "acquirer_unavailable")


@pytest.fixture
def store(banks, clock):
    return StoreFactory(with_route__backup_id="summit")


@pytest.fixture(autouse=True)
def the_audit_holds(database):
    yield
    assert not failed_checks()


def state():
    return Payment.objects.get().state


def test_1_a_cancel_by_key_bars_a_hold_that_is_still_on_its_way(pos, wire, banks):
    wire.script("delayed")
    assert problem(pos.hold(key="k")) == UNKNOWN

    assert ok(pos.cancel_by_key("k"))["state"] == "cancelled"
    wire.deliver_delayed()

    assert (wire.story(), banks.books()) == (["authorize", "cancel"], {})


@pytest.mark.parametrize(("token", "rest"), [("tok_visa", ["cancel"]), ("tok_declined", [])])
def test_1_where_no_key_can_be_barred_the_hold_is_repeated_and_then_cancelled(
    pos, wire, banks, token, rest
):
    banks.behaves(bars_cancelled_keys=False)
    wire.script("delayed")
    pos.hold(token=token, key="k")

    assert ok(pos.cancel_by_key("k"))["state"] == "cancelled"
    wire.deliver_delayed()

    assert (wire.story(), banks.books()) == (["authorize", "authorize", *rest], {})
    assert wire.sent[0].key == wire.sent[1].key


def test_1_never_seen_neither_closes_a_payment_nor_permits_failover(pos, wire, clock):
    wire.script("delayed")
    pos.hold(key="k")
    clock.advance(hours=25)

    assert problem(pos.hold(key="k")) == UNKNOWN
    assert (wire.story(), state()) == (["authorize", "inquire"], "created")


def test_2_not_sent_permits_no_failover_while_an_earlier_send_is_in_doubt(pos, wire, banks):
    wire.script("reply lost", "refused")

    assert [problem(pos.hold(key="k")) for _ in range(2)] == [UNKNOWN, UNKNOWN]
    assert pos.held(key="k")["acquirer_id"] == "harbor"
    assert banks.books() == {"open_holds": 1}


def test_2_not_sent_frees_a_reservation_only_if_it_was_the_only_send(pos, wire):
    sold = pos.sold(500)
    wire.script("refused", "reply lost", "refused")

    assert problem(pos.refund(sold, 500)) == UNAVAILABLE
    assert [problem(pos.refund(sold, 500, key="k")) for _ in range(2)] == [UNKNOWN, UNKNOWN]
    assert problem(pos.refund(sold, 1)) == (422, "amount_too_large")


def test_3_a_release_is_committed_before_the_bank_hears_and_is_never_undone(
    pos, wire, banks, recover
):
    held = pos.held()
    wire.script("refused")

    assert problem(pos.cancel(held, key="c")) == UNAVAILABLE
    assert state() == "authorized"
    assert problem(pos.capture(held)) == (409, "invalid_state")
    recover(seconds=10)

    assert (state(), banks.books()) == ("cancelled", {})
    assert ok(pos.cancel(held, key="c"))["state"] == "cancelled"


@pytest.mark.parametrize("fate", ["arrives", "refused"])
def test_3_after_a_release_a_slow_hold_neither_authorizes_nor_fails_over(
    pos, wire, banks, clock, fate
):
    def give_up():
        clock.advance(seconds=30)
        assert ok(pos.cancel_by_key("k"))["state"] == "cancelled"

    wire.script(fate)
    with at(HttpConnector, "send", after=give_up):
        assert pos.hold(key="k").status_code == 409

    assert (wire.story(), state(), banks.books()) == (["authorize", "cancel"], "cancelled", {})


def test_4_recovery_releases_a_hold_two_minutes_after_its_registers_last_try(
    pos, wire, banks, recover
):
    wire.script("reply lost", "reply lost")
    for _ in range(2):
        pos.hold(key="k")
        recover(seconds=115)
        assert state() == "created"

    recover(seconds=6)

    assert (state(), banks.books()) == ("cancelled", {})
    assert problem(pos.hold(key="k")) == (409, "invalid_state")


@pytest.mark.parametrize("fate", ["reply lost", "delayed"])
def test_4_recovery_drives_a_capture_and_a_refund_to_their_end(pos, wire, banks, recover, fate):
    held = pos.held(500)
    for request, status in [
        (lambda: pos.capture(held, tip=400, key="c"), 200),
        (lambda: pos.refund(held, 100, key="r"), 201),
    ]:
        wire.script(fate)
        assert problem(request()) == UNKNOWN
        recover(seconds=10)
        wire.deliver_delayed()
        replay = request()
        assert (replay.status_code, replay["Idempotent-Replayed"]) == (status, "true")

    assert banks.books() == {"captured": 900, "refunded": 100}


def test_5_an_increment_takes_the_captures_reservation_and_has_its_own_key(pos, wire):
    held = pos.held(500)
    wire.script("reply lost", "arrives", "reply lost")

    assert problem(pos.capture(held, tip=400, key="c")) == UNKNOWN
    assert problem(pos.capture(held)) == problem(pos.cancel(held))
    assert problem(pos.capture(held, tip=400, key="c")) == UNKNOWN

    payment = pos.read(held)
    assert (payment["amount_authorized"], payment["state"]) == (900, "authorized")
    assert calls(payment)[1:] == [("increment", "success"), ("capture", "retrying")]
    assert len({call.key for call in wire.sent}) == 3


def test_6_a_decline_after_several_sends_is_followed_by_a_cancel_that_bars_the_key(
    pos, wire, banks, recover
):
    banks.behaves(remembers_declines=False)
    wire.script("delayed")
    pos.hold(token="tok_declined", key="k")
    assert problem(pos.hold(token="tok_declined", key="k")) == (402, "card_declined")

    recover(seconds=1)
    wire.deliver_delayed(token="tok_visa")  # The customer has topped up meanwhile.

    assert (wire.story()[-1], state(), banks.books()) == ("cancel", "failed", {})


def test_6_such_a_decline_of_a_refund_counts_only_once_every_send_has_arrived(
    pos, wire, banks, recover
):
    banks.behaves(remembers_declines=False)
    sold = pos.sold(500, "tok_refund_declined")
    wire.script("delayed")
    for _ in range(2):
        assert problem(pos.refund(sold, 100, key="r")) == UNKNOWN

    wire.deliver_delayed(token="tok_visa")
    recover(minutes=6)

    assert pos.read(sold)["amount_refunded"] == banks.books("tok_refund_declined")["refunded"]


@pytest.mark.parametrize("bars", [True, False])
def test_7_a_bank_that_takes_reversals_never_gets_an_authorization_twice(
    pos, wire, banks, recover, bars
):
    banks.behaves(reverses=True, bars_cancelled_keys=bars)
    wire.script("delayed", "refused")
    assert [problem(pos.hold(key="k")) for _ in range(2)] == [UNKNOWN, UNKNOWN]

    held = pos.held(key="k")
    wire.deliver_delayed()
    pos.capture(held)
    recover(minutes=6)

    again = [] if bars else ["cancel"]
    assert wire.story() == ["authorize", "cancel", "cancel", "authorize", "capture", *again]
    assert wire.sent[0].key != wire.sent[3].key
    assert banks.books() == {"captured": 475}


def test_7_the_reversal_does_not_wait_for_the_register(pos, wire, banks, recover):
    banks.behaves(reverses=True)
    wire.script("reply lost")
    pos.hold(key="k")

    recover(seconds=6)

    assert banks.books() == {}
    assert pos.held(key="k")["state"] == "authorized"


def test_8_failover_is_a_new_attempt_and_the_rest_stays_with_that_acquirer(pos, wire, banks):
    wire.script("refused")
    sold = pos.sold(475)
    pos.refund(sold, 100)

    acquirers = [attempt["acquirer_id"] for attempt in pos.read(sold)["attempts"]]
    assert acquirers == ["harbor", "summit", "summit", "summit"]
    assert wire.sent[0].key != wire.sent[1].key


def test_8_there_is_no_failover_after_a_decline(pos, wire):
    pos.hold(token="tok_declined")

    assert wire.story() == ["authorize"]


def test_9_after_a_restore_the_same_requests_give_the_same_bank_keys(pos, wire, banks):
    wire.script("refused", "refused")
    assert problem(pos.hold(key="k")) == UNAVAILABLE
    pos.held(key="k")
    with guards_off():
        for table in ("payment", "attempt", "keyedrequest", "bankreference"):
            execute(f"DELETE FROM payments_{table}")
        execute("DELETE FROM ledger_entry; DELETE FROM ledger_journal")

    pos.held(key="k")

    assert banks.books() == {"open_holds": 1}


def test_9_past_the_banks_key_retention_a_call_is_asked_about_and_never_resent(pos, wire, recover):
    done, lost = pos.sold(500), pos.sold(500)
    wire.script("reply lost", "delayed")
    for sold in (done, lost):
        pos.refund(sold, 100)
    wire.sent.clear()

    recover(days=2)

    assert wire.story() == ["inquire", "inquire"]
    assert [pos.read(each)["refunds"][0]["state"] for each in (done, lost)] == [
        "succeeded",
        "pending",
    ]
    assert open_exceptions() == [("unknown_outcome", lost["payment_id"])]
