import pytest
from django.conf import settings

from core.api.inputs import Key
from funding.models import Deposit, Expectation
from payments.models import Payment, Refund
from settlement.batches import planner, runs
from settlement.models import Adjustment, Inbox, Part, ResultFile
from settlement.results import polls
from tests.support.books import balances, events, failed_checks, open_exceptions
from tests.support.factories import StoreFactory
from tests.support.one_sale import kinds
from tests.support.point_of_sale import PointOfSale, ok, problem
from tests.support.results import bring
from tests.support.statements import mt940, take
from tests.support.stripe import SECRET, fee_on


@pytest.fixture(autouse=True)
def the_audit_holds(database):
    yield
    assert not failed_checks()


def expected():
    return sum(Expectation.objects.values_list("amount", flat=True))


def refund_of(pos, fake, amount=1000):
    sold = pos.sold(1000, fake.good_token())
    ok(pos.refund(sold, amount), 201)
    return sold, Refund.objects.get().provider_ref


def test_a_store_goes_from_hold_to_settled_to_the_bank_at_stripes_real_fees(fake, pos, pay_out):
    sold = pos.sold(475, fake.readers_intent(475), tip=100)
    others = [pos.sold(1000, fake.good_token()) for _ in range(3)]
    ok(pos.refund(sold, 75), 201)
    fake.move("stripe_fee", -7)

    payout = pay_out()
    take(mt940(3, (payout["amount"], "STRIPE")))

    assert {pos.read(each)["state"] for each in (sold, *others)} == {"settled"}
    assert pos.read(sold)["refunds"][0]["state"] == "settled"
    fees = fee_on(575) + 3 * fee_on(1000) + 7
    books = balances()
    assert (books["bank"], books["acquirer_fees"]) == (3500 - fees, fees)
    assert not {"acquirer_clearing", "acquirer_receivable"} & books.keys()
    assert (kinds(), Part.objects.exclude(path=None).count()) == ([], 0)


def test_a_store_that_stripe_pays_expects_the_payout_and_not_the_estimate(fake, pay_out, night):
    store = StoreFactory(funding="direct", with_route__primary_id="stripe")
    refund_of(PointOfSale(store), fake, 100)
    fake.move("stripe_fee", -7)

    payout = pay_out()
    night.clock.advance(days=1)
    night.funds()

    deposit = Deposit.objects.get()
    assert (deposit.amount, deposit.adjustments) == (payout["amount"], 50 - fee_on(1000) - 7)


def test_payouts_are_taken_whole_once_and_in_order(fake, pos, night, clock):
    fake.move("charge", 999, {"object": "charge", "id": "ch_before_till"})
    fake.pay_out()
    sales = []
    for _ in range(3):
        sales.append(pos.sold(1000, fake.good_token()))
        clock.advance(hours=1)
        last = fake.pay_out()
    last["reconciliation_status"] = "in_progress"
    fake.fail_next("balance_transactions", 401)

    night.tick()
    error = Inbox.objects.get().last_error
    assert ("HTTP 401" in error, SECRET in error, ResultFile.objects.count()) == (True, False, 0)
    night.work()
    assert [pos.read(each)["state"] for each in sales] == ["settled", "settled", "captured"]
    last["reconciliation_status"] = "completed"
    night.passes()

    expected_from_stripe = balances()["acquirer_receivable"]
    assert (ResultFile.objects.count(), expected_from_stripe, kinds()) == (
        3,
        3 * (1000 - fee_on(1000)),
        [],
    )


def test_whatever_else_is_in_a_payout_goes_to_a_person(fake, pos, pay_out):
    pos.sold(1000, fake.good_token())
    fake.move("charge", 500, {"object": "charge", "id": "ch_1", "payment_intent": "pi_web_shop"})
    fake.move("reserve_hold", -200)
    fake.move("topup", 300)

    pay_out()

    assert open_exceptions() == [
        ("extra_theirs", "pi_web_shop"),
        ("payout_unexplained", Adjustment.objects.get(description="topup").id),
    ]
    assert balances()["acquirer_reserve"] == 200


