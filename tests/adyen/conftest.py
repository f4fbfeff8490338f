import pytest

from tests.support import adyen


@pytest.fixture
def stand_in():
    with adyen.StandIn.running() as server:
        yield server


@pytest.fixture
def connector(stand_in):
    return adyen.connector(stand_in.url)


@pytest.fixture
def send(connector):
    return lambda call: connector.send(call, deadline=adyen.DEADLINE)
