from datetime import date, time

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from core.money import Money
from core.problems import Refusal
from corrections.manual_journals import ManualJournal
from funding import accounts, recalls, reconciling, returns, rounds
from funding.models import (
    BankEntry,
    Deposit,
    Expectation,
    Payout,
    PayoutBank,
    PayoutFile,
    StatementAccount,
)
from funding.models.bank import account_digest
from ledger.models import Account, Journal
from payments.models import Payment
from reports.story import story_of
from sandbox.demo.history import fetch_statement
from sandbox.demo.seed import seed_payout_banks
from settlement import interventions, resolving
from settlement.models import Batch, Channel
from tests.support.books import balances, failed_checks, open_exceptions
from tests.support.decisions import post_by_hand, raised, resolved, reverse
from tests.support.factories import StoreFactory, UserFactory
from tests.support.files import Clerk
from tests.support.funding import on, open_account
from tests.support.payouts import charge_back
from tests.support.reader import Reader
from tests.support.results import bring, file_and_send, line, result
from tests.support.statements import mt940, take
from worklist.exceptions import Decision


@pytest.fixture(autouse=True)
def the_audit_holds(banks):
    seed_payout_banks(banks)
    yield
    assert not failed_checks()


@pytest.fixture
def batches(reader, night):
    """Harbor owes the operator each of these amounts, on 3 June and each day after."""

    def sell(*amounts):
        for day, amount in enumerate(amounts, start=3):
            reader.sold(amount)
            on(night, day)
        return list(Batch.objects.order_by("pk").values_list("pk", flat=True))

    return sell


def kinds():
    return [kind for kind, _ in open_exceptions()]


def matches():
    return list(BankEntry.objects.order_by("pk").values_list("matched_by", flat=True))


def decided():
    return Decision(by="clerk", reason="Checked.", now=timezone.now())


def test_a_sale_is_traced_through_the_sandboxs_statement_to_the_stores_payout(reader, night, banks):
    open_account(banks, reader.store)
    sold = reader.sold(1000)
    reader.sold(300, "tok_chargeback")
    on(night, 4)

    take(fetch_statement(banks.sandbox_url, "USD", date(2026, 6, 4)))

    story = story_of(Payment.objects.get(pk=sold["payment_id"]))
    assert [entry.amount for entry in story.bank_entries] == [1300, -914]
    assert (Deposit.objects.get().state, kinds()) == ("paid", [])
    assert balances() == {"bank": 86, "fee_revenue": -86}


def test_a_payout_that_comes_back_leaves_the_bank_and_returns_to_it(reader, night, banks):
    open_account(banks, reader.store, number="000123450002")
    reader.sold(1000)
    on(night, 4)

    take(fetch_statement(banks.sandbox_url, "USD", date(2026, 6, 4)))

    assert matches() == ["reference"] * 3
    assert balances() == {"bank": 1000, "merchant_payable": -950, "fee_revenue": -50}


def test_two_identical_credits_are_two_entries_however_often_they_are_imported():
    twins = mt940(3, (500, "same"), (500, "same"))
    overlapping = twins + "\n" + mt940(4, (500, "same"), opening=1000)

    said = [take(text) for text in (twins, twins, twins.replace("\n", "\r\n"), overlapping)]

    assert [each.split()[0] for each in said] == ["2", "0", "0", "1"]


def test_a_statement_that_disagrees_with_itself_posts_nothing_and_a_good_copy_posts_once(batches):
    [batch] = batches(1000)
    good = mt940(3, (1000, batch))

    with pytest.raises(Refusal, match=r"miss its closing balance by \$0.01"):
        take(good.replace("USD10,00", "USD10,01"))
    assert "bank" not in balances()
    take(good)
    take(good)

    assert balances()["bank"] == 1000


def test_an_unknown_account_is_named():
    with pytest.raises(Refusal, match="Add this under Statement accounts first: '42' in USD"):
        take(mt940(3, account="42"))


def test_a_reference_matches_however_the_bank_has_mangled_it(batches):
    first, second = batches(1000, 1000)
    mangled = f"166?20{second[:12]}?21{second[12:20]}\n{second[20:]}".upper().replace("_", " ")

    take(mt940(4, (1000, mangled)))

    assert Expectation.objects.get(entry__isnull=False).reference == second != first


def test_one_credit_may_cover_several_batches(batches):
    batches(1000, 2000, 4000)

    take(mt940(5, 3000))

    assert (matches(), balances()["acquirer_receivable"]) == (["amount and date"], 4000)


def test_an_ambiguous_amount_is_left_for_a_person(batches):
    batches(1000, 1000)
    take(mt940(4, 1000))
    assert (matches(), kinds()) == ([None], ["deposit_unexpected"])

    reconciling.match_by_hand(
        BankEntry.objects.get(), [Expectation.objects.earliest("pk").id], decided()
    )

    assert (matches(), kinds(), balances()["bank"]) == (["clerk"], [], 1000)


