"""Once staff accept the payouts' word, a failure that they never carried no longer stands."""

import pytest

from acquirers.protocol import TryLater
from core.refusals import Refusal
from settlement.adjustments import bookings
from settlement.exceptions import resolutions
from settlement.late_failures import remade_calls
from tests.support.books import balances, events
from tests.support.decisions import decided, raised, resolved, reverse
from tests.support.one_sale import funded, kinds
from tests.support.payouts import fail, record, remake, row
from tests.support.point_of_sale import ok, problem
from tests.support.roles import as_role

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("the_audit_holds")]


@pytest.fixture
def accept_later(payer, pos, clock):
    def accept():
        clock.advance(days=8)
        payer.pay(row("sale", pos.sold(2000), 2000))
        exception, decision = raised("adjustment_missing"), decided()
        with as_role("till_staff"):
            resolutions.accept_amount(exception, decision)
        assert "acquirer_clearing" not in balances()

    return accept


@pytest.fixture
def failed_refund(payer, pos):
    sold = pos.sold(1000)
    refund = ok(pos.refund(sold, 400), 201)
    payer.pay(row("sale", sold, 1000), row("refund", refund, -400))
    fail(refund)
    return sold, refund


def test_a_refund_that_no_payout_gave_back_counts_as_given(pos, failed_refund, accept_later):
    sold, _ = failed_refund

    accept_later()

    assert (pos.read(sold)["amount_refunded"], kinds()) == (400, ["remade"])
    assert "payment.refund_remade" in events()
    assert problem(pos.refund(sold, 601)) == (422, "amount_too_large")


def test_a_sale_that_no_payout_took_back_can_be_refunded(payer, pos, accept_later):
    sold = pos.sold(1000)
    payer.pay(row("sale", sold, 1000))
    fail(sold)

    accept_later()

    assert pos.read(sold)["state"] == "settled"
    ok(pos.refund(sold, 1000), 201)


def test_it_fails_again_if_staff_reverse_their_decision(payer, pos, failed_refund, accept_later):
    sold, refund = failed_refund
    accept_later()

    reverse(resolved("adjustment_missing"))
    payer.pay(row("refund_failure", refund, 400))

    assert (pos.read(sold)["amount_refunded"], "acquirer_clearing" in balances()) == (0, False)


def test_it_fails_again_if_a_payout_carries_its_failure_after_all(
    payer, pos, failed_refund, accept_later
):
    sold, refund = failed_refund
    accept_later()

    payer.pay(row("refund_failure", refund, 400))
    resolutions.accept_amount(raised("adjustment_missing"), decided())

    assert pos.read(sold)["amount_refunded"] == 0


@pytest.mark.parametrize("kind", ["sale", "refund"])
def test_what_failed_before_its_payout_follows_that_payout_too(payer, pos, accept_later, kind):
    sold = pos.sold(1000)
    refund = ok(pos.refund(sold, 400), 201) if kind == "refund" else None
    fail(refund or sold)
    payer.pay(row("sale", sold, 1000), *([row("refund", refund, -400)] if refund else []))

    accept_later()

    payment, refunded = pos.read(sold), 400 if refund else 0
    assert (payment["state"], payment["amount_refunded"]) == ("settled", refunded)
    assert funded() == 950 + 1930 - refunded
    reverse(resolved("adjustment_missing"))
    payment = pos.read(sold)
    assert (payment["state"], payment["amount_refunded"]) == (
        "settled" if refund else "written_off",
        0,
    )


def test_a_newer_failure_is_not_undone_while_a_payout_may_yet_carry_it(payer, pos, clock):
    sold = pos.sold(1000)
    first, second = (ok(pos.refund(sold, each), 201) for each in (400, 300))
    payer.pay(row("sale", sold, 1000), row("refund", first, -400), row("refund", second, -300))
    fail(first)
    clock.advance(days=8)
    payer.pay(row("sale", pos.sold(2000), 2000))
    clock.advance(hours=1)
    fail(second)

    with pytest.raises(Refusal, match="may yet carry"):
        resolutions.accept_amount(raised("adjustment_missing"), decided())
    payer.pay(row("refund_failure", second, 300))
    resolutions.accept_amount(raised("adjustment_missing"), decided())

    assert pos.read(sold)["amount_refunded"] == 400


def test_a_newer_failure_is_waited_out_although_the_exception_was_raised_after_it(
    payer, pos, clock, accept_later
):
    sold = pos.sold(1000)
    first, second = (ok(pos.refund(sold, each), 201) for each in (400, 300))
    payer.pay(row("sale", sold, 1000), row("refund", first, -400), row("refund", second, -300))
    fail(first)
    accept_later()
    fail(second)
    clock.advance(days=1)
    payer.pay(row("refund_failure", first, 400))

    with pytest.raises(Refusal, match="may yet carry"):
        resolutions.accept_amount(raised("adjustment_missing"), decided())


