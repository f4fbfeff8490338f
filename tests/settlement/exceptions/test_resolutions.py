"""Each way of resolving an exception, checked to the cent. A sale of 1000 has a fee of 50."""

import pytest

from core.refusals import Refusal
from settlement.exceptions import resolutions
from settlement.models import Line, WriteOff
from tests.support.books import assert_refused, balances, events, failed_checks, open_exceptions
from tests.support.decisions import clerk, decided, raised, write_off
from tests.support.point_of_sale import problem
from tests.support.results import bring, file_and_send, line, result

FEE = {"fee_revenue": -50}


@pytest.fixture(autouse=True)
def the_audit_holds(database):
    yield
    assert not failed_checks()


@pytest.fixture
def sold(pos):
    return pos.sold(1000)


def test_a_line_that_is_sent_again_settles_from_a_new_part_with_its_refund(pos, sold, clock):
    bring(result(file_and_send(clock).id, line(sold, 1000, "rejected")))
    refund, exception = pos.refund(sold, 300).json(), raised("rejected")

    resolutions.send_line_again(exception, decided())
    assert pos.read(sold)["state"] == "captured"
    with pytest.raises(Refusal, match="resolved already"):
        resolutions.send_line_again(exception, decided())
    bring(result(file_and_send(clock).id, line(sold, 1000), line(refund, 300)))

    assert sorted(Line.objects.values_list("status", flat=True)) == [
        "retired",
        "settled",
        "settled",
    ]
    assert balances() == {"acquirer_receivable": 700, "merchant_payable": -650, **FEE}
    assert open_exceptions() == []


@pytest.mark.parametrize("has_gone", [False, True])
def test_a_late_posting_stops_a_line_going_again_or_else_is_put_before_a_person(
    sold, clock, has_gone
):
    part = file_and_send(clock)
    bring(result(part.id))
    resolutions.send_line_again(raised("missing_theirs"), decided())
    if has_gone:
        file_and_send(clock)

    bring(result(part.id, line(sold, 1000), sequence=2))
    file_and_send(clock)

    assert open_exceptions() == [("extra_theirs", sold["payment_id"])] * has_gone
    assert Line.objects.count() == 1 + has_gone


def test_a_sale_and_its_refund_that_were_both_rejected_cost_the_operator_nothing(pos, sold, clock):
    refund = pos.refund(sold, 1000).json()
    part = file_and_send(clock)
    bring(result(part.id, line(refund, 1000, "rejected")))
    with pytest.raises(Refusal, match="sale first"):
        write_off("rejected")

    write_off("missing_theirs")

    assert (balances(), open_exceptions()) == ({"merchant_payable": 50, **FEE}, [])


def test_a_rejected_refund_can_be_sent_again(pos, sold, clock):
    refund = pos.refund(sold, 300).json()
    bring(result(file_and_send(clock).id, line(sold, 1000), line(refund, 300, "rejected")))

    resolutions.send_line_again(raised("rejected"), decided())
    bring(result(file_and_send(clock).id, line(refund, 300)))

    assert balances() == {"acquirer_receivable": 700, "merchant_payable": -650, **FEE}


@pytest.mark.parametrize(("posted", "owed"), [(900, -850), (1100, -1050)])
def test_accepting_the_banks_amount_gives_the_store_the_difference(pos, sold, clock, posted, owed):
    bring(result(file_and_send(clock).id, line(sold, posted)))
    with pytest.raises(Refusal, match="paid twice"):
        resolutions.send_line_again(raised("amount_mismatch"), decided())

    resolutions.accept_amount(raised("amount_mismatch"), decided())

    assert (pos.read(sold)["state"], events()[-1]) == ("settled", "payment.settled")
    assert balances() == {"acquirer_receivable": posted, "merchant_payable": owed, **FEE}


@pytest.mark.parametrize(("posted", "left"), [(1000, []), (900, ["amount_mismatch"])])
def test_an_unknown_line_is_matched_by_hand_to_a_missing_one(sold, clock, posted, left):
    bring(result(file_and_send(clock).id, line("garbled", posted)))
    with pytest.raises(Refusal, match="No payment or refund"):
        resolutions.match_by_hand(raised("extra_theirs"), "pay_other", decided())

    resolutions.match_by_hand(raised("extra_theirs"), sold["payment_id"], decided())

    assert [kind for kind, _ in open_exceptions()] == left
    assert balances().get("acquirer_receivable") == (None if left else 1000)


@pytest.mark.parametrize(
    ("account", "rest"),
    [
        ("settlement_loss", {"settlement_loss": 1000, "merchant_payable": -950}),
        ("merchant_payable", {"merchant_payable": 50}),
    ],
)
def test_a_written_off_sale_is_borne_as_approved(pos, sold, clock, account, rest):
    bring(result(file_and_send(clock).id))

    write_off("missing_theirs", account)

    assert (pos.read(sold)["state"], balances()) == ("written_off", rest | FEE)
    assert problem(pos.refund(sold, 1)) == (409, "invalid_state")


