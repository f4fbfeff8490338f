"""Compares one chunk of a result with our lines, and writes what follows, in sets."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date, datetime
from typing import NamedTuple

from django.db.models import Max, Q, QuerySet

from core.api.problems import to_json
from core.db.rows import persist
from core.db.sql import execute
from core.money import Money
from ledger.models import Account, Journal
from ledger.reversals import last_reversed_on
from merchants.models import Merchant
from payments.services import settle_refunds, settle_sales
from settlement import journals
from settlement.formats.records import ResultLine
from settlement.models import Channel, Line, Reopening, ResultFile, StrayLine
from settlement.results import strays
from settlement.revisions import (
    abandoned_postings,
    later_answers,
    pass_throughs,
    shortfalls,
    standing_postings,
)
from worklist.exceptions import Decision, Finding, raise_exceptions, resolve_exceptions
from worklist.kinds import ExceptionKind

LINE_KINDS = (ExceptionKind.REJECTED, ExceptionKind.AMOUNT_MISMATCH, ExceptionKind.MISSING_THEIRS)
AWAITED = (Line.Status.FILED, Line.Status.EXCEPTION)


class OurLine(NamedTuple):
    id: int
    kind: str
    source_id: str
    merchant_id: str
    amount: int
    status: str
    amount_posted: int | None
    fee_posted: int | None

    @classmethod
    def of(cls, line: Line) -> "OurLine":
        return cls._make(getattr(line, name) for name in cls._fields)

    @property
    def is_in_the_customers_favour(self) -> bool:
        """The bank has charged less than this sale, or given back more than this refund."""
        posted = self.amount_posted or self.amount
        return posted < self.amount if self.kind == Line.Kind.SALE else posted > self.amount

    @property
    def is_still_owed(self) -> bool:
        """It is unposted or a short refund, so that it or its rest may go out again."""
        posted = self.amount_posted
        return posted is None or (self.kind == Line.Kind.REFUND and posted < self.amount)


class LineOutcome(NamedTuple):
    line: OurLine
    """With the bank's amount and fee."""
    status: str
    journal_id: str | None = None
    difference_to: str | None = None


def post_chunk(
    result: ResultFile, lines: QuerySet[Line], chunk: list[ResultLine], *, now: datetime
) -> Counter[str]:
    """Requires a transaction. `lines` are those that it may answer. Counts the outcomes."""
    chunk = later_answers.under_our_ids(result, chunk)
    outdated = later_answers.reopen_contradicted(result, lines, chunk, now=now)
    named = lines.filter(source_id__any=[each.source_id for each in chunk]).filter(retired_at=None)
    locked = named.select_for_update(no_key=True, of=["self"]).values_list(*OurLine._fields)
    ours = {line.source_id: line for line in map(OurLine._make, locked)}
    answered: dict[str, tuple[OurLine, Finding | None]] = {}
    unmatched, leeway = [], int(Channel.of(result.acquirer).allows_rounding)
    rejections_of_other_amounts = []
    with_postings = {(each.kind, each.source_id) for each in chunk if each.posted}
    for position, theirs in enumerate(chunk, start=result.lines_applied + 1):
        line = ours.get(theirs.source_id)
        # A line records one answer. A rejection beside another answer may take back some other
        # posting, so it is kept as a stray.
        is_spare_rejection = not theirs.posted and (
            theirs.source_id in answered or (theirs.kind, theirs.source_id) in with_postings
        )
        if (
            line
            and line.kind == theirs.kind
            and line.source_id not in outdated
            and line.status in AWAITED
            and line.amount_posted is None
            and not is_spare_rejection
        ):
            posted = theirs.posted
            line = ours[line.source_id] = line._replace(amount_posted=posted, fee_posted=theirs.fee)
            agrees = posted is not None and abs(posted - line.amount) <= leeway
            answered[line.source_id] = (
                line,
                None if agrees else disagreement(line, theirs, result, position),
            )
            if not posted and theirs.amount not in (0, line.amount):
                # A line has no field for that amount, so `history` needs the row as a stray too.
                rejections_of_other_amounts.append((position, theirs))
        else:
            unmatched.append((position, theirs))

    decision = Decision.automatic(by="night", reason=f"{result.name} has a later answer.", now=now)
    if late := [
        line.source_id for line, _ in answered.values() if line.status != Line.Status.FILED
    ]:
        resolve_exceptions(decision, subject_id__any=late, kind__in=LINE_KINDS)
    agreed = [line for line, finding in answered.values() if not finding]
    settle(result, agreed, key=str(result.lines_applied), difference_to=Account.ROUNDING, now=now)
    shortfalls.recount(late)
    findings = dispute(result, [(line, found) for line, found in answered.values() if found])
    strays.keep(result, [*unmatched, *rejections_of_other_amounts])
    findings += strays.findings(
        result, [each for each in unmatched if each[1].source_id not in outdated]
    )
    raise_exceptions(findings, now=now)
    stray_ids = [each.source_id for _, each in unmatched]
    abandoned_postings.restore(result, [*late, *stray_ids], now=now)
    strays.raise_outdated_that_stand(stray_ids, now)
    refunds = [each.source_id for each in chunk if each.posted and each.kind == Line.Kind.REFUND]
    later_answers.hold_back_replacements_if_grown(refunds, decision)
    owed = [line.source_id for line, found in answered.values() if found and line.is_still_owed]
    unposted = [each for each in outdated if each in ours and not ours[each].amount_posted]
    standing_postings.raise_closed_postings([*owed, *unposted], now=now)
    pass_throughs.follow_answers([*late, *stray_ids], decision)
    outcomes = Counter(settled=len(agreed), outdated=len(outdated))
    return Counter(finding.kind for finding in findings) + outcomes


