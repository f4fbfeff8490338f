"""Nothing waits for a time that was stored while Till's clock was fast, and no wait for a late
request is cut short by a jump."""

from datetime import timedelta

import pytest

from acquirers.capabilities.events import ReaderChanged
from acquirers.connectors.http import HttpConnector
from acquirers.protocol import Unknown
from inbox.models import InboundEvent
from payments.models import Attempt, Payment
from payments.recovery import clock_jumps
from settlement.models import Inbox
from tests.support.books import failed_checks
from tests.support.factories import StoreFactory
from tests.support.point_of_sale import PointOfSale
from tests.support.scripted import work_the_inbox


@pytest.fixture
def correct_the_clock(clock):
    def correct():
        clock.advance(hours=-5)
        clock_jumps.bring_back(now=clock.now())

    return correct


@pytest.fixture
def jump_ahead(clock, recover, monkeypatch):
    """Recovery does all that seems due, although no time has really passed."""

    def jump():
        clock.advance(minutes=6)
        jumped_to = clock.now()
        monkeypatch.setattr("core.clock.steady_since", lambda: jumped_to)
        recover(seconds=1)

    return jump


def test_a_hold_that_arrives_after_a_jump_is_still_reversed(pos, wire, banks, recover, jump_ahead):
    banks.behaves(reverses=True, bars_cancelled_keys=False)
    wire.script("delayed")
    pos.hold(key="k")
    pos.capture(pos.held(key="k"))

    jump_ahead()
    wire.deliver_delayed()
    recover(minutes=6)

    assert banks.books() == {"captured": 475}
    assert not Attempt.objects.filter(processed_at=None).exists()


def test_a_refund_that_arrives_after_a_jump_is_not_taken_for_declined(
    pos, wire, banks, recover, jump_ahead
):
    banks.behaves(remembers_declines=False)
    sold = pos.sold(500, "tok_refund_declined")
    wire.script("delayed")
    assert [pos.refund(sold, 100, key="r").status_code for _ in range(2)] == [504, 504]

    jump_ahead()
    wire.deliver_delayed(token="tok_visa")
    recover(minutes=6)

    refunded = banks.books("tok_refund_declined")["refunded"]
    assert (pos.read(sold)["amount_refunded"], refunded) == (100, 100)


def test_an_iso_refund_that_arrives_after_a_jump_is_made_once(wire, banks, recover, jump_ahead):
    pos = PointOfSale(StoreFactory(with_route__primary_id="summit"))
    banks.behaves("summit", bars_cancelled_keys=False)
    sold = pos.sold(500)
    wire.script("delayed")
    assert [pos.refund(sold, 100, key="r").status_code for _ in range(2)] == [504, 504]

    jump_ahead()
    wire.deliver_delayed()
    recover(minutes=6)

    assert (pos.read(sold)["amount_refunded"], banks.books()["refunded"]) == (100, 100)


def test_a_capture_that_died_holding_its_lease_is_finished_after_the_longest_delay(
    pos, monkeypatch, recover, correct_the_clock
):
    def die(*_, **__):
        raise KeyboardInterrupt

    held = pos.held()
    with monkeypatch.context() as patch:
        patch.setattr(HttpConnector, "send", die)
        with pytest.raises(KeyboardInterrupt):
            pos.capture(held)

    correct_the_clock()
    recover(minutes=4)
    assert pos.read(held)["state"] == "authorized"
    recover(minutes=2)

    assert (pos.read(held)["state"], failed_checks()) == ("captured", set())


def test_an_unanswered_hold_is_released(pos, wire, banks, recover, correct_the_clock):
    wire.script("reply lost")
    lost = pos.hold().json()

    correct_the_clock()
    recover(minutes=3)

    assert (pos.read(lost)["state"], banks.books(), failed_checks()) == ("cancelled", {}, set())


def test_an_offline_sale_that_never_left_is_forwarded(pos, wire, recover, correct_the_clock):
    wire.script("refused")
    kept = pos.sale(path="/v1/offline_sales", taken_at="2026-06-02T10:00:00Z").json()

    correct_the_clock()
    recover(minutes=1)

    assert (pos.read(kept)["state"], failed_checks()) == ("captured", set())


def test_a_checkout_that_nobody_pays_frees_its_reader(register, recover, correct_the_clock):
    checkout = register.rung_up()

    correct_the_clock()
    for minutes in (4, 1):
        recover(minutes=minutes)

    assert (register.read(checkout)["state"], failed_checks()) == ("expired", set())


def test_times_that_a_right_clock_has_set_are_left_alone(register, script, clock):
    script.will(Unknown("timeout"))
    register.checkout()
    before = list(Payment.objects.values()), list(Attempt.objects.values())

    clock_jumps.bring_back(now=clock.now() - timedelta(minutes=1))

    assert (list(Payment.objects.values()), list(Attempt.objects.values())) == before


def test_a_stored_webhook_is_handled(register, script, clock, correct_the_clock):
    script.tell(ReaderChanged(reader="reader1"))
    InboundEvent.objects.update(handled_at=None, due_at=clock.now())

    correct_the_clock()
    work_the_inbox(clock)

    assert InboundEvent.objects.get().handled_at


def test_a_jobs_lease_is_not_waited_for(banks, clock, correct_the_clock):
    Inbox.objects.create(acquirer_id="harbor", due_at=clock.now())

    def is_claimed():
        return Inbox.work_on_next(lambda *_: None, clock.now())

    assert (is_claimed(), is_claimed()) == (True, False)
    correct_the_clock()
    assert (is_claimed(), is_claimed()) == (True, False)


def test_a_jobs_next_poll_is_not_waited_for(banks, clock, correct_the_clock):
    Inbox.objects.create(acquirer_id="harbor", due_at=clock.now() + timedelta(minutes=10))

    correct_the_clock()

    assert Inbox.work_on_next(lambda *_: None, clock.now())