def test_what_an_acceptance_failed_stands_again_if_staff_reverse_it(
    payer, pos, failed_refund, accept_later
):
    sold, refund = failed_refund
    payer.pay(row("refund_failure", refund, 400))
    remake(refund)
    accept_later()
    assert pos.read(sold)["amount_refunded"] == 0

    reverse(resolved("adjustment_missing"))
    assert pos.read(sold)["amount_refunded"] == 400

    resolutions.accept_amount(raised("adjustment_missing"), decided())
    assert pos.read(sold)["amount_refunded"] == 0


def test_an_acceptance_cannot_be_reversed_once_the_acquirer_has_really_remade_it(
    pos, failed_refund, accept_later
):
    sold, refund = failed_refund
    accept_later()
    remake(refund)

    with pytest.raises(Refusal, match="no longer stands"):
        reverse(resolved("adjustment_missing"))
    assert pos.read(sold)["amount_refunded"] == 400


def test_a_reversal_that_must_wait_is_refused_with_the_cause(
    failed_refund, accept_later, monkeypatch
):
    def wait(*args, **kwargs):
        raise TryLater("A refund has no answer yet.")

    accept_later()
    monkeypatch.setattr("settlement.late_failures.failed_calls.fail_refund", wait)

    with pytest.raises(Refusal, match="no answer yet"):
        reverse(resolved("adjustment_missing"))


def test_what_staff_have_remade_is_not_put_down_to_the_acquirer(failed_refund, accept_later):
    accept_later()

    assert resolved("adjustment_missing").resolved_by in raised("remade").detail


@pytest.fixture
def won_but_unpaid(payer, pos):
    sold = pos.sold(1000)
    payer.charge_back(sold, 1000)
    payer.pay(row("sale", sold, 1000), row("chargeback", sold, -1000))
    payer.charge_back(sold, 1000, "won")
    return sold


def test_an_accepted_chargeback_outlasts_another_win_until_a_payout_carries_that(
    payer, pos, won_but_unpaid, accept_later
):
    accept_later()
    payer.charge_back(won_but_unpaid, 1000, "open")
    payer.charge_back(won_but_unpaid, 1000, "won")
    assert problem(pos.refund(won_but_unpaid, 1)) == (422, "amount_too_large")

    payer.pay(row("chargeback", won_but_unpaid, 1000))

    ok(pos.refund(won_but_unpaid, 1000), 201)


def test_a_refund_on_the_word_of_an_unpaid_win_goes_to_a_person(
    payer, pos, won_but_unpaid, accept_later
):
    payer.pay(row("refund", ok(pos.refund(won_but_unpaid, 1000), 201), -1000))

    accept_later()

    assert kinds() == ["refund_excessive"]


def test_a_difference_that_follows_an_acceptance_is_raised_too(
    payer, pos, night, clock, failed_refund, accept_later
):
    sold, refund = failed_refund
    fail(sold)
    payer.charge_back(sold, 1000)
    payer.charge_back(sold, 1000, "won")
    payer.pay(row("refund_failure", refund, 400), row("chargeback", sold, -1000))
    accept_later()
    night.work(ticks=1)

    clock.advance(days=8)
    payer.pay(row("sale", pos.sold(2000), 2000))

    assert "adjustment_missing" in kinds()


def test_a_second_dispute_counts_on_top_of_an_accepted_chargeback(payer, pos, accept_later):
    sold = pos.sold(1000)
    payer.charge_back(sold, 500)
    payer.pay(row("sale", sold, 1000), row("chargeback", sold, -500))
    payer.charge_back(sold, 500, "won")
    accept_later()

    payer.charge_back(sold, 500, case="case-2")

    assert problem(pos.refund(sold, 1)) == (422, "amount_too_large")


def test_a_failure_row_waits_for_the_exception_of_its_sale(payer, pos, night):
    sold = pos.sold(1000)
    payer.pay(row("sale", sold, 990))
    payer.pay(row("capture_failure", sold, -990))

    with pytest.raises(Refusal, match="must be resolved first"):
        bookings.book(raised("payout_unexplained"), pos.store, decided())
    resolutions.accept_amount(raised("amount_mismatch"), decided())
    night.work(ticks=2)

    assert record(sold).state == "written_off"


@pytest.mark.parametrize("has_webhook", [False, True])
def test_a_booked_failure_of_another_amount_fails_its_refund_for_good(
    payer, pos, accept_later, has_webhook
):
    sold = pos.sold(1000)
    refund = ok(pos.refund(sold, 1000), 201)
    payer.pay(row("sale", sold, 1000), row("refund", refund, -1000))
    if has_webhook:
        fail(refund)
    payer.pay(row("refund_failure", refund, 990))

    with as_role("till_staff"):
        bookings.book(raised("payout_unexplained"), pos.store, decided())
    accept_later()

    assert record(refund).state == "failed"
    assert funded() == -balances()["merchant_payable"] == 950 - 1000 + 990 + 1930


