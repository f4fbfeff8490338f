"""The four reports that acquirers' clerks know by their initials."""

from funding.models.deposit import COMPONENTS
from funding.queries import DEPOSIT_DETAIL_ROWS
from reports.tables import OF_STORE, Report

DEPOSITS = f"{OF_STORE.format('deposit')} AND funding_date BETWEEN %(start)s AND %(end)s"

FDR = Report(
    title="Funding detail",
    money=("gross", "fee", "tax", "net"),
    sql=f"""
        SELECT deposit.merchant_id, funding_date, deposit.id AS deposit_id, kind, source_id,
            business_date, reference, currency, gross, fee, detail.tax, gross + fee + detail.tax
                AS net
        FROM funding_deposit deposit, LATERAL ({DEPOSIT_DETAIL_ROWS}) detail
        WHERE {DEPOSITS} ORDER BY deposit.id, source_id, kind
    """,
)

DDR = Report(
    title="Deposit detail",
    money=(*COMPONENTS, "amount", "amount_received"),
    sql=f"""
        SELECT merchant_id, funding_date, id AS deposit_id, coalesce(acquirer_id, 'operator')
            AS payer,
            state, currency, {", ".join(COMPONENTS)}, amount, amount_received
        FROM funding_deposit deposit WHERE {DEPOSITS} ORDER BY id
    """,
)

# The line may have been sent or answered again since.
POSTED_WHEN_RAISED = """CASE
    WHEN exception.kind IN ('rejected', 'missing_theirs', 'amount_mismatch')
    THEN exception.amount_posted ELSE line.amount_posted
END"""

TEDR = Report(
    title="Exceptions",
    money=("amount", "amount_posted"),
    sql=f"""
        SELECT exception.merchant_id, exception.id AS exception_id, raised_at, exception.kind,
            severity,
            subject_id, line.currency, line.amount, {POSTED_WHEN_RAISED} AS amount_posted, detail,
            due_at, resolved_at, resolution
        FROM worklist_workexception exception LEFT JOIN LATERAL (
            SELECT * FROM settlement_line
            WHERE (merchant_id, source_id) = (exception.merchant_id, subject_id)
            ORDER BY retired_at DESC NULLS FIRST, id DESC LIMIT 1
        ) line ON true
        WHERE {OF_STORE.format("exception")} AND raised_at::date BETWEEN %(start)s AND %(end)s
            AND (%(store)s::text IS NULL OR exception.kind <> 'risk_review')
        ORDER BY exception.id
    """,
)

CRDR = Report(
    title="Chargebacks and retrievals",
    money=("amount", "amount_debited", "fee", "fee_tax"),
    foreign_money=("foreign_amount",),
    sql=f"""
        SELECT dispute.merchant_id, dispute.id AS dispute_id, dispute.created_at, dispute.kind,
            dispute.state, reason_code, respond_by, answer, payment_id, reference, card_brand,
            card_last4, dispute.currency,
            CASE WHEN foreign_currency IS NULL THEN dispute.amount ELSE amount_agreed END AS amount,
            amount_debited, dispute.fee, dispute.fee_tax, foreign_currency, foreign_amount
        FROM disputes_dispute dispute JOIN payments_payment payment ON payment.id = payment_id
        WHERE {OF_STORE.format("dispute")} AND dispute.created_at::date BETWEEN %(start)s
            AND %(end)s
        ORDER BY dispute.id
    """,
)
