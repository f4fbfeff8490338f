import pgtrigger
from django.db import models
from django.db.models.functions import Now

from core import triggers
from core.ids import IdField
from core.tenancy import TenantAccess
from merchants.models import Merchant


class Account(models.TextChoices):
    CUSTOMER_HOLD = "customer_hold"
    MERCHANT_RECEIVABLE = "merchant_receivable"
    ACQUIRER_CLEARING = "acquirer_clearing"
    ACQUIRER_RECEIVABLE = "acquirer_receivable"
    MERCHANT_PAYABLE = "merchant_payable"
    FEE_REVENUE = "fee_revenue"
    TAX_PAYABLE = "tax_payable"
    FEES_WITHHELD = "fees_withheld"
    SETTLEMENT_LOSS = "settlement_loss"
    ROUNDING = "rounding"
    MERCHANT_RESERVE = "merchant_reserve"
    PAYOUT_IN_TRANSIT = "payout_in_transit"
    BANK = "bank"
    ACQUIRER_FEES = "acquirer_fees"
    ACQUIRER_RESERVE = "acquirer_reserve"
    UNALLOCATED = "unallocated"


class Journal(models.Model):
    """One event in the books. It names its source, and has no foreign key up to it."""

    id = IdField(prefix="jnl", primary_key=True)
    merchant = models.ForeignKey(Merchant, models.PROTECT, null=True, db_index=False)
    acquirer_id = IdField(null=True)
    kind = models.CharField()
    source_id = IdField(db_index=True)
    posting_key = models.CharField(help_text="Makes the journal happen once.")
    occurred_at = models.DateTimeField()
    book_date = models.DateField(
        help_text="The store's business date, or the first open day after."
    )
    posted_at = models.DateTimeField(db_default=Now())
    counts_in_deposit = models.BooleanField(
        db_default=False, default=False, help_text="It changes what the store is next to be paid."
    )

    class Meta:
        indexes = [
            models.Index(fields=["book_date"], name="journals_by_date"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["merchant", "posting_key"], name="journal_posted_once", nulls_distinct=False
            ),
            TenantAccess(name="journal_tenant", privileges="SELECT, INSERT"),
        ]
        triggers = [
            triggers.append_only(),
            triggers.Guard(
                name="dated_in_an_open_period",
                when=pgtrigger.Before,
                operation=pgtrigger.Insert,
                func="""
                    NEW.book_date := greatest(
                        NEW.book_date, (SELECT max(through) + 1 FROM ledger_periodlock)
                    );
                    RETURN NEW;
                """,
            ),
            triggers.Guard(
                name="queued_for_funding",
                when=pgtrigger.After,
                operation=pgtrigger.Insert,
                condition=pgtrigger.Condition("NEW.counts_in_deposit"),
                func=(
                    "INSERT INTO ledger_unfundedjournal (journal_id) VALUES (NEW.id); RETURN NULL;"
                ),
            ),
            triggers.Guard(
                name="has_entries",
                when=pgtrigger.After,
                operation=pgtrigger.Insert,
                timing=pgtrigger.Deferred,
                func=f"""
                    IF NOT EXISTS (SELECT FROM ledger_entry WHERE journal_id = NEW.id) THEN
                        {triggers.refuse("a journal needs entries")}
                    END IF;
                    RETURN NULL;
                """,
            ),
        ]

    def __str__(self) -> str:
        return self.id


