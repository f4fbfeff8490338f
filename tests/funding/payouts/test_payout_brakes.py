"""A payout leaves once, in full, and only while nothing holds it."""

from unittest.mock import patch

import pytest
from django.contrib.auth.models import Permission
from django.core.files.storage import default_storage
from django.db import transaction

from core.db.sql import execute
from funding import rounds
from funding.models import BankAccount, Deposit, Payout, PayoutBank, PayoutBankChange, PayoutFile
from funding.payouts import bank_accounts, payout_files, withdrawals
from funding.payouts.formats import nacha
from merchants.models import Merchant
from sandbox.accounts import OPERATOR_ACCOUNTS
from sandbox.drill.payouts import paid_wrongly
from settlement.delivery import departures
from tests.support.books import balances, failed_checks, open_exceptions
from tests.support.factories import StoreFactory, UserFactory
from tests.support.faults import at, crashing, together
from tests.support.files import Clerk, collect_early
from tests.support.funding import deposits, on, open_account
from tests.support.point_of_sale import PointOfSale
from worklist.models import Alert

pytestmark = pytest.mark.slow


def made_file(night):
    """On 4 June, before any worker has written it."""
    night.passes()
    night.clock.advance(days=1)
    rounds.work_out(now=night.clock.now())
    return PayoutFile.objects.get()


def alerts(night):
    rounds.watch(now=night.clock.now())
    return dict(Alert.objects.filter(cleared_at=None).values_list("kind", "detail"))


def tamper(statement, *values):
    with transaction.atomic():
        execute("SET LOCAL session_replication_role = replica")
        execute(statement, values)


def set_status(account, status):
    Merchant.objects.filter(pk=account.merchant_id).update(status=status)


@pytest.mark.sweep
@pytest.mark.parametrize("currency", ["USD", "EUR"])
def test_a_bank_that_collects_early_pays_each_payout_once(owed, night, banks, currency):
    owed(currency=currency)
    collect_early(banks)

    on(night, 4)
    on(night, 5)

    assert (banks.payouts(), PayoutFile.objects.get().state) == ([950], "ack_receipt")
    assert (paid_wrongly(banks), open_exceptions(), failed_checks()) == ({}, [], set())


def test_the_sandbox_counts_a_payout_that_its_bank_was_given_twice(owed, night, banks, client):
    owed()
    on(night, 4)

    (banks.banks_folder / "copy").write_bytes(Clerk(client).downloads(PayoutFile.objects.get()))
    (banks.banks_folder / "copy").rename(banks.banks_folder / "treasury/incoming/copy.ach")
    on(night, 5)

    assert paid_wrongly(banks) == {Payout.objects.get().reference: 2}


def test_a_downloaded_payout_file_counts_as_possibly_sent(owed, night, client):
    owed()
    PayoutBank.objects.update(sftp_url="")
    on(night, 4)
    file, clerk = PayoutFile.objects.get(), Clerk(client)
    assert clerk.downloads(file).startswith(b"101")

    assert "the bank may have it" in clerk.does("withdraw", file)
    on(night, 5)
    assert PayoutFile.objects.count() == 1

    clerk.does("withdraw", file, bank_agrees="on")
    on(night, 8)
    assert "has been withdrawn" in clerk.downloads(file)
    assert (PayoutFile.objects.latest("pk").total, failed_checks()) == (950, set())


def test_a_payout_file_that_disagrees_with_its_payouts_is_stopped(owed, night, banks):
    owed()
    file = made_file(night)
    tamper("UPDATE funding_payoutfile SET total = 951")

    night.funds()

    assert (banks.payouts(), open_exceptions()) == ([], [("out_of_balance", file.id)])
    assert not default_storage.exists(file.path)


def test_a_suspended_stores_payouts_are_held_until_it_is_active_again(owed, night, banks):
    account = owed()
    set_status(account, "suspended")
    on(night, 4)
    night.clock.advance(hours=2)
    assert (banks.payouts(), "is suspended" in alerts(night)["payout_blocked"]) == ([], True)

    set_status(account, "active")
    night.funds()

    assert (banks.payouts(), alerts(night), failed_checks()) == ([950], {}, set())


