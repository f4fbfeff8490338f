from datetime import timedelta

import pytest
from django.core.files.storage import default_storage

from core.refusals import Refusal
from settlement.exceptions import resolutions
from settlement.models import Channel, Inbox, Part, ResultFile
from settlement.results import intake
from tests.support.books import balances, events, failed_checks, open_exceptions
from tests.support.factories import StoreFactory
from tests.support.point_of_sale import PointOfSale
from tests.support.results import bring, file_and_send, line, result
from worklist.exceptions import Decision
from worklist.models import WorkException


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("token", "kind"),
    [
        ("tok_settle_rejected", "rejected"),
        ("tok_settle_missing", "missing_theirs"),
        ("tok_settle_short", "amount_mismatch"),
    ],
)
def test_a_bad_line_becomes_an_exception_and_blocks_nothing_else(pos, night, banks, token, kind):
    bad, good = pos.sold(475, token), pos.sold(300)
    night.passes()
    night.passes()

    assert [pos.read(each)["state"] for each in (bad, good)] == ["settling", "settled"]
    assert open_exceptions() == [(kind, bad["payment_id"])]
    assert (balances()["acquirer_clearing"], balances()["acquirer_receivable"]) == (475, 300)
    assert banks.books(token)["filed_sales"] == 475
    assert not failed_checks()


def test_a_refund_waits_while_its_sale_has_an_exception(pos, night):
    sold = pos.sold(475, "tok_settle_rejected")
    night.passes()
    pos.refund(sold, 100)
    night.passes()

    assert pos.read(sold)["refunds"][0]["state"] == "succeeded"
    assert Part.objects.count() == 1


def test_a_refund_that_posts_when_its_sale_did_not_raises_an_exception(pos, night):
    sold = pos.sold(475, "tok_settle_rejected")
    refund = pos.refund(sold, 100).json()
    night.passes()

    assert ("refund_without_sale", refund["refund_id"]) in open_exceptions()
    assert not failed_checks()


def test_a_refund_that_posts_while_its_sale_waits_to_be_filed_again_raises_nothing(pos, clock):
    sold = pos.sold(475)
    sales = file_and_send(clock)
    refund = pos.refund(sold, 100).json()
    refunds = file_and_send(clock)
    bring(result(sales.id, line(sold, 475, "rejected")))
    decision = Decision(by="clerk", reason="The bank asks for it again.", now=clock.now())
    resolutions.send_line_again(WorkException.objects.get(), decision)

    bring(result(refunds.id, line(refund, 100)))

    assert pos.read(sold)["refunds"][0]["state"] == "settled"
    assert not open_exceptions()


def states(pos, *payments):
    return [pos.read(payment)["state"] for payment in payments]


def test_results_may_come_in_several_files_out_of_order_and_twice(pos, clock):
    first, second, left_out = (pos.sold(100) for _ in range(3))
    part = file_and_send(clock)
    final = result(part.id, line(second, 100), sequence=2)

    bring(final)
    assert (open_exceptions(), Part.objects.get().state) == ([], "ack_receipt")
    bring(result(part.id, line(first, 100), status="partial"))
    assert "imported before" in bring(final.replace(",", ";"))

    assert states(pos, first, second, left_out) == ["settled", "settled", "settling"]
    assert open_exceptions() == [("missing_theirs", left_out["payment_id"])]
    assert balances()["acquirer_receivable"] == 200


@pytest.mark.parametrize(("amount", "left"), [(100, []), (90, ["amount_mismatch"])])
def test_a_late_answer_replaces_a_lines_exception(pos, clock, amount, left):
    sold = pos.sold(100)
    part = file_and_send(clock)
    bring(result(part.id))

    bring(result(part.id, line(sold, amount), sequence=2))

    assert [kind for kind, _ in open_exceptions()] == left
    assert not failed_checks()


def test_a_file_that_disagrees_with_its_trailer_posts_nothing_and_a_good_copy_posts_once(
    pos, clock
):
    sales = [pos.sold(100), pos.sold(200)]
    good = result(file_and_send(clock).id, line(sales[0], 100), line(sales[1], 200))
    bad = good.replace(",300,2,", ",301,2,")

    with pytest.raises(Refusal, match="Line 5: the trailer says 2 lines that add up to 301"):
        bring(bad)
    assert "acquirer_receivable" not in balances()
    assert default_storage.open(ResultFile.objects.get().path).read() == bad.encode()
    assert [kind for kind, _ in open_exceptions()] == ["result_refused"]
    for _ in range(2):
        bring(good)

    assert (balances()["acquirer_receivable"], open_exceptions()) == (300, [])


def test_a_file_that_contradicts_an_earlier_one_or_answers_nothing_is_refused(pos, clock):
    sold = pos.sold(100)
    part = file_and_send(clock)
    bring(result(part.id, line(sold, 100, "rejected")))

    for text, acquirer, cause in [
        (result(part.id, line(sold, 100)), "harbor", "same id and sequence"),
        (result(part.id, line(sold, 100), sequence=2), "summit", "summit does not have"),
        (result(part.id, line(sold, 100), sequence=2, report="EUR,"), "harbor", "not in USD"),
    ]:
        with pytest.raises(Refusal, match=cause):
            bring(text, acquirer)
    assert states(pos, sold) == ["settling"]


def test_an_unknown_or_doubled_line_is_a_high_severity_exception_and_posts_nothing(pos, clock):
    sold = pos.sold(100)

    bring(result(file_and_send(clock).id, line(sold, 100), line(sold, 100), line("pay_odd", 7)))

    raised = WorkException.objects.order_by("subject_id")
    assert [(each.kind, each.severity, each.subject_id) for each in raised] == [
        ("extra_theirs", "high", sold["payment_id"]),
        ("extra_theirs", "high", "pay_odd"),
    ]
    assert {each.due_at - each.raised_at for each in raised} == {timedelta(hours=24)}
    assert balances()["acquirer_receivable"] == 100


@pytest.mark.parametrize("allows_rounding", [True, False])
def test_one_minor_unit_off_settles_only_where_the_acquirer_allows(pos, clock, allows_rounding):
    Channel.objects.create(acquirer_id="harbor", allows_rounding=allows_rounding)
    short, far = pos.sold(100), pos.sold(100)
    refund = pos.refund(short, 50).json()

    bring(result(file_and_send(clock).id, line(short, 99), line(far, 98), line(refund, 51)))

    assert len(open_exceptions()) == (1 if allows_rounding else 3)
    assert balances().get("rounding") == (2 if allows_rounding else None)
    assert not failed_checks()


def test_one_result_that_cannot_be_stored_holds_up_no_other(store, night, monkeypatch):
    sales = [PointOfSale(StoreFactory(shard=shard)).sold() for shard in range(2)]
    receive = intake.receive_result

    def fussy(acquirer, name, file, *, now):
        assert not name.startswith(Part.objects.earliest("pk").id)
        return receive(acquirer, name, file, now=now)

    monkeypatch.setattr(intake, "receive_result", fussy)
    night.passes()

    assert events().count("payment.settled") == len(sales) - 1
    assert "AssertionError" in Inbox.objects.get(pk="harbor").last_error
