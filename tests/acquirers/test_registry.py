import pytest

from acquirers import registry
from acquirers.models import Acquirer
from tests.support.factories import StoreFactory
from tests.support.point_of_sale import PointOfSale

MODULE = """
from acquirers.protocol import Approved, Connector

class MyBank(Connector):
    traits = {"bars_cancelled_keys": True}

    def send(self, call, *, deadline):
        return Approved(provider_ref="mine", amount=call.amount)

    def find_fault(self, *, deadline):
        return None
"""


@pytest.fixture
def another_package(tmp_path, monkeypatch):
    (tmp_path / "till_my_bank.py").write_text(MODULE)
    (info := tmp_path / "till_my_bank-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: till-my-bank\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[till.connectors]\nmy_bank = till_my_bank:MyBank\n")
    monkeypatch.syspath_prepend(tmp_path)
    registry._all.cache_clear()
    yield
    registry._all.cache_clear()


def test_another_package_can_add_a_connector(another_package):
    acquirer = Acquirer(id="mine", name="Mine", connector="my_bank")
    acquirer.full_clean()
    acquirer.save()
    pos = PointOfSale(StoreFactory(with_route__primary_id="mine"))

    assert pos.read(pos.held())["attempts"][0]["provider_ref"] == "mine"
    assert acquirer.bars_cancelled_keys