def test_a_missing_deposit_is_raised_once_statements_have_passed_it_and_clears_if_it_comes(batches):
    [batch] = batches(1000)
    take(mt940(3, (-70, "Rent")))
    assert kinds() == []

    take(mt940(5, opening=-70))
    assert kinds() == ["deposit_missing"]
    take(mt940(8, (1000, batch), opening=-70))

    assert kinds() == []


def test_a_movement_is_missing_only_while_it_has_an_amount(reader, night, banks):
    def missing_after(decide):
        decide()
        night.funds()
        return kinds().count("deposit_missing")

    def accept():
        resolving.accept_amount(raised("amount_mismatch"), decided())

    seed_payout_banks(banks)
    sold = reader.sold(1000)
    part = file_and_send(night.clock)
    bring(result(part.id, line(sold, 900)))
    assert missing_after(accept) == 0
    take(mt940(3, (900, part.batch_id)))
    night.clock.advance(days=1)
    assert missing_after(lambda: reverse(resolved("amount_mismatch"))) == 0
    night.clock.advance(days=5)
    assert missing_after(lambda: take(mt940(9, opening=900))) == 1

    assert missing_after(accept) == 0

    Expectation.objects.filter(kind="remittance", amount=0).update(amount=-900)
    assert missing_after(lambda: None) == 1
    Expectation.objects.filter(amount=-900).update(amount=0)
    resolving.close(raised("deposit_missing"), decided())


def test_a_doubled_deposit_is_raised_and_posted_once(batches):
    [batch] = batches(1000)

    take(mt940(3, (1000, batch), (1000, batch)))

    assert (kinds(), balances()["bank"]) == (["deposit_doubled"], 1000)


def test_a_short_deposit_is_raised_and_a_person_may_accept_the_difference_as_a_fee(batches):
    [batch] = batches(1000)
    take(mt940(3, (990, batch)))
    take(mt940(10, opening=990))
    assert (kinds(), "bank" in balances()) == (["deposit_mismatch"], False)

    reconciling.match_by_hand(BankEntry.objects.get(), [], decided())

    assert kinds() == []
    assert balances() == {
        "bank": 990,
        "acquirer_fees": 10,
        "merchant_payable": -950,
        "fee_revenue": -50,
    }


def test_an_acquirer_may_keep_back_an_agreed_fee(batches):
    Channel.objects.create(acquirer_id="harbor", fee_basis_points=150)
    batches(1000)

    take(mt940(3, 985))

    assert (kinds(), balances()["acquirer_fees"]) == ([], 15)


def test_a_credit_that_comes_before_its_result_matches_once_that_is_in(batches, clock):
    take(mt940(3, 1000))
    assert kinds() == ["deposit_unexpected"]
    batches(1000)

    rounds.reconcile(now=clock.now())

    assert (kinds(), balances()["bank"]) == ([], 1000)


def test_a_direct_stores_own_statement_confirms_its_deposit_and_no_others(night):
    stores = [StoreFactory(funding="direct") for _ in range(2)]
    for store in stores:
        Reader(store).sold(1000)
    on(night, 4)
    account = StatementAccount.objects.create(
        name="Shop", digest=account_digest("0042"), currency="USD"
    )
    account.stores.add(stores[1])

    take(mt940(4, 950, account="42"))

    assert [store.deposit_set.get().state for store in stores] == ["due", "paid"]
    assert balances(merchant=stores[1]) == {}


def test_a_clerk_adds_an_account_previews_a_statement_and_imports_it(client):
    client.force_login(UserFactory(is_staff=True, is_superuser=True))
    account = {"name": "Second", "identifier": "55-66", "currency": "USD"}
    client.post("/admin/funding/statementaccount/add/", account)

    def upload(**options):
        file = SimpleUploadedFile("june.sta", mt940(3, 500, account="5566").encode())
        return client.post(
            "/admin/funding/statementfile/upload/", {"file": file, **options}, follow=True
        ).text

    assert "1 entries, with $5.00 in and $0.00 out" in upload(dry_run=True)
    assert not BankEntry.objects.exists()
    assert "1 new entries" in upload()


def test_entries_are_the_same_in_any_order_but_a_twin_on_the_days_next_page_is_new():
    pages = [mt940(3, 100, 500), mt940(3, 500, 100), mt940(3, 500, opening=600)]

    assert [take(each).split()[0] for each in [*pages, pages[2]]] == ["2", "0", "1", "0"]


