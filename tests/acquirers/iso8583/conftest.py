"""A store that trades with the sandbox's ISO 8583 host."""

from datetime import timedelta

import pytest

from acquirers.connectors.iso8583.dialect import Dialect
from tests.support.books import failed_checks
from tests.support.factories import StoreFactory


@pytest.fixture
def store(banks, clock):
    yield StoreFactory(with_route__primary_id="summit")
    assert not failed_checks()


@pytest.fixture
def sent(monkeypatch):
    """The messages that were put on the wire, network management aside."""
    seen, frame = [], Dialect.frame

    def record(dialect, message):
        if "3" in message:
            seen.append(message)
        return frame(dialect, message)

    monkeypatch.setattr(Dialect, "frame", record)
    return seen


@pytest.fixture
def impatient(settings):
    settings.BANK_DEADLINE = timedelta(seconds=0.6)
