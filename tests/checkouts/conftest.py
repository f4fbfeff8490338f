import pytest

from payments.lookup import long_polls
from tests.support.books import failed_checks
from tests.support.shops import Shop


@pytest.fixture
def no_webhook_comes_in_time(monkeypatch, database):
    monkeypatch.setattr(long_polls.CALLS, "wait", lambda *_: False)
    yield
    assert not failed_checks()


@pytest.fixture
def adyen(banks, clock):
    return Shop("adyen", banks, clock)


@pytest.fixture
def stripe(banks, clock):
    return Shop("stripe", banks, clock)
