"""Money that Adyen has moved is never reported as unmoved, although Till's own call has failed."""

import time

import pytest
from django.db.models import Sum

from funding.models import DepositItem
from payments.models import Payment
from settlement.adjustments import bookings
from settlement.models import ResultFile
from tests.support.books import balances, events
from tests.support.decisions import decided, raised
from tests.support.factories import StoreFactory
from tests.support.night import Night
from tests.support.one_sale import kinds
from tests.support.payouts import fail, remake, row
from tests.support.point_of_sale import PointOfSale, ok, problem
from tests.support.scripted import work_the_inbox
from tests.support.shops import (
    Shop,
    capture_at_adyen,
    pay_out,
)

pytestmark = pytest.mark.usefixtures("no_webhook_comes_in_time")


def in_deposits():
    return sum(item.net for item in DepositItem.objects.filter(brought_forward=0))


@pytest.mark.parametrize(("amount", "status"), [(5000, 200), (4000, 409)])
def test_an_outside_capture_takes_the_place_of_tills_unanswered_one(
    adyen, banks, wire, recover, amount, status
):
    held = adyen.paid(5000)
    wire.script("delayed")
    assert adyen.capture(held, key="c").status_code == 504
    capture_at_adyen(banks, amount)

    adyen.hear()
    recover(minutes=1)
    pay_out(adyen)

    sale = adyen.read(held)
    assert (sale["state"], sale["amount_captured"]) == ("settled", amount)
    assert kinds() == ["captured_outside"]
    assert adyen.capture(held, key="c").status_code == status


@pytest.mark.parametrize(("amount", "left"), [(5000, []), (4000, ["amount_mismatch", "remade"])])
def test_a_sale_stands_if_tills_capture_fails_behind_an_outside_one(adyen, banks, amount, left):
    held = adyen.paid(5000)
    capture_at_adyen(banks, amount)
    ok(adyen.capture(held))

    adyen.hear()
    pay_out(adyen)

    assert "payment.capture_failed" not in events()
    assert (Payment.objects.get().written_off_at, kinds()) == (None, left)


def test_an_outside_capture_that_is_told_after_tills_has_failed_puts_the_sale_back(adyen, banks):
    held = adyen.paid(5000)
    capture_at_adyen(banks, 5000)
    late = banks.collect_webhooks("adyen")
    ok(adyen.capture(held))
    adyen.hear()

    banks.deliver(adyen.acquirer, late)

    assert events()[-2:] == ["payment.capture_failed", "payment.capture_remade"]
    pay_out(adyen)
    assert (adyen.read(held)["state"], kinds()) == ("settled", ["remade"])


@pytest.mark.parametrize("order", [1, -1], ids=["in order", "the remake first"])
def test_an_outside_capture_may_fail_and_be_remade_under_its_own_reference(adyen, banks, order):
    held = adyen.paid(5000)
    capture_at_adyen(banks, 5000)
    ok(adyen.capture(held))
    adyen.hear()
    banks.fail_captures("tok_visa")
    banks.remake("tok_visa", "capture")

    banks.deliver(adyen.acquirer, banks.collect_webhooks("adyen")[::order])
    pay_out(adyen)

    assert (adyen.read(held)["state"], kinds()) == ("settled", ["remade"] * (order == 1))
    assert "acquirer_clearing" not in balances()


def play(adyen, call, story, *, new_references=False):
    """A sale of 5000, and perhaps a refund of 2000. Its last call fails and is made after all.

    Adyen's webhooks about that wait, until the story says that Till hears the first or the last.
    """
    banks, waiting = adyen.banks, []
    held = adyen.paid(5000)
    ok(adyen.capture(held))
    if call == "refund":
        ok(adyen.refund(held, 2000), 201)
    adyen.hear()
    for word in story.split():
        match word:
            case "fails":
                getattr(banks, f"fail_{call}s")("tok_visa")
            case "remakes" | "renames":
                banks.remake("tok_visa", call, new_references=new_references or word == "renames")
            case "later":
                time.sleep(1)  # Adyen's rows are dated to the second, by the sandbox's own clock.
            case "hears":
                banks.deliver(adyen.acquirer, waiting)
                waiting = []
            case "pays":
                pay_out(adyen)
            case "first" | "last":
                news = waiting.pop(0 if word == "first" else -1)
                assert banks.deliver(adyen.acquirer, [news, news]) == [200, 200]
        waiting += banks.collect_webhooks("adyen")
    work_the_inbox(adyen.clock, minutes=31)
    Night(adyen.clock).work(2)
    return held


STORIES = [
    "fails first remakes first pays",
    "fails remakes last first pays",
    "fails first pays remakes first pays",
    "fails first pays remakes pays first",
    "fails first remakes pays first",
    "fails remakes pays last first",
    "pays fails first remakes first pays",
    "pays fails first pays remakes pays first",
]


@pytest.mark.slow
@pytest.mark.parametrize("call", ["capture", "refund"])
@pytest.mark.parametrize(("number", "story"), list(enumerate(STORIES)))
def test_what_adyen_remakes_settles_and_reaches_the_deposit_in_whatever_order_till_hears(
    adyen, call, number, story
):
    held = play(adyen, call, story, new_references=number % 2 == (call == "refund"))
    Night(adyen.clock).funds()

    sale, refunded = Payment.objects.get(), 2000 * (call == "refund")
    assert (sale.state, sale.amount_refunded) == ("settled", refunded)
    assert kinds() == ["remade"] * events().count(f"payment.{call}_failed")
    assert {each.state for each in sale.refunds.all()} <= {"settled"}
    assert "acquirer_clearing" not in balances()
    assert in_deposits() == 5000 - refunded - sale.fee - sale.fee_tax
    assert events().count(f"payment.{call}_remade") == events().count(f"payment.{call}_failed") < 2
    assert problem(adyen.refund(held, 5001 - refunded))[1] == "amount_too_large"


