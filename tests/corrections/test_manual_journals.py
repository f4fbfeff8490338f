from datetime import date

import pytest
from django.contrib.auth.models import Group
from django.test import Client
from django.utils import timezone

from acquirers.models import Acquirer
from core.money import Money
from core.refusals import Refusal
from corrections import approvals
from corrections.manual_journals import ManualJournal
from corrections.models import Correction
from funding.deposits import deposit_items
from funding.models import Deposit, DepositItem
from ledger.models import Account
from merchants.models import User
from payments.models import Payment
from reports import catalogue
from settlement.exceptions import resolutions
from tests.support.books import assert_refused, balances
from tests.support.decisions import approve, clerk, decided, post_by_hand, raised, resolved, reverse
from tests.support.factories import StoreFactory, UserFactory, member
from tests.support.funding import deposits, on, open_account
from tests.support.results import bring, file_and_send, line, result

CORRECTIONS = "/admin/corrections/correction/"


pytestmark = pytest.mark.usefixtures("the_audit_holds")


def goodwill(store, **changes):
    details = {
        "amount": Money(250, "USD"),
        "debit": Account.SETTLEMENT_LOSS,
        "credit": Account.MERCHANT_PAYABLE,
        "store": store,
    }
    return ManualJournal(**details | changes)


def propose(journal, by=None, reason="Agreed."):
    return approvals.propose_manual_journal(
        journal, reason=reason, by=by or clerk(), now=timezone.now()
    )


def test_a_manual_journal_joins_the_stores_next_deposit_and_its_reports(store, night, banks):
    open_account(banks, store)

    correction = post_by_hand(goodwill(store))
    on(night, 4)

    assert deposits() == [(4, "sent", 250, {"adjustments": 250})]
    june = {"start": date(2026, 6, 1), "end": date(2026, 6, 30), "now": timezone.now()}
    for name, words in [("fdr", f'"manual","{correction.id}"'), ("statement", '"manual"')]:
        with catalogue.make(name, store=store.id, as_store=True, **june) as file:
            assert words in file.read().decode()


@pytest.mark.parametrize(("debit", "items"), [("rounding", []), ("acquirer_receivable", [250])])
def test_a_direct_stores_deposit_changes_only_if_its_acquirer_owes_more(banks, clock, debit, items):
    store, harbor = StoreFactory(funding="direct"), Acquirer.objects.get(pk="harbor")

    post_by_hand(goodwill(store, debit=Account(debit), acquirer=harbor))
    deposit_items.gather(now=clock.now())

    assert [item.net for item in DepositItem.objects.all()] == items


def test_a_manual_journal_is_reversed_once(store):
    correction = post_by_hand(goodwill(store))

    reverse(correction)

    assert balances() == {}
    with pytest.raises(Refusal, match="none to reverse"):
        reverse(correction)


def test_nothing_is_posted_until_a_second_person_with_the_right_approves_it_once(store):
    proposer = clerk("approve_correction")
    correction = propose(goodwill(store), by=proposer)

    for approver in (proposer, clerk()):
        with pytest.raises(Refusal, match="second person"):
            approvals.approve(correction, by=approver, now=timezone.now())
    assert_refused(
        "UPDATE corrections_correction SET state = 'approved', decided_by_id = proposed_by_id",
        "takes_two",
    )
    assert_refused("UPDATE corrections_correction SET amount = 1", "cannot change")
    with pytest.raises(Refusal, match="proposed the same"):
        propose(goodwill(store))
    assert balances() == {}
    approve(correction)
    with pytest.raises(Refusal, match="approved it already"):
        approve(correction)
    assert balances() == {"settlement_loss": 250, "merchant_payable": -250}


def test_a_withdrawn_correction_is_never_posted(store):
    correction = propose(goodwill(store))
    with pytest.raises(Refusal, match="Only its proposer"):
        approvals.decline(correction, by=clerk(), now=timezone.now())

    approvals.decline(correction, by=correction.proposed_by, now=timezone.now())

    with pytest.raises(Refusal, match="declined it already"):
        approve(correction)


