"""The night: lines, parts, stored files and results."""

from collections.abc import Iterator
from itertools import chain

from core.files.storage import stored_sha256
from funding.models import PayoutFile, ReturnFile, StatementFile
from reports.checks import Check, query
from settlement.models import Manifest, Part, ResultFile

ONE_LIVE_LINE = """
    SELECT source_id FROM settlement_line WHERE retired_at IS NULL
    GROUP BY source_id HAVING count(*) > 1
"""

LINES_AGREE = """
    SELECT coalesce(source.id, line.source_id) FROM (
        SELECT id, batch_part_id, merchant_id, currency, amount_captured, settled_at IS NOT NULL
        FROM payments_payment
        WHERE batch_part_id IS NOT NULL OR state IN ('settling', 'settled')
    UNION ALL
        SELECT id, batch_part_id, merchant_id, currency, amount, state = 'settled'
        FROM payments_refund
        WHERE batch_part_id IS NOT NULL OR state IN ('settling', 'settled')
    ) AS source (id, part_id, merchant_id, currency, amount, is_settled)
    FULL JOIN (SELECT * FROM settlement_line WHERE retired_at IS NULL) line
        ON line.source_id = source.id
    WHERE (source.part_id, source.merchant_id, source.currency, source.amount, source.is_settled)
        IS DISTINCT FROM
        (line.part_id, line.merchant_id, line.currency, line.amount,
            line.status = 'settled' OR (line.kind, line.status) = ('sale', 'returned'))
UNION ALL
    SELECT id FROM payments_payment
    WHERE state NOT IN ('refunded', 'written_off')
        AND (state = 'settled') <> (settled_at IS NOT NULL)
UNION ALL
    SELECT source_id FROM settlement_line line JOIN payments_payment sale ON sale.id = source_id
    WHERE retired_at IS NULL
        AND (status IN ('returned', 'written_off')) <> (written_off_at IS NOT NULL)
"""

PARTS_AGREE = """
    SELECT coalesce(part.id, lines.part_id) FROM settlement_part part FULL JOIN (
        SELECT part_id,
            count(*) FILTER (WHERE kind = 'sale') AS sales,
            coalesce(sum(amount) FILTER (WHERE kind = 'sale'), 0) AS sold,
            count(*) FILTER (WHERE kind = 'refund') AS refunds,
            coalesce(sum(amount) FILTER (WHERE kind = 'refund'), 0) AS refunded,
            bool_or(status = 'filed') AS is_waiting
        FROM settlement_line GROUP BY part_id
    ) lines ON lines.part_id = part.id
    WHERE (sales_count, sales_total, refunds_count, refunds_total)
            IS DISTINCT FROM
            (coalesce(sales, 0), coalesce(sold, 0), coalesce(refunds, 0), coalesce(refunded, 0))
        OR is_waiting AND state = 'result_applied'
"""

MANIFESTS_AGREE = """
    SELECT id FROM settlement_manifest manifest
    WHERE (parts_count, sales_count, sales_total, refunds_count, refunds_total) IS DISTINCT FROM (
        SELECT (count(*)::int, sum(sales_count)::int, sum(sales_total)::bigint,
            sum(refunds_count)::int, sum(refunds_total)::bigint)
        FROM settlement_part WHERE batch_id = manifest.batch_id AND state <> 'withdrawn'
    )
"""

BAD_LINES_ARE_SEEN = """
    SELECT source_id FROM settlement_line WHERE status = 'exception' AND NOT EXISTS (
        SELECT FROM worklist_workexception WHERE subject_id = source_id AND resolved_at IS NULL
    )
"""

POSTINGS_STAY_WITH_THEIR_FILE = """
    SELECT source_id FROM settlement_reopening was
    JOIN settlement_line line ON line.id = line_id
    JOIN settlement_resultfile posted ON posted.id = was.result_id
    JOIN settlement_resultfile cause ON cause.id = cause_id
    WHERE was.status = 'settled' AND cause.part_id <> posted.part_id
"""


def changed_files() -> Iterator[str]:
    kept = (
        model.objects.exclude(sha256=None)
        for model in (Part, Manifest, ResultFile, PayoutFile, ReturnFile, StatementFile)
    )
    for path, digest in chain.from_iterable(rows.values_list("path", "sha256") for rows in kept):
        if path and stored_sha256(path) != digest:
            yield path


CHECKS = [
    Check("one_live_line", "No sale or refund is on two live lines.", query(ONE_LIVE_LINE)),
    Check("lines_match_payments", "Every line agrees with its sale or refund.", query(LINES_AGREE)),
    Check("parts_match_lines", "Every part's totals agree with its lines.", query(PARTS_AGREE)),
    Check("manifests_match_parts", "Every manifest agrees with its parts.", query(MANIFESTS_AGREE)),
    Check("bad_lines_are_seen", "Every bad line has an open exception.", query(BAD_LINES_ARE_SEEN)),
    Check(
        "postings_stay_with_their_file",
        "No result has taken back what another file's result posted.",
        query(POSTINGS_STAY_WITH_THEIR_FILE),
    ),
    Check("files_unchanged", "Every stored file has its recorded hash.", changed_files),
]
