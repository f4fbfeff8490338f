"""A customer who has a refund and a chargeback of the same money is noticed, in any order."""

import pytest

from disputes.models import Dispute
from payments.models import Refund
from tests.support.books import events, failed_checks, open_exceptions
from tests.support.factories import member
from tests.support.payouts import fail
from tests.support.point_of_sale import ok, problem
from worklist.models import WorkException


@pytest.fixture(autouse=True)
def the_audit_holds(database):
    yield
    assert not failed_checks()


@pytest.fixture
def visit(night):
    def an_hour_later():
        night.clock.advance(hours=1)
        night.funds()
        return [kind for kind, _ in open_exceptions()]

    return an_hour_later


@pytest.mark.sweep
@pytest.mark.parametrize(
    "order", ["answer chargeback", "chargeback answer", "chargeback visit answer"]
)
def test_a_refund_and_a_chargeback_in_any_order_raise_one_exception_with_the_refund_as_evidence(
    payer, pos, recover, visit, client, mailoutbox, order
):
    owner = member(pos.store, email="owner@example.com")
    sold = pos.sold(1000, "tok_lost_refund")
    assert pos.refund(sold, 400).status_code == 504

    for step in order.split():
        if step == "answer":
            recover(hours=1)
        elif step == "chargeback":
            payer.charge_back(sold, 1000)
        else:
            assert visit() == []

    assert [visit(), visit()] == [["chargeback_excessive"]] * 2
    dispute, reference = Dispute.objects.get(), Refund.objects.get().provider_ref
    assert f"$4.00 on 2026-06-02, reference {reference}" in dispute.suggested_evidence
    assert dispute.suggested_evidence in WorkException.objects.get().detail
    assert dispute.suggested_evidence in mailoutbox[-1].body
    assert events().count("dispute.opened") == (1 if order.startswith("answer") else 2)
    client.force_login(owner)
    page = client.get(f"/portal/disputes/{dispute.id}/").text
    assert f"{dispute.suggested_evidence}</textarea>" in page


def test_a_refund_that_begins_after_the_chargeback_is_refused(payer, pos, visit):
    sold = pos.sold(1000)
    payer.charge_back(sold, 1000)

    assert (problem(pos.refund(sold, 1)), visit()) == ((422, "amount_too_large"), [])


def test_a_chargeback_of_only_what_was_not_refunded_is_no_double_credit(payer, pos, visit):
    sold = pos.sold(1000)
    ok(pos.refund(sold, 400), 201)

    payer.charge_back(sold, 600)

    assert (visit(), Dispute.objects.get().suggested_evidence) == ([], "")


@pytest.mark.parametrize("ending", ["won", "reduced", "refund failed"])
def test_the_exception_and_the_evidence_go_once_the_customer_has_the_money_only_once(
    payer, pos, visit, ending
):
    sold = pos.sold(1000)
    refund = ok(pos.refund(sold, 400), 201)
    payer.charge_back(sold, 1000)

    if ending == "won":
        payer.charge_back(sold, 1000, "won")
    elif ending == "reduced":
        payer.charge_back(sold, 600, "lost")
    else:
        fail(refund)

    assert "chargeback_excessive" not in visit()
    assert Dispute.objects.get().suggested_evidence == ""


@pytest.mark.parametrize("last", ["open", "lost"])
def test_a_double_credit_is_raised_again_when_a_win_is_overturned(payer, pos, visit, last):
    sold = pos.sold(1000)
    ok(pos.refund(sold, 1000), 201)
    seen = []

    for status in ("open", "won", last):
        payer.charge_back(sold, 1000, status)
        seen.append(visit())

    assert seen == [["chargeback_excessive"], [], ["chargeback_excessive"]]