@pytest.mark.slow
@pytest.mark.parametrize("brake", ["pause", "suspension"])
@pytest.mark.parametrize("moment", ["before it is written", "as its upload begins"])
def test_a_brake_stops_a_payout_in_a_file_that_has_not_left_and_no_other(
    owed, night, banks, brake, moment
):
    account, _ = owed(), owed(2000)
    made_file(night)

    def pull():
        if brake == "pause":
            gone = together(lambda: bank_accounts.pause(account, "Fraud.", now=night.clock.now()))
            assert gone == [[]]
        else:
            together(lambda: set_status(account, "suspended"))

    if moment == "before it is written":
        pull()
        night.funds()
    else:
        with at(departures, "begin_upload", before=pull):
            night.funds()
    assert (banks.payouts(), balances()["merchant_payable"]) == ([1930], -950)

    BankAccount.objects.update(paused_for=None)
    set_status(account, "active")
    on(night, 5)
    assert (banks.payouts(), paid_wrongly(banks)) == ([1930, 950], {})
    assert (open_exceptions(), failed_checks()) == ([], set())


def test_a_file_whose_withdrawal_was_cut_short_never_leaves(owed, night, banks):
    account = owed()
    file = made_file(night)
    set_status(account, "suspended")
    with crashing(withdrawals, "store_once", "after"):
        night.funds()
    set_status(account, "active")

    on(night, 5)

    assert PayoutFile.objects.get(pk=file.pk).state == "withdrawn"
    assert (banks.payouts(), failed_checks()) == ([950], set())


def test_a_file_with_a_paused_payout_cannot_be_downloaded(owed, night, client):
    account, clerk = owed(), Clerk(client)
    PayoutBank.objects.update(sftp_url="")
    on(night, 4)

    assert "cannot stop" not in clerk.does("pause", account)

    assert "has its payouts paused" in clerk.downloads(PayoutFile.objects.get())


def test_a_pause_says_which_payout_it_cannot_stop(owed, night, client):
    account = owed()
    on(night, 4)

    assert "Till cannot stop $9.50" in Clerk(client).does("pause", account)
    assert BankAccount.objects.get().paused_for


def test_nothing_goes_to_a_replaced_account_and_its_pause_names_the_new_one(
    owed, night, banks, client
):
    old = owed()
    made_file(night)
    new = open_account(banks, old.merchant, number="55550000")

    assert "ending 0000, so pause that one" in Clerk(client).does("pause", old)
    night.funds()

    assert (banks.payouts(), Payout.objects.get(return_code=None).account) == ([950], new)
    assert not failed_checks()


def test_a_deposit_above_the_formats_maximum_is_split_and_paid_in_full(owed, night, banks):
    owed()

    with patch.object(nacha, "MAX_AMOUNT", 400):
        on(night, 4)

    assert [each[:3] for each in deposits()] == [
        (4, "carried", 950),
        *[(4, "sent", amount) for amount in (400, 400, 150)],
    ]
    assert (banks.payouts(), paid_wrongly(banks), failed_checks()) == ([400, 400, 150], {}, set())


def test_one_piece_of_a_split_deposit_comes_back_alone(owed, night, banks, client):
    account, clerk = owed(), Clerk(client)
    with patch.object(nacha, "MAX_AMOUNT", 500):
        on(night, 4)

    clerk.does("mark_returned", Payout.objects.get(deposit__amount=450))
    clerk.does("resume", account)
    on(night, 5)

    assert (banks.payouts(), failed_checks()) == ([500, 450, 450], set())


def test_a_deposit_made_while_the_clock_was_fast_holds_up_no_other(night, banks):
    pos = PointOfSale(StoreFactory())
    open_account(banks, pos.store)
    pos.sold(1000)
    night.passes()
    night.clock.advance(days=1)
    pos.sold(2000)
    rounds.work_out(now=night.clock.now().replace(day=30))

    on(night, 8)

    assert Deposit.objects.get(funding_date__day=8).amount == 1930


@pytest.mark.sweep
@pytest.mark.parametrize("is_file_made", [False, True])
def test_an_account_that_cannot_be_decrypted_stops_only_its_store(owed, night, banks, is_file_made):
    broken, _ = owed(), owed(2000)
    if is_file_made:
        made_file(night)
    tamper("UPDATE funding_bankaccount SET number = 'lost' WHERE id = %s", broken.id)

    on(night, 4)
    assert banks.payouts() == [1930]
    assert "cannot be decrypted" in alerts(night)["payouts_stopped"]
    assert Alert.objects.get(kind="payouts_stopped").subject == broken.merchant_id

    open_account(banks, broken.merchant)
    night.funds()
    assert (banks.payouts(), alerts(night), failed_checks()) == ([1930, 950], {}, set())


def test_a_store_with_an_unknown_time_zone_stops_only_its_own_payout(owed, night, banks):
    broken, _ = owed(), owed(2000)
    with crashing(payout_files, "make_files", "before"):
        made_file(night)
    execute(
        "UPDATE merchants_merchant SET time_zone = 'Mars/Olympus' WHERE id = %s",
        [broken.merchant_id],
    )

    night.funds()

    assert (banks.payouts(), "Mars/Olympus" in alerts(night)["payouts_stopped"]) == ([1930], True)


