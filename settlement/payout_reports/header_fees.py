"""A report that states no payout gives the fees of no line on its header.

Till keeps them as an adjustment, as if they had a row, so that they are booked whatever becomes of
the report's lines. Each function requires a transaction.
"""

from datetime import datetime

from settlement.adjustments import payout_rows
from settlement.models import Adjustment, ResultFile
from settlement.payout_reports import payees


def keep(report: ResultFile) -> None:
    """Call it as the report is stored. Position 0 is free, since rows are counted from 1."""
    if report.other_fees:
        Adjustment.objects.create(
            result=report,
            position=0,
            kind=Adjustment.Kind.FEE,
            reference=str(report.file_id),
            currency=str(report.currency),
            amount=0,
            fee=report.other_fees,
        )


def post(report: ResultFile, *, now: datetime) -> None:
    """After the report's lines, which show whom it pays. The acquirer's answers must be locked."""
    if report.adjustments.filter(status=Adjustment.Status.NEW).exists():
        payees.follow_answers(report)
        payout_rows.post_some(report, now=now)
