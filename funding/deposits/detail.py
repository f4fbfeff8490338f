"""A deposit, line by line: the rows of the funding detail report."""

from core.db.sql import execute
from settlement.queries import lines_in_journal

# For `deposit`, which the caller's query provides. Amounts are signed by their effect.
DEPOSIT_DETAIL_ROWS = f"""
    SELECT line.kind || CASE direction WHEN 1 THEN '' ELSE '_reversed' END AS kind,
        line.source_id, line.business_date, sale.reference,
        direction * CASE line.kind WHEN 'sale' THEN line.amount ELSE -line.amount END AS gross,
        -direction * coalesce(sale.fee, 0) AS fee, -direction * coalesce(sale.fee_tax, 0) AS tax
    FROM funding_deposititem item
    CROSS JOIN LATERAL {lines_in_journal("item.journal_id")} line
    LEFT JOIN payments_payment sale ON sale.id = line.source_id
    WHERE item.deposit_id = deposit.id
UNION ALL
    SELECT part.kind, coalesce(journal.source_id, item.source_id), journal.book_date, NULL,
        part.gross, part.fee, part.tax
    FROM funding_deposititem item LEFT JOIN ledger_journal journal ON journal.id = item.journal_id,
    LATERAL (VALUES
        ('chargeback', chargebacks, 0, 0),
        ('chargeback_fee', 0, fees, tax),
        (
            CASE WHEN journal.kind IN ('acquirer_fee', 'acquirer_reserve', 'manual', 'reversal')
            THEN journal.kind ELSE 'adjustment' END,
            adjustments, 0, 0
        ),
        ('reserve_released', reserve_released, 0, 0),
        ('brought_forward', brought_forward, 0, 0)
    ) AS part (kind, gross, fee, tax)
    WHERE item.deposit_id = deposit.id
        AND (part.gross <> 0 OR part.kind = 'chargeback_fee' AND journal.kind = 'chargeback_fee')
UNION ALL
    SELECT 'reserve_held', deposit.id, NULL, NULL, deposit.reserve_held, 0, 0
    WHERE deposit.reserve_held <> 0
"""
DEPOSIT_DETAIL_TOTAL = (
    f"(SELECT coalesce(sum(gross + fee + tax), 0) FROM ({DEPOSIT_DETAIL_ROWS}) detail)"
)


def total_of(deposit_id: str) -> int:
    [(total,)] = execute(
        f"SELECT {DEPOSIT_DETAIL_TOTAL} FROM funding_deposit deposit WHERE id = %s", [deposit_id]
    )
    return int(total)
