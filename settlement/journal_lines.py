"""The lines that a journal posts, for queries that explain a journal or a deposit.

A line names only the journal that posts it now. If it has been reopened, its earlier journal still
posted it, and the journal that took that back posts it with the opposite `direction`.
"""

_LINE = "line.id, line.kind, line.source_id, line.amount, line.business_date, line.part_id"


def lines_in_journal(journal_id: str) -> str:
    """A subquery, for this SQL expression."""
    return f"""(
        SELECT {_LINE}, 1 AS direction, fee_posted, result_id
        FROM settlement_line line WHERE line.journal_id = {journal_id}
    UNION ALL
        SELECT {_LINE}, CASE {journal_id} WHEN was.reversal_id THEN -1 ELSE 1 END,
            was.fee_posted, was.result_id
        FROM settlement_reopening was JOIN settlement_line line ON line.id = was.line_id
        WHERE {journal_id} = was.journal_id OR {journal_id} = was.reversal_id
    )"""
