import pytest
from django.db import connection

from acquirers.connectors.http import HttpConnector
from tests.support.books import balances, events, failed_checks
from tests.support.factories import StoreFactory
from tests.support.faults import at
from tests.support.point_of_sale import PointOfSale, calls, ok, problem


@pytest.fixture
def summit_pos(store):
    return PointOfSale(StoreFactory(with_route__primary_id="summit"))


def test_a_latte_with_a_tip_is_posted_to_the_cent(pos, banks):
    payment = ok(pos.capture(pos.held(475), amount=575))

    assert (payment["amount_captured"], payment["tip"], payment["fee"]) == (575, 100, 42)
    assert (payment["state"], payment["business_date"]) == ("captured", "2026-06-02")
    assert balances() == {"acquirer_clearing": 575, "merchant_payable": -533, "fee_revenue": -42}
    assert banks.books() == {"captured": 575}
    assert events() == ["payment.authorized", "payment.captured"]


@pytest.mark.parametrize(
    ("funding", "fees"),
    [("platform", {"fee_revenue": -42, "tax_payable": -8}), ("direct", {"fees_withheld": -50})],
)
def test_the_fee_and_its_tax_go_where_the_funding_says(store, funding, fees):
    PointOfSale(StoreFactory(funding=funding, with_fees__tax_basis_points=1900)).sold(475, tip=100)

    assert balances() == {"acquirer_clearing": 575, "merchant_payable": -525, **fees}
    assert not failed_checks()


@pytest.mark.parametrize(
    ("body", "total", "tip"),
    [
        ({}, 475, 0),
        ({"tip": 100}, 575, 100),
        ({"amount": 400}, 400, 0),
        ({"amount": 450, "tip": 50}, 450, 50),
    ],
)
def test_amount_and_tip_each_default_from_the_other(pos, body, total, tip):
    payment = ok(pos.capture(pos.held(475), **body))

    assert (payment["amount_captured"], payment["tip"]) == (total, tip)
    assert not failed_checks()


@pytest.mark.parametrize(("tip", "types"), [(95, []), (96, [("increment", "success")])])
def test_only_a_tip_above_the_tolerance_needs_an_increment(summit_pos, banks, tip, types):
    payment = summit_pos.read(summit_pos.sold(475, tip=tip))

    assert calls(payment) == [("authorize", "success"), *types, ("capture", "success")]
    assert payment["amount_authorized"] == (475 + tip if types else 475)
    assert banks.books() == {"captured": 475 + tip}
    assert not failed_checks()


def test_after_a_declined_increment_the_hold_can_still_be_captured(summit_pos):
    held = summit_pos.held(475, "tok_no_increment")

    assert problem(summit_pos.capture(held, tip=100)) == (402, "card_declined")
    assert ok(summit_pos.capture(held))["amount_captured"] == 475


@pytest.mark.parametrize(("base", "limit"), [(475, 5000), (20_000, 10_000)])
def test_a_tip_above_the_limit_is_a_typing_slip(pos, base, limit):
    held = pos.held(base)

    assert problem(pos.capture(held, tip=limit + 1)) == (422, "amount_too_large")
    assert ok(pos.capture(held, tip=limit))["tip"] == limit


def test_more_than_the_base_cannot_pass_as_the_sale(pos):
    assert problem(pos.capture(pos.held(475), amount=600, tip=0)) == (422, "amount_too_large")


def test_a_lost_capture_is_resumed_and_happens_once(pos, banks):
    held = pos.held(475, "tok_lost_capture")
    assert problem(pos.capture(held, key="k")) == (504, "outcome_unknown")
    assert problem(pos.capture(held)) == (409, "request_in_progress")
    assert problem(pos.cancel(held)) == (409, "request_in_progress")

    assert ok(pos.capture(held, key="k"))["state"] == "captured"
    assert banks.books("tok_lost_capture") == {"captured": 475}


def test_already_captured_means_captured_once_and_nothing_is_refunded(pos, banks):
    held = pos.held(475)
    sent = []

    def forgetful_bank(connector, call, *, deadline, send=HttpConnector.send):
        sent.append(send(connector, type(call)(**vars(call) | {"key": "old"}), deadline=deadline))
        return send(connector, call, deadline=deadline)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(HttpConnector, "send", forgetful_bank)
        assert ok(pos.capture(held))["state"] == "captured"
    assert len(sent) == 1
    assert banks.books() == {"captured": 475}


def test_a_payment_is_captured_only_once_and_never_after_a_cancel(pos):
    cancelled = ok(pos.cancel(pos.held()))

    assert problem(pos.capture(pos.sold())) == (409, "invalid_state")
    assert problem(pos.capture(cancelled)) == (409, "invalid_state")


def test_no_connection_is_held_while_the_bank_is_called(pos):
    held = []
    with at(HttpConnector, "send", before=lambda: held.append(connection.connection)):
        pos.held()

    assert held == [None]
