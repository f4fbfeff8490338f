import time
from datetime import timedelta
from io import BytesIO
from unittest.mock import patch

import pytest
from django.utils import timezone

from acquirers.capabilities.events import DisputeChanged
from acquirers.connectors.stripe.disputes import StripeDisputes
from acquirers.models import Acquirer
from acquirers.protocol import TryLater
from core.api.problems import InvalidRequest
from disputes import cases, correspondence
from disputes.models import Dispute, NoticeBoard
from funding.models import DepositItem
from merchants.access.keys import issue_key
from payments.engine.steps import Caller
from payments.models import Payment
from settlement.models import Inbox
from tests.support import point_of_sale as readers
from tests.support.books import balances, events, failed_checks, open_exceptions
from tests.support.factories import StoreFactory
from tests.support.statements import mt940, take
from tests.support.stripe import DISPUTE_FEE, fee_on


@pytest.fixture
def case(fake, pos):
    pos.sold(1000, fake.good_token())
    yield fake.dispute(Payment.objects.get().provider_ref)
    assert not failed_checks()


def hear(fake, case):
    correspondence.hear_of_dispute(
        fake.acquirer, DisputeChanged(case=case["id"]), now=timezone.now()
    )


def test_an_event_needs_a_fresh_signature_by_that_acquirers_secret(fake, case):
    assert fake.tell(case, secret="whsec_other") == 400
    assert fake.tell(case, signed_at=int(time.time()) - 600) == 400
    assert fake.tell({"object": "customer", "id": "cus_1"}) == 204
    Acquirer.objects.update(webhook_secret="")
    assert fake.tell(case, secret="") == 400
    assert not Dispute.objects.exists()


def test_events_that_repeat_or_come_late_change_nothing(fake, case):
    opened = dict(case)
    fake.fail_next(case["id"], 500)
    with pytest.raises(TryLater):
        hear(fake, case)
    assert [fake.tell(opened) for _ in range(2)] == [204, 204]
    assert Payment.objects.get().amount_disputed == 1000
    case["status"] = "won"

    assert [fake.tell(each) for each in (case, opened)] == [204, 204]

    assert [e for e in events() if e.startswith("dispute")] == ["dispute.opened", "dispute.won"]
    assert Payment.objects.get().amount_disputed == 0


def test_a_reading_that_a_later_one_overtakes_is_refused(fake, case):
    read = StripeDisputes.notice

    def read_slowly(*arguments, **options):
        stale = read(*arguments, **options)
        case["status"] = "won"
        with patch.object(StripeDisputes, "notice", read):
            hear(fake, case)
        return stale

    with patch.object(StripeDisputes, "notice", read_slowly), pytest.raises(TryLater):
        hear(fake, case)
    assert Dispute.objects.get().state == "won"


def test_a_stores_evidence_reaches_stripe_once(fake, case, store, night, clock):
    fake.tell(case)
    files, caller = {"slip.pdf": BytesIO(b"%PDF-1")}, Caller(merchant=store, name="owner")
    cases.contest_dispute(caller, Dispute.objects.get().id, "She signed.", files, now=clock.now())
    fake.fail_next(f"POST disputes/{case['id']}", acts=True)

    night.funds()

    [(file_id, upload)] = fake.files.items()
    assert case["evidence"] == {"uncategorized_text": "She signed.", "uncategorized_file": file_id}
    assert upload == ("dispute_evidence", b"%PDF-1")
    assert Dispute.objects.get().answer_sent_at


def test_an_accepted_dispute_is_closed_and_its_payout_matches(fake, case, pos, pay_out):
    pos.sold(5000, fake.good_token())
    fake.tell(case)
    owner = readers.Caller(issue_key(pos.store))
    readers.ok(owner.post(f"/v1/disputes/{Dispute.objects.get().id}/accept"))

    take(mt940(3, (pay_out()["amount"], "STRIPE")))

    assert (case["status"], open_exceptions()) == ("lost", [])
    assert balances()["acquirer_fees"] == fee_on(1000) + fee_on(5000) + DISPUTE_FEE


def test_an_inquiry_moves_no_money_and_a_strangers_dispute_goes_to_a_person(fake, case):
    case["status"] = "warning_needs_response"
    fake.tell(case)
    fake.tell(fake.dispute(fake.readers_intent()))

    assert list(Dispute.objects.values_list("kind", "amount_debited")) == [("retrieval", 0)]
    assert open_exceptions() == [("unknown_dispute", "stripe")]


def test_no_http_desk_or_inbox_is_polled_at_stripe_or_without_a_url(fake, night):
    Acquirer.objects.create(id="quiet", name="Quiet")

    night.tick()
    night.funds()

    errors = [job.last_error for job in (*Inbox.objects.all(), *NoticeBoard.objects.all())]
    assert (errors, [line for line, _, _ in fake.requests]) == (
        [""] * 4,
        ["GET payouts", "GET disputes"],
    )