class Entry(models.Model):
    # The trigger below checks both of these against the journal, once for all of its entries.
    journal = models.ForeignKey(
        Journal, models.PROTECT, related_name="entries", db_constraint=False
    )
    merchant = models.ForeignKey(
        Merchant, models.PROTECT, null=True, db_index=False, db_constraint=False
    )
    account = models.CharField(choices=Account)
    currency = models.CharField(max_length=3)
    amount = models.BigIntegerField(help_text="A debit is positive and a credit negative.")

    class Meta:
        verbose_name_plural = "entries"
        constraints = [
            models.CheckConstraint(name="entry_moves_money", condition=~models.Q(amount=0)),
            TenantAccess(name="entry_tenant", privileges="SELECT, INSERT"),
        ]
        triggers = [
            triggers.append_only(),
            # All of a journal's entries come in one statement. So the balance is checked once,
            # and nothing, balanced or not, can be added to a journal later.
            triggers.Guard(
                name="whole_and_balanced",
                level=pgtrigger.Statement,
                when=pgtrigger.After,
                operation=pgtrigger.Insert,
                referencing=pgtrigger.Referencing(new="added"),
                func=f"""
                    IF EXISTS (
                        SELECT FROM added GROUP BY journal_id, currency HAVING sum(amount) <> 0
                    ) THEN
                        {triggers.refuse("a journal must balance in each currency")}
                    END IF;
                    IF EXISTS (
                        SELECT FROM added GROUP BY journal_id, merchant_id
                        HAVING count(*) <> (
                            SELECT count(*) FROM ledger_entry WHERE journal_id = added.journal_id
                        ) OR NOT EXISTS (
                            SELECT FROM ledger_journal WHERE id = added.journal_id
                            AND merchant_id IS NOT DISTINCT FROM added.merchant_id
                        )
                    ) THEN
                        {triggers.refuse("a journal is written whole, for one store")}
                    END IF;
                    RETURN NULL;
                """,
            ),
        ]

    def __str__(self) -> str:
        return f"{self.account} {self.amount:+} {self.currency}"


class UnfundedJournal(models.Model):
    """Funding's queue: a journal that counts in a deposit, and has no item there yet."""

    journal = models.OneToOneField(Journal, models.PROTECT, related_name="unfunded")

    def __str__(self) -> str:
        return self.journal_id


class Reversal(models.Model):
    """Ties a journal of kind `reversal` to the journal that it undoes, and to the cause."""

    journal = models.OneToOneField(Journal, models.PROTECT, primary_key=True)
    original = models.OneToOneField(Journal, models.PROTECT, related_name="reversed_by")
    merchant = models.ForeignKey(Merchant, models.PROTECT, null=True, db_index=False)
    cause_id = IdField(db_index=True, help_text="A later result, an exception or a correction.")

    class Meta:
        constraints = [TenantAccess(name="reversal_tenant", privileges="SELECT")]
        triggers = [triggers.append_only()]

    def __str__(self) -> str:
        return f"Reversal of {self.original_id}"


class PeriodLock(models.Model):
    through = models.DateField(unique=True)
    locked_by = models.CharField()
    locked_at = models.DateTimeField()
    posted_at = models.DateTimeField(db_default=Now(), help_text="By the journals' own clock.")

    class Meta:
        triggers = [triggers.append_only()]

    def __str__(self) -> str:
        return f"The books are locked through {self.through}."


class DayTotal(models.Model):
    merchant = models.ForeignKey(Merchant, models.PROTECT, null=True, db_index=False)
    book_date = models.DateField()
    currency = models.CharField(max_length=3)
    account = models.CharField(choices=Account)
    kind = models.CharField()
    amount = models.BigIntegerField()
    entries = models.PositiveBigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["book_date"], name="totals_by_date")]
        constraints = [
            models.UniqueConstraint(
                fields=["merchant", "book_date", "currency", "account", "kind"],
                name="one_total_a_day",
                nulls_distinct=False,
            ),
            TenantAccess(name="day_total_tenant", privileges="SELECT"),
        ]

    def __str__(self) -> str:
        return f"{self.account} on {self.book_date}"


class TotalsMark(models.Model):
    """One row: the daily totals hold every entry up to this one."""

    last_entry_id = models.BigIntegerField(default=0)

    class Meta:
        constraints = [TenantAccess(name="totals_mark_tenant", privileges="SELECT", column=None)]

    def __str__(self) -> str:
        return str(self.last_entry_id)
