"""Each fee, worked out again from the store's plans."""

from contextlib import suppress

from django.core.exceptions import ValidationError

from acquirers.capabilities.payouts import reports_payouts
from acquirers.models import Acquirer
from reports.checks import Check, query

# A plan may be entered with a start date that has passed, and prices nothing that came before it.
# So a fee may follow any plan, or none, that no later one had surely replaced by then.
_FOLLOWS_A_PLAN = """EXISTS (
    SELECT FROM (
        SELECT start_date, basis_points, fixed, chargeback_fee, tax_basis_points
        FROM merchants_feeplan WHERE merchant_id = it.merchant_id AND start_date <= it.day
        UNION ALL SELECT '-infinity', 0, 0, 0, 0
    ) plan
    WHERE {is_its_fee} AND NOT EXISTS (
        SELECT FROM merchants_feeplan later
        WHERE later.merchant_id = it.merchant_id
            AND later.start_date > plan.start_date AND later.start_date <= it.day
            AND later.posted_at + interval '1 minute' < (
                SELECT max(posted_at) FROM ledger_journal WHERE source_id = it.id AND {priced_by}
            )
    )
)"""


def _is_taxed(fee: str) -> str:
    return f"(it.fee, it.fee_tax) = ({fee}, (({fee}) * tax_basis_points + 5000) / 10000)"


ON_A_SALE = _is_taxed("(amount_captured * basis_points + 5000) / 10000 + fixed")
ON_A_CHARGEBACK = _is_taxed("chargeback_fee")

FEES_AGREE = f"""
    WITH in_force AS (
        SELECT *, lead(start_date, 1, 'infinity')
            OVER (PARTITION BY merchant_id ORDER BY start_date) AS end_date
        FROM merchants_feeplan
    ), unusual AS MATERIALIZED (
        SELECT it.id, it.merchant_id, business_date AS day, amount_captured, fee, fee_tax
        FROM payments_payment it LEFT JOIN in_force plan ON plan.merchant_id = it.merchant_id
            AND business_date >= start_date AND business_date < end_date
        WHERE NOT coalesce({ON_A_SALE}, fee + fee_tax = 0)
    )
    SELECT id FROM unusual it
    WHERE NOT {_FOLLOWS_A_PLAN.format(is_its_fee=ON_A_SALE, priced_by="kind = 'capture'")}
UNION ALL
    SELECT it.id FROM (SELECT *, charged_back_on AS day FROM disputes_dispute) it
    JOIN merchants_merchant store ON store.id = merchant_id
    WHERE CASE
        -- A direct store's payout report gives the acquirer's real fee instead.
        WHEN state <> 'lost' OR amount_debited = 0 OR funding = 'direct' AND fee = 0 AND (
            acquirer_id = ANY (%s)
            OR EXISTS (SELECT FROM disputes_moneychange WHERE dispute_id = it.id AND awaits_report)
        ) THEN fee + fee_tax > 0
        ELSE NOT {_FOLLOWS_A_PLAN.format(is_its_fee=ON_A_CHARGEBACK, priced_by="true")}
    END
"""


def wrong_fees() -> list[str]:
    reporting = []
    for acquirer in Acquirer.objects.only("connector"):
        with suppress(ValidationError):  # Its connector is missing, which has an alert of its own.
            reporting += [acquirer.id] if reports_payouts(acquirer) else []
    return query(FEES_AGREE, reporting)()


CHECKS = [Check("fees_follow_plans", "Every fee is what its plan says.", wrong_fees)]
