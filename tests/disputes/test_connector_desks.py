from datetime import timedelta
from io import BytesIO

import pytest

from core.api.problems import InvalidRequest
from disputes import cases
from disputes.models import Dispute
from payments.engine.steps import Caller
from tests.support.books import balances, open_exceptions
from tests.support.factories import member


@pytest.fixture
def sold(payer, pos):
    sold = pos.sold(1000)
    payer.charge_back(sold, 1000)
    return sold


@pytest.fixture
def contest(store, clock):
    def send(text, files):
        caller, opened = Caller(merchant=store, name="owner"), Dispute.objects.get()
        files = {name: BytesIO(content) for name, content in files.items()}
        return cases.contest_dispute(caller, opened.id, text, files, now=clock.now())

    return send


def test_a_pushed_notice_that_comes_after_a_later_one_changes_nothing(payer, sold):
    payer.charge_back(sold, 1000, "won", sequence=2**60)

    payer.charge_back(sold, 1000, "lost")

    assert (Dispute.objects.get().state, balances()["merchant_payable"]) == ("won", -950)


def test_each_round_that_comes_with_no_deadline_gets_a_week(payer, pos, night, clock):
    sold = pos.sold(1000)
    for kind in ("retrieval", "chargeback"):
        payer.charge_back(sold, 1000, kind=kind, respond_by=None)
        deadline = Dispute.objects.get().respond_by
        assert abs(deadline - clock.now() - timedelta(days=7)) < timedelta(minutes=1)
        clock.advance(days=6)
        payer.charge_back(sold, 1000, kind=kind, respond_by=None)
        night.work()

        assert Dispute.objects.values_list("state", "respond_by").get() == ("open", deadline)


def test_a_deadline_that_till_has_only_assumed_closes_no_case(payer, pos, night, contest):
    payer.charge_back(pos.sold(1000), 1000, respond_by=None)
    night.clock.advance(days=8)
    night.funds()

    assert Dispute.objects.values_list("state", "fee").get() == ("open", 0)
    assert contest("She signed.", {}).state == "under_review"


def test_a_notice_about_no_sale_waits_for_a_person_until_it_makes_sense(payer, pos):
    sold = pos.sold(1000)
    payer.charge_back(sold, 1000, payment_id="another")
    assert open_exceptions() == [("unknown_dispute", "harbor")]

    payer.charge_back(sold, 1000)

    assert open_exceptions() == []


def test_evidence_beyond_the_acquirers_limits_is_refused_at_once(sold, contest):
    too_many = dict.fromkeys(["a.pdf", "b.pdf", "c.pdf"], b"x")
    for files in ({"a.pdf": b"x" * 2_000_001}, too_many, {"a.png": b"x"}):
        with pytest.raises(InvalidRequest, match=r"at most 2 files \(PDF\), of 2 MB in all"):
            contest("She signed.", files)

    assert Dispute.objects.get().state == "open"


def test_an_answer_that_the_acquirer_refuses_reopens_the_case_for_another(
    payer, sold, contest, night, store, mailoutbox
):
    member(store, email="owner@example.com")
    contest("She signed.", {"a.pdf": b"long", "b.pdf": b"longer"})
    payer.refusal = "It has too many pages."
    night.funds()
    assert Dispute.objects.get().state == "open"
    assert "It has too many pages." in mailoutbox[-1].body
    payer.refusal = None

    contest("She signed.", {"a.pdf": b"short"})
    night.funds()

    assert payer.answers == [("case-1", False, "She signed.", {"a.pdf": b"short"})]


def test_a_case_that_was_answered_at_the_acquirer_is_not_lost_at_its_deadline(payer, sold, night):
    payer.charge_back(sold, 1000, "under_review")

    night.clock.advance(days=31)
    night.funds()

    assert list(Dispute.objects.values_list("state", "fee")) == [("under_review", 0)]