@pytest.mark.parametrize(("text", "state"), [("Rent", "sent"), ("ACH CARD SALES", "paid")])
def test_a_debit_confirms_a_payout_only_if_it_looks_like_one(reader, night, banks, text, state):
    open_account(banks, reader.store)
    reader.sold(1000)
    on(night, 4)

    take(mt940(4, (-950, text)))

    assert (Deposit.objects.get().state, kinds()) == (
        state,
        ["deposit_unexpected"] * (state == "sent"),
    )


def test_a_debit_that_undoes_a_matched_credit_is_put_before_a_person(batches):
    batches(1000)

    take(mt940(3, 1000))
    take(mt940(4, -1000, opening=1000))

    assert kinds() == ["deposit_unexpected"]


def test_a_batch_may_be_paid_net_of_a_chargeback(reader, batches):
    reader.sold(300, "tok_chargeback")
    [batch] = batches(1000)

    take(mt940(4, (1000, batch)))

    assert (kinds(), "acquirer_receivable" in balances()) == ([], False)


def test_half_a_payment_cannot_pass_as_a_fee(batches):
    take(mt940(3, (600, batches(1000)[0])))

    with pytest.raises(Refusal, match="up to a tenth"):
        reconciling.match_by_hand(BankEntry.objects.get(), [], decided())


@pytest.fixture
def unsent(reader, night, banks):
    """A payout of 950, in a file that staff are to deliver by hand."""
    open_account(banks, reader.store)
    reader.sold(1000)
    PayoutBank.objects.update(sftp_url="")
    on(night, 4)
    return PayoutFile.objects.get()


def test_an_unrelated_credit_is_not_taken_for_the_return_of_a_withdrawn_file(unsent):
    recalls.withdraw(unsent, decided())

    take(mt940(4, (950, "Refund from the landlord")))

    assert (matches(), kinds()) == ([None], ["deposit_unexpected"])


def test_a_file_whose_debit_is_on_the_statement_cannot_be_withdrawn(unsent):
    take(mt940(4, (-950, unsent.id)))

    with pytest.raises(Refusal, match="already"):
        recalls.withdraw(PayoutFile.objects.get(), decided(), bank_agrees=True)


def test_a_withdrawn_file_that_the_bank_pays_anyway_is_not_paid_again(unsent, night):
    recalls.withdraw(unsent, decided())

    take(mt940(4, (-950, unsent.id)))
    on(night, 5)

    assert (kinds(), PayoutFile.objects.count()) == (["payout_notice"], 1)


@pytest.mark.parametrize("entries", [(1000, 2000), (3000,)])
def test_a_late_posting_may_be_paid_apart_from_its_batch_or_with_it(reader, night, entries):
    first, late = reader.sold(1000), reader.sold(2000)
    part = file_and_send(night.clock)
    bring(result(part.id, line(first, 1000)))
    rounds.work_out(now=night.clock.now())
    night.clock.advance(days=5)
    bring(result(part.id, line(late, 2000), sequence=2))

    take(mt940(8, *((amount, part.batch_id) for amount in entries)))

    assert (balances()["bank"], kinds()) == (3000, [])


@pytest.fixture
def two_payouts(night, banks):
    """They come to 2880, on 4 June."""
    for amount in (1000, 2000):
        reader = Reader(StoreFactory())
        reader.sold(amount)
        open_account(banks, reader.store)


@pytest.mark.parametrize(("day", "text"), [(5, "ACH SETTLEMENT"), (22, "ACH CARD SALES")])
def test_a_payout_file_that_the_bank_debits_twice_is_put_before_a_person(
    two_payouts, night, day, text
):
    on(night, 4)
    take(mt940(4, (3000, Batch.objects.get().id), (-2880, "ACH CARD SALES")))
    assert kinds() == []

    take(mt940(day, (-2880, text), opening=120))

    assert kinds() == ["deposit_unexpected"]


def test_a_withdrawn_file_that_the_bank_pays_without_naming_it_is_noticed(
    two_payouts, night, client
):
    PayoutBank.objects.update(sftp_url="")
    on(night, 4)
    file, staff = PayoutFile.objects.get(), Clerk(client)
    staff.downloads(file)
    staff.does("withdraw", file, bank_agrees="on")
    on(night, 5)
    staff.does("mark_delivered", PayoutFile.objects.latest("pk"))

    take(mt940(4, (3000, Batch.objects.get().id), (-2880, "ACH CARD SALES")))
    take(mt940(5, (-2880, "ACH CARD SALES"), opening=120))

    assert (kinds(), balances()["bank"]) == (["payout_notice"] * 2, -2760)


