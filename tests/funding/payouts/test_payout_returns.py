"""A payout that comes back, by a file of returns, a statement or a person's word."""

from io import BytesIO
from unittest.mock import patch

import pytest
from django.utils import timezone

from core.money import Money
from core.refusals import Refusal
from corrections import approvals
from corrections.manual_journals import ManualJournal
from funding import rounds
from funding.models import Payout, PayoutFile
from funding.payouts import bank_accounts
from funding.payouts.formats import nacha, read_status_reports
from funding.payouts.returns import import_returns, mark_returned
from ledger.models import Account
from sandbox.bank.treasury import REJECTION
from tests.support.books import balances, failed_checks, open_exceptions
from tests.support.decisions import approve, clerk, decided, post_by_hand, raised, reverse
from tests.support.funding import deposits, on, open_account
from tests.support.one_sale import kinds
from tests.support.point_of_sale import PointOfSale
from tests.support.statements import mt940, take
from worklist.exceptions import Decision
from worklist.models import Alert

CLOSED = {"USD": "000123450002", "EUR": "DE69512108001245120002"}


@pytest.mark.sweep
@pytest.mark.parametrize(("currency", "code"), [("USD", "R02"), ("EUR", "AC04")])
def test_a_returned_payout_goes_back_to_the_balance_and_waits_for_new_details(
    owed, night, banks, currency, code
):
    store = owed(currency=currency, number=CLOSED[currency]).merchant
    for day in (4, 5):
        on(night, day)
    rounds.watch(now=night.clock.now())
    assert [each[1:3] for each in deposits()] == [("returned", 950), ("due", 950)]
    assert (Payout.objects.get().return_code, balances()["merchant_payable"]) == (code, -950)
    assert [kind for kind, _ in open_exceptions()] == ["payout_returned"]
    assert Alert.objects.get().kind == "payout_blocked"

    open_account(banks, store)
    night.funds()

    assert (banks.payouts(), open_exceptions()) == ([950], [])
    assert not failed_checks()


def bring(text):
    return import_returns("returns", BytesIO(text.encode()), now=timezone.now())


def rejection_of_file(code):
    whole = f"<GrpSts>RJCT</GrpSts><StsRsnInf><Rsn><Cd>{code}</Cd></Rsn></StsRsnInf>"
    report = REJECTION.format(file=PayoutFile.objects.get().id.replace("_", "-"), reference="x")
    return report.replace("<GrpSts>PART</GrpSts>", whole).replace("<TxSts>RJCT", "<TxSts>PDNG")


def test_a_file_rejected_whole_comes_back_once_but_one_called_a_duplicate_does_not(owed, night):
    owed(currency="EUR")
    on(night, 4)

    listed = (
        rejection_of_file("DU01")
        .replace("PDNG", "RJCT")
        .replace(">x<", f">{Payout.objects.get()}<")
    )
    assert {bring(rejection_of_file("DU01")), bring(listed)} == {"1 left for a person"}
    assert deposits()[0][1] == "sent"
    said = [bring(rejection_of_file("FF01")) for _ in range(2)]

    assert (said, balances()["merchant_payable"]) == (["1 returned", "1 returned before"], -950)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Returns for June\n", "Record 1 is not"),
        ("621" + "0" * 91, "ends before its batch control"),
        ("621" + "1" * 91 + "\n8" + "0" * 93, "disagrees with its total"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "DOCTYPE"),
        ("<a>" * 100, "nested"),
        ("621" + "0" * 26 + "-000000100".ljust(65) + "\n799R02" + "0" * 88, "Record 2 is not"),
        ("<Document/>", "not a pain.002"),
    ],
)
def test_returns_that_cannot_be_read_change_nothing(text, message):
    with pytest.raises(Refusal, match=message):
        bring(text)


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        ("nacha/ppd-credit.ach", []),
        ("nacha/cor-example.ach", [("C01", False)]),
        ("nacha/return-PPD-custom-reason-code.ach", [("R97", True)]),
        ("nacha/return-WEB.ach", [("R01", False), ("R03", True)]),
        ("nacha/return-no-file-header-control.ach", [("R01", False)]),
        ("pain002/goldman_accepted.xml", []),
        ("pain002/nordea_group_reject.xml", [("DU01", False)]),
        ("pain002/nordea_txn_reject.xml", [("NARR", True)]),
    ],
)
def test_public_returns_are_read(bank_files, name, codes):
    news = read_status_reports((bank_files / name).read_bytes())

    assert [(each.code, each.returns_money) for each in news] == codes


def test_returns_with_too_many_records_are_refused():
    with patch.object(nacha, "MOST_LINES", 3), pytest.raises(Refusal, match="at most 3 records"):
        bring("1\n" * 4)


