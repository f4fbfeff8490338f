"""The journals that each payment and refund must have."""

from dataclasses import replace

from ledger.kinds import JournalKind as Kind
from ledger.models import Account
from reports.checks.journals.lines import SETTLED
from reports.checks.journals.rule import THIRD_PART_OF_KEY, Rule, fee_earned, transfer, when

CLEARING, RECEIVABLE = Account.ACQUIRER_CLEARING, Account.ACQUIRER_RECEIVABLE
PAYABLE = Account.MERCHANT_PAYABLE

PAYMENTS = """
    SELECT payment.id AS source_id, payment.*, funding
    FROM payments_payment payment JOIN merchants_merchant store ON store.id = merchant_id
"""
# A line that came back after it had settled. No payout report was going to carry that money.
RETURNED_AT_ONCE = """EXISTS (
    SELECT FROM settlement_line line WHERE status = 'returned' AND NOT awaits_report
        AND (line.merchant_id, line.source_id) = (source.merchant_id, source.source_id)
)"""
# Each approval that held more, of the few payments that have been raised.
RISES = """
    SELECT payment_id, type, amount,
        amount - lag(amount, 1, 0) OVER (PARTITION BY payment_id ORDER BY number) AS rise
    FROM payments_attempt WHERE status = 'success' AND type IN ('authorize', 'increment')
        AND payment_id IN (SELECT payment_id FROM payments_attempt WHERE type = 'increment')
"""
# Written off, and not by a person.
FAILED_CAPTURES = f"""
    SELECT *, (settled_at IS NULL)::int AS fee_returned FROM ({PAYMENTS}) payment
    WHERE written_off_at IS NOT NULL AND NOT EXISTS (
        SELECT FROM settlement_line line WHERE status = 'written_off'
            AND (line.merchant_id, line.source_id) = (payment.merchant_id, payment.id)
    )
"""
REFUNDS = """
    SELECT refund.id AS source_id, refund.merchant_id, acquirer_id, refund.currency, refund.amount
    FROM payments_refund refund LEFT JOIN payments_payment sale ON sale.id = payment_id
"""
FAILED_REFUNDS = f"{REFUNDS} WHERE refund.state = 'failed' AND refunded_at IS NOT NULL"


def _returned(kind: Kind, failed: str, sent: str, posted: str) -> Rule:
    """Each is its line's settlement, the other way round. Where a payout is to carry the bank's
    amount back, only a difference that the operator had borne is returned here."""
    return Rule(
        kind=kind,
        sources=f"""
            SELECT source_id, merchant_id, acquirer_id, source.currency, difference_to,
                awaits_report, store.funding, {sent} AS sent, {posted} AS posted
            FROM ({failed}) source JOIN settlement_line line USING (merchant_id, source_id)
            JOIN merchants_merchant store ON store.id = merchant_id
            WHERE line.status = 'returned'
        """,
        entries={
            **SETTLED,
            RECEIVABLE: when("NOT awaits_report", "posted"),
            CLEARING: when("NOT awaits_report", "-sent"),
            PAYABLE: f"{SETTLED[PAYABLE]} - {when('awaits_report', 'sent - posted')}",
        },
        counts_in_deposit="NOT awaits_report OR funding = 'platform'",
    )


def _with_difference_apart(rule: Rule) -> Rule:
    """Stored format 1 took a refund back at what was sent, and the upgrade posted the rest."""
    sources = f"""
        SELECT source_id, merchant_id, acquirer_id, currency, difference_to, awaits_report, funding,
            part.*
        FROM ({rule.sources}) whole, LATERAL (
            SELECT (posted - sent) * EXISTS (
                SELECT FROM ledger_journal WHERE source_id = whole.source_id
                    AND posting_key = '{rule.kind}:' || source_id || ':difference'
            )::int
        ) AS it (apart),
        LATERAL (VALUES ('', sent, posted - apart), ('difference', 0, apart))
            AS part (occasion, sent, posted)
    """
    occasion = f"CASE {THIRD_PART_OF_KEY} WHEN 'difference' THEN 'difference' ELSE '' END"
    return replace(rule, sources=sources, occasion=occasion)


def _held(amount: str) -> dict[Account, str]:
    return transfer(amount, debit=Account.CUSTOMER_HOLD, credit=Account.MERCHANT_RECEIVABLE)


RULES = [
    Rule(
        kind=Kind.HOLD,
        sources=f"""
            SELECT id AS source_id, merchant_id, acquirer_id, currency,
                coalesce(first.amount, amount_authorized) AS held
            FROM payments_payment
            LEFT JOIN ({RISES}) first ON (payment_id, type) = (id, 'authorize')
            WHERE amount_authorized > 0
        """,
        entries=_held("held"),
    ),
    Rule(
        kind=Kind.INCREMENT,
        sources=f"""
            SELECT id AS source_id, merchant_id, acquirer_id, currency, rise,
                raised.amount::text AS occasion
            FROM payments_payment JOIN ({RISES}) raised ON (payment_id, type) = (id, 'increment')
        """,
        entries=_held("rise"),
        occasion=THIRD_PART_OF_KEY,
    ),
    Rule(
        kind=Kind.RELEASE,
        sources=f"{PAYMENTS} WHERE state IN ('cancelled', 'expired')",
        entries=_held("-amount_authorized"),
    ),
    Rule(
        kind=Kind.CAPTURE,
        sources=f"{PAYMENTS} WHERE captured_at IS NOT NULL",
        entries={
            **_held("-amount_authorized"),
            CLEARING: "amount_captured",
            PAYABLE: "fee + fee_tax - amount_captured",
            **fee_earned("fee", "fee_tax"),
        },
    ),
    Rule(
        kind=Kind.CAPTURE_FAILED,
        sources=FAILED_CAPTURES,
        entries={
            CLEARING: "-amount_captured",
            PAYABLE: "amount_captured - (fee + fee_tax) * fee_returned",
            **fee_earned("-fee * fee_returned", "-fee_tax * fee_returned"),
        },
        counts_in_deposit=RETURNED_AT_ONCE,
    ),
    _returned(Kind.CAPTURE_RETURNED, FAILED_CAPTURES, "-amount_captured", "-amount_posted"),
    Rule(
        kind=Kind.REFUND,
        sources=f"""
            {REFUNDS} WHERE refunded_at IS NOT NULL OR refund.state NOT IN ('pending', 'failed')
        """,
        entries=transfer("amount", debit=PAYABLE, credit=CLEARING),
    ),
    Rule(
        kind=Kind.REFUND_FAILED,
        sources=FAILED_REFUNDS,
        entries=transfer("amount", debit=CLEARING, credit=PAYABLE),
        counts_in_deposit=RETURNED_AT_ONCE,
    ),
    _with_difference_apart(
        _returned(Kind.REFUND_RETURNED, FAILED_REFUNDS, "source.amount", "amount_posted")
    ),
]
