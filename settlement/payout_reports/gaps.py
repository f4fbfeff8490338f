"""Tells a person of a payout report that is missing between two others.

One that paid out nothing shows on no bank statement, and may have no sale that Till awaits.
"""

from datetime import datetime

from acquirers.capabilities.payouts import FAILED, NumberedPayouts
from acquirers.services import connector_for
from settlement.models import ResultFile
from worklist.exceptions import Decision, Finding, raise_exceptions, resolve_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException


def raise_missing(report: ResultFile, *, now: datetime) -> None:
    """Requires a transaction with the acquirer's answers locked."""
    files = connector_for(report.acquirer).report_files
    if not isinstance(files, NumberedPayouts):
        return
    decision = Decision.automatic(by="night", reason=f"It has come as {report.name}.", now=now)
    resolve_exceptions(
        decision,
        kind=ExceptionKind.REPORT_MISSING,
        subject_id=report.acquirer_id,
        occasion=report.file_id,
    )
    reports = ResultFile.objects.filter(
        acquirer=report.acquirer, refusal=None, payout__isnull=False
    ).exclude(file_id__endswith=FAILED)
    ids = {str(each) for each in reports.values_list("file_id", flat=True)}
    findings = (
        Finding(
            kind=ExceptionKind.REPORT_MISSING,
            severity=WorkException.Severity.HIGH,
            subject_id=report.acquirer_id,
            occasion=missing,
            detail=f"Till has no report of payout {missing}. Download it, and import it.",
        )
        for missing in files.missing_among(ids)
    )
    raise_exceptions(findings, now=now)