@pytest.mark.parametrize("heard_of_the_loss", [True, False])
def test_an_appeal_is_a_new_round_with_its_own_evidence(
    fake, case, store, night, clock, heard_of_the_loss
):
    def contest(text):
        files, caller = {"slip.pdf": BytesIO(text.encode())}, Caller(merchant=store, name="owner")
        cases.contest_dispute(caller, Dispute.objects.get().id, text, files, now=clock.now())
        fake.tell(case)
        night.funds()

    fake.tell(case)
    contest("She signed.")
    case["status"] = "lost"
    if heard_of_the_loss:
        fake.tell(case)
    case["status"] = "appeal_needs_response"
    case["evidence_details"]["due_by"] += 30 * 86400

    fake.tell(case)

    assert Dispute.objects.get().state == "open"
    contest("She came back.")
    appeal = {"reason_for_filing": "She came back.", "supporting_files": [list(fake.files)[-1]]}
    assert case["evidence"] == {"appeal": {"card": appeal}}


def test_till_asks_for_the_cases_and_rulings_whose_events_never_came(fake, case, night, pay_out):
    pay_out()
    night.passes()
    assert (Dispute.objects.get().state, open_exceptions()) == ("open", [])
    assert "acquirer_clearing" not in balances()

    case["status"] = "won"
    night.funds()

    assert Dispute.objects.get().state == "won"


def test_a_status_that_till_does_not_know_holds_up_no_other_case(fake, case, pos, clock):
    pos.sold(2000, fake.good_token())
    fake.dispute(Payment.objects.latest("pk").provider_ref)
    case["status"] = "new_at_stripe"

    correspondence.collect_next_notices(now=clock.now())

    assert Dispute.objects.get().amount == 2000


def test_a_case_that_cannot_be_read_holds_up_no_other_and_is_asked_for_again(
    fake, case, pos, night
):
    pos.sold(2000, fake.good_token())
    fake.dispute(Payment.objects.latest("pk").provider_ref)
    fake.fail_next(case["id"], 500)

    correspondence.collect_next_notices(now=night.clock.now())
    assert Dispute.objects.get().amount == 2000
    night.clock.advance(days=9)
    night.funds()

    assert Dispute.objects.count() == 2


def test_a_case_that_a_wrong_clock_has_skipped_is_found_by_the_days_whole_listing(
    fake, case, night
):
    night.clock.advance(days=9)
    listed_at = night.clock.now() + timedelta(days=30)
    NoticeBoard.objects.create(acquirer=fake.acquirer, due_at=timezone.now(), listed_at=listed_at)

    night.funds()

    assert Dispute.objects.get().case == case["id"]


@pytest.mark.parametrize("heard_of_it_open", [True, False])
def test_a_lost_dispute_costs_the_store_only_what_it_had_not_refunded(
    fake, pos, night, pay_out, heard_of_it_open
):
    readers.ok(pos.refund(pos.sold(10000, fake.good_token()), 4000), 201)
    case = fake.dispute(Payment.objects.get().provider_ref)
    if heard_of_it_open:
        fake.tell(case)
    fake.move("adjustment", 4000, case)
    moved = [{"amount": amount, "currency": "usd"} for amount in (-10000, 4000)]
    case |= {"status": "lost", "balance_transactions": moved}

    fake.tell(case)
    pay_out()
    night.clock.advance(hours=1)
    night.funds()

    assert (Dispute.objects.get().amount_debited, open_exceptions()) == (6000, [])
    assert sum(DepositItem.objects.values_list("chargebacks", flat=True)) == -6000
    assert ("acquirer_clearing" in balances(), failed_checks()) == (False, set())


def test_a_direct_store_pays_stripes_dispute_fee_and_not_its_plans_as_well(fake, pay_out):
    store = StoreFactory(funding="direct", with_route__primary_id="stripe")
    readers.PointOfSale(store).sold(1000, fake.good_token())
    case = fake.dispute(Payment.objects.get().provider_ref)
    case["status"] = "lost"
    fake.tell(case)

    payout = pay_out()

    assert (Dispute.objects.get().fee, payout["amount"]) == (0, -fee_on(1000) - DISPUTE_FEE)
    assert sum(each.net for each in DepositItem.objects.all()) == payout["amount"]
    assert not failed_checks()


def test_a_dispute_that_is_answered_in_the_dashboard_is_under_review_and_not_lost(
    fake, case, night
):
    fake.tell(case)
    case["status"] = "under_review"

    night.clock.advance(days=11)
    night.funds()

    assert Dispute.objects.values_list("state", "answer", "fee").get() == ("under_review", None, 0)


def test_evidence_that_stripe_will_not_take_is_refused_at_the_form_or_reopens_the_case(
    fake, case, store, night, clock
):
    def contest(size):
        files, caller = {"slip.pdf": BytesIO(b"x" * size)}, Caller(merchant=store, name="owner")
        cases.contest_dispute(
            caller, Dispute.objects.get().id, "She signed.", files, now=clock.now()
        )
        night.funds()
        return Dispute.objects.get().state

    fake.tell(case)
    with pytest.raises(InvalidRequest, match=r"4\.5 MB"):
        contest(4_500_001)
    fake.fail_next("files", 400)

    assert [contest(10), contest(11)] == ["open", "under_review"]
    assert [line for line, _, _ in fake.requests].count("POST files") == 2