def test_a_payout_bank_that_cannot_be_decrypted_stops_only_its_currency(owed, night, banks):
    owed(currency="EUR"), owed(2000)
    execute("UPDATE funding_payoutbank SET sftp_secret = 'lost' WHERE currency = 'EUR'")

    on(night, 4)

    assert (banks.payouts(), "EUR" in alerts(night)["payouts_stopped"]) == ([1930], True)


def test_a_return_that_cannot_be_booked_holds_up_no_other(owed, night):
    for sale in (1000, 2000):
        owed(sale, number="000123450002")

    def fail():
        raise ValueError("No such store.")

    with at(withdrawals, "take_back", after=fail):
        on(night, 4)
        night.clock.advance(minutes=5)
        night.funds()

    assert sorted(kind for kind, _ in open_exceptions()) == ["payout_notice", "payout_returned"]
    assert not failed_checks()


NEW_BANK = {
    "currency": "USD",
    "holder": "Till Payments",
    "bank_code": "110000000",
    "number": "777700001",
    "company_id": "1234567890",
}


def approval(details):
    return {name: details.get(name, "") for name in ("bank_code", "number", "sftp_url")}


def test_the_first_payout_bank_needs_a_second_person_too(client):
    first, second = Clerk(client), Clerk(client)
    assert first.post("funding/payoutbank/add", **NEW_BANK).status_code == 403
    first.post("funding/payoutbankchange/add", **NEW_BANK)
    change = PayoutBankChange.objects.get()

    assert "second person" in first.does("approve", change, **approval(NEW_BANK))
    assert not PayoutBank.objects.exists()
    second.does("approve", change, **approval(NEW_BANK))

    assert PayoutBank.objects.get().number == "777700001"


def test_a_payout_bank_changes_only_on_a_second_persons_word_and_keeps_its_old_values(
    owed, night, client
):
    owed()
    old, first, second = PayoutBank.objects.defer(None).get(pk="USD"), Clerk(client), Clerk(client)
    server = {
        "sftp_url": old.sftp_url + "other",
        "sftp_host_key": old.sftp_host_key,
        "sftp_secret": "new-password",
    }
    first.post("funding/payoutbankchange/add", **NEW_BANK, **server)
    change, typed = PayoutBankChange.objects.get(approved_at=None), approval(NEW_BANK | server)
    assert [*alerts(night)] == ["payout_bank_proposed"]
    page = client.get(f"/admin/funding/payoutbankchange/{change.pk}/change/").text
    assert (old.sftp_url in page, "new-password" in page, "777700001" in page) == (
        True,
        False,
        False,
    )

    viewer = UserFactory(is_staff=True)
    viewer.user_permissions.add(Permission.objects.get(codename="view_payoutbankchange"))
    Clerk(client, viewer).does("approve", change, **typed)
    assert "not the details" in second.does("approve", change, **typed | {"sftp_url": old.sftp_url})
    assert PayoutBank.objects.get(pk="USD").sftp_url == old.sftp_url
    second.does("approve", change, **typed)

    bank, kept = PayoutBank.objects.get(pk="USD"), PayoutBankChange.objects.get(proposed_by=None)
    assert (bank.number, bank.sftp_secret) == ("777700001", "new-password")
    assert (kept.number, kept.sftp_url) == (OPERATOR_ACCOUNTS["USD"]["number"], old.sftp_url)
    night.clock.advance(days=3)
    assert "payout_bank_changed" in alerts(night)
    night.clock.advance(days=2)
    assert "payout_bank_changed" not in alerts(night)


def test_the_operators_account_does_not_change_under_a_file_that_draws_on_it(owed, night, client):
    owed()
    made_file(night)
    first, second = Clerk(client), Clerk(client)
    first.post("funding/payoutbankchange/add", **NEW_BANK)
    change = PayoutBankChange.objects.get(approved_at=None)

    assert "draws on the old account" in second.does("approve", change, **approval(NEW_BANK))
    second.does("decline", change)
    assert "declined or replaced" in second.does("approve", change, **approval(NEW_BANK))


def test_new_bank_details_replace_those_entered_while_the_clock_was_fast(banks, clock):
    store = StoreFactory()
    clock.advance(days=365)
    open_account(banks, store)
    clock.advance(days=-365)

    new = open_account(banks, store, number="55512345")

    assert bank_accounts.payable().get() == new
