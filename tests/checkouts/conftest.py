import pytest

from acquirers import registry
from tests.support.scripted import Register, Script, connector_of


@pytest.fixture
def script(monkeypatch):
    script = Script()
    scripted = connector_of(script)
    monkeypatch.setattr(registry, "connector_class", lambda name: scripted)
    return script


@pytest.fixture
def register(script, clock):
    return Register()
