"""What a person can do about a file that has not reached its bank. Each opens a transaction."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from django.db.models import Exists, OuterRef, Q

from core.db import restores
from core.db.locks import Lock
from core.refusals import Refusal
from payments.models import Refund, RefundState
from payments.services import unfile_part
from settlement.delivery import departures
from settlement.models import FileState, Line, Manifest, OutgoingFile, Part
from settlement.models.outgoing import UNRECEIVED
from settlement.revisions import copies, reopened_lines, shortfalls, standing_postings
from settlement.transports.protocol import NAMED_REFUSALS
from worklist.exceptions import Decision, resolve_exceptions
from worklist.kinds import ExceptionKind

REFUSALS = (ExceptionKind.FILE_REFUSED, *NAMED_REFUSALS)
STOPPED_FILE_KINDS = (
    *REFUSALS,
    ExceptionKind.RECEIPT_MISMATCH,
    ExceptionKind.FILE_CHANGED,
    ExceptionKind.POSTED_ALREADY,
    ExceptionKind.UNKNOWN_FILE,
    ExceptionKind.TRANSPORT_CHANGED,
)


def mark_delivered(file: OutgoingFile, decision: Decision) -> None:
    """The bank has it, perhaps because someone uploaded it by hand. It is never sent again."""
    with _deciding(file, decision):
        if file.state == FileState.WRITING:
            raise Refusal("It has not been written yet.")
        file.receipt, file.received_at = f"Confirmed by {decision.by}", decision.now
        file.acknowledge()


def send_again(file: OutgoingFile, decision: Decision) -> None:
    """The bank has said that it does not have it. The same bytes go out under the same id."""
    stopped_by = file.stopped_by
    if stopped_by in REFUSALS and file.may_have_left and not isinstance(file, Manifest):
        # Its old refusal would be taken for an answer to the new copy.
        raise Refusal("A file that the bank has refused can only be withdrawn.")
    with _deciding(file, decision):
        if (
            isinstance(file, Part)
            and file.state != FileState.WRITING
            and (posted := next(standing_postings.posted_already(file), None))
        ):
            raise Refusal(departures.WOULD_POST_TWICE.format(posted.line))
        if file.state == FileState.SUBMITTED or stopped_by == ExceptionKind.TRANSPORT_CHANGED:
            departures.take_as_unsent(file)
        file.downloaded_at = None
        file.due_at = decision.now


def lift_stop(file: OutgoingFile) -> None:
    """Opens a transaction. A restore is about to withdraw it, which its stop would bar."""
    with file.locked():
        file.stopped_by = None


def withdraw(file: Part | Manifest, decision: Decision, *, bank_agrees: bool = False) -> None:
    """Give up a file. A part's sales and refunds go out in a new one, unless they are posted."""
    with withdrawing(file, decision, bank_agrees=bank_agrees):
        if isinstance(file, Part):
            if file.lines.exclude(status=Line.Status.FILED).exists():
                raise Refusal("The bank has answered some of its lines.")
            _free_lines(file, decision)
            file.answered_at = decision.now


def _free_lines(part: Part, decision: Decision) -> None:
    """Retire its lines, so that they are filed anew. One that the bank has posted waits for its
    match instead, and a refund that may have replaced a posted one fails."""
    # A result that is posting an earlier copy has locked that copy's line. Wait for what it says.
    is_a_copy = part.lines.filter(merchant=OuterRef("merchant"), source_id=OuterRef("source_id"))
    earlier = Line.objects.filter(Exists(is_a_copy)).exclude(part=part).order_by("pk")
    list(earlier.select_for_update(no_key=True).values_list("pk"))
    retired_at = copies.next_retirement(earlier, decision.now)
    part.lines.update(status=Line.Status.RETIRED, retired_at=retired_at)
    unfile_part(part.id)
    for line, postings, _ in standing_postings.posted_already(part):
        if postings:
            its_copy = earlier.filter(part=postings[0].result.part_id, source_id=line.source_id)
            reopened_lines.await_its_match(its_copy.first() or line, part.id, now=decision.now)
        else:
            with reopened_lines.payment_of(line, decision) as (locked, refund):
                assert refund
                shortfalls.fail_replacement(locked, refund)
            standing_postings.raise_closed_postings([line.source_id], now=decision.now)
    _hold_back_freed_refunds(part, decision)


def _hold_back_freed_refunds(part: Part, decision: Decision) -> None:
    """While they were in the part, their sales may have failed or been posted short."""
    lines = part.lines.filter(kind=Line.Kind.REFUND)
    freed = Refund.objects.filter(pk__in=lines.values("source_id"), state=RefundState.SUCCEEDED)
    is_short = Q(payment__amount_unposted__gt=0, payment__settled_at__isnull=False)
    unpaid = freed.filter(is_short | Q(payment__written_off_at__isnull=False))
    for line in lines.filter(source_id__in=unpaid.values("pk")).order_by("pk"):
        with reopened_lines.payment_of(line, decision) as (locked, _):
            if locked.payment.written_off_at:
                locked.fail_unfiled_refunds()
            else:
                shortfalls.hold_back_excess_refunds(locked)


def take_as_received(
    file: OutgoingFile, proof: str, *, receipt: str | None = None, now: datetime
) -> None:
    """The bank has answered it, so it has it, whatever else Till had heard. With no receipt to
    keep, the proof stands for one."""
    with file.locked():
        if file.state in (FileState.UPLOADED, FileState.SUBMITTED):
            file.receipt, file.received_at = receipt or proof, now
            file.stopped_by = file.due_at = None
            file.acknowledge()
            resolve_exceptions(
                Decision.automatic(by="night", reason=proof, now=now), subject_id=file.pk
            )


@contextmanager
def withdrawing(
    file: OutgoingFile, decision: Decision, *, bank_agrees: bool, first_take: Lock | None = None
) -> Iterator[None]:
    """The caller frees what the file held. With `bank_agrees`, a person has the bank's word that
    it will not act on the file."""
    stopped_by = file.stopped_by
    with _deciding(file, decision, first_take=first_take):
        if stopped_by == ExceptionKind.UNKNOWN_FILE:
            raise Refusal("What it holds may have gone out in a file that Till has forgotten.")
        if file.state == FileState.UPLOADED and file.sending_at and not stopped_by:
            raise Refusal("Till has begun to send it, and may finish at any moment.")
        # A refusal speaks for the copy that Till sent, and not for one that a person has.
        is_refused = stopped_by in REFUSALS and not file.downloaded_at
        if file.may_have_left and not (is_refused or bank_agrees):
            raise Refusal(
                "It has been sent or downloaded, so the bank may have it. "
                "Withdraw it only once the bank has said that it will not act on it."
            )
        yield
        file.withdraw()


@contextmanager
def _deciding(
    file: OutgoingFile, decision: Decision, *, first_take: Lock | None = None
) -> Iterator[None]:
    seen = (file.state, file.stopped_by)
    with file.locked(first_take=first_take):
        if file.state not in UNRECEIVED:
            raise Refusal(f"It is already {file.get_state_display().lower()}.")
        if (file.state, file.stopped_by) != seen:
            raise Refusal("It has just moved on; look at it again.")
        file.stopped_by = file.due_at = None
        yield
        resolve_exceptions(decision, subject_id=file.pk)


def refuse_withdrawal_while_paused() -> None:
    if restores.is_paused():
        raise Refusal("It may have gone out since the backup. Reconcile the restore first.")
