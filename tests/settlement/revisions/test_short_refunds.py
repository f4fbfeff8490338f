"""A refund counts for what the bank has posted of it, and its rest can be given only once."""

from importlib import import_module
from itertools import count

import pytest
from django.utils import timezone

from core.db.sql import execute
from core.refusals import Refusal
from settlement.exceptions import resolutions
from tests.support.books import events, failed_checks, guards_off
from tests.support.decisions import clerk, decided, raised, resolved, reverse, write_off
from tests.support.factories import UserFactory
from tests.support.one_sale import funded, kinds
from tests.support.point_of_sale import ok, problem
from tests.support.results import bring, file_and_send, line, result


@pytest.fixture
def short_refund(pos, sold, clock, wire):
    """The whole sale is refunded, and the bank posts 600 of that. Gives its later answer."""
    refund, part = pos.refund(sold, 1000).json(), file_and_send(clock)
    bring(result(part.id, line(sold, 1000), line(refund, 600)))
    wire.script("approved unseen")
    numbers = count(2)
    return lambda said: bring(result(part.id, line(refund, 1000, said), sequence=next(numbers)))


def refund_the_rest(pos, sold):
    write_off("amount_mismatch", "merchant_payable")
    return ok(pos.refund(sold, 400), 201)


def test_the_rest_of_a_short_refund_can_be_refunded_once_it_has_settled(
    pos, sold, clock, short_refund
):
    assert problem(pos.refund(sold, 1)) == (422, "amount_too_large")
    with pytest.raises(Refusal, match="owes its customer"):
        write_off("amount_mismatch", "settlement_loss")

    write_off("amount_mismatch", "merchant_payable")

    payment = pos.read(sold)
    assert (payment["state"], payment["amount_refunded"]) == ("settled", 600)
    assert events()[-1] == "payment.refund_short"
    assert not failed_checks()
    assert problem(pos.refund(sold, 401)) == (422, "amount_too_large")
    rest = ok(pos.refund(sold, 400), 201)
    bring(result(file_and_send(clock).id, line(rest, 400)))
    assert (pos.read(sold)["state"], funded(), kinds()) == ("refunded", -50, [])


def test_a_short_refund_is_reopened_by_staff_only_until_its_rest_is_given(pos, sold, short_refund):
    write_off("amount_mismatch", "merchant_payable")
    reverse(resolved("amount_mismatch"))
    assert pos.read(sold)["state"] == "refunded"

    refund_the_rest(pos, sold)

    with pytest.raises(Refusal, match="newer refund"):
        reverse(resolved("amount_mismatch"))


@pytest.mark.sweep
@pytest.mark.parametrize("name", ["night", "restore", "harbor"])
def test_a_persons_decision_counts_as_one_whatever_their_name(pos, sold, short_refund, name):
    proposal = resolutions.propose_write_off(
        raised("amount_mismatch"),
        account="merchant_payable",
        reason="r",
        by=clerk(),
        now=timezone.now(),
    )
    namesake = UserFactory(username=name, is_superuser=True)
    resolutions.approve_write_off(proposal, by=namesake, now=timezone.now())
    ok(pos.refund(sold, 400), 201)

    with pytest.raises(Refusal, match="newer refund"):
        reverse(resolved("amount_mismatch"))


@pytest.mark.parametrize(
    ("is_filed", "told"), [(False, "refund_failed"), (True, "refund_excessive")]
)
def test_the_rest_of_a_short_refund_is_held_back_if_the_bank_posts_it_after_all(
    pos, sold, clock, short_refund, is_filed, told
):
    refund_the_rest(pos, sold)
    if is_filed:
        file_and_send(clock)

    short_refund("accepted")

    payment = pos.read(sold)
    assert (payment["state"], payment["amount_refunded"], kinds()) == ("refunded", 1000, [told])


def test_a_short_refund_that_is_rejected_is_not_sent_again_on_top_of_its_rest(
    pos, sold, short_refund
):
    refund_the_rest(pos, sold)

    short_refund("rejected")

    with pytest.raises(Refusal, match="more than they paid"):
        resolutions.send_line_again(raised("rejected"), decided())
    write_off("rejected")
    assert pos.read(sold)["amount_refunded"] == 400


def test_the_rest_of_a_short_refund_is_held_back_if_it_is_rejected_and_then_posted_whole(
    pos, sold, short_refund
):
    refund_the_rest(pos, sold)
    short_refund("rejected")

    short_refund("accepted")

    assert [each["state"] for each in pos.read(sold)["refunds"]] == ["settled", "failed"]


def test_an_upgrade_frees_the_rest_of_a_refund_that_had_settled_short(pos, sold, short_refund):
    write_off("amount_mismatch", "merchant_payable")
    with guards_off():
        execute("UPDATE payments_refund SET amount_unposted = 0")
        execute("UPDATE payments_payment SET amount_refunded = 1000, state = 'refunded'")

    migration = import_module("settlement.migrations.0008_short_refunds_and_unbooked_rows")
    for statement in migration.SHORT_REFUNDS.split(";")[:-1]:
        execute(statement)

    assert pos.refund(sold, 400).status_code == 201
