"""A sale or refund that was sent again is in several files, and the bank may post any copy.

Only the last copy has a live line, and staff may match an earlier copy's posting to it. A posting
belongs to the file whose result reported it, and only that file's results can change it.
"""

from datetime import datetime, timedelta

from django.db.models import Max, Q, QuerySet

from settlement.models import Line, StrayLine


def matched_from(part_id: str) -> QuerySet[Line]:
    """The live lines of other parts to which staff have matched one of this part's postings."""
    matches = StrayLine.objects.filter(result__part=part_id).values("matched_line")
    return Line.objects.filter(pk__in=matches, retired_at=None).exclude(part=part_id)


def lines_of(part_id: str) -> QuerySet[Line]:
    """Those of which this part's results may speak."""
    others = list(matched_from(part_id).values_list("pk", flat=True))
    return Line.objects.filter(Q(part=part_id) | Q(pk__in=others))


def mark_retired(line: Line, now: datetime) -> None:
    """The caller saves it."""
    its_copies = Line.objects.filter(merchant=line.merchant_id, source_id=line.source_id)
    line.status, line.retired_at = Line.Status.RETIRED, next_retirement(its_copies, now)


def next_retirement(copies: QuerySet[Line], now: datetime) -> datetime:
    """The `retired_at` of the next of these to retire. It gives the order in which they did, so
    it is after all of theirs even if the clock has gone back."""
    last: datetime | None = copies.aggregate(last=Max("retired_at"))["last"]
    return max(now, last + timedelta(microseconds=1)) if last else now