def test_a_sale_stands_again_if_the_booking_of_its_failure_is_reversed(payer, pos):
    sold = pos.sold(1000)
    payer.pay(row("sale", sold, 1000))
    payer.pay(row("capture_failure", sold, -990))
    bookings.book(raised("payout_unexplained"), pos.store, decided())
    assert record(sold).state == "written_off"

    reverse(resolved("payout_unexplained"))

    assert (record(sold).state, funded()) == ("settled", 950)


@pytest.mark.parametrize("kind", ["chargeback", "capture_failure"])
def test_a_row_about_a_stores_sale_cannot_be_booked_to_no_store(payer, pos, kind):
    sold = pos.sold(1000)
    payer.pay(row("sale", sold, 1000), row(kind, sold, -990))

    with pytest.raises(Refusal, match="This row is about"):
        bookings.book(raised("payout_unexplained"), None, decided())
    assert record(sold).state == "settled"


def test_a_second_row_does_not_pass_for_the_remake_that_staff_made(
    payer, pos, failed_refund, accept_later
):
    _, refund = failed_refund
    accept_later()

    payer.pay(row("refund", refund, -400))

    assert "payout_unexplained" in kinds()


def test_a_payout_that_has_only_a_remade_sale_is_no_copy_of_the_first(payer, pos):
    sold = pos.sold(1000)
    payer.pay(row("sale", sold, 1000, 30))
    payer.pay(row("capture_failure", sold, -1000))
    remake(sold)

    payer.pay(row("sale", sold, 1000, 30))

    assert (record(sold).state, funded()) == ("settled", 950)


def test_a_copy_of_a_payout_is_refused_until_payouts_have_taken_its_sale_back(payer, pos):
    sold = pos.sold(1000)
    payer.pay(row("sale", sold, 1000))
    fail(sold)
    remake(sold)

    with pytest.raises(Refusal, match="same rows as payout"):
        payer.pay(row("sale", sold, 1000))


def test_accepting_a_sale_that_payouts_carried_twice_warns_of_a_double_charge(
    payer, pos, accept_later
):
    sold = pos.sold(1000)
    payer.pay(row("sale", sold, 1000))
    fail(sold)
    remake(sold)
    resolutions.close_exception(raised("remade"), decided())
    payer.pay(row("sale", sold, 1000), row("sale", pos.sold(500), 500))

    accept_later()

    assert "2 times" in raised("remade").detail


def test_a_remake_that_no_payout_carries_is_noticed_after_a_booked_failure(
    payer, pos, accept_later
):
    sold = pos.sold(1000)
    payer.pay(row("sale", sold, 1000))
    payer.pay(row("capture_failure", sold, -990, 25))  # The operator bears that fee.
    bookings.book(raised("payout_unexplained"), pos.store, decided())
    remake(sold)

    accept_later()

    assert (record(sold).state, funded()) == ("written_off", 950 - 990 + 1930)


def test_a_sale_of_which_a_part_has_failed_cannot_be_refunded(payer, pos):
    sold = pos.sold(1000)
    payer.pay(row("sale", sold, 1000))
    payer.pay(row("capture_failure", sold, -400))

    bookings.book(raised("payout_unexplained"), pos.store, decided())

    assert problem(pos.refund(sold, 1000)) == (409, "invalid_state")


def test_a_row_that_its_store_cannot_be_given_can_be_booked_to_no_store(payer, pos):
    sold = pos.sold(1000)
    too_large = pos.store.limit("max_amount") + 1
    payer.pay(row("sale", sold, 1000), row("chargeback", sold, too_large))

    bookings.book(raised("payout_unexplained"), None, decided())

    assert balances()["unallocated"] == -too_large


def test_a_row_for_one_new_dispute_does_not_free_the_amount_of_another(payer, pos, accept_later):
    sold = pos.sold(1000)
    payer.charge_back(sold, 400)
    payer.pay(row("sale", sold, 1000), row("chargeback", sold, -400))
    payer.charge_back(sold, 400, "won")
    accept_later()
    for case in ("case-2", "case-3"):
        payer.charge_back(sold, 300, case=case)

    payer.pay(row("chargeback", sold, -300))

    assert pos.read(sold)["amount_disputed"] == 1000


def test_a_late_webhook_of_tills_own_refund_leaves_its_booked_row_alone(payer, pos, clock):
    sold = pos.sold(1000)
    refund = ok(pos.refund(sold, 400), 201)
    fail(refund)
    payer.pay(row("sale", sold, 1000), row("refund", refund, -390))
    bookings.book(raised("payout_unexplained"), pos.store, decided())
    before = balances()

    remade_calls.take_over_booked_rows(payer.acquirer, record(refund).provider_ref, now=clock.now())

    assert balances() == before
