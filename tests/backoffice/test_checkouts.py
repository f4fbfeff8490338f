"""A checkout on a reader of the sandbox, as staff and the store's owner see it."""

import re

import pytest
from django.test import Client
from django.utils.html import strip_tags

from merchants.access.keys import issue_key
from payments.models import BlockedToken
from tests.backoffice.test_pages import buttons
from tests.backoffice.test_work import act, staff
from tests.support.factories import StoreFactory, member
from tests.support.point_of_sale import Caller, PointOfSale, ok, problem


class Counter(PointOfSale):
    def __init__(self, banks, protocol):
        super().__init__(StoreFactory(with_route__primary_id=banks.add_acquirer(protocol).id))
        self.clerk, self.owner = staff("Support"), Client()
        self.owner.force_login(member(self.store))
        reader_id = banks.add_reader(self.store.id, protocol, currency="USD")
        ok(self.set_up("pair", reader_id=reader_id))

    def set_up(self, action, **body):
        path = f"/v1/terminals/{self.terminal.id}/reader/{action}"
        return Caller(issue_key(self.store)).post(path, **body)

    def ring_up(self):
        return self.post("/v1/checkouts", amount=475, currency="USD", ask_for_tip=True)

    def story(self, payment):
        return self.clerk.get(f"/admin/payments/payment/{payment['payment_id']}/change/")

    def both_say(self, payment, words):
        pages = self.story(payment), self.owner.get(f"/portal/payments/{payment['payment_id']}/")
        return all(words in strip_tags(page.text) for page in pages)


@pytest.fixture(params=["stripe", "adyen"])
def counter(request, banks, clock):
    return Counter(banks, request.param)


@pytest.mark.sweep
def test_a_checkout_is_shown_waiting_then_held_with_its_tip_then_paid(counter, banks, recover):
    checkout = ok(counter.ring_up(), 202)
    assert counter.both_say(checkout, "Waiting for the customer")
    assert counter.both_say(checkout, "The reader is asking for a card and a tip")
    assert buttons(counter.story(checkout)) == ["cancel_checkout", "check_with_bank"]

    banks.tap(counter.store.id, tip=100)
    recover(seconds=30)
    assert counter.both_say(checkout, "$1.00, chosen on the reader. It is part of the hold.")
    assert "On hold, with a tip of $1.00" in counter.story(checkout).text
    assert "plus $1.00 tip" in counter.owner.get("/portal/payments/").text

    ok(counter.capture(checkout, tip=50))
    assert counter.both_say(checkout, "$0.50; the customer chose $1.00 on the reader")


def test_staff_cancel_a_checkout_and_the_reader_stops_asking(counter, banks, recover):
    checkout = ok(counter.ring_up(), 202)

    act(counter.clerk, "cancel_checkout", checkout)
    recover(seconds=30)

    assert counter.read(checkout)["state"] == "cancelled"
    assert counter.both_say(checkout, "The register or staff cancelled it")
    assert not banks.tap(counter.store.id)


def test_a_checkout_that_nobody_pays_says_so(counter, recover):
    checkout = ok(counter.ring_up(), 202)

    recover(minutes=4)  # Till asks once more before it gives up.
    recover(seconds=10)

    assert counter.both_say(checkout, "The customer did not pay in time")


def test_a_waiting_customer_is_no_unanswered_call_and_has_no_card_to_block(counter):
    checkout = ok(counter.ring_up(), 202)

    board = counter.clerk.get("/admin/").context["figures"]
    [unanswered] = [each for each in board if each.title == "Unanswered calls"]
    pending = counter.clerk.get("/admin/payments/payment/", {"state__exact": "pending"})

    assert (unanswered.number, counter.clerk.get(unanswered.url).status_code) == (0, 200)
    assert re.findall(r"/(pay_\w+)/", pending.text) == [checkout["payment_id"]]
    assert "has not said which card" in act(counter.clerk, "block_card", checkout)
    assert not BlockedToken.objects.exists()


def test_a_checkout_in_progress_outlasts_its_readers_unpairing(counter, banks, recover):
    checkout = ok(counter.ring_up(), 202)

    counter.set_up("unpair")
    banks.tap(counter.store.id)
    recover(seconds=30)

    assert ok(counter.capture(checkout))["amount_captured"] == 475
    assert problem(counter.ring_up()) == (409, "reader_not_paired")


def test_a_reader_that_goes_offline_is_shown_so(counter, banks):
    def seen():
        portal = counter.owner.get("/portal/terminals/?live").text
        api = ok(counter.get(f"/v1/terminals/{counter.terminal.id}/reader"))
        return re.findall(">(Online|Offline)<", portal), api["is_online"]

    assert seen() == (["Online"], True)
    banks.change_reader(counter.store.id, is_offline=True)
    assert seen() == (["Offline"], False)
