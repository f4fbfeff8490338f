from dataclasses import replace
from datetime import timedelta
from unittest.mock import Mock, patch

import pytest
from django.core import mail

from acquirers.capabilities.disputes import Notice
from acquirers.connectors.http_disputes import HttpDesk
from core.db.sql import execute
from disputes import cases, correspondence
from disputes.models import ChargebackRate, Dispute
from disputes.review import rates
from merchants.access.keys import issue_key
from merchants.models import Merchant
from payments.models import Payment
from tests.support.books import assert_refused, balances, events, failed_checks, open_exceptions
from tests.support.factories import StoreFactory, member
from tests.support.point_of_sale import Caller, PointOfSale, ok, problem
from worklist.models import Alert

SETTLED = {"acquirer_receivable": 1000, "merchant_payable": -950, "fee_revenue": -50}
CHARGED_BACK = {"merchant_payable": 50, "fee_revenue": -50}
LOST = {"merchant_payable": 1550, "fee_revenue": -1550}


@pytest.fixture(autouse=True)
def the_audit_holds(database):
    yield
    assert not failed_checks()


@pytest.fixture
def owner(store):
    return Caller(issue_key(store))


@pytest.fixture
def dispute(pos, night, owner):
    """The sandbox's own chargeback of a settled sale."""
    member(pos.store, email="owner@shop.example")
    pos.sold(1000, "tok_chargeback")
    night.passes()
    night.funds()
    [found] = ok(owner.get(f"/v1/merchants/{pos.store.id}/disputes"))["results"]
    return found


@pytest.fixture
def notify(pos, night, clock):
    """Notices of one case, as the test writes them."""
    payment_id = pos.sold(1000)["payment_id"]
    night.passes()
    first = Notice(
        case="D1",
        sequence=1,
        payment_id=payment_id,
        kind="chargeback",
        status="open",
        amount=1000,
        currency="USD",
        reason_code="13.1",
        respond_by=clock.now() + timedelta(days=10),
    )

    def send(sequence, **changes):
        notice = replace(first, sequence=sequence, **changes)
        cases.take_notice(notice, Payment.objects.get(pk=payment_id), now=clock.now())
        return Dispute.objects.get().state

    return send


def answer(owner, dispute, how, **body):
    return owner.post(f"/v1/disputes/{dispute['dispute_id']}/{how}", **body)


def test_a_chargeback_debits_the_store_once_and_it_is_told(dispute, pos, night):
    assert (dispute["state"], dispute["reason_code"]) == ("open", "10.4")
    assert problem(pos.refund(dispute, 1)) == (422, "amount_too_large")
    night.funds()

    assert (balances(), pos.read(dispute)["amount_disputed"]) == (CHARGED_BACK, 1000)
    assert events().count("dispute.opened") == 1
    [email] = mail.outbox
    assert (email.subject, email.to) == (
        "Chargeback of $10.00: needs an answer",
        ["owner@shop.example"],
    )


def test_evidence_reaches_the_bank_and_a_win_returns_the_money(dispute, owner, pos, night):
    states = [
        ok(answer(owner, dispute, "evidence", text="Signed slip."))["state"] for _ in range(2)
    ]
    assert states == ["under_review"] * 2
    assert problem(answer(owner, dispute, "accept")) == (409, "invalid_state")

    night.funds()

    assert (Dispute.objects.get().state, balances()) == ("won", SETTLED)
    assert pos.refund(dispute, 1000).status_code == 201


def test_accepting_loses_the_case_and_adds_the_fee_once(dispute, owner, night):
    for _ in range(2):
        assert ok(answer(owner, dispute, "accept"))["fee"] == 1500
        night.funds()

    assert (balances(), events().count("dispute.lost")) == (LOST, 1)
    assert Dispute.objects.get().answer_sent_at


def test_a_missed_deadline_closes_the_case(dispute, owner, night):
    night.clock.advance(days=22)
    assert problem(answer(owner, dispute, "evidence", text="Late.")) == (409, "invalid_state")

    night.funds()

    assert (Dispute.objects.get().answer, balances()) == ("missed", LOST)


def test_only_the_stores_own_api_key_may_answer(dispute, pos):
    rival = Caller(issue_key(StoreFactory()))

    assert problem(answer(rival, dispute, "accept")) == (404, "not_found")
    assert problem(answer(pos, dispute, "accept")) == (403, "forbidden")


def test_arbitration_overturns_either_outcome(notify):
    books = [
        (notify(n, status=status), balances()) for n, status in enumerate(["won", "lost", "won"], 1)
    ]

    assert books == [("won", SETTLED), ("lost", LOST), ("won", SETTLED)]


def test_a_notice_that_is_repeated_or_overtaken_changes_nothing(notify):
    assert [notify(2, status="lost"), notify(1), notify(2, status="lost")] == ["lost"] * 3
    assert (balances(), events().count("dispute.lost")) == (LOST, 1)


def test_a_retrieval_request_moves_no_money_unless_it_becomes_a_chargeback(notify, night):
    assert notify(1, kind="retrieval") == "open"
    night.clock.advance(days=11)
    night.funds()
    assert (Dispute.objects.get().state, balances()) == ("closed", SETTLED)

    assert notify(2, respond_by=night.clock.now() + timedelta(days=5)) == "open"
    assert balances() == CHARGED_BACK


