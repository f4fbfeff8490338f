"""An acquirer whose account of readers is a dictionary that a test can change, or break."""

from django.db import connection

from acquirers import registry
from acquirers.capabilities.readers import Device, Readers
from acquirers.models import Acquirer
from acquirers.protocol import Connector, NotSent
from core.refusals import Refusal
from tests.support.factories import StoreFactory, TerminalFactory


class Account(Readers):
    registers_by_code = True

    def __init__(self, monkeypatch):
        self.listed, self.codes, self.fault, self.asked = {}, {"sepia-otter"}, None, 0
        self.held_a_connection = False
        account, known = self, registry.connector_class

        class Driver(Connector):
            readers = account

            def send(self, call, *, deadline):
                return NotSent("no_money_calls")

            def find_fault(self, *, deadline):
                return None

        monkeypatch.setattr(
            registry, "connector_class", lambda name: Driver if name == "lumen" else known(name)
        )
        self.acquirer = Acquirer.objects.create(id="lumen", name="Lumen", connector="lumen")

    def add(self, reference, label="", *, is_online=True):
        self.listed[reference] = Device(reference=reference, label=label, is_online=is_online)
        return self.listed[reference]

    def terminal(self, **store):
        """At a new store that is routed here."""
        return TerminalFactory(merchant=StoreFactory(with_route__primary_id="lumen", **store))

    def devices(self):
        self._answer()
        return list(self.listed.values())

    def device(self, reference):
        self._answer()
        return self.listed.get(reference)

    def register(self, code, *, label):
        self._answer()
        if code not in self.codes:
            raise Refusal("That code is wrong, or has been used.")
        self.codes.remove(code)
        return self.add(f"rdr_{len(self.listed) + 1}", label)

    def _answer(self):
        self.asked += 1
        self.held_a_connection |= connection.connection is not None
        if self.fault:
            raise self.fault
