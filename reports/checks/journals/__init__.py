"""The closed world: each journal has a source record, and each source has just its journals.

For every kind of journal, a `Rule` works out from the sources what must have been posted.
"""

from collections.abc import Iterator, Sequence

from reports.checks import Check, query
from reports.checks.journals import corrections, disputes, funding, lines, payments, payout_rows
from reports.checks.journals.rule import Rule

RULES = [
    *payments.RULES,
    *lines.RULES,
    *payout_rows.RULES,
    *disputes.RULES,
    *funding.DEPOSIT_RULES,
    *funding.BANK_RULES,
    *corrections.RULES,
]

UNBALANCED = """
    SELECT coalesce(journal.id, journal_id) FROM ledger_journal journal FULL JOIN (
        SELECT journal_id, sum(amount) AS balance FROM ledger_entry GROUP BY journal_id
    ) entries ON journal_id = journal.id
    WHERE journal.id IS NULL OR balance IS DISTINCT FROM 0
"""

OF_NO_KNOWN_KIND = f"""
    SELECT id FROM ledger_journal WHERE kind NOT IN ({", ".join(f"'{r.kind}'" for r in RULES)})
UNION ALL
    SELECT original_id FROM ledger_reversal
    LEFT JOIN ledger_journal undoing ON undoing.id = journal_id AND undoing.kind = 'reversal'
    LEFT JOIN ledger_journal original ON original.id = original_id AND original.kind <> 'reversal'
    WHERE undoing.id IS NULL OR original.id IS NULL
"""

# A store's business day is within two days of any clock's. A journal is booked later only on the
# first day after a locked month, or on the day when what it replaces was taken back.
MISDATED = """
    SELECT id FROM ledger_journal journal
    WHERE abs(book_date - (occurred_at AT TIME ZONE 'UTC')::date) > 2
        AND book_date - 1 NOT IN (SELECT through FROM ledger_periodlock)
        AND NOT EXISTS (
            SELECT FROM ledger_journal undoing
            WHERE undoing.id IN (
                SELECT journal_id FROM ledger_reversal
                UNION ALL SELECT reversal_id FROM settlement_reopening
            ) AND undoing.book_date = journal.book_date
                AND undoing.occurred_at > journal.occurred_at
                AND undoing.posted_at <= journal.posted_at
                AND (undoing.source_id = journal.source_id
                    OR undoing.acquirer_id = journal.acquirer_id
                    -- A payout has no acquirer, and may be matched anew to another bank entry.
                    OR journal.kind = 'statement' AND undoing.merchant_id = journal.merchant_id)
        )
"""


def _by_rules(name: str, subject: str, rules: Sequence[Rule]) -> Check:
    def find_faults() -> Iterator[str]:
        for rule in rules:
            yield from (f"{source} ({rule.kind})" for source in query(rule.faults())())

    return Check(name, f"Every {subject} has just the journals that it should.", find_faults)


CHECKS = [
    Check("journals_balance", "Every journal sums to zero.", query(UNBALANCED)),
    Check(
        "journals_have_kinds",
        "Every journal is of a kind that has a source, and every reversal has both its journals.",
        query(OF_NO_KNOWN_KIND),
    ),
    Check("journals_are_dated", "Every journal is booked when it happened.", query(MISDATED)),
    _by_rules("payments_match_entries", "payment and refund", payments.RULES),
    _by_rules("results_match_entries", "line of the night", lines.RULES),
    _by_rules("adjustments_match_entries", "row of a payout report", payout_rows.RULES),
    _by_rules("disputes_match_entries", "dispute", disputes.RULES),
    _by_rules("deposits_match_entries", "deposit and reserve", funding.DEPOSIT_RULES),
    _by_rules("bank_matches_entries", "bank entry", funding.BANK_RULES),
    _by_rules("corrections_match_entries", "correction and reversal", corrections.RULES),
]
