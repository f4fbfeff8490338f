from typing import get_args

import pytest
from stripe.terminal import Reader

from acquirers.capabilities.readers import Device
from acquirers.connectors.stripe.readers import NEEDS_AN_APP
from acquirers.protocol import TryLater
from core.refusals import Refusal


def test_only_the_readers_that_a_server_can_drive_are_listed(fake, connector):
    asleep = fake.add_reader("bbpos_wisepos_e", label="Patio", status="offline")
    mobile = fake.add_reader("stripe_m2", status=None)

    assert connector.readers.devices() == [
        Device(reference=asleep["id"], label="Patio", is_online=False),
        Device(reference=fake.reader["id"], label="Counter", is_online=True),
    ]
    assert connector.readers.device(mobile["id"]) is None
    assert set(NEEDS_AN_APP) < set(get_args(get_args(Reader.__annotations__["device_type"])[0]))


def test_a_reader_is_missing_only_if_stripe_says_so(fake, connector):
    fake.readers["tmr_gone"] = {"object": "terminal.reader", "id": "tmr_gone", "deleted": True}
    for reference in ("tmr_gone", "tmr_never", "", "../locations"):
        assert connector.readers.device(reference) is None

    fake.fail_next(fake.reader["id"], 500)
    with pytest.raises(TryLater):
        connector.readers.device(fake.reader["id"])
    assert connector.readers.device(fake.reader["id"]).is_online


@pytest.mark.parametrize(("options", "location"), [({}, "tml_1"), ({"location": "tml_9"}, "tml_9")])
def test_a_reader_is_registered_to_the_named_location_or_else_the_only_one(
    fake, connector, options, location
):
    fake.acquirer.options = options

    device = connector.readers.register(" simulated-wpe ", label="Bar")

    assert (device.label, fake.readers[device.reference]["location"]) == ("Bar", location)


@pytest.mark.parametrize(
    ("locations", "code", "cause"),
    [
        (0, "simulated-wpe", "no Terminal location"),
        (2, "simulated-wpe", "several Terminal locations"),
        (1, "stale-code", "code has expired"),
    ],
)
def test_a_refused_registration_names_its_cause(fake, connector, locations, code, cause):
    fake.locations *= locations

    with pytest.raises(Refusal, match=cause):
        connector.readers.register(code, label="Bar")
    assert len(fake.readers) == 1


def test_no_tap_is_simulated_on_a_real_reader(fake, connector):
    assert not connector.readers.simulate_tap(fake.reader["id"], tip=0)
    assert [line for line, _, _ in fake.requests if line.startswith("POST")] == []
