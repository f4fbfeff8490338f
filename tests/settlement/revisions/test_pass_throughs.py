"""A second posting counts in what the customer has paid or had back, once it is passed on."""

import pytest

from core.money import Money
from corrections.manual_journals import ManualJournal
from ledger.models import Account
from settlement.exceptions import resolutions
from tests.support.books import events
from tests.support.decisions import decided, post_by_hand, raised, reverse, write_off
from tests.support.one_sale import kinds
from tests.support.payouts import record
from tests.support.point_of_sale import ok, problem
from tests.support.results import bring, file_and_send, line, result

TOO_LARGE = (422, "amount_too_large")
SALE = {"debit": Account.ACQUIRER_RECEIVABLE, "credit": Account.MERCHANT_PAYABLE}
REFUND = {"debit": Account.MERCHANT_PAYABLE, "credit": Account.ACQUIRER_RECEIVABLE}


def journal(sold, amount, accounts):
    return post_by_hand(
        ManualJournal(amount=Money(amount, "USD"), payment=record(sold), **accounts)
    )


def pass_on(sold, amount, accounts):
    correction = journal(sold, amount, accounts)
    resolutions.close_exception(raised("extra_theirs"), decided())
    return correction


def test_a_refund_that_the_bank_posted_twice_counts_twice(pos, sold, clock):
    refund = ok(pos.refund(sold, 400), 201)
    bring(result(file_and_send(clock).id, line(sold, 1000), line(refund, 400), line(refund, 400)))
    assert problem(pos.refund(sold, 201)) == TOO_LARGE

    correction = pass_on(sold, 400, REFUND)

    assert problem(pos.refund(sold, 201)) == TOO_LARGE
    reverse(correction)
    ok(pos.refund(sold, 600), 201)


def test_an_unfiled_refund_fails_if_a_doubled_one_has_left_no_room_for_it(pos, sold, clock):
    refund, part = ok(pos.refund(sold, 500), 201), file_and_send(clock)
    ok(pos.refund(sold, 500), 201)
    bring(result(part.id, line(sold, 1000), line(refund, 500), line(refund, 500)))

    pass_on(sold, 500, REFUND)

    assert (pos.read(sold)["amount_refunded"], kinds()) == (500, ["refund_failed"])


@pytest.mark.sweep
@pytest.mark.parametrize("is_settled_first", [True, False])
def test_the_rest_of_a_short_refund_counts_as_refunded(pos, clock, is_settled_first):
    sold = pos.sold(2000)
    refund, part = ok(pos.refund(sold, 1000), 201), file_and_send(clock)
    bring(result(part.id, line(sold, 2000), line(refund, 600)))
    if is_settled_first:
        write_off("amount_mismatch", "merchant_payable")
    bring(result(part.id, line(refund, 400), sequence=2))

    correction = pass_on(sold, 400, REFUND)
    if not is_settled_first:
        write_off("amount_mismatch", "merchant_payable")

    assert pos.read(sold)["amount_refunded"] == 1000
    told = [each for each in events() if each.startswith("payment.refund_")]
    assert told == (["payment.refund_short", "payment.refund_remade"] if is_settled_first else [])
    assert problem(pos.refund(sold, 1001)) == TOO_LARGE
    reverse(correction)
    assert (pos.read(sold)["amount_refunded"], events()[-1]) == (600, "payment.refund_short")


def test_a_refund_of_the_rest_fails_once_the_banks_own_is_passed_on(pos, clock):
    sold = pos.sold(2000)
    refund, part = ok(pos.refund(sold, 1000), 201), file_and_send(clock)
    bring(result(part.id, line(sold, 2000), line(refund, 600)))
    write_off("amount_mismatch", "merchant_payable")
    bring(result(part.id, line(refund, 400), sequence=2))
    ok(pos.refund(sold, 400), 201)

    pass_on(sold, 400, REFUND)

    assert (pos.read(sold)["amount_refunded"], kinds()) == (1000, ["refund_failed"])


def test_a_sale_that_the_bank_posted_in_two_pieces_can_be_refunded_in_full(pos, sold, clock):
    part = file_and_send(clock)
    bring(result(part.id, line(sold, 600)))
    resolutions.accept_amount(raised("amount_mismatch"), decided())
    bring(result(part.id, line(sold, 400), sequence=2))

    pass_on(sold, 400, SALE)

    assert problem(pos.refund(sold, 1001)) == TOO_LARGE
    ok(pos.refund(sold, 1000), 201)


def test_a_journal_with_no_posting_behind_it_limits_no_refund(pos, sold, clock):
    refund = ok(pos.refund(sold, 100), 201)
    bring(result(file_and_send(clock).id, line(sold, 1000), line(refund, 100)))

    journal(sold, 30, REFUND)

    ok(pos.refund(sold, 900), 201)


def test_the_rest_of_a_short_refund_counts_once_before_staff_settle_that(pos, clock):
    sold = pos.sold(2000)
    refund, part = ok(pos.refund(sold, 1000), 201), file_and_send(clock)
    other = ok(pos.refund(sold, 1000), 201)
    bring(result(part.id, line(sold, 2000), line(refund, 600)))
    bring(result(part.id, line(refund, 400), sequence=2))

    pass_on(sold, 400, REFUND)

    assert (record(other).state, kinds()) == ("succeeded", ["amount_mismatch"])


def test_a_doubled_refund_leaves_no_room_even_if_its_sale_settles_later(pos, sold, clock):
    refund, part = ok(pos.refund(sold, 500), 201), file_and_send(clock)
    other = ok(pos.refund(sold, 500), 201)
    bring(result(part.id, line(refund, 500), line(refund, 500)))
    pass_on(sold, 500, REFUND)

    bring(result(part.id, line(sold, 1000), sequence=2))
    file_and_send(clock)

    assert record(other).state == "failed"
