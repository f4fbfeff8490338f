"""What the bank has posted of one sale or refund. Whatever sends it again, gives it up or settles
it by a match asks here first.

`history` works out which postings stand. Our line holds one of them, and the others are strays.
A stray posting is undecided while its `extra_theirs` exception is open.

Each function requires a transaction.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet

from core.refusals import Refusal
from ledger import manual_keys
from ledger.models import Account, Entry
from payments.models import Payment, Refund
from settlement.formats.records import ResultLine
from settlement.models import Line, Part, ResultFile, StrayLine
from settlement.revisions.history import History, LineAnswer
from worklist.exceptions import raise_anew
from worklist.kinds import ExceptionKind
from worklist.models import WorkException

PASSED_ON_NOTE = " A manual journal has passed a posting of it on to the store: "
IS_UNMATCHED_POSTING = Q(amount_posted__isnull=False, matched_line=None)


class PostedLine(NamedTuple):
    """A line of a part with which the bank would post something twice."""

    line: Line
    postings: list[StrayLine]
    """Its own that stand unmatched, from an earlier copy."""
    is_replacement: bool
    """It is a refund that may have replaced one which the bank has posted."""


def stands(stray: StrayLine, line: Line | None, *, exact_amount: bool = False) -> bool:
    """Whether this unmatched posting still counts. `line` is the one of ours that it would answer,
    if that is known, and tells a posting of the rest from a correction.

    A rejected stray may stand in for a posting that our line gave up. With `exact_amount`, it must
    have that posting's amount, as it must before a line settles by it.
    """
    matches = StrayLine.objects.filter(their_id=stray.their_id, matched_line__isnull=False)
    in_its_file = matches.filter(result__part=stray.result.part_id)
    # The bank's answers may be under its own id, or under that of a line which was matched to it.
    ids = [stray.their_id, *in_its_file.values_list("matched_line__source_id", flat=True)]
    if line and not stray.result.part_id:  # A report's row is kept under either of these.
        ids += [line.source_id, line.provider_ref]
    history = _history(stray.result, stray.kind, ids, line)
    return stray in history.standing_strays(exact_amount=exact_amount)


def is_outdated(result: ResultFile, line: Line, rows: list[ResultLine]) -> bool:
    """Whether a later answer about this line was applied first, and these rows of an earlier result
    do not take back the posting that the line holds."""
    history = _history_of(line, result)
    return history.has_answer_after(result) and history.would_still_hold(_answers(result, rows))


def is_overtaken(result: ResultFile, line: Line, rows: list[ResultLine]) -> bool:
    """Whether later answers have already rejected or corrected all that these rows post."""
    return not _history_of(line, result).would_stand(_answers(result, rows))


def rejects_held_posting(result: ResultFile, line: Line, rejections: list[ResultLine]) -> bool:
    """Whether these rows reject the posting that the line holds, rather than some other of its."""
    return _history_of(line, result).would_reject_held_posting(_answers(result, rejections))


def given_up(line: Line, result: ResultFile) -> list[LineAnswer]:
    """The postings that this line has given up, and that stand now that this result has come."""
    return _history_of(line, result).given_up()


def unmatched(line: Line) -> list[StrayLine]:
    """The postings of this line that stand, and that no line holds. A bank that settles by itself
    may have reported one under its own reference, before Till knew that."""
    came_early = Q(
        their_id=line.provider_ref,
        result__acquirer__in=Part.objects.filter(pk=line.part_id).values("batch__acquirer"),
        result__part=None,
        result__payout=None,
    )
    own = StrayLine.objects.filter(IS_UNMATCHED_POSTING, kind=line.kind)
    postings = own.filter(Q(their_id=line.source_id) | came_early).select_related("result")
    return [each for each in postings.order_by("pk") if stands(each, line)]


def unmatched_postings_among(strays: QuerySet[StrayLine]) -> list[StrayLine]:
    """Those that are postings, that stand, and that no line holds."""
    postings = strays.filter(IS_UNMATCHED_POSTING).select_related("result").order_by("pk")
    return [each for each in postings if stands(each, lines_for([each.their_id]).first())]


def posted_in_all(line: Line) -> int:
    return (line.amount_posted or 0) + sum(each.amount_posted or 0 for each in unmatched(line))


def may_repeat_a_posting(refund_id: str) -> bool:
    """This refund was in a file when the bank posted an earlier one that it may have replaced.
    The exception that was raised then is the record of that, whether it is open or closed."""
    return _refund_excessive().filter(subject_id=refund_id).exists()


def posted_already(part: Part) -> Iterator[PostedLine]:
    """This part's lines that the bank has posted from an earlier copy, and its refunds that may
    have replaced one which the bank has posted."""
    strays = StrayLine.objects.filter(IS_UNMATCHED_POSTING).values("their_id")
    excessive = _refund_excessive().values("subject_id")
    # One join, which can use `lines_by_part`. An OR of two would read every line of the part.
    suspects = part.lines.filter(source_id__in=strays.union(excessive))
    for line in suspects.order_by("source_id"):
        postings = unmatched(line)
        is_replacement = line.kind == Line.Kind.REFUND and may_repeat_a_posting(line.source_id)
        if postings or is_replacement:
            yield PostedLine(line, postings, is_replacement)


def any_undecided(postings: list[StrayLine]) -> bool:
    """Whether any of these has an open exception. Staff close one when the bank says that it does
    not count, or once a manual journal has passed it on."""
    return (
        _extra_theirs()
        .filter(
            subject_id__in=[each.their_id for each in postings],
            occasion__in=[each.result.occasion(each.position) for each in postings],
            resolved_at=None,
        )
        .exists()
    )


def refunds_that_may_be_posted() -> QuerySet[Refund]:
    """The refunds that came short or were written off, and that may have an undecided posting."""
    undecided = _extra_theirs().filter(resolved_at=None).values("subject_id")
    postings = StrayLine.objects.filter(
        IS_UNMATCHED_POSTING, kind=Line.Kind.REFUND, their_id__in=undecided
    )
    replaceable = Refund.objects.filter(replaceable_after__isnull=False)

    # A posting under the refund's own id.
    named = replaceable.filter(pk__in=postings.values("their_id")).values_list("pk", flat=True)
    ids = [
        each
        for each in named
        if any_undecided(unmatched_postings_among(postings.filter(their_id=each)))
    ]

    # A posting under an unknown id, which has the refund's amount and is in its file.
    unknown = postings.filter(~Exists(Refund.objects.filter(pk=OuterRef("their_id"))))
    posted = set(unknown.values_list("result__part", "amount_posted"))
    retired = Line.objects.filter(part__in={part for part, _ in posted}, status=Line.Status.RETIRED)
    ids += [line.source_id for line in retired if (line.part_id, line.amount) in posted]
    return replaceable.filter(pk__in=ids)


def require_postings_decided(line: Line) -> None:
    """Before it goes out again, or the store is told that the bank has not posted it."""
    if any_undecided(unmatched(line)):
        raise Refusal("The bank has posted it as a line of its own. Match or close that first.")


def require_matchable(stray: StrayLine, line: Line) -> None:
    if not stands(stray, line):
        raise Refusal(
            "The bank has rejected that line, or corrected its amount, in a later result. "
            "Close this exception."
        )
    if not stands(stray, line, exact_amount=True):
        raise Refusal(
            "The bank has rejected that line, and has an earlier posting of another amount in its "
            "place. Do not send ours again. Close this exception, write ours off, and pass that "
            "posting on to the store with a manual journal."
        )
    if corrections := _correction_ids(line):
        raise Refusal(
            f"A manual journal has passed a posting of it on to the store, so a match would "
            f"count it twice. Reverse {corrections} first."
        )


def raise_closed_postings(source_ids: Iterable[str], *, now: datetime) -> None:
    """These sales or refunds have turned out unposted or short. A posting that staff closed as one
    too many may now be the only one, so its exception is raised again. That goes for their own
    postings, and for those of a written-off refund of the same payment."""
    later_rounds = _extra_theirs().filter(
        subject_id=OuterRef("subject_id"),
        occasion=OuterRef("occasion"),
        round__gt=OuterRef("round"),
    )
    closed = _extra_theirs().filter(~Exists(later_rounds), resolved_at__isnull=False)
    given_up = Refund.objects.filter(payment__refunds__in=source_ids, written_off_at__isnull=False)
    for exception in {
        *closed.filter(subject_id__in=source_ids),
        *closed.filter(subject_id__in=given_up.values("pk")),
    }:
        stray, line = StrayLine.raised_as(exception), lines_for([exception.subject_id]).first()
        if line and stray.result.part_id and stray in unmatched(line):
            exception.detail = exception.detail.partition(PASSED_ON_NOTE)[0]
            if corrections := _correction_ids(line):
                exception.detail += f"{PASSED_ON_NOTE}reverse {corrections} before you match it."
            raise_anew(exception, now=now)


def journals_passing_on(line: Line) -> dict[str, int]:
    """The unreversed manual journals that pass a posting of this line on to its store, as amounts
    by correction id. A journal names only a payment, so all its refunds have the same ones."""
    refund = Refund.objects.filter(pk=line.source_id).first()
    accounts = [Account.ACQUIRER_RECEIVABLE, Account.MERCHANT_PAYABLE]
    debit, credit = reversed(accounts) if refund else accounts
    journals = manual_keys.journals_about(
        line.merchant_id, refund.payment_id if refund else line.source_id
    )
    debits = Entry.objects.filter(
        journal__in=journals.filter(entries__account=credit), account=debit, amount__gt=0
    )
    return dict(debits.order_by("journal").values_list("journal__source_id", "amount"))


def extra_postings(payment_id: str, kind: Line.Kind) -> dict[Line, int]:
    """What stands unmatched of this sale or, if `kind` is refund, of each of its refunds. Each
    total, which may be zero, is keyed by the live line or else by the last to retire."""
    refunds = Refund.objects.filter(payment=payment_id).values_list("pk", flat=True)
    lines = lines_for([payment_id] if kind == Line.Kind.SALE else list(refunds))
    return {
        line: sum(stray.amount_posted or 0 for stray in unmatched(line))
        for line in lines.order_by("source_id", "-retired_at").distinct("source_id")
    }


def lines_for(source_ids: list[str]) -> QuerySet[Line]:
    """Every copy, live or retired. The stores are looked up because the index begins with them."""
    sales, refunds = (
        model.objects.filter(pk__in=source_ids).values_list("merchant_id", flat=True)
        for model in (Payment, Refund)
    )
    return Line.objects.filter(merchant__in=[*sales, *refunds], source_id__in=source_ids)


def _answers(result: ResultFile, rows: list[ResultLine]) -> list[LineAnswer]:
    return [
        LineAnswer(result, row.posted, rejected=None if row.posted else row.amount) for row in rows
    ]


def _history_of(line: Line, result: ResultFile) -> History:
    return _history(result, line.kind, [line.source_id, line.provider_ref], line)


def _history(result: ResultFile, kind: str, ids: list[str], line: Line | None) -> History:
    return History.load(result, kind, ids, lines_for(ids).filter(kind=kind), line)


def _correction_ids(line: Line) -> str:
    return " and ".join(journals_passing_on(line))


def _extra_theirs() -> QuerySet[WorkException]:
    return WorkException.objects.filter(kind=ExceptionKind.EXTRA_THEIRS)


def _refund_excessive() -> QuerySet[WorkException]:
    return WorkException.objects.filter(kind=ExceptionKind.REFUND_EXCESSIVE)