@pytest.mark.sweep
@pytest.mark.parametrize("story", [STORIES[0], STORIES[4], STORIES[7]])
def test_a_direct_store_is_owed_just_what_adyens_payouts_say_of_a_remade_sale(banks, clock, story):
    play(Shop("adyen", banks, clock, funding="direct"), "capture", story)
    Night(clock).funds()

    assert (Payment.objects.get().state, kinds()) == ("settled", ["remade"])
    assert in_deposits() == ResultFile.objects.aggregate(it=Sum("payout"))["it"]


@pytest.mark.sweep
@pytest.mark.parametrize("call", ["capture", "refund"])
def test_what_adyen_has_remade_may_fail_again(adyen, call):
    story = "fails first remakes first pays fails first pays"
    play(adyen, call, story, new_references=True)

    assert events().count(f"payment.{call}_failed") == 2
    assert kinds() == [f"{call}_failed", "remade"]
    assert "acquirer_clearing" not in balances()


@pytest.mark.slow
@pytest.mark.parametrize("call", ["capture", "refund"])
@pytest.mark.parametrize(
    "ending", ["pays", "pays remakes hears pays", "remakes hears pays", "renames hears pays"]
)
def test_the_payouts_tell_of_a_second_failure_and_remake_whose_webhooks_look_like_repeats(
    adyen, call, ending
):
    play(adyen, call, f"fails hears pays remakes hears later fails hears {ending}")
    pay_out(adyen)
    Night(adyen.clock).funds()

    sale, bank = Payment.objects.get(), adyen.banks.books()
    paid = bank.get("captured", 0) - bank.get("refunded", 0)
    assert (0 if sale.written_off_at else sale.amount_captured - sale.amount_refunded) == paid
    assert in_deposits() == paid - sale.fee - sale.fee_tax
    is_failed_again = ending == "pays"
    assert set(kinds()) == ({"remade", f"{call}_failed"} if is_failed_again else {"remade"})
    assert "acquirer_clearing" not in balances()


def test_a_remade_refund_is_booked_even_if_the_store_has_given_it_anew(adyen, banks):
    held = play(adyen, "refund", "fails first")
    anew = ok(adyen.refund(held, 5000), 201)

    banks.remake("tok_visa", "refund")
    adyen.hear()
    pay_out(adyen)

    assert [each.state for each in Payment.objects.get().refunds.all()] == ["settled"] * 2
    assert (kinds(), "acquirer_clearing" in balances()) == (["remade"], False)
    assert anew["refund_id"] in raised("remade").detail


def test_a_remade_capture_goes_to_a_person_with_the_sale_that_may_have_replaced_it(adyen, banks):
    play(adyen, "capture", "fails first")
    anew = ok(adyen.capture(adyen.paid(5000)))

    banks.remake("tok_visa", "capture")
    adyen.hear()

    assert kinds() == ["remade"]
    assert anew["payment_id"] in raised("remade").detail


def test_a_remade_refund_goes_to_a_person_although_its_replacement_has_yet_to_succeed(
    adyen, banks, wire
):
    held = play(adyen, "refund", "fails first")
    wire.script("refused")
    assert adyen.refund(held, 2000).status_code == 503

    banks.remake("tok_visa", "refund")
    adyen.hear()

    assert kinds() == ["remade"]


def test_a_remade_sale_whose_refund_stands_in_full_is_refunded(adyen, banks):
    held = adyen.paid(5000)
    ok(adyen.capture(held))
    ok(adyen.refund(held, 5000), 201)
    banks.fail_refunds("tok_visa")
    banks.fail_captures("tok_visa")
    adyen.hear()

    for call in ("refund", "capture"):
        banks.remake("tok_visa", call)
    adyen.hear()
    pay_out(adyen)

    assert (adyen.read(held)["state"], kinds()) == ("refunded", ["remade"] * 2)


def test_a_row_that_staff_booked_before_its_remake_was_heard_counts_once(adyen, banks):
    play(adyen, "refund", "fails first pays")
    banks.remake("tok_visa", "refund", new_references=True)
    late = banks.collect_webhooks("adyen")
    pay_out(adyen)
    bookings.book(raised("extra_theirs"), adyen.store, decided())

    banks.deliver(adyen.acquirer, late)
    Night(adyen.clock).funds()

    sale = Payment.objects.get()
    assert (in_deposits(), kinds()) == (3000 - sale.fee - sale.fee_tax, ["remade"])


@pytest.mark.sweep
@pytest.mark.parametrize("funding", ["platform", "direct"])
def test_a_payout_that_lists_only_the_remade_sale_settles_it_before_or_after_the_webhook(
    payer, night, funding
):
    pos = PointOfSale(StoreFactory(funding=funding))
    early, late = pos.sold(1000), pos.sold(1000)
    for sold in (early, late):
        fail(sold)
    remake(early)

    payer.pay(row("sale", early, 1000, 40), row("sale", late, 1000, 40))
    night.funds()
    remake(late)
    night.funds()

    assert [pos.read(sold)["state"] for sold in (early, late)] == ["settled"] * 2
    assert (in_deposits(), kinds()) == (2 * (960 if funding == "direct" else 950), ["remade"] * 2)
    assert "acquirer_clearing" not in balances()


def test_a_failure_that_a_payout_takes_and_never_gives_back_goes_to_a_person(payer, pos, clock):
    sold = pos.sold(1000)
    payer.pay(row("sale", sold, 1000), row("capture_failure", sold, -1000))
    remake(sold)

    clock.advance(days=6)
    payer.pay()

    assert kinds() == ["adjustment_missing", "remade"]