@pytest.mark.parametrize(("refunded", "rest"), [(300, {"settlement_loss": 700}), (1000, {})])
def test_a_refund_that_waited_for_a_written_off_sale_never_goes_out(
    pos, sold, clock, refunded, rest
):
    bring(result(file_and_send(clock).id))
    pos.refund(sold, refunded)

    write_off("missing_theirs")
    file_and_send(clock)

    payment = pos.read(sold)
    assert (payment["state"], payment["refunds"][0]["state"]) == ("written_off", "failed")
    assert Line.objects.count() == 1
    assert balances() == {"merchant_payable": refunded - 950, **rest, **FEE}


def test_a_shortfall_can_be_written_off_by_the_operator(pos, sold, clock):
    bring(result(file_and_send(clock).id, line(sold, 900)))

    write_off("amount_mismatch")

    books = {"acquirer_receivable": 900, "settlement_loss": 100, "merchant_payable": -950}
    assert (pos.read(sold)["state"], balances()) == ("settled", books | FEE)


def test_a_written_off_refund_has_failed_and_the_store_has_the_money_back(pos, sold, clock):
    refund = pos.refund(sold, 1000).json()
    bring(result(file_and_send(clock).id, line(sold, 1000), line(refund, 1000, "rejected")))

    write_off("rejected")

    assert (pos.read(sold)["state"], events()[-1]) == ("settled", "payment.refund_failed")
    assert balances() == {"acquirer_receivable": 1000, "merchant_payable": -950, **FEE}


def test_a_write_off_needs_a_second_person_with_the_right_and_current_facts(sold, clock):
    part, proposer = file_and_send(clock), clerk("approve_writeoff")
    bring(result(part.id))
    proposal = resolutions.propose_write_off(
        raised("missing_theirs"),
        account="settlement_loss",
        reason="r",
        by=proposer,
        now=clock.now(),
    )

    for approver in (proposer, clerk()):
        with pytest.raises(Refusal, match="second person"):
            resolutions.approve_write_off(proposal, by=approver, now=clock.now())
    assert_refused("UPDATE settlement_writeoff SET approved_by_id = proposed_by_id", "takes_two")
    bring(result(part.id, line(sold, 1000), sequence=2))
    with pytest.raises(Refusal, match="resolved already"):
        resolutions.approve_write_off(proposal, by=clerk("approve_writeoff"), now=clock.now())


def test_only_an_exception_that_needs_no_posting_can_simply_be_closed(sold, clock):
    bring(result(file_and_send(clock).id, line("stranger", 5)))

    with pytest.raises(Refusal, match="Its line must be"):
        resolutions.close_exception(raised("missing_theirs"), decided())
    resolutions.close_exception(raised("extra_theirs"), decided())

    assert [kind for kind, _ in open_exceptions()] == ["missing_theirs"]


def test_two_clerks_work_an_exception_through_the_back_office(client, pos, sold, clock):
    bring(result(file_and_send(clock).id))
    first = clerk("view_workexception", "resolve_workexception")
    second = clerk("view_writeoff", "approve_writeoff")
    exception = raised("missing_theirs")

    def act(user, page, record, action, **answers):
        client.force_login(user)
        chosen = {"action": action, "_selected_action": record.pk}
        assert 'name="confirmed"' in client.post(f"/admin/{page}/", chosen).text
        return client.post(f"/admin/{page}/", chosen | answers | {"confirmed": 1}, follow=True).text

    queue = (first, "worklist/workexception", exception)
    act(*queue, "assign", owner=first.pk)
    act(*queue, "add_note", reason="Rang the bank.")
    assert "posted nothing" in act(*queue, "accept_amount", reason="Try it")
    assert "is required" in act(*queue, "propose_write_off", account="settlement_loss")
    act(*queue, "propose_write_off", account="settlement_loss", reason="Lost.")
    act(second, "settlement/writeoff", WriteOff.objects.get(), "approve")

    exception.refresh_from_db()
    assert (exception.owner, exception.resolved_by) == (first, second.username)
    assert exception.notes.get().text == "Rang the bank."
    assert pos.read(sold)["state"] == "written_off"


def test_a_refund_of_a_written_off_sale_is_written_off_and_not_sent_again(pos, sold, clock):
    refund = pos.refund(sold, 300).json()
    part = file_and_send(clock)
    bring(result(part.id, line(sold, 1000, "rejected"), line(refund, 300)))
    write_off("rejected")
    bring(result(part.id, line(refund, 300, "rejected"), sequence=2))

    with pytest.raises(Refusal, match="Write the refund off"):
        resolutions.send_line_again(raised("rejected"), decided())
    write_off("rejected")

    assert "acquirer_clearing" not in balances()