@pytest.mark.sweep
@pytest.mark.parametrize("is_told", [True, False], ids=["by webhook", "by payout"])
@pytest.mark.parametrize("had_settled", [True, False])
def test_a_refund_that_fails_late_gives_the_store_its_money_back(
    fake, pos, night, pay_out, had_settled, is_told
):
    sold, refund_id = refund_of(pos, fake)
    if had_settled:
        pay_out()
    failed = fake.fail_refund(refund_id)
    if is_told:
        assert [fake.tell(failed) for _ in range(2)] == [204, 204]
        assert pos.read(sold)["amount_refunded"] == 0

    pay_out()
    night.clock.advance(days=1)
    night.funds()

    now = pos.read(sold)
    assert (now["state"], now["refunds"][0]["state"]) == ("settled", "failed")
    assert balances() == {
        "acquirer_receivable": 1000 - fee_on(1000),
        "acquirer_fees": fee_on(1000),
        "merchant_payable": -950,
        "fee_revenue": -50,
    }
    assert expected() == sum(each["amount"] for each in fake.payouts)
    assert Deposit.objects.latest("pk").amount == 950
    assert (kinds(), events().count("payment.refund_failed")) == (["refund_failed"], 1)


def test_a_pending_refund_counts_until_it_fails(fake, pos, pay_out, clock):
    fake.refund_status = "pending"
    sold, refund_id = refund_of(pos, fake)
    assert fake.tell({"object": "refund", "id": refund_id, "status": "failed"}) == 204
    assert problem(pos.refund(sold, 1)) == (422, "amount_too_large")
    clock.advance(days=14)
    pay_out()
    assert kinds() == ["missing_theirs"]

    fake.tell(fake.fail_refund(refund_id))

    assert (kinds(), pos.read(sold)["state"]) == (["refund_failed"], "settled")


def test_a_refund_may_fail_while_the_payout_that_holds_it_waits_to_be_posted(
    fake, pos, night, pay_out, clock
):
    _, refund_id = refund_of(pos, fake)
    clock.advance(hours=1)
    fake.pay_out()
    planner.plan(now=clock.now())
    polls.collect_next_inbox(now=clock.now())

    assert fake.tell(fake.fail_refund(refund_id)) == 204
    pay_out()

    assert (kinds(), "acquirer_clearing" in balances()) == (["refund_failed"], False)


def test_a_run_has_till_ask_for_payouts_at_once_and_for_a_while(fake, pos, night, clock):
    sold = pos.sold(1000, fake.good_token())
    night.tick()
    key = Key(digest="run", fingerprint="run")
    runs.request_run(key, business_date=clock.now().date(), now=clock.now())
    night.tick()

    clock.advance(seconds=settings.NIGHT_POLL.total_seconds() + 1)
    fake.pay_out()
    night.tick()

    assert pos.read(sold)["state"] == "settled"


def test_what_a_listing_leaves_out_of_its_payout_goes_to_a_person(fake, pos, pay_out):
    sold = pos.sold(1000, fake.good_token())

    pay_out(amount=900)

    assert list(Adjustment.objects.values_list("kind", "amount")) == [("other", -41)]
    assert (pos.read(sold)["state"], kinds()) == ("settled", ["payout_unexplained"])


def test_a_refund_may_be_paid_out_before_its_sale(fake, pos, pay_out):
    sold, _ = refund_of(pos, fake, 100)
    sale = fake.unpaid.pop(0)
    pay_out()
    fake.unpaid.append(sale)

    pay_out()

    now = pos.read(sold)
    assert (now["state"], now["refunds"][0]["state"]) == ("settled", "settled")
    assert expected() == sum(each["amount"] for each in fake.payouts)


@pytest.mark.parametrize("funding", ["platform", "direct"])
def test_a_stored_report_that_states_no_payout_still_opens_and_is_not_listed_again(
    fake, night, clock, funding
):
    pos = PointOfSale(StoreFactory(funding=funding, with_route__primary_id="stripe"))
    pos.sold(1000, fake.good_token())
    fake.move("stripe_fee", -7)
    clock.advance(days=2)
    payout = fake.pay_out()
    rows = [
        "record,id,sequence,status,amount,count,fee_withheld,currency,closed_at,paid_on",
        f"sale,{Payment.objects.get().provider_ref},,accepted,1000,,{fee_on(1000)},,,",
        "trailer,,,,1000,1,,,,",
        f"header,{payout['id']},1,final,,,7,USD,2026-06-02T19:00:01+00:00,2026-06-04",
    ]

    bring("\r\n".join(rows), "stripe")
    night.work(2)
    night.funds()

    assert (ResultFile.objects.count(), expected(), kinds()) == (1, payout["amount"], [])
