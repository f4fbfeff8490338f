"""How the audit compares the journals that must exist with those that do."""

from collections.abc import Mapping
from dataclasses import dataclass

from ledger.kinds import JournalKind
from ledger.models import Account

# A journal that has been reversed no longer speaks for its source. It and its reversal are compared
# with each other instead.
STANDS = "NOT EXISTS (SELECT FROM ledger_reversal WHERE original_id = journal.id)"
# What tells one journal from another of the same kind and source, as the journal itself says.
ITS_ID = "journal.id"
SECOND_PART_OF_KEY, THIRD_PART_OF_KEY = (f"split_part(posting_key, ':', {n})" for n in (2, 3))


@dataclass(frozen=True, kw_only=True)
class Rule:
    """Which journals of one kind must exist, and what each must hold. All expressions are SQL."""

    kind: JournalKind
    sources: str
    """A query with `source_id`, `merchant_id`, `acquirer_id`, `currency` and whatever the other
    expressions use. Rows that name the same journal are added up."""
    entries: Mapping[Account, str]
    """The amount of each account, as a debit. Every other account must have none."""
    counts_in_deposit: str = "false"
    occasion: str | None = None
    """If a source may have several such journals: what tells them apart, as a journal says it.
    `sources` must then have the same as `occasion`."""

    def faults(self) -> str:
        """A query for the sources whose journals are missing, altered, doubled or made up."""
        amounts = [f"amount_{number}" for number in range(len(self.entries))]
        accounts = ", ".join(f"'{account}'" for account in self.entries)
        posted = (
            f"-coalesce(sum(amount) FILTER (WHERE account = '{account}'), 0)::bigint"
            for account in self.entries
        )
        identity = "source_id, occasion, merchant_id, acquirer_id, currency, counts_in_deposit"
        return f"""
            SELECT DISTINCT source_id FROM (
                SELECT source_id, {"occasion" if self.occasion else "''"}, merchant_id, acquirer_id,
                    currency, {self.counts_in_deposit}, {", ".join(self.entries.values())}, 0, false
                FROM ({self.sources}) source
            UNION ALL
                SELECT source_id, {self.occasion or "''"}, journal.merchant_id, acquirer_id,
                    min(currency), counts_in_deposit, {", ".join(posted)}, 1,
                    min(currency) <> max(currency) OR bool_or(
                        account NOT IN ({accounts})
                        OR entry.merchant_id IS DISTINCT FROM journal.merchant_id
                    )
                FROM ledger_journal journal JOIN ledger_entry entry ON journal_id = journal.id
                WHERE kind = '{self.kind}' AND {STANDS}
                GROUP BY journal.id
            ) AS both_ways ({identity}, {", ".join(amounts)}, journals, has_stray_entries)
            GROUP BY {identity}
            HAVING sum(journals) > 1 OR bool_or(has_stray_entries)
                OR {" OR ".join(f"sum({amount}) IS DISTINCT FROM 0" for amount in amounts)}
        """


def transfer(amount: str, *, debit: Account, credit: Account) -> dict[Account, str]:
    return {debit: amount, credit: f"-({amount})"}


def when(condition: str, amount: str) -> str:
    return f"CASE WHEN {condition} THEN {amount} ELSE 0 END"


def fee_earned(fee: str, tax: str) -> dict[Account, str]:
    """For sources with their store's `funding`."""
    return {
        Account.FEE_REVENUE: when("funding = 'platform'", f"-({fee})"),
        Account.TAX_PAYABLE: when("funding = 'platform'", f"-({tax})"),
        Account.FEES_WITHHELD: when("funding = 'direct'", f"-({fee}) - ({tax})"),
    }