@pytest.mark.parametrize("cause", ["withdrawn", "marked returned"])
@pytest.mark.parametrize("day", [5, 6], ids=["on a funding day", "on a Saturday"])
def test_a_payout_that_a_journal_took_back_is_not_paid_again_on_resuming(unsent, night, cause, day):
    payout = Payout.objects.get()
    if cause == "withdrawn":
        recalls.withdraw(unsent, decided())
    else:
        interventions.mark_delivered(unsent, decided())
        returns.mark_returned(Payout.objects.get(), decided())
    take(mt940(4, (1000, Batch.objects.get().id), (-950, payout.reference)))
    for each in range(5, day + 1):
        on(night, each)

    post_by_hand(
        ManualJournal(
            amount=Money(950, "USD"),
            debit=Account.MERCHANT_PAYABLE,
            credit=Account.PAYOUT_IN_TRANSIT,
            store=payout.merchant,
        )
    )
    accounts.resume(payout.account, decided())
    night.funds()
    on(night, 8)

    assert (Payout.objects.count(), balances()) == (1, {"bank": 50, "fee_revenue": -50})


def test_a_file_is_not_received_once_the_only_match_that_said_so_is_reversed(unsent):
    take(mt940(4, (-950, "CARD SALES")))

    reverse(BankEntry.objects.get())
    assert (PayoutFile.objects.get().state, "file_unconfirmed" in kinds()) == ("submitted", True)
    reconciling.match_by_hand(BankEntry.objects.get(), [], decided())

    assert (PayoutFile.objects.get().state, kinds()) == ("ack_receipt", [])


def test_a_payouts_debit_is_booked_on_the_banks_day_whatever_the_stores_cutoff(night, banks):
    reader = Reader(StoreFactory(cutoff=time(6)))
    open_account(banks, reader.store)
    reader.sold(1000)
    on(night, 4)

    take(mt940(4, (-950, "CARD SALES")))

    assert Journal.objects.get(kind="statement").book_date == date(2026, 6, 4)


def test_a_chargebacks_debit_matches_by_amount_if_it_bears_the_acquirers_name(reader, night):
    sold = reader.sold(1000)
    on(night, 3)
    take(mt940(3, (1000, Batch.objects.get().id)))
    charge_back(sold, 1000)
    on(night, 4)

    take(mt940(4, (-1000, "HARBOR CHARGEBACK"), opening=1000))

    assert (matches()[-1], kinds()) == ("amount and date", [])


@pytest.mark.parametrize("names_its_batch", [True, False])
def test_a_line_accepted_late_is_expected_on_the_day_that_its_acquirer_paid_it(
    night, names_its_batch
):
    reader = Reader(StoreFactory(funding="direct"))
    account = StatementAccount.objects.create(
        name="Shop", digest=account_digest("777"), currency="USD"
    )
    account.stores.add(reader.store)
    whole, short = reader.sold(1000), reader.sold(1000)
    first = file_and_send(night.clock)
    bring(result(first.id, line(whole, 1000), line(short, 900)))
    next_days = reader.sold(2000)
    second = file_and_send(night.clock)
    bring(result(second.id, line(next_days, 2000)))
    rounds.work_out(now=night.clock.now())
    resolving.accept_amount(raised("amount_mismatch"), decided())
    night.clock.advance(days=1)
    rounds.work_out(now=night.clock.now())

    texts = [part.batch_id if names_its_batch else "HARBOR" for part in (first, second)]
    take(mt940(4, (1800, texts[0]), account="777"))
    take(mt940(5, (1930, texts[1]), account="777", opening=1800))

    received = Deposit.objects.order_by("pk").values_list("amount_received", flat=True)
    assert (list(received), kinds(), balances()) == ([950, 2780], [], {})


def test_an_acquirers_fee_is_expected_once_on_a_line_that_is_accepted_anew(reader, night):
    Channel.objects.create(acquirer_id="harbor", fee_basis_points=100)
    sold = reader.sold(1000)
    bring(result(file_and_send(night.clock).id, line(sold, 900)))
    resolving.accept_amount(raised("amount_mismatch"), decided())
    night.clock.advance(days=5)

    reverse(resolved("amount_mismatch"))
    resolving.accept_amount(raised("amount_mismatch"), decided())
    rounds.work_out(now=night.clock.now())

    expected = Expectation.objects.filter(kind="remittance").exclude(amount=0)
    assert list(expected.values_list("amount", "fee")) == [(891, 9)]


def test_a_payout_that_is_matched_anew_is_booked_on_the_day_of_the_reversal(reader, night, banks):
    open_account(banks, reader.store)
    reader.sold(1000)
    on(night, 4)
    take(mt940(4, (-950, "Window cleaner")))
    wrong = BankEntry.objects.get()
    reconciling.match_by_hand(wrong, [Expectation.objects.get(kind="payout").id], decided())
    take(mt940(5, (-950, "ACH CARD SALES"), opening=-950))
    on(night, 10)

    reverse(BankEntry.objects.get(pk=wrong.pk))
    rounds.reconcile(now=timezone.now())

    booked = Journal.objects.filter(kind="statement").order_by("pk")
    assert [each.book_date.day for each in booked] == [4, 10]
