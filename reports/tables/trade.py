"""A store's days, and its staff's tips."""

from payments.models.payment import LATE
from reports.tables import OF_STORE, Report


def is_late(row: str, confirmed_at: str) -> str:
    """The condition of `late_index`, which a query must repeat in order to use that index."""
    return f"{row}.{confirmed_at} - {row}.created_at > interval '{LATE.days} days'"


def _dated(row: str, confirmed_at: str) -> str:
    """No index has every business date. One finds what began shortly before those dates, and
    another has the few that were confirmed late. The five days are a margin for cutoffs."""
    return f"""
        {OF_STORE.format(row)} AND {row}.business_date BETWEEN %(start)s AND %(end)s AND (
            {row}.created_at BETWEEN %(start)s::date - {LATE.days + 5} AND %(end)s::date + 3
            OR {is_late(row, confirmed_at)}
        )
    """


# For the payment `sale`. One that a person wrote off was still rung up, and is still counted.
CAPTURE_FAILED = """(sale.written_off_at IS NOT NULL AND EXISTS (
    SELECT FROM ledger_journal failure WHERE source_id = sale.id AND kind = 'capture_failed'
        AND NOT EXISTS (SELECT FROM ledger_reversal WHERE original_id = failure.id)
))"""

# A refund counts for the terminal and employee that gave it, but its tip is the seller's loss.
# A sale whose capture failed does not count, and so has no tip for a refund to take back.
TRADE = f"""(
    SELECT merchant_id, business_date, terminal_id, employee, employee AS tipped, card_brand,
        currency,
        1 AS sales, amount_captured AS sold, tip AS tips, 0 AS refunds, 0 AS refunded, 0
            AS tips_back
    FROM payments_payment sale WHERE {_dated("sale", "captured_at")}
        AND NOT {CAPTURE_FAILED}
UNION ALL
    SELECT refund.merchant_id, refund.business_date, refund.terminal_id, refund.employee,
        sale.employee, card_brand, refund.currency, 0, 0, 0, 1,
        refund.amount - refund.amount_unposted,
        least(refund.tip, refund.amount - refund.amount_unposted) * (NOT {CAPTURE_FAILED})::int
    FROM payments_refund refund JOIN payments_payment sale ON sale.id = payment_id
    WHERE {_dated("refund", "refunded_at")} AND refund.state <> 'failed'
)"""

DAY = Report(
    title="Day report",
    money=("sold", "tips", "refunded", "net"),
    sql=f"""
        SELECT trade.merchant_id, business_date,
            CASE WHEN business_date < (%(todays)s::json ->> trade.merchant_id)::date THEN 'Z'
                ELSE 'X' END
                AS report,
            CASE grouping(terminal_id, employee, card_brand)
                WHEN 3 THEN 'terminal' WHEN 5 THEN 'employee' WHEN 6 THEN 'brand' ELSE 'total'
            END AS by,
            coalesce(terminal.name, employee, card_brand) AS name, currency,
            sum(sales) AS sales, sum(sold) AS sold, sum(tips) AS tips, sum(refunds) AS refunds,
            sum(refunded) AS refunded, sum(sold - refunded) AS net
        FROM {TRADE} trade LEFT JOIN merchants_terminal terminal ON terminal.id = terminal_id
        GROUP BY trade.merchant_id, business_date, currency,
            GROUPING SETS ((terminal_id, terminal.name), employee, card_brand, ())
        ORDER BY 1, 2, grouping(terminal_id, employee, card_brand), name
    """,
)

TIPS = Report(
    title="Tips by employee",
    money=("tips", "tips_refunded", "net_tips"),
    sql=f"""
        SELECT merchant_id, tipped AS employee, currency, sum(sales) AS sales, sum(tips) AS tips,
            sum(tips_back) AS tips_refunded, sum(tips - tips_back) AS net_tips
        FROM {TRADE} trade GROUP BY 1, 2, 3 ORDER BY 1, 2
    """,
)
