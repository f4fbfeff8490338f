"""A chargeback that its sale cannot explain waits for a person. Each sale here is for 1000."""

import pytest
from django.contrib.auth.models import Group

from core.refusals import Refusal
from disputes.models import Dispute
from disputes.review import decisions
from settlement.models import Adjustment
from tests.support.books import balances, events, failed_checks
from tests.support.factories import UserFactory, member
from tests.support.one_sale import kinds
from tests.support.payouts import record, row
from tests.support.point_of_sale import ok, problem
from tests.support.roles import as_role
from worklist.exceptions import Decision

HUGE = 999_999_999_999
PAGES = "/admin/disputes/dispute/"


@pytest.fixture
def sold(payer, pos):
    yield pos.sold(1000)
    assert not failed_checks()


@pytest.fixture
def decide(clock):
    @as_role("till_staff")
    def book(amount):
        decision = Decision(by="clerk", reason="Asked the bank.", now=clock.now())
        decisions.decide(Dispute.objects.latest("pk"), amount, decision)

    return book


def debits():
    return list(Dispute.objects.order_by("pk").values_list("amount_debited", flat=True))


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("amount", "currency", "stated"),
    [(HUGE, "USD", "$9,999,999,999.99"), (1101, "USD", "$11.01"), (900, "EUR", "€9.00")],
)
def test_it_is_not_booked_yet_the_store_hears_of_it_and_cannot_refund_the_sale(
    payer, sold, pos, night, mailoutbox, amount, currency, stated
):
    member(pos.store, email="owner@example.com")
    before = balances()

    payer.charge_back(sold, amount, currency=currency)
    night.funds()

    assert (balances(), kinds()) == (before, ["chargeback_implausible"])
    assert events().count("dispute.opened") == 1
    [email] = mailoutbox
    assert (stated in email.subject, "send evidence by 2 July" in email.body) == (True, True)
    assert problem(pos.refund(sold, 1)) == (422, "amount_too_large")
    night.clock.advance(days=31)
    night.funds()
    assert (Dispute.objects.get().state, balances()) == ("lost", before)


def test_finance_books_it_or_leaves_it_unbooked_from_its_page_and_may_think_again(
    payer, sold, pos, client
):
    def act(action, **answers):
        answers |= {"action": action, "_selected_action": dispute.pk, "confirmed": 1}
        return client.post(PAGES, answers | {"reason": "Asked the bank."}, follow=True).text

    payer.charge_back(sold, 5000, "lost")
    dispute, clerk = Dispute.objects.get(), UserFactory(is_staff=True)
    clerk.groups.add(Group.objects.get(name="Support"))
    client.force_login(clerk)
    act("book", amount="50.00")
    assert debits() == [0]
    clerk.groups.add(Group.objects.get(name="Finance"))
    page = client.get(f"{PAGES}{dispute.pk}/change/").text
    assert ('value="book"' in page, 'value="leave_unbooked"' in page) == (True, True)

    assert "at most $11.00" in act("book", amount="5000")
    act("book", amount="50.00")
    assert (balances()["merchant_payable"], kinds()) == (5000 + 1500 - 950, [])
    assert not failed_checks()
    act("leave_unbooked")

    assert (balances()["merchant_payable"], kinds()) == (-950, [])
    ok(pos.refund(sold, 1000), 201)


def test_a_plausible_chargeback_is_not_for_a_person_to_change(payer, sold, decide):
    payer.charge_back(sold, 1000)

    with pytest.raises(Refusal, match="Only a chargeback"):
        decide(0)


def test_a_decision_lasts_until_the_bank_states_another_amount(payer, sold, decide):
    payer.charge_back(sold, 900, currency="EUR")
    decide(1040)
    payer.charge_back(sold, 900, "lost", currency="EUR")
    assert (debits(), kinds()) == ([1040], [])

    payer.charge_back(sold, HUGE, "lost")

    assert (debits(), kinds()) == ([1040], ["chargeback_implausible"])


@pytest.mark.parametrize(("amount", "status", "debit"), [(1000, "open", 1000), (HUGE, "won", 0)])
def test_the_banks_own_correction_ends_the_wait(payer, sold, night, amount, status, debit):
    payer.charge_back(sold, HUGE)

    payer.charge_back(sold, amount, status)
    night.funds()

    assert (debits(), record(sold).amount_disputed, kinds()) == ([debit], debit, [])


def test_a_case_that_takes_the_total_past_the_sale_waits_until_another_is_won(payer, sold, night):
    for case, amount in (("a", 600), ("b", 400), ("c", 600)):
        payer.charge_back(sold, amount, case=case)
    assert (debits(), kinds()) == ([600, 400, 0], ["chargeback_implausible"])

    payer.charge_back(sold, 600, "won", case="a")
    night.funds()

    assert (debits(), record(sold).amount_disputed, kinds()) == ([0, 400, 600], 1000, [])


@pytest.mark.sweep
@pytest.mark.parametrize("status", [None, "open", "won"])
def test_its_row_in_a_payout_waits_too_whatever_its_notice_says(payer, sold, night, status):
    payer.pay(row("sale", sold, 1000))
    before = balances()
    if status:
        payer.charge_back(sold, HUGE, status)

    payer.pay(row("chargeback", sold, -HUGE))
    night.work(2)

    assert (balances(), "payout_unexplained" in kinds()) == (before, True)


def test_booking_the_case_lets_its_row_be_posted(payer, sold, night, decide):
    payer.charge_back(sold, 5000)
    payer.pay(row("sale", sold, 1000), row("chargeback", sold, -5000))

    decide(5000)
    night.work(2)

    assert (Adjustment.objects.get().status, kinds()) == ("posted", [])
    assert "acquirer_clearing" not in balances()
