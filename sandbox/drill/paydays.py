"""The bank days after the day's trade. Till's clock jumps to each, and each has its trouble."""

import time
from collections import Counter
from contextlib import closing
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

import progress
from funding.calendars import funding_day
from funding.models import Deposit, DepositItem, Payout, PayoutFile, Reserve, Terms
from funding.payouts import bank_accounts
from ledger.models import UnfundedJournal
from merchants.business_days import business_date
from merchants.models import Merchant
from sandbox.bank.books import open_books
from sandbox.demo.seed import STORE_ACCOUNTS
from sandbox.drill.actors.staff import Staff
from sandbox.drill.faults import clocks, machine
from sandbox.drill.faults.disruptions import LONGEST_WAIT_SECONDS, NO_ROOM
from sandbox.drill.faults.kills import Havoc
from sandbox.drill.script.sales import Payday
from settlement.models import FileState
from settlement.models.outgoing import UNRECEIVED

# The sandbox returns a payout to an account that ends like these.
CLOSED_NUMBERS = {"USD": "000123450002", "EUR": "DE69512108001245120002"}
GOODWILL = 77_777
"""Staff credit this to each platform store, so that even a day of chargebacks has a payout."""
MOST_QUIET_DAYS = 4


class Paydays:
    def __init__(self, havoc: Havoc, staff: Staff) -> None:
        self.havoc, self.staff = havoc, staff
        self.stores = list(Merchant.objects.filter(funding="platform").order_by("pk"))
        self.goodwill = Counter[str]()
        self.paid_despite_a_brake: list[str] = []

    def play(self, paydays: list[Payday]) -> None:
        """Ends with quiet days, until all that is owed has been paid."""
        for payday in paydays:
            progress.note(f"Payday: {payday}")
            for store in self.stores:
                self.staff.give_goodwill(store, GOODWILL)
                self.goodwill[store.id] += GOODWILL
            match payday:
                case Payday.FULL_DISK:
                    self._with_a_full_disk()
                case Payday.EARLY_COLLECTION:
                    self._with_early_collection()
                case Payday.CLOSED_ACCOUNTS:
                    self._with_closed_accounts()
                case Payday.BRAKES:
                    self._with_brakes()
                case Payday.HASTY_WITHDRAWAL:
                    self._with_a_hasty_withdrawal()
        unpaid = DepositItem.objects.filter(deposit=None, brought_forward__gte=0)
        for _ in range(MOST_QUIET_DAYS):
            if unpaid.exists() or Reserve.objects.filter(released_at=None).exists():
                self._pass_a_day()

    def _with_a_full_disk(self) -> None:
        refused = PayoutFile.objects.filter(last_error__regex=NO_ROOM)
        with machine.full_disk(*machine.tills_processes(self.havoc.servers)):
            self._begin_a_day()
            self.havoc.wait(refused.exists, seconds=LONGEST_WAIT_SECONDS)
            self.havoc.counts["files_without_room"] += refused.count()
        self._end_the_day()

    def _with_early_collection(self) -> None:
        enough = self.havoc.collect_early(True) + len(self.stores)
        self._begin_a_day()
        self.havoc.wait(
            lambda: self.havoc.collect_early(True) >= enough, seconds=LONGEST_WAIT_SECONDS
        )
        self.havoc.collect_early(False)
        self._end_the_day()

    def _with_closed_accounts(self) -> None:
        for store in self.stores:
            details = STORE_ACCOUNTS[store.currency] | {"number": CLOSED_NUMBERS[store.currency]}
            self.staff.enter_bank_details(store, **details)
        self._pass_a_day()
        misdirected = Payout.objects.filter(
            account__in=bank_accounts.in_use(), deposit__state=Deposit.State.SENT
        )
        self.havoc.wait_for_none(lambda: (misdirected.count(),))
        returned = Payout.objects.filter(
            account__in=bank_accounts.in_use(), deposit__state="returned"
        )
        self.havoc.counts["payouts_returned"] += returned.count()
        for store in self.stores:
            self.staff.enter_bank_details(store, **STORE_ACCOUNTS[store.currency])

    def _with_brakes(self) -> None:
        """As its file is made, one store's account is paused, and the other store suspended."""
        paused, suspended = self.havoc.random.sample(self.stores, 2)
        account = bank_accounts.in_use().get(merchant=paused)
        theirs = Payout.objects.filter(pk__gt=Payout.objects.latest("pk").pk)
        self._begin_a_day()
        self.havoc.wait(theirs.exists, seconds=LONGEST_WAIT_SECONDS)
        gone = bank_accounts.pause(account, "A fraud is suspected.", now=timezone.now())
        self._set_status(suspended, Merchant.Status.SUSPENDED)
        for payout in theirs.filter(merchant=suspended):
            with payout.file.locked():
                gone += [payout] * payout.file.may_have_left
        self._end_the_day()
        held = set(theirs.exclude(pk__in=[each.pk for each in gone]).values_list("reference"))
        with closing(open_books(self.havoc.world.banks_folder)) as books:
            made = set(map(tuple, books.execute("SELECT reference FROM credits")))
        self.paid_despite_a_brake += [reference for (reference,) in held & made]
        self.havoc.counts["payouts_held"] += len(held - made)
        bank_accounts.resume(account, self.staff.decision())
        self._set_status(suspended, Merchant.Status.ACTIVE)
        self._end_the_day()

    def _with_a_hasty_withdrawal(self) -> None:
        """One of the staff downloads each file for the bank, and another then withdraws it."""
        new = PayoutFile.objects.exclude(pk__in=[each.pk for each in PayoutFile.objects.all()])
        seen: list[str] = []

        def has_meddled() -> bool:
            for file in new.exclude(pk__in=seen).exclude(state=FileState.WRITING):
                seen.append(file.pk)
                self.staff.download(file)
                self.staff.withdraw_in_haste(file)
                if file.state == FileState.WITHDRAWN and file.pk in self.staff.downloads:
                    self.staff.upload(file)
            return len(seen) == len(self.stores)

        self._begin_a_day()
        deadline = time.monotonic() + LONGEST_WAIT_SECONDS
        while not has_meddled() and time.monotonic() < deadline:
            time.sleep(0.005)  # A file is sent a few hundredths of a second after it is stored.
        self._end_the_day()

    def _pass_a_day(self) -> None:
        self._begin_a_day()
        self._end_the_day()

    def _begin_a_day(self) -> None:
        """The next on which every store can be paid."""
        stores, jump = list(Merchant.objects.all()), timedelta(days=1)
        while not all(_is_funding_day(store, jump) for store in stores):
            jump += timedelta(days=1)
        clocks.set_ahead(clocks.ahead() + jump)

    def _end_the_day(self) -> None:
        def work_left() -> tuple[int, ...]:
            waiting = DepositItem.objects.filter(deposit=None, brought_forward__gte=0)
            payable = bank_accounts.payable().values("merchant")
            return (
                UnfundedJournal.objects.count(),
                sum(_is_due(store, waiting.filter(merchant=store)) for store in stores),
                Deposit.objects.filter(state="due", acquirer=None, merchant__in=payable).count(),
                PayoutFile.objects.filter(state__in=UNRECEIVED, stopped_by=None).count(),
            )

        stores = list(Merchant.objects.all())
        self.havoc.wait_for_none(work_left)

    def _set_status(self, store: Merchant, status: Merchant.Status) -> None:
        store.status = status
        store.save(update_fields=["status"])


def _is_funding_day(store: Merchant, jump: timedelta) -> bool:
    day = business_date(store, timezone.now() + jump)
    return funding_day(Terms.of(store), day) == day


def _is_due(store: Merchant, waiting: QuerySet[DepositItem]) -> bool:
    """Whether the store has yet to get today's deposit."""
    today = business_date(store, timezone.now())
    has_had_it = Deposit.objects.filter(merchant=store, funding_date=today).exists()
    return not has_had_it and waiting.filter(due_date__lte=today).exists()