def test_a_duplicate_among_a_batchs_many_reasons_still_keeps_its_transfers_paid():
    reasons = "".join(
        f"<StsRsnInf><Rsn><Cd>{code}</Cd></Rsn></StsRsnInf>" for code in [*range(50), "DU01"]
    )
    report = REJECTION.format(file="f", reference="r").replace("</GrpSts>", f"</GrpSts>{reasons}")

    assert [(each.code, each.returns_money) for each in read_status_reports(report.encode())] == [
        ("DU01", False)
    ]


def test_a_person_takes_back_a_payout_that_the_bank_says_never_arrived(owed, night):
    owed()
    on(night, 4)

    mark_returned(Payout.objects.get(), Decision(by="ops", reason="r", now=timezone.now()))

    assert (balances()["merchant_payable"], bank_accounts.in_use().get().paused_for is None) == (
        -950,
        False,
    )


def clawback(amount, store):
    return ManualJournal(
        amount=Money(amount, store.currency),
        debit=Account.MERCHANT_PAYABLE,
        credit=Account.PAYOUT_IN_TRANSIT,
        store=store,
    )


def take_from_store(amount):
    return post_by_hand(clawback(amount, Payout.objects.get().merchant))


def resume():
    bank_accounts.resume(bank_accounts.in_use().get(), decided())


def paused_for():
    return bank_accounts.in_use().get().paused_for


@pytest.mark.sweep
@pytest.mark.parametrize(("amount", "pause"), [(950, "A payout came back with FF01."), (400, None)])
def test_a_return_after_a_journal_is_raised_once_and_pauses_only_if_their_amounts_agree(
    owed, night, amount, pause
):
    owed(currency="EUR")
    on(night, 4)
    mark_returned(Payout.objects.get(), decided())
    correction = take_from_store(amount)
    resume()

    assert (bring(rejection_of_file("FF01")), paused_for()) == ("1 left for a person", pause)
    resume()
    assert (bring(rejection_of_file("AC04")), paused_for()) == ("1 returned before", None)

    assert correction.id in raised("payout_notice").detail


def test_a_journal_from_before_a_payout_came_back_cannot_have_taken_it(owed, night):
    owed(currency="EUR")
    on(night, 4)
    take_from_store(950)
    mark_returned(Payout.objects.get(), decided())
    resume()

    assert (bring(rejection_of_file("FF01")), paused_for()) == ("1 returned before", None)


def test_a_return_that_is_imported_again_pauses_nothing_whatever_was_posted_since(owed, night):
    owed(currency="EUR")
    on(night, 4)
    mark_returned(Payout.objects.get(), decided())
    bring(rejection_of_file("FF01"))
    take_from_store(950)
    resume()

    assert (bring(rejection_of_file("FF01")), paused_for()) == ("1 returned before", None)


def test_a_return_that_came_while_its_journal_awaited_approval_goes_before_a_person(owed, night):
    store = owed(currency="EUR").merchant
    on(night, 4)
    mark_returned(Payout.objects.get(), decided())
    proposal = approvals.propose_manual_journal(
        clawback(950, store), reason="Paid twice.", by=clerk(), now=timezone.now()
    )
    resume()
    assert (bring(rejection_of_file("FF01")), kinds()) == ("1 returned before", [])

    approve(proposal)

    assert proposal.id in raised("payout_notice").detail
    assert paused_for() == "A payout came back with FF01."


@pytest.mark.sweep
@pytest.mark.parametrize("journal", ["before", "after", "reversed"])
def test_a_return_on_the_statement_goes_before_a_person_if_a_journal_stands(owed, night, journal):
    store = owed().merchant
    on(night, 4)
    payout = Payout.objects.get()
    take(mt940(4, (-950, payout.reference)))
    mark_returned(payout, decided())
    resume()
    if journal != "after":
        correction = post_by_hand(clawback(950, store))
    if journal == "reversed":
        reverse(correction)
    assert (kinds(), paused_for()) == ([], None)

    take(mt940(5, (950, f"RETURN {payout.reference}"), opening=-950))
    if journal == "after":
        post_by_hand(clawback(950, store))

    told = (["payout_notice"], "A payout came back on the statement.")
    assert (kinds(), paused_for()) == (([], None) if journal == "reversed" else told)


def test_a_journal_of_one_returned_payouts_amount_is_not_held_against_another(owed, night):
    store = owed(currency="EUR").merchant
    on(night, 4)
    bring(rejection_of_file("FF01"))
    resume()
    PointOfSale(store).sold(2000)
    on(night, 10)
    last = Payout.objects.latest("pk")
    mark_returned(last, decided())
    resume()

    post_by_hand(clawback(last.deposit.amount, store))

    assert (last.deposit.amount > 950, kinds(), paused_for()) == (True, [], None)