@pytest.mark.parametrize(
    ("changes", "refusal"),
    [
        ({"debit": Account.MERCHANT_PAYABLE}, "two different accounts"),
        ({"debit": Account.MERCHANT_RESERVE}, "other than those of holds and reserves"),
        ({"amount": Money(0, "USD")}, "above zero"),
        ({"amount": Money(250, "EUR")}, "are in USD"),
        ({"store": None}, "Choose the store"),
        ({"debit": Account.ACQUIRER_RECEIVABLE}, "Choose the acquirer"),
    ],
)
def test_a_journal_that_makes_no_sense_is_refused_with_the_cause(store, changes, refusal):
    with pytest.raises(Refusal, match=refusal):
        propose(goodwill(**{"store": store} | changes))


@pytest.fixture
def finance(client):
    """Logs in as the first or the second of two people."""
    group = Group.objects.get(name="Finance")
    group.user_set.set(UserFactory.create_batch(2, is_staff=True))

    def log_in(number):
        client.force_login(User.objects.filter(groups=group).order_by("pk")[number])
        return client

    return log_in


def act(client, page, record, action, **answers):
    chosen = {"action": action, "_selected_action": record.pk, "confirmed": 1}
    return client.post(page, chosen | answers, follow=True).text


def test_two_people_post_a_journal_on_a_payment_through_the_back_office(finance, pos):
    payment_id = pos.sold(1000)["payment_id"]
    typed = {"payment": payment_id, "debit": "fee_revenue", "credit": "merchant_payable"}
    typed |= {"amount": "0.50", "reason": "<b>Fee</b> waived."}

    refused = finance(0).post(f"{CORRECTIONS}add/", typed | {"amount": "0.505"}).text
    assert ("Type an amount in USD" in refused, payment_id in refused) == (True, True)
    page = finance(0).post(f"{CORRECTIONS}add/", typed, follow=True).text
    assert "is $0.50 more" in page
    assert "second person" in act(finance(0), CORRECTIONS, Correction.objects.get(), "approve")
    act(finance(1), CORRECTIONS, Correction.objects.get(), "approve")

    assert balances() == {"acquirer_clearing": 1000, "merchant_payable": -1000}
    story = finance(0).get(f"/admin/payments/payment/{payment_id}/change/").text
    assert "&lt;b&gt;Fee&lt;/b&gt; waived." in story


def test_two_people_reverse_a_decision_through_the_back_office(finance, pos, clock):
    sold = pos.sold(1000)
    bring(result(file_and_send(clock).id, line(sold, 900)))
    resolutions.accept_amount(raised("amount_mismatch"), decided())
    queue, exception = "/admin/worklist/workexception/", resolved("amount_mismatch")
    assert "reverse_decision" in finance(0).get(f"{queue}{exception.pk}/change/").text

    act(finance(0), queue, exception, "reverse_decision", reason="Wrong line.")
    assert pos.read(sold)["state"] == "settled"
    act(finance(1), CORRECTIONS, Correction.objects.get(), "approve")

    assert pos.read(sold)["state"] == "settling"
    assert "reverse_decision" not in finance(0).get(f"{queue}{exception.pk}/change/").text
    story = finance(0).get(f"/admin/payments/payment/{sold['payment_id']}/change/").text
    assert "The sale was reopened" in story


def test_only_finance_may_propose_a_journal(client):
    support = UserFactory(is_staff=True)
    support.groups.set(Group.objects.filter(name__in=["Support", "Administrator"]))
    client.force_login(support)

    assert client.get(f"{CORRECTIONS}add/").status_code == 403


def test_a_correction_shows_on_the_stores_own_pages_once_it_is_approved(finance, pos, night):
    payment = Payment.objects.get(pk=pos.sold(1000)["payment_id"])
    post_by_hand(goodwill(pos.store, payment=payment))
    propose(goodwill(pos.store, amount=Money(999, "USD"), payment=payment), reason="Unapproved.")
    on(night, 4)
    deposit, owner = Deposit.objects.get(), Client()
    owner.force_login(member(pos.store))

    for page in (f"/portal/payments/{payment.id}/", f"/portal/deposits/{deposit.id}/"):
        text = owner.get(page).text
        assert ("correction of $2.50: Agreed." in text, "Unapproved" in text) == (True, False)
    assert "Agreed." in finance(0).get(f"/admin/funding/deposit/{deposit.id}/change/").text


@pytest.mark.parametrize("funding", ["direct", "platform"])
def test_no_journal_changes_what_its_acquirers_payouts_state(payer, funding):
    store = StoreFactory(funding=funding)

    with pytest.raises(Refusal, match="Book the row"):
        propose(goodwill(store, debit=Account.ACQUIRER_RECEIVABLE, acquirer=payer.acquirer))
