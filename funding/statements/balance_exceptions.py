"""Tells a person wherever an account's balance does not run on through its statements."""

from collections.abc import Iterator
from datetime import datetime

from core.money import Money
from funding.models import StatementAccount
from funding.statements import spans
from worklist.exceptions import Decision, Finding, raise_while_true, resolve_exceptions
from worklist.kinds import ExceptionKind
from worklist.models import WorkException


def update(account: StatementAccount, walked: list[spans.Span], *, now: datetime) -> None:
    """Requires funding's lock. Raises what is wrong in the account's spans, and clears what no
    longer is."""
    findings = [finding for span in walked for finding in _findings(account, span)]
    raise_while_true(findings, now=now)

    raised = WorkException.objects.filter(
        kind__in=[ExceptionKind.STATEMENT_MISSING, ExceptionKind.STATEMENT_MISMATCH],
        occasion__startswith=f"{account.pk} ",
    )
    mended = raised.exclude(occasion__in=[each.occasion for each in findings])
    decision = Decision.automatic(by="funding", reason="Another statement has come.", now=now)
    resolve_exceptions(decision, pk__in=mended.values("pk"))


def _findings(account: StatementAccount, span: spans.Span) -> Iterator[Finding]:
    gaps = span.gaps()
    yield from (_missing(account, each) for each in gaps)
    if span.adds_up:
        return
    if not gaps:
        yield _mismatch(account, span)
    elif joined := span.joined_part():
        yield _mismatch(account, joined)


def _mismatch(account: StatementAccount, span: spans.Span) -> Finding:
    page, shortfall = span.days[-1][0], min(sorted(span.shortfalls), key=abs)
    since = (
        f"that of {span.before[0].closed_on}"
        if span.before
        else f"the opening one of {span.days[0][0].closed_on}"
    )
    return Finding(
        kind=ExceptionKind.STATEMENT_MISMATCH,
        severity=WorkException.Severity.HIGH,
        subject_id=page.file_id,
        occasion=f"{account.pk} {page.closed_on} {shortfall} {span.entry_count}",
        detail=(
            f"The bank's balance of {page.closed_on} for {account} is "
            f"{Money(abs(shortfall), account.currency)} {'higher' if shortfall > 0 else 'lower'} "
            f"than the entries since {since} explain. Import a statement that shows all of those "
            "days in full. If an entry should not be there, reverse any match of it and close this."
        ),
    )


def _missing(account: StatementAccount, gap: spans.Break) -> Finding:
    page, last = gap.stray, gap.last
    return Finding(
        kind=ExceptionKind.STATEMENT_MISSING,
        subject_id=page.file_id,
        occasion=f"{account.pk} {last.pk} {page.pk}",
        detail=(
            f"The statement of {page.closed_on} for {account} opens on "
            f"{Money(page.opening, account.currency)}, which does not follow from that of "
            f"{last.closed_on}. Import the statement or the page that is missing."
        ),
    )
