"""Nothing waits for a time that was stored while Till's clock was fast."""

from datetime import timedelta

import pytest

from acquirers.events import ReaderChanged
from acquirers.http import HttpConnector
from acquirers.protocol import Unknown
from inbox.models import InboundEvent
from payments import clock_jumps
from payments.models import Attempt, Payment
from settlement.models import Inbox
from tests.support.books import failed_checks
from tests.support.scripted import work_the_inbox


@pytest.fixture
def correct_the_clock(clock):
    def correct():
        clock.advance(hours=-5)
        clock_jumps.bring_back(now=clock.now())

    return correct


def test_a_capture_that_died_holding_its_lease_is_finished_after_the_longest_delay(
    reader, monkeypatch, recover, correct_the_clock
):
    def die(*_, **__):
        raise KeyboardInterrupt

    held = reader.held()
    with monkeypatch.context() as patch:
        patch.setattr(HttpConnector, "send", die)
        with pytest.raises(KeyboardInterrupt):
            reader.capture(held)

    correct_the_clock()
    recover(minutes=4)
    assert reader.read(held)["state"] == "authorized"
    recover(minutes=2)

    assert (reader.read(held)["state"], failed_checks()) == ("captured", set())


def test_an_unanswered_hold_is_released(reader, wire, banks, recover, correct_the_clock):
    wire.script("reply lost")
    lost = reader.hold().json()

    correct_the_clock()
    recover(minutes=3)

    assert (reader.read(lost)["state"], banks.books(), failed_checks()) == ("cancelled", {}, set())


def test_an_offline_sale_that_never_left_is_forwarded(reader, wire, recover, correct_the_clock):
    wire.script("refused")
    kept = reader.sale(path="/v1/offline_sales", taken_at="2026-06-02T10:00:00Z").json()

    correct_the_clock()
    recover(minutes=1)

    assert (reader.read(kept)["state"], failed_checks()) == ("captured", set())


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
