"""What every connector must do, seen from a reader's side and from its bank's own books."""

import logging
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from django.core.management import CommandError, call_command

from acquirers.models import Acquirer
from core.db.sql import execute
from stack.ports import free_port
from tests.support import stripe
from tests.support.books import failed_checks
from tests.support.factories import StoreFactory
from tests.support.point_of_sale import PointOfSale, ok, problem

UNKNOWN = (504, "outcome_unknown")


@pytest.fixture(params=["harbor", "summit", "stripe"])
def bank(request, banks, clock):
    with ExitStack() as cleanup:
        if request.param == "stripe":
            fake = cleanup.enter_context(stripe.running())
            cards = {"good": fake.good_token(), "bad": fake.declined_token()}
            yield SimpleNamespace(id="stripe", books=fake.books, **cards)
        else:
            cards = {"good": "tok_visa", "bad": "tok_declined"}
            yield SimpleNamespace(id=request.param, books=banks.books, **cards)
        assert not failed_checks()


@pytest.fixture
def pos(bank):
    return PointOfSale(StoreFactory(with_route__primary_id=bank.id))


def unplug(bank):
    acquirer, port = Acquirer.objects.get(pk=bank.id), free_port()
    acquirer.url = f"http://127.0.0.1:{port}"
    if "port" in acquirer.options:
        acquirer.options["port"] = port
    acquirer.save()


@pytest.mark.parametrize("tip", [0, 100, 900])
def test_a_hold_is_captured_with_its_tip_and_refunded_in_parts(pos, bank, tip):
    held = pos.held(1000, bank.good)
    assert bank.books() == {"open_holds": 1}
    assert (held["card"]["brand"], len(held["card"]["last4"])) == ("visa", 4)

    ok(pos.capture(held, tip=tip))
    for amount in (300, 200):
        ok(pos.refund(held, amount), 201)

    assert bank.books() == {"captured": 1000 + tip, "refunded": 500}


def test_a_cancel_gives_the_hold_back(pos, bank):
    assert ok(pos.cancel(pos.held(1000, bank.good)))["state"] == "cancelled"
    assert bank.books() == {}


def test_a_decline_has_one_of_tills_codes_and_holds_nothing(pos, bank):
    assert ok(pos.hold(1000, bank.bad), 402)["decline_code"] == "insufficient_funds"
    assert bank.books(bank.bad) == {}


@pytest.mark.parametrize("fate", ["reply lost", "delayed"])
def test_each_call_acts_once_although_it_goes_unanswered_and_is_repeated(pos, bank, wire, fate):
    def twice(request):
        wire.script(fate)
        assert problem(request()) == UNKNOWN
        response = request()
        wire.deliver_delayed()
        return response

    held = ok(twice(lambda: pos.hold(1000, bank.good, key="h")), 201)
    ok(twice(lambda: pos.raise_hold(held, 2000, key="i")))
    ok(twice(lambda: pos.capture(held, key="c")))
    ok(twice(lambda: pos.refund(held, 300, key="r")), 201)

    assert bank.books() == {"captured": 2000, "refunded": 300}


@pytest.mark.parametrize("fate", ["reply lost", "delayed"])
def test_an_unanswered_hold_that_its_reader_abandons_holds_nothing(pos, bank, wire, recover, fate):
    wire.script(fate)
    assert problem(pos.hold(1000, bank.good)) == UNKNOWN

    recover(minutes=3)
    wire.deliver_delayed()

    assert bank.books() == {}


def test_a_bank_that_cannot_be_reached_was_sent_nothing(pos, bank):
    unplug(bank)

    assert problem(pos.hold(1000, bank.good)) == (503, "acquirer_unavailable")


def test_check_acquirer_moves_no_money_and_names_a_fault(bank):
    assert "No money moved" in call_command("check_acquirer", bank.id)
    assert bank.books() == {}

    unplug(bank)
    with pytest.raises(CommandError, match="is not ready"):
        call_command("check_acquirer", bank.id)


def test_credentials_are_in_no_log_and_not_stored_in_clear(pos, bank, caplog):
    caplog.set_level(logging.INFO)
    acquirer = Acquirer.objects.get(pk=bank.id)
    pos.sold(1000, bank.good), pos.hold(1000, bank.bad)
    unplug(bank)
    pos.hold(1000, bank.good)

    seen = caplog.text + str(execute("SELECT * FROM acquirers_acquirer, payments_attempt"))
    secrets = [acquirer.secret, acquirer.webhook_secret, *acquirer.tls_identity.splitlines()[1:2]]
    assert [each for each in secrets if each and each in seen] == []