def test_a_part_chargeback_leaves_the_rest_refundable(notify, pos):
    notify(1, amount=600)
    payment = {"payment_id": Payment.objects.get().id}

    assert [pos.refund(payment, amount).status_code for amount in (401, 400)] == [422, 201]
    assert_refused(
        "INSERT INTO payments_refund (id, merchant_id, payment_id, state, currency, amount, tip,"
        " created_at) SELECT 'r', merchant_id, id, 'pending', currency, 1, 0, now()"
        " FROM payments_payment",
        "refunds exceed",
    )


def test_a_delayed_copy_of_a_refused_refund_is_refused_although_the_dispute_is_won(
    notify, pos, banks, clock
):
    sold = {"payment_id": Payment.objects.get().id}
    notify(1)
    for key in ("copied", "corrected"):
        assert problem(pos.refund(sold, 400, key=key)) == (422, "amount_too_large")
    notify(2, status="won")

    assert problem(pos.refund(sold, 400, key="copied")) == (409, "invalid_state")
    assert "refunded" not in banks.books()

    ok(pos.refund(sold, 100, key="corrected"), 201)
    clock.advance(minutes=21)
    ok(pos.refund(sold, 400, key="copied"), 201)
    assert banks.books()["refunded"] == 500


def test_a_notice_that_cannot_be_used_is_put_before_a_person_once(store, night):
    with patch.object(HttpDesk, "waiting_notices", return_value={"n1": None}):
        night.funds()

    assert open_exceptions() == [("unknown_dispute", "harbor"), ("unknown_dispute", "summit")]


@pytest.mark.parametrize(("threshold", "alerts"), [(2500, 1), (2501, 0)])
def test_the_monthly_rate_is_tracked_and_alerts_at_the_threshold(
    notify, pos, clock, threshold, alerts
):
    Merchant.objects.update(chargeback_alert_basis_points=threshold)
    for _ in range(3):
        pos.sold()
    notify(1)

    rates.watch(now=clock.now())

    assert str(ChargebackRate.objects.get()) == "1 in 4 sales in June 2026"
    assert Alert.objects.filter(kind="chargeback_rate").count() == alerts


def test_more_time_keeps_the_stores_answer_and_a_reopened_case_debits_again(notify, owner, clock):
    notify(1)
    answer(owner, {"dispute_id": Dispute.objects.get().id}, "evidence", text="Signed slip.")
    later = {"respond_by": clock.now() + timedelta(days=20)}

    states = [notify(2, **later), notify(3, status="won", **later), notify(4, **later)]

    assert (states, balances()) == (["under_review", "won", "open"], CHARGED_BACK)


def test_a_chargeback_a_little_above_its_sale_is_booked_like_any_other(notify):
    notify(1, amount=1100)

    assert (Dispute.objects.get().amount_debited, open_exceptions()) == (1100, [])


@pytest.mark.parametrize(
    "fault", [{"respond_by": "9999-12-31T23:59:59-12:00"}, {"currency": "DOLLARS"}]
)
def test_a_notice_that_cannot_be_stored_is_unreadable(fault):
    sound = {"case": "D1", "sequence": 1, "payment_id": "pay_1", "kind": "chargeback"}
    sound |= {"status": "open", "amount": 1, "currency": "USD", "reason_code": "10.4"}
    sound["respond_by"] = "2026-07-01T00:00:00Z"

    with patch.object(HttpDesk, "_ask", return_value={"notices": {"a": sound, "b": sound | fault}}):
        notices = HttpDesk(None).waiting_notices()

    assert (notices["a"].case, notices["b"]) == ("D1", None)


def test_an_answer_that_the_bank_refuses_is_not_sent_again(dispute, owner, night):
    ok(answer(owner, dispute, "evidence", text="Signed slip."))

    with patch(
        "acquirers.connectors.http_disputes.http_request", return_value=Mock(status=413)
    ) as sent:
        night.funds()

    assert [call.args[1] for call in sent.call_args_list].count("PUT") == 1
    assert Dispute.objects.values_list("state", "answer_refusal").get() == (
        "open",
        "It is too large.",
    )


def test_a_store_that_fails_holds_up_no_other_stores_notice(pos, night):
    broken = PointOfSale(StoreFactory())
    for each in (broken, pos):
        each.sold(1000, "tok_chargeback")
    night.passes()
    execute("UPDATE merchants_merchant SET time_zone = 'Nowhere' WHERE id = %s", [broken.store.pk])

    correspondence.collect_next_notices(now=night.clock.now())
    correspondence.collect_next_notices(now=night.clock.now())

    assert Dispute.objects.get().merchant_id == pos.store.pk
    assert "Nowhere" in Alert.objects.get(cleared_at=None).detail
    execute("UPDATE merchants_merchant SET time_zone = 'UTC' WHERE id = %s", [broken.store.pk])
    night.clock.advance(hours=1)
    night.funds()
    assert (Dispute.objects.count(), Alert.objects.filter(cleared_at=None).count()) == (2, 0)