def disagreement(line: OurLine, theirs: ResultLine, result: ResultFile, position: int) -> Finding:
    sent, posted = (Money(amount, str(result.currency)) for amount in (line.amount, theirs.amount))
    if theirs.is_accepted:  # Even for nothing at all, which is then treated as unposted.
        kind = ExceptionKind.AMOUNT_MISMATCH
        detail = f"We sent {sent}, and the bank posted {posted}."
    else:
        kind = ExceptionKind.REJECTED
        what = sent if theirs.amount in (0, line.amount) else f"{posted}, where we sent {sent}"
        detail = f"The bank rejected {what} ({theirs.reason or 'no reason'})."
    return Finding(
        kind=kind,
        merchant_id=line.merchant_id,
        subject_id=line.source_id,
        occasion=result.occasion(position),
        detail=f"{detail} See {result.name}.",
        amount_posted=theirs.posted,
    )


def dispute(result: ResultFile, lines: list[tuple[OurLine, Finding]]) -> list[Finding]:
    _answer(result, [LineOutcome(line, Line.Status.EXCEPTION) for line, _ in lines])
    shortfalls.recount([line.source_id for line, _ in lines])
    return [finding for _, finding in lines]


def settle(
    result: ResultFile,
    lines: list[OurLine],
    *,
    key: str,
    difference_to: Account,
    not_before: date = date.min,
    now: datetime,
) -> None:
    """Post these lines at the bank's amounts. They are booked on the result's day, or on
    `not_before` if that is later."""
    answers: list[LineOutcome] = []
    for store, suffix, own in _by_journal(result, lines):
        amounts = ((line.kind, line.amount, line.amount_posted or 0) for line in own)
        # The operator has no part in a direct store's money, not even in its rounding.
        is_direct = store.funding == Merchant.Funding.DIRECT
        bearer = Account.MERCHANT_PAYABLE if is_direct else difference_to
        journal, *entries = journals.result_posted(
            result, key + suffix, store, amounts, bearer, not_before=not_before
        )
        persist([journal, *entries])
        fees = {line.source_id: line.fee_posted for line in own if line.fee_posted is not None}
        if is_direct:
            persist(journals.fees_corrected(result, journal.pk, store, fees, not_before=not_before))
        elif result.payout is not None:
            persist(
                journals.operators_fees(
                    result, journal.pk, sum(fees.values()), not_before=not_before
                )
            )
        answers += [
            LineOutcome(
                line,
                Line.Status.SETTLED,
                journal.pk,
                bearer if line.amount_posted != line.amount else None,
            )
            for line in own
        ]
    _answer(result, answers)
    ids = {kind: [line.source_id for line in lines if line.kind == kind] for kind in Line.Kind}
    settle_sales(ids[Line.Kind.SALE], now=now)
    settle_refunds(ids[Line.Kind.REFUND])


def _by_journal(
    result: ResultFile, lines: list[OurLine]
) -> Iterator[tuple[Merchant, str, list[OurLine]]]:
    """Each journal's store, the end of its key, and its lines. A store has one, but a journal is
    funded as a whole and a payout may hold many days. So there a platform store has one for each
    day's sales, and its refunds go with the first."""
    by_store: dict[str, list[OurLine]] = defaultdict(list)
    for line in lines:
        by_store[line.merchant_id].append(line)
    for store in Merchant.objects.filter(pk__any=list(by_store)):
        own, sold_on = by_store[store.id], dict[int, date]()
        if result.payout is not None and store.funding == Merchant.Funding.PLATFORM:
            sales = Line.objects.filter(pk__in=[line.id for line in own], kind=Line.Kind.SALE)
            sold_on.update(sales.values_list("pk", "business_date"))
        first = min(sold_on.values(), default=date.min)
        by_day: dict[date, list[OurLine]] = defaultdict(list)
        for line in own:
            by_day[sold_on.get(line.id, first)].append(line)
        for day in sorted(by_day):
            yield store, "" if day == first else f":{day}", by_day[day]


def settle_alone(line: Line, result: ResultFile, difference_to: Account, *, now: datetime) -> None:
    """In a journal of its own. A line that has been reopened may settle again by one result."""
    key = f"{line.source_id}:{line.reopenings.count()}"
    settle(
        result,
        [OurLine.of(line)],
        key=key,
        difference_to=difference_to,
        not_before=_last_taken_back_on(line, result),
        now=now,
    )


def _last_taken_back_on(line: Line, result: ResultFile) -> date:
    """Until then the books hold its earlier posting or, if it was matched by hand, the bank's row
    as it was booked or matched before."""
    matched = StrayLine.objects.filter(result=result, matched_line=line)
    rows = result.adjustments.filter(position__in=matched.values("position"))
    earlier = Q(line=line)
    if matched.exists():
        earlier |= Q(result_id=result.id, line__kind=line.kind, amount_posted=line.amount_posted)
    reopenings = Reopening.objects.filter(earlier)
    reversals = Journal.objects.filter(pk__in=reopenings.values("reversal_id"))
    reopened_on = reversals.aggregate(day=Max("book_date"))["day"]
    return max(reopened_on or date.min, last_reversed_on(*rows.values_list("pk", flat=True)))


def _answer(result: ResultFile, answers: list[LineOutcome]) -> None:
    if answers:
        rows = [(line.id, line.amount_posted, line.fee_posted, *rest) for line, *rest in answers]
        execute(
            """
            UPDATE settlement_line SET
                amount_posted = (answer ->> 1)::bigint, fee_posted = (answer ->> 2)::bigint,
                status = answer ->> 3, journal_id = answer ->> 4, difference_to = answer ->> 5,
                result_id = %s
            FROM jsonb_array_elements(%s) AS answer WHERE id = (answer ->> 0)::bigint
            """,
            [result.id, to_json(rows)],
        )
