"""An acquirer's webhook is verified and stored before it is acknowledged, and never lost."""

import pytest

from acquirers.capabilities.events import ReaderChanged
from acquirers.protocol import TryLater
from inbox import handlers
from inbox.models import InboundEvent
from operations import retention
from tests.support.books import open_exceptions
from tests.support.faults import crashing
from tests.support.point_of_sale import problem
from tests.support.scripted import tapped, work_the_inbox

CHANGED = ReaderChanged(reader="reader1")


def test_only_a_verified_event_at_its_acquirers_address_is_stored(register, script):
    assert problem(script.post({"number": 0}, signature="wrong")) == (400, "invalid_request")
    for path in ("/scripted/other/events", "/stripe/bank/events"):
        assert problem(script.post({"number": 0}, path=path)) == (404, "not_found")
    assert not InboundEvent.objects.exists()


def test_an_event_that_comes_twice_is_handled_once(register, script):
    register.rung_up()

    script.tell(CHANGED, times=3)

    assert InboundEvent.objects.get().handled_at
    assert script.asked == ["authorize", "inquiry"]


def test_a_worker_handles_an_event_whose_request_died(register, script, clock):
    payment = register.rung_up()
    with crashing(handlers, "handle", "before"):
        script.tell(CHANGED)
    script.will(tapped())

    work_the_inbox(clock, seconds=6)

    assert register.read(payment)["state"] == "authorized"


@pytest.mark.parametrize("error", [TryLater("Not yet."), KeyError("a fault")])
def test_an_event_that_keeps_failing_is_kept_and_goes_to_a_person(
    register, script, clock, monkeypatch, error
):
    def fail(document):
        raise error

    with monkeypatch.context() as patch:
        patch.setattr(script, "read", fail)
        script.tell(CHANGED)
        work_the_inbox(clock, days=40)
        retention.prune_inbox(now=clock.now())
    assert open_exceptions() == [("event_unhandled", InboundEvent.objects.get().id)]

    work_the_inbox(clock, hours=1)
    retention.prune_inbox(now=clock.now())
    assert not open_exceptions()
    assert not InboundEvent.objects.exists()
