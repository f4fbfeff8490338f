"""Deposits with every kind of history, and journals that have yet to join one."""

from io import BytesIO

from django.db import transaction
from django.utils import timezone

from core.db import execute
from format_1.trading import Register, by_staff, settle, two_people
from funding import accounts, deposits, payouts, reconciling, returns, rounds
from funding.calendars import bank_day
from funding.importing import import_statement
from funding.models import BankAccount, BankEntry, Deposit, PayoutBank, StatementAccount, Terms
from funding.models.bank import account_digest
from ledger.models import Journal
from merchants.business_days import business_date
from sandbox.demo import seed
from settlement.models import Line

CLOSED_ACCOUNT, OWN_ACCOUNT = "000123450002", "000555666777"


def pay_stores(clock):
    """Gives the ids of the deposits and the bank entry, by name."""
    reserved, returned = store_with_account("reserved"), store_with_account("returned", closed=True)
    Terms.objects.create(merchant=reserved.store, reserve_basis_points=1000, reserve_days=30)
    confirmed, matched = (Register.of_new_store(n, "direct") for n in ("confirmed", "matched"))
    made = {"reserved": reserved, "returned": returned, "confirmed": confirmed, "matched": matched}
    for register in made.values():
        register.sell()
    settle(clock)
    reach_funding_day(clock)
    made = {name: Deposit.objects.get(merchant=each.store) for name, each in made.items()}

    while payouts.send_next_file(now=clock.now):
        pass
    PayoutBank.objects.filter(pk="USD").update(due_at=clock.now)
    returns.collect_next(now=clock.now)
    assert Deposit.objects.get(pk=made["returned"].pk).state == Deposit.State.RETURNED
    deposits.confirm_received(made["confirmed"], made["confirmed"].amount - 10, now=clock.now)
    made["entry"] = match_by_hand(clock, made["matched"])
    return {name: each.id for name, each in made.items()}


def store_with_account(name, *, currency="USD", closed=False):
    register = Register.of_new_store(name, currency=currency)
    details = seed.STORE_ACCOUNTS[currency] | ({"number": CLOSED_ACCOUNT} if closed else {})
    account = BankAccount(merchant=register.store, holder=name, **details)
    (clerk, approver), now = two_people(), timezone.now()
    accounts.propose(account, by=clerk, now=now)
    accounts.approve(account, **details, by=approver, now=now)
    return register


def reach_funding_day(clock):
    """The first that is due for yesterday's sales, both in dollars and in euros."""
    store = Line.objects.latest("pk").merchant
    today = business_date(store, clock.now)
    day = max(bank_day(currency, "", today, after=2) for currency in ("USD", "EUR"))
    while (later := bank_day("EUR", "", bank_day("USD", "", day))) != day:
        day = later
    clock.advance(days=(day - today).days)
    rounds.work_out(now=clock.now)


def match_by_hand(clock, deposit):
    """The store's own statement shows it ten cents short."""
    account = StatementAccount.objects.create(
        name="The store's own", digest=account_digest(OWN_ACCOUNT), currency="USD"
    )
    account.stores.add(deposit.merchant)
    day, amount = (
        f"{deposit.funding_date:%y%m%d}",
        "{},{:02}".format(*divmod(deposit.amount - 10, 100)),
    )
    text = (
        f":20:X\n:25:{OWN_ACCOUNT}\n:60F:C{day}USD0,00\n"
        f":61:{day}C{amount}NTRFNONREF\n:86:HARBOR\n:62F:C{day}USD{amount}"
    )
    import_statement("own.sta", BytesIO(text.encode()), despite_faults=False, now=clock.now)
    entry = BankEntry.objects.get(account=account)
    reconciling.match_by_hand(entry, [deposit.expectations.get().id], by_staff())
    return entry


def leave_journals_ungathered(clock):
    """Gathering looks back an hour from the latest journal that it has taken. So it passes over
    one that was written while the database's clock was two hours slow."""
    register = Register.of_new_store("ungathered")

    def settle_a_sale():
        sold = register.sell()
        settle(clock)
        return Line.objects.get(source_id=sold).journal_id

    passed_over = settle_a_sale()
    with transaction.atomic():
        execute("SET LOCAL session_replication_role = replica")
        slow = "UPDATE ledger_journal SET posted_at = posted_at - interval '2 hours' WHERE id = %s"
        execute(slow, [passed_over])
    rounds.work_out(now=clock.now)
    made = [passed_over, settle_a_sale()]
    assert Journal.objects.filter(pk__in=made, deposit_item=None).count() == 2
    return made
