"""Once staff accept the payouts' word, a failure that they never carried no longer stands."""

import pytest

from settlement import resolving
from tests.support.books import balances, events
from tests.support.decisions import decided, raised, resolved, reverse
from tests.support.one_sale import kinds
from tests.support.payouts import fail, row
from tests.support.reader import ok, problem
from tests.support.roles import as_role

pytestmark = pytest.mark.usefixtures("the_audit_holds")


@pytest.fixture
def accept_later(payer, reader, clock):
    def accept():
        clock.advance(days=8)
        payer.pay(row("sale", reader.sold(2000), 2000))
        exception, decision = raised("adjustment_missing"), decided()
        with as_role("till_staff"):
            resolving.accept_amount(exception, decision)
        assert "acquirer_clearing" not in balances()

    return accept


@pytest.fixture
def failed_refund(payer, reader):
    sold = reader.sold(1000)
    refund = ok(reader.refund(sold, 400), 201)
    payer.pay(row("sale", sold, 1000), row("refund", refund, -400))
    fail(refund)
    return sold, refund


def test_a_refund_that_no_payout_gave_back_counts_as_given(reader, failed_refund, accept_later):
    sold, _ = failed_refund

    accept_later()

    assert (reader.read(sold)["amount_refunded"], kinds()) == (400, ["remade"])
    assert "payment.refund_remade" in events()
    assert problem(reader.refund(sold, 601)) == (422, "amount_too_large")


def test_a_sale_that_no_payout_took_back_can_be_refunded(payer, reader, accept_later):
    sold = reader.sold(1000)
    payer.pay(row("sale", sold, 1000))
    fail(sold)

    accept_later()

    assert reader.read(sold)["state"] == "settled"
    ok(reader.refund(sold, 1000), 201)


def test_it_fails_again_if_staff_reverse_their_decision(payer, reader, failed_refund, accept_later):
    sold, refund = failed_refund
    accept_later()

    reverse(resolved("adjustment_missing"))
    payer.pay(row("refund_failure", refund, 400))

    assert (reader.read(sold)["amount_refunded"], "acquirer_clearing" in balances()) == (0, False)


def test_it_fails_again_if_a_payout_carries_its_failure_after_all(
    payer, reader, failed_refund, accept_later
):
    sold, refund = failed_refund
    accept_later()

    payer.pay(row("refund_failure", refund, 400))
    accept_later()

    assert reader.read(sold)["amount_refunded"] == 0
